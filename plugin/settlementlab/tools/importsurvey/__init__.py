"""The algorithm `importsurvey`."""
