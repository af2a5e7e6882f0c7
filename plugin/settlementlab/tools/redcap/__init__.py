"""The algorithm `redcap`."""
