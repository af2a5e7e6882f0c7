"""Worker side: one module for each algorithm, which turns a job into a result."""
