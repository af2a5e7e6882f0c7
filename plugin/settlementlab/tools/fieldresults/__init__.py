"""The algorithm `fieldresults`."""
