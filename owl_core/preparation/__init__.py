"""What a message itself says, without the markup, quotes, signatures and courtesies that it arrives in."""

from owl_core.preparation.message import Passage, passages, prepare
from owl_core.preparation.splitting import clauses, sentences

__all__ = ["Passage", "clauses", "passages", "prepare", "sentences"]
