"""The synthetic demo county."""
