"""Training and test parts of labels, files and qrels."""
