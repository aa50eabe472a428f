"""What to check and what is new: discovery, class health and evaluation."""
