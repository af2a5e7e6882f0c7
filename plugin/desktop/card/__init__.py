"""The village card: a panel that tells what the results say about one village."""
