"""The page *Classify a file*."""
