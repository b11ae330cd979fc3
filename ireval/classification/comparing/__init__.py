"""Several classifiers on one test set."""
