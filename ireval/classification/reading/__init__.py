"""From a user's columns to checked predictions."""
