"""OWL: classify texts, reject those that fit no class, and accept a new class with no training.

The names in `__all__` are the public API. Everything else in this package may change between releases.
"""

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.results import AddReport, Change, ClassScore, Conflict, Example, Explanation, Neighbour, Prediction

__all__ = [
    "AddReport",
    "Change",
    "ClassScore",
    "Classifier",
    "Conflict",
    "Example",
    "Explanation",
    "Neighbour",
    "OwlError",
    "Prediction",
]
