import pandas as pd
import pytest

from owl_core import Classifier
from tests.assistant.endpoint import Endpoint

FRAME = {"Refund": "Money back. Ask jo.smith@example.com if in doubt.", "Parcel": "Late or lost deliveries"}
TEXTS = [
    "I want a refund for these shoes",
    "When will the refund reach my account?",
    "My parcel has not arrived, write to ann.lee@example.com",
    "The parcel was left in the rain",
    "Refund me, the parcel was empty",
    "Do you have a shop in Leeds?",
    "Nobody signed for the parcel",
    "Your refund form does not load",
]


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        yield server


@pytest.fixture(scope="session")
def contents():
    with Classifier() as classifier:
        classifier.add_frame(FRAME)
        classifier.keep(pd.DataFrame({"text": [*TEXTS, TEXTS[0], ""]}), "tickets")
        return classifier.backup_bytes()


@pytest.fixture
def classifier(contents):
    with Classifier.from_bytes(contents) as opened:
        yield opened


@pytest.fixture
def file(classifier):
    return classifier.files["tickets"]
