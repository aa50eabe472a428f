"""Train matchers and the paper's networks. This needs the `train` extra, and classifying never imports it."""
