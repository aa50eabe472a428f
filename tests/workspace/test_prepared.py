import sqlite3
from contextlib import closing

import numpy as np
import pytest

from owl_core import Classifier
from owl_core.classifier import store_of
from owl_core.memory import SeenClass, StoredTexts
from owl_core.preparation import prepare
from owl_core.utils.text import digests
from owl_core.workspace import reader, statistics

BARE, WRAPPED = "My parcel is late", "<p>My parcel is <b>late</b></p>"


def test_the_prepared_form_is_stored_only_where_it_differs(tmp_path):
    with Classifier.open(tmp_path / "mail.owl") as classifier:
        classifier.add([WRAPPED, "Where  is my order?"], ["delivery"] * 2)
        classifier.collect(["<p>Saturn has rings</p>"])
        classifier.add_counter_examples(["<p>It rains</p>"])
        state, inbox = store_of(classifier).with_inbox()
    assert (inbox.prepared, state.counter_examples.prepared) == (["Saturn has rings"], ["It rains"])
    with closing(sqlite3.connect(tmp_path / "mail.owl")) as connection:
        rows = connection.execute("SELECT text, prepared, digest FROM examples ORDER BY id").fetchall()
    assert [row[:2] for row in rows] == [(WRAPPED, BARE), ("Where  is my order?", None)]
    assert rows[0][2] == digests([WRAPPED])[0]


def test_editing_an_example_replaces_its_prepared_form():
    classifier = Classifier()
    classifier.add([WRAPPED], ["delivery"])
    classifier.edit_example(1, "It never came")
    assert store_of(classifier).snapshot().memory["delivery"].prepared == ["It never came"]


def test_markup_is_neither_ngrams_nor_a_word():
    rows, vectors = np.arange(2), np.eye(2, dtype=np.float32)
    wrapped, bare = (
        SeenClass(0, "a", vectors[0], rows, texts, rows, vectors) for texts in ([WRAPPED, "<p>42</p>"], [BARE, "42"])
    )
    assert wrapped.ngrams.grams.tolist() == bare.ngrams.grams.tolist()
    assert wrapped.summary.wordless
    assert wrapped.without(np.array([1])).prepared == StoredTexts(texts=[WRAPPED]).prepared == [BARE]


@pytest.mark.parametrize("read_whole_below", [0, 1000])
def test_the_first_examples_of_a_class_are_those_with_the_lowest_digests(tickets, monkeypatch, read_whole_below):
    monkeypatch.setattr(statistics, "KEPT_FROM", 10)
    monkeypatch.setattr(reader, "READ_WHOLE_BELOW", read_whole_below)
    classifier, texts = Classifier(), [f"<p>{text}</p>" for text in tickets[0][:20]]
    classifier.add(texts, ["all"] * 20, tickets[2][:20])
    seen, lowest = store_of(classifier).snapshot().memory["all"], np.argsort(digests(texts))[:5]
    first = seen.first(5)
    assert list(first.texts) == [texts[row] for row in lowest]
    assert list(first.prepared) == [prepare(texts[row]) for row in lowest]
    np.testing.assert_allclose(first.vectors, tickets[2][lowest], atol=1e-6)
    assert seen.first(5) is first
    assert seen.first(20) is seen
    assert not {"whole", "_matchable"} & vars(seen).keys()
    assert seen.only(np.array([3, 1])).ids.tolist() == first.without(np.array([0, 2, 4])).ids.tolist()
