"""The Processing provider, and one declaration for each algorithm."""
