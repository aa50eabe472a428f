"""The model-written support tickets that the workbench opens on."""

from functools import cache

from owl_core.classifier import Classifier
from owl_core.encoders import load_encoder
from owl_core.tables import read_table
from owl_core.utils.environment import ASSETS
from owl_core.utils.types import Floats

EXAMPLES = ASSETS / "demo" / "examples.csv"
HELD_BACK = ASSETS / "demo" / "held_back.csv"
INCOMING = ASSETS / "demo" / "incoming.csv"
WEEKS = ASSETS / "demo" / "weeks.csv"

SUGGESTIONS = {
    "A seen class": "My parcel should have arrived last week and it still hasn't turned up",
    "A class not added yet": "Do you have any vacancies for students this summer?",
}


def new_classifier() -> Classifier:
    """Return a demo of the caller's own, in memory, with nothing to undo."""
    classifier = Classifier()
    classifier.add(*encoded_examples())
    classifier.clear_history()
    return classifier


@cache
def encoded_examples() -> tuple[list[str], list[str], Floats]:
    table = read_table(EXAMPLES, EXAMPLES.name)
    texts, labels = table["text"].tolist(), table["label"].tolist()
    return texts, labels, load_encoder().encode(texts)
