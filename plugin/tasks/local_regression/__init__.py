"""What the tasks `gwr` and `mgwr` share."""
