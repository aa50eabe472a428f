"""Separate a message from the markup, quoted replies, signatures and courtesies that surround it."""

from owl_core.preparation.masking import mask
from owl_core.preparation.masking.names import may_name_someone
from owl_core.preparation.message import Passage, passages, prepare
from owl_core.preparation.splitting import clauses, sentences

__all__ = ["Passage", "clauses", "mask", "may_name_someone", "passages", "prepare", "sentences"]
