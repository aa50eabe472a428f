"""Finding new classes: the inbox, the classes proposed for it, and the subjects that earlier texts lack."""
