"""What every declaration is made from, and the one class that runs them."""
