"""The methods that several algorithms share."""
