"""What the cleaning, classification and summary tasks share, and the tables that users edit."""
