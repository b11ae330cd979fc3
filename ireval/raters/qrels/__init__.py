"""Work on judges' qrels: merging, comparing and pooling."""
