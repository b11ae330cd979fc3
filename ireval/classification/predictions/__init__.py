"""What a classifier said about each item, beside the truth: labels, scores or probabilities."""
