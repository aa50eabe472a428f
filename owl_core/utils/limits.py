"""Limits on the size of inputs, and checks that refuse a table before it uses up time or memory.

docs/limits.md lists the limits for users.
"""

FILE_BYTES = 500 * 2**20
"""The largest file that is read whole. One that `owl predict` streams may have any length."""
UNPACKED_BYTES = 2**30
"""The largest size that a table may have once it is unpacked."""
ROWS = 2_000_000
"""The most rows in a table that is read whole."""
COLUMNS = 2_000
TEXT_CHARACTERS = 1_000_000
CLASS_NAME_CHARACTERS = 500
CLASSES = 50_000
