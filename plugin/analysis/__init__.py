"""Worker side: arrays in, frozen dataclasses out. Nothing here knows of layers or reports."""
