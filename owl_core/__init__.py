"""OWL: classify texts, reject those that fit no class, and accept a new class with no training.

The names in `__all__` are the public API. Everything else in this package may change between releases.
"""

from owl_core.classifier import Classifier
from owl_core.decision.explanation import ClassScore, Explanation, Neighbour, Standing, WordEffect
from owl_core.discovery.inbox import Impact
from owl_core.discovery.proposals import Proposal
from owl_core.errors import OwlError
from owl_core.evaluation.health import Health
from owl_core.results import AddReport, Change, Conflict, Decision, Example, Prediction, Share

__all__ = [
    "AddReport",
    "Change",
    "ClassScore",
    "Classifier",
    "Conflict",
    "Decision",
    "Example",
    "Explanation",
    "Health",
    "Impact",
    "Neighbour",
    "OwlError",
    "Prediction",
    "Proposal",
    "Share",
    "Standing",
    "WordEffect",
]
