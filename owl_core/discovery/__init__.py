"""Finding new classes: collecting rejected texts, proposing classes for them, and editing and accepting those."""
