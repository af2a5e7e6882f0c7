"""The algorithm `demodata`."""
