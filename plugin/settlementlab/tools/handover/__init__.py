"""The algorithm `handover`."""
