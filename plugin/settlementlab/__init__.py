"""The engine of Settlement Lab."""
