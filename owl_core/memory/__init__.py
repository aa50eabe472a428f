"""The seen classes in RAM, the statistics that matchers read, and the ranker. Nothing here touches a file."""

from owl_core.memory.checks import Checks
from owl_core.memory.classes import SeenClass, StoredTexts
from owl_core.memory.memory import Memory
from owl_core.memory.neighbours import SAMPLE
from owl_core.memory.ranker import SHORTLIST
from owl_core.memory.space import Space

__all__ = ["SAMPLE", "SHORTLIST", "Checks", "Memory", "SeenClass", "Space", "StoredTexts"]
