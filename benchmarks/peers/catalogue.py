"""The methods that are compared."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    """`module` names the adapter and, if the method is `isolated` in its own environment, its requirements file."""

    module: str
    isolated: bool = False
    has_threshold: bool = False


OWL = "owl"
METHODS = {
    "setfit": Method("setfit", isolated=True),
    "semantic-router": Method("semantic_router", isolated=True),
    "adaptive-classifier": Method("adaptive_classifier", isolated=True, has_threshold=True),
    "nearest-neighbours": Method("nearest_neighbours"),
    "logistic-regression": Method("logistic_regression"),
    OWL: Method("owl", has_threshold=True),
}
