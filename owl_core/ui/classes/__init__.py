"""The page *Classes*."""
