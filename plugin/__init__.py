"""The plugin itself. docs/architecture.md says which parts run in QGIS and which in the worker."""
