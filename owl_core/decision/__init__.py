"""Turns the matcher's scores into answers: the fit to a workspace's own examples, the guards, and the explanations."""
