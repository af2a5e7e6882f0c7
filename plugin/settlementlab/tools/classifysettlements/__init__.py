"""The algorithm `classifysettlements`."""
