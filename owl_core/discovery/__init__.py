"""Finding new classes: collecting rejected texts, proposing classes for them, and finding new subjects."""
