"""OWL sorts texts into your classes, rejects those that fit none, and learns a new class from a few examples.

The public API is the names in `__all__`, and those that the manual shows in other modules, such as `owl_core.tables`,
`owl_core.reporting`, `owl_core.streaming` and `owl_core.sklearn`. Everything else may change between releases.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from owl_core.classifier import Classifier
from owl_core.decision.explanation import ClassScore, Explanation, Neighbour, Standing, WordEffect
from owl_core.discovery.inbox import Impact
from owl_core.discovery.proposals import Proposal
from owl_core.errors import OwlError
from owl_core.evaluation.health import Health
from owl_core.results import AddReport, Change, Conflict, Decision, Example, Prediction, Sentiment, Share, Traces

if TYPE_CHECKING:
    from owl_core.evaluation.evaluation import Evaluation
    from owl_core.review.comparison import Comparison
    from owl_core.review.kept_file import KeptFile
else:

    def __getattr__(name: str) -> type:
        """Import the results that need pandas when they are first used, so that `import owl_core` stays quick."""
        modules = {
            "Comparison": "owl_core.review.comparison",
            "Evaluation": "owl_core.evaluation.evaluation",
            "KeptFile": "owl_core.review.kept_file",
        }
        if name not in modules:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(modules[name]), name)


__all__ = [
    "AddReport",
    "Change",
    "ClassScore",
    "Classifier",
    "Comparison",
    "Conflict",
    "Decision",
    "Evaluation",
    "Example",
    "Explanation",
    "Health",
    "Impact",
    "KeptFile",
    "Neighbour",
    "OwlError",
    "Prediction",
    "Proposal",
    "Sentiment",
    "Share",
    "Standing",
    "Traces",
    "WordEffect",
]
