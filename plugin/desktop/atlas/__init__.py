"""The printed maps of a hand-over pack."""
