"""Tables as text in every format, and files written whole. Nothing here computes a score."""
