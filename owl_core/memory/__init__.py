"""The seen classes: their SQLite store, their snapshot in RAM, and the statistics that matchers read."""

from owl_core.memory._file import write_new
from owl_core.memory._memory import Memory
from owl_core.memory._pile import Pile
from owl_core.memory._plan import plan_addition
from owl_core.memory._reader import Snapshot
from owl_core.memory._rows import StaleError
from owl_core.memory._search import SHORTLIST
from owl_core.memory._seen import SeenClass
from owl_core.memory._settings import Settings
from owl_core.memory._space import Space
from owl_core.memory._store import EncoderSwitchedError, FitOf, Store
from owl_core.memory._switch import switch_model

__all__ = [
    "SHORTLIST",
    "EncoderSwitchedError",
    "FitOf",
    "Memory",
    "Pile",
    "SeenClass",
    "Settings",
    "Snapshot",
    "Space",
    "StaleError",
    "Store",
    "plan_addition",
    "switch_model",
    "write_new",
]
