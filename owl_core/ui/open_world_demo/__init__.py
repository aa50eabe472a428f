"""The page *Open-world demo*."""
