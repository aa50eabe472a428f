"""How much OWL takes. Past a limit it refuses at once, rather than run out of time or memory. See docs/limits.md."""

FILE_BYTES = 500 * 2**20
"""A table that is read whole. One that `owl predict` streams may have any length."""
UNPACKED_BYTES = 2**30
"""What a compressed table may grow to."""
ROWS = 2_000_000
"""In a table that is read whole."""
COLUMNS = 2_000
TEXT_CHARACTERS = 1_000_000
CLASS_NAME_CHARACTERS = 500
CLASSES = 50_000
