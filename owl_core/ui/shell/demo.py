"""The model-written demos: support tickets, which the workbench opens on, and a survey with several themes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from owl_core.classifier import Classifier
from owl_core.encoders import load_encoder
from owl_core.tables import read_table
from owl_core.tables.labels import names_in
from owl_core.utils.environment import ASSETS
from owl_core.utils.types import Floats, Labels

EXAMPLES = ASSETS / "demo" / "examples.csv"
HELD_BACK = ASSETS / "demo" / "held_back.csv"
INCOMING = ASSETS / "demo" / "incoming.csv"
WEEKS = ASSETS / "demo" / "weeks.csv"


@dataclass(frozen=True, eq=False, kw_only=True)
class Demo:
    """A demo workspace, with a file to classify and texts to try. `address` is its name in the URL."""

    address: str
    subject: str
    texts_are: str
    examples: Path
    incoming: Path
    suggestions: dict[str, str]
    multi_label: bool = False

    @cached_property
    def encoded_examples(self) -> tuple[list[str], list[Labels], Floats]:
        """The examples' texts, labels and vectors, which all visitors share."""
        table = read_table(self.examples)
        texts = table["text"].tolist()
        labels = [names_in(cell, ()) for cell in table["themes"]] if self.multi_label else table["label"]
        return texts, list(labels), load_encoder().encode(texts)

    def new_classifier(self) -> Classifier:
        """Return a new copy of the demo, in memory and with an empty history."""
        classifier = Classifier(multi_label=self.multi_label)
        classifier.add(*self.encoded_examples)
        classifier.clear_history()
        return classifier


TICKETS = Demo(
    address="demo",
    subject="tickets",
    texts_are="tickets",
    examples=EXAMPLES,
    incoming=INCOMING,
    suggestions={
        "A text that fits a class": "My parcel should have arrived last week and it still hasn't turned up",
        "A text on a new subject": "Do you have any vacancies for students this summer?",
    },
)
SURVEY = Demo(
    address="survey",
    subject="survey",
    texts_are="answers",
    examples=ASSETS / "demo" / "survey.csv",
    incoming=ASSETS / "demo" / "survey_incoming.csv",
    multi_label=True,
    suggestions={
        "Two themes": "The people at reception were lovely, but the wifi kept dropping.",
        "One theme": "We could hear the traffic all night long.",
    },
)
