"""Worker side: charts and the HTML report."""
