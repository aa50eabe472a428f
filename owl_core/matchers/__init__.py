"""Neighbours → probability. Matchers run in numpy; `owl_core.training` makes their weights."""

from functools import cache
from pathlib import Path

from owl_core.matchers._base import Matcher
from owl_core.matchers._context import ContextMatcher

__all__ = ["SHIPPED_WEIGHTS", "ContextMatcher", "Matcher", "shipped_matcher"]

SHIPPED_WEIGHTS = Path(__file__).parent / "weights"


@cache
def shipped_matcher(encoder: str) -> ContextMatcher:
    """Return the context matcher that was meta-trained for an encoder preset."""
    return ContextMatcher.from_bytes((SHIPPED_WEIGHTS / f"{encoder}.safetensors").read_bytes())
