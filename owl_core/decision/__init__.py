"""Logits → outcome: the workspace's fit to its own examples, and the checks that an answer must pass."""
