"""Worker side: the plumbing between a job from QGIS and a task."""
