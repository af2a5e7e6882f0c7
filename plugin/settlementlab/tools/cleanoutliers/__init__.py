"""The algorithm `cleanoutliers`."""
