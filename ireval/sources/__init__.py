"""From files and Python objects to columns. Nothing here knows what a query or a label is."""
