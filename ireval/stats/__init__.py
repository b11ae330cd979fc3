"""Statistics on arrays of paired values. Nothing here knows about runs or classifiers."""
