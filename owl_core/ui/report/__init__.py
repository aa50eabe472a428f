"""The tabs of the page Report."""
