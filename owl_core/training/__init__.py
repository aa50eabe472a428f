"""Meta-training. Needs the `train` extra; nothing here is imported to classify."""
