"""The seen classes in RAM, the statistics that matchers read, and the ranker. Nothing here touches a file."""

from owl_core.memory.classes import NO_GUESSES, Checks, Group, Guesses, SeenClass, StoredTexts
from owl_core.memory.memory import Memory
from owl_core.memory.neighbours import SAMPLE
from owl_core.memory.ranker import SHORTLIST, Space

__all__ = [
    "NO_GUESSES",
    "SAMPLE",
    "SHORTLIST",
    "Checks",
    "Group",
    "Guesses",
    "Memory",
    "SeenClass",
    "Space",
    "StoredTexts",
]
