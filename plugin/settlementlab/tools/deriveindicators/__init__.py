"""The algorithm `deriveindicators`."""
