"""Cross-validation, and tests between cross-validated models."""
