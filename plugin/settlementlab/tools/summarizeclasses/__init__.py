"""The algorithm `summarizeclasses`."""
