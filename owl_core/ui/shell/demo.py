"""The model-written demos: support tickets, which the workbench opens on, and a survey with several themes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from owl_core.classifier import Classifier
from owl_core.encoders import load_encoder
from owl_core.tables import read_table
from owl_core.tables.labels import names_in
from owl_core.utils.environment import ASSETS
from owl_core.utils.types import Floats

EXAMPLES = ASSETS / "demo" / "examples.csv"
HELD_BACK = ASSETS / "demo" / "held_back.csv"
INCOMING = ASSETS / "demo" / "incoming.csv"
WEEKS = ASSETS / "demo" / "weeks.csv"
SURVEY_EXAMPLES = ASSETS / "demo" / "survey.csv"


@dataclass(frozen=True, eq=False)
class Demo:
    """A demo workspace, with a file to classify and texts to try. `address` is its name in the URL."""

    address: str
    subject: str
    texts_are: str
    new_classifier: Callable[[], Classifier]
    incoming: Path
    suggestions: dict[str, str]


def new_classifier() -> Classifier:
    """Return a new copy of the tickets demo, in memory and with an empty history."""
    classifier = Classifier()
    classifier.add(*encoded_examples())
    classifier.clear_history()
    return classifier


@cache
def encoded_examples() -> tuple[list[str], list[str], Floats]:
    table = read_table(EXAMPLES, EXAMPLES.name)
    texts, labels = table["text"].tolist(), table["label"].tolist()
    return texts, labels, load_encoder().encode(texts)


def _new_survey() -> Classifier:
    classifier = Classifier(multi_label=True)
    classifier.add(*_encoded_survey())
    classifier.clear_history()
    return classifier


@cache
def _encoded_survey() -> tuple[list[str], list[list[str]], Floats]:
    table = read_table(SURVEY_EXAMPLES)
    texts = table["text"].tolist()
    return texts, [names_in(cell, ()) for cell in table["themes"]], load_encoder().encode(texts)


TICKETS = Demo(
    "demo",
    "tickets",
    "tickets",
    new_classifier,
    INCOMING,
    {
        "A text that fits a class": "My parcel should have arrived last week and it still hasn't turned up",
        "A text on a new subject": "Do you have any vacancies for students this summer?",
    },
)
SURVEY = Demo(
    "survey",
    "survey",
    "answers",
    _new_survey,
    ASSETS / "demo" / "survey_incoming.csv",
    {
        "Two themes": "The people at reception were lovely, but the wifi kept dropping.",
        "One theme": "We could hear the traffic all night long.",
    },
)
