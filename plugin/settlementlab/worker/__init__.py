"""Transport: the worker process, its requests and its replies."""
