"""The algorithm `applymodel`."""
