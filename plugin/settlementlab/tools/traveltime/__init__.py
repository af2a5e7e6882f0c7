"""The algorithm `traveltime`."""
