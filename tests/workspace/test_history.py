"""Undo destroys nothing, and no reader is held up or ended by a writer."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from owl_core import Classifier, OwlError
from owl_core.workspace import reader, statistics

QUERIES = ["My parcel is late", "Do you gift wrap?"]
CHANGES = {
    "add": lambda c: c.add(["Can you wrap it as a gift?"], ["Gifts"], descriptions={"Gifts": "Presents"}),
    "remove": lambda c: c.remove_class(c.classes[0]),
    "merge": lambda c: c.merge_classes(c.classes[:2], "Both"),
    "edit": lambda c: c.edit_example(1, "Something else entirely"),
    "none": lambda c: c.add_counter_examples([c.examples()[0].text]),
    "collect": lambda c: c.collect(["Jupiter has many moons"]),
    "settings": lambda c: c.change_settings(threshold=0.7, unknown_share="few"),
}


def contents(classifier):
    settings = classifier.threshold, classifier.unknown_share
    return classifier.examples(), classifier.descriptions, classifier.counter_examples, classifier.inbox, settings


@pytest.fixture
def path(support, tmp_path):
    support.save_copy(tmp_path / "support.owl")
    return tmp_path / "support.owl"


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_can_be_undone_and_redone_over_restarts(path, change):
    with Classifier.open(path, source="test") as classifier:
        before = contents(classifier)
        with classifier.watching() as made:
            change(classifier)
        after, answers = contents(classifier), classifier.probabilities(QUERIES)
    assert [each.source for each in made] == ["test"]
    for _ in range(2):
        with Classifier.open(path) as classifier:
            assert [classifier.undo()] == made == classifier.undone
            assert contents(classifier) == before
        with Classifier.open(path) as classifier:
            assert [classifier.redo()] == made == classifier.history
            assert contents(classifier) == after
            np.testing.assert_allclose(classifier.probabilities(QUERIES), answers, atol=1e-3)


def test_undone_texts_come_back_after_later_changes_until_the_history_is_cleared(support):
    for name in ("add", "collect", "settings"):
        CHANGES[name](support)
    support.add_counter_examples(["Who won the match?"])
    for _ in range(4):
        support.undo()
    support.describe_class("Gifts", "Vouchers")
    assert len(support.undone) == 3
    while support.undone:
        support.redo()
    assert [example.text for example in support.examples("Gifts")] == ["Can you wrap it as a gift?"]
    assert contents(support)[1:] == (
        {"Gifts": "Vouchers; Presents"},
        ["Who won the match?"],
        ["Jupiter has many moons"],
        (0.5, None),
    )
    support.undo()
    support.clear_history()
    with pytest.raises(OwlError, match="nothing to redo"):
        support.redo()
    assert b"Who won the match" not in support.to_bytes()


def test_what_changes_nothing_is_no_change(support):
    [first, *_] = support.examples()
    support.describe_class(first.label, "About this")
    with support.watching() as made:
        support.move_examples([first.id], first.label)
        support.describe_class(first.label)
        support.collect([first.text])
        support.dismiss()
        support.threshold = 0.5
    assert (made, support.descriptions) == ([], {first.label: "About this"})


def test_a_merge_keeps_every_description(support):
    one, other = support.classes[:2]
    support.add([], [], descriptions={one: "The first", other: "The second"})
    support.merge_classes([one], other)
    assert support.descriptions == {other: "The second; The first"}


def test_an_undo_never_ends_a_reader_of_a_large_workspace(tickets, tmp_path, monkeypatch):
    monkeypatch.setattr(statistics, "KEPT_FROM", 10)
    monkeypatch.setattr(reader, "READ_WHOLE_BELOW", 10)
    with Classifier.open(tmp_path / "large.owl") as writer:
        writer.add(*tickets)
        expected = writer.probabilities(QUERIES)
        view = Classifier.open(writer.path).frozen()
        writer.undo()
    np.testing.assert_allclose(view.probabilities(QUERIES), expected, atol=1e-3)


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_reads_go_on_while_a_write_waits(path, lock):
    with Classifier.open(path) as classifier, closing(sqlite3.connect(path)) as other, ThreadPoolExecutor() as pool:
        expected = classifier.predict(QUERIES)
        other.execute(f"BEGIN {lock}")
        write = pool.submit(classifier.change_settings, threshold=0.7)
        assert all(classifier.predict(QUERIES) == expected for _ in range(20))
        assert not write.done()
        other.rollback()
        write.result()
        assert classifier.threshold == 0.7


def test_every_point_of_the_history_answers_as_it_did(support):
    answers = {}
    for change in [*CHANGES.values(), Classifier.undo]:
        answers[support.revision] = support.predict(QUERIES)
        change(support)
    for revision, expected in answers.items():
        found = support.frozen(revision).predict(QUERIES)
        assert [each.label for each in found] == [each.label for each in expected]
        assert [each.probability for each in found] == pytest.approx([each.probability for each in expected], abs=1e-3)
    support.clear_history()
    with pytest.raises(OwlError, match="no revision 1"):
        support.frozen(1)
