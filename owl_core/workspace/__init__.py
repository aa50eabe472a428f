"""The workspace file: its schema and migrations, reading it into a snapshot, and changes with their undo."""

from owl_core.workspace.labels import Rows
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.rows import Settings, StaleError
from owl_core.workspace.store import Store

__all__ = ["Rows", "Settings", "Snapshot", "StaleError", "Store"]
