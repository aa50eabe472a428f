"""The seen classes in RAM, the statistics that matchers read, and the ranker. Nothing here touches a file."""

from owl_core.memory.classes import SeenClass
from owl_core.memory.memory import Memory
from owl_core.memory.ranker import SHORTLIST
from owl_core.memory.space import Space
from owl_core.memory.unlabelled import Pile

__all__ = ["SHORTLIST", "Memory", "Pile", "SeenClass", "Space"]
