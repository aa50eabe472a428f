"""Files that a release wrote open whole in every later one. Never write these again: add one for each new format."""

import lzma
import shutil
from pathlib import Path

import numpy as np
import pytest

from owl_core import Classifier, Example
from owl_core.classifier import store_of
from owl_core.workspace import column_choices

HERE = Path(__file__).parent


@pytest.fixture
def first(tmp_path):
    with Classifier.open(shutil.copy(HERE / "format-1.owl", tmp_path)) as classifier:
        yield classifier


def test_format_1_opens_whole(first):
    assert first.examples() == [
        Example(1, "Where is my parcel?", "delivery"),
        Example(2, "My order still hasn't arrived", "delivery"),
        Example(4, "I was charged twice", "billing"),
        Example(5, "Please refund the second payment", "billing"),
        Example(6, "Größe 42 bitte, =1+1", "007"),
    ]
    assert first.class_sizes == {"007": 1, "billing": 2, "delivery": 2, "hours": 0}
    assert first.descriptions == {"hours": "When the shop is open"}
    assert (first.inbox, first.counter_examples) == (["My cat sleeps in the sink"], ["Who won the match?"])
    assert (first.encoder.name, first.threshold, first.unknown_share) == ("fast", 0.45, 0.2)


def test_format_1_classifies_with_the_model_that_it_holds(first):
    assert first.trained_model
    texts = ["My parcel is late", "You billed me two times", "When is the shop open on Sunday?", "Bananas are yellow"]
    assert [answer.label for answer in first.predict(texts)] == ["delivery", "billing", "hours", None]


def test_format_1_keeps_its_history_and_takes_changes(first):
    assert first.add(["Where is my parcel?"], ["delivery"]).duplicates == 1
    first.undo()
    assert Example(3, "The courier never came", "delivery") in first.examples()
    for _ in range(8):
        first.undo()
    assert (first.classes, first.history) == ([], [])


def test_format_1_statistics_give_the_answers_of_fresh_ones():
    stored = Classifier.from_bytes(lzma.decompress((HERE / "format-1-statistics.owl.xz").read_bytes()))
    rows, vectors = np.arange(2000), np.zeros((2000, 384))
    vectors[rows, rows % 4], vectors[rows, 4 + rows % 7] = 1, 0.5
    fresh = Classifier()
    fresh.add([f"text {row}" for row in rows], [str(row % 4) for row in rows], vectors)
    assert stored.examples() == fresh.examples()
    queries = ["text 5000"] * 4, vectors[:4] + 0.02
    np.testing.assert_allclose(stored.probabilities(*queries), fresh.probabilities(*queries), atol=1e-3)
    assert [answer.best_label for answer in stored.predict(*queries)] == ["0", "1", "2", "3"]


@pytest.fixture
def second():
    with Classifier.from_bytes(lzma.decompress((HERE / "format-2.owl.xz").read_bytes())) as classifier:
        yield classifier


def test_format_2_opens_whole(second):
    assert second.class_sizes == {"007": 1, "billing": 3, "delivery": 3, "gifts": 1, "hours": 0}  # One waited.
    assert (second.multi_label, second.threshold, second.unknown_share) == (True, 0.45, 0.2)
    assert second.descriptions == {"hours": "When the shop is open"}
    assert (second.inbox, second.counter_examples) == (["My cat sleeps in the sink"], ["Who won the match?"])
    assert column_choices.read(store_of(second), ["id", "text"]) == {"text": ["text"]}
    assert sorted(second.predict(["Late, and you billed me twice"])[0].labels) == ["billing", "delivery"]
    results = second.files["Week 1"].results().fillna("")
    assert results[["id", "prediction", "checked_by"]].to_numpy().tolist() == [
        ["01", "delivery", "AB"],
        ["02", "billing", ""],
        ["03", "", ""],
    ]


def test_format_2_keeps_its_checks_and_its_history(second):
    assert [second.preview([text], [[]]).checked for text in ("Who won the match?", "Can you gift wrap it?")] == [1, 0]
    second.redo()
    assert [example.text for example in second.examples("login")] == ["I forgot my password"]
    for _ in range(8):
        second.undo()
    assert (second.classes, second.history) == ([], [])
