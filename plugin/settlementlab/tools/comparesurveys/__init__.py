"""The algorithm `comparesurveys`."""
