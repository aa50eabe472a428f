"""A file of format 2, whose release dropped parts of its messages, answers as if today's release had written it."""

import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from owl_core import Classifier
from tests.formats.message_history import CHANGES, WEEK

ORIGINAL = lzma.decompress((Path(__file__).parent / "format-2-messages.owl.xz").read_bytes())
QUERIES = [*WEEK["text"], "The account is locked", "Thank you for the great help", "Who won the match?"]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "messages.owl").write_bytes(ORIGINAL)
    return tmp_path / "messages.owl"


@pytest.fixture
def today():
    with Classifier("fast") as classifier:
        for change in CHANGES:
            change(classifier)
        classifier.files["Week 1"].label([4, 5], ["billing", "accounts"], by="CD")  # In the file, these two waited.
        yield classifier


def assert_same_answers(found, expected):
    """The file's vectors are as another processor rounded them, so the probabilities may differ a little."""
    assert (found.examples(), found.counter_examples) == (expected.examples(), expected.counter_examples)
    np.testing.assert_allclose(found.probabilities(QUERIES), expected.probabilities(QUERIES), atol=0.05)


def test_stored_texts_and_kept_rows_are_read_as_today_without_writing(path, today):
    with Classifier.open(path) as classifier:
        assert_same_answers(classifier, today)
        answers = classifier.files["Week 1"].answers()
        assert answers["best_class"][:2].tolist() == ["billing", "delivery"]
        np.testing.assert_allclose(
            answers["probability"][:2], [each.probability for each in today.predict(WEEK["text"][:2])], atol=0.05
        )
    assert path.read_bytes() == ORIGINAL


def test_decisions_survive_whether_or_not_they_were_learned(path):
    with Classifier.open(path) as classifier:
        classifier.threshold = 0.4
    with Classifier.open(path) as classifier:
        decided = classifier.files["Week 1"].decisions
    assert {row: (each.labels, each.person, each.sampled) for row, each in decided.items()} == {
        2: (("delivery",), "AB", False),
        3: ((), "AB", False),
        4: (("billing",), "CD", True),
        5: (("accounts",), "CD", False),
    }


def test_the_first_change_rewrites_the_file_with_its_history(path, today):
    with Classifier.open(path) as classifier:
        while len(today.history) > 1:
            classifier.undo()
            today.undo()
            assert_same_answers(classifier, today)
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (3,)
    with Classifier.open(path) as classifier:
        assert_same_answers(classifier, today)
        assert classifier.files["Week 1"].answers()["best_class"][:2].tolist() == ["billing", "delivery"]


def test_it_opens_and_can_switch_when_its_encoder_is_gone(path, today):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("""UPDATE settings SET value = '"st-gone"' WHERE name = 'encoder'""")
    with Classifier.open(path) as classifier:
        assert classifier.examples() == today.examples()
        classifier.use_encoder("fast")
        assert classifier.predict(["Where is my parcel?"])[0].label == "delivery"
