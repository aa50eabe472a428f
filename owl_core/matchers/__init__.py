"""Matchers score a text against each class's examples. They run in numpy, and `owl_core.training` trains them."""

from functools import cache
from pathlib import Path

from safetensors.numpy import load_file

from owl_core.matchers.base import Matcher, Scores, prior_shift
from owl_core.matchers.context import ContextMatcher
from owl_core.matchers.paper import PaperMatcher

__all__ = ["SHIPPED_WEIGHTS", "ContextMatcher", "Matcher", "PaperMatcher", "Scores", "prior_shift", "shipped_matcher"]

SHIPPED_WEIGHTS = Path(__file__).parent / "weights"


@cache
def shipped_matcher(encoder: str) -> ContextMatcher:
    """Return the context matcher that was meta-trained for an encoder preset."""
    return ContextMatcher.from_tensors(load_file(SHIPPED_WEIGHTS / f"{encoder}.safetensors"))
