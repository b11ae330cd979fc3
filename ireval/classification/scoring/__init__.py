"""One classifier's results."""
