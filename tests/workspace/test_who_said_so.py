"""Which label a text has when people, files and proposals disagree, and what taking back or redoing leaves."""

from itertools import permutations

import pandas as pd
import pytest

from owl_core import Classifier, OwlError
from owl_core.accepting_proposals import accept
from owl_core.classifier import store_of
from owl_core.utils.text import digests
from owl_core.workspace import reader, statistics
from owl_core.workspace.decisions import last_said
from owl_core.workspace.rows import read_labels

NOTHING, LATE, CHARGED, LOGIN = "Nothing.", "My parcel is late", "I was charged twice", "I can't sign in"


@pytest.fixture
def classifier():
    with Classifier("fast") as classifier:
        classifier.add([LATE, CHARGED, LOGIN], ["delivery", "billing", "login"])
        yield classifier


@pytest.fixture
def week(classifier):
    return classifier.keep(pd.DataFrame({"text": [NOTHING, NOTHING, NOTHING, LATE]}), "Week")


def labels(classifier, text):
    """Return whether each of a text's classes is checked."""
    return {each.label: each.checked for each in classifier.examples(containing=text)}


def ids(classifier, text):
    return [each.id for each in classifier.examples(containing=text)]


def decided(file):
    return {row: (*each.labels, each.person) for row, each in file.decisions.items()}


def test_a_later_move_beats_an_earlier_decision(classifier, week):
    made = week.note([0], ["billing"], by="Ada")
    with classifier.watching(by="Bo"):
        classifier.move_examples(ids(classifier, NOTHING), "login")
    assert [change.user for change in classifier.history[:2]] == ["Bo", "Ada"]
    week.refresh()
    assert week.take_back(made) == []
    assert (labels(classifier, NOTHING), decided(week)) == ({"login": True}, {0: ("login", "Bo")})


def test_repeats_vote(classifier):
    report = classifier.add([NOTHING] * 35, ["Negative"] * 3 + ["Positive"] * 32)
    assert labels(classifier, NOTHING) == {"Positive": True}
    assert ([each.text for each in report.outvoted], report.ties) == ([NOTHING], ())
    assert "Negative" not in classifier.classes
    assert report.duplicates == 33  # The first row with each label repeats nothing.


def test_a_tie_is_reported_and_the_import_goes_on(classifier):
    report = classifier.add([NOTHING, NOTHING, "Lost in the post"], ["billing", "login", "delivery"])
    assert [(each.text, each.labels) for each in report.ties] == [(NOTHING, ("billing", "login"))]
    assert classifier.class_sizes == {"billing": 2, "delivery": 2, "login": 2}


def test_a_single_label_decision_never_has_two_classes(classifier, week):
    with pytest.raises(OwlError, match="one class"):
        week.note([0], [["billing", "login"]])
    week.note([0], ["billing"], by="Ada")
    classifier.add([NOTHING], ["login"])
    assert decided(week) == {0: ("billing", "Ada")}


@pytest.mark.parametrize("person", ["Bo", ""])
def test_a_row_follows_its_text_when_its_own_class_is_emptied(classifier, week, person):
    week.note([0], ["praise"], by="Ada")
    made = week.note([1], ["billing"], by=person)
    assert decided(week) == {0: ("billing", person), 1: ("billing", person)}
    classifier.threshold = 0.4
    week.take_back(made)
    assert (labels(classifier, NOTHING), decided(week)) == ({"praise": True}, {0: ("praise", "Ada")})


def test_guesses_leave_a_checked_counter_example_checked(classifier):
    classifier.multi_label = True
    classifier.add_counter_examples([NOTHING])
    classifier.add([NOTHING], [["praise"]], proposed=True)
    classifier.add([NOTHING], [[]], proposed=True)
    assert (classifier.counter_examples, len(store_of(classifier).snapshot().guesses)) == ([NOTHING], 0)


def test_confirming_checks_only_the_guesses(classifier):
    classifier.add([NOTHING, "Lost in the post"], ["delivery"] * 2, proposed=True)
    classifier.confirm_examples(ids(classifier, NOTHING) + ids(classifier, LATE))
    assert (labels(classifier, NOTHING), classifier.guess_counts) == ({"delivery": True}, {"delivery": 1})
    assert classifier.history[0].description == "Confirm 1 example of “delivery”"


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_decisions_on_one_text_are_taken_back_in_any_order(classifier, week, order):
    classifier.add([NOTHING], ["praise"], proposed=True)
    classifier.add(["Well done"], ["praise"])
    standing = dict(enumerate(["billing", "login", "delivery"]))
    made = [week.note([row], [name]) for row, name in standing.items()]
    classifier.threshold = 0.4
    for row in order:
        assert week.take_back(made[row]) == [row]
        del standing[row]
        assert labels(classifier, NOTHING) == ({standing[max(standing)]: True} if standing else {"praise": False})


@pytest.mark.parametrize("names", [("billing", "login"), ("praise", "blame")])
def test_a_row_that_was_decided_twice_is_taken_back_step_by_step(classifier, week, names):
    first, second = (week.note([0], [name], by="Ada") for name in names)
    classifier.threshold = 0.4
    assert [week.take_back(each) for each in (first, second, second)] == [[], [0], []]
    assert (labels(classifier, NOTHING), decided(week)) == ({names[0]: True}, {0: (names[0], "Ada")})
    assert week.take_back(first) == [0]
    assert (labels(classifier, NOTHING), decided(week)) == ({}, {})


def test_taking_back_after_a_merge_keeps_a_class_that_the_text_had_anyway(classifier, week):
    classifier.multi_label = True
    made = week.note([3], [["delivery", "billing"]])
    classifier.merge_classes(["billing"], "delivery")
    assert (week.take_back(made), labels(classifier, LATE)) == ([3], {"delivery": True})


def test_an_undone_edit_comes_back_as_an_edit(classifier):
    classifier.edit_example(*ids(classifier, LATE), "The parcel came late")
    classifier.undo()
    classifier.threshold = 0.4
    classifier.redo()
    assert [each.text for each in classifier.examples("delivery")] == ["The parcel came late"]


@pytest.mark.parametrize("proposed", [False, True])
def test_an_example_comes_back_into_the_merged_class_with_its_source(classifier, proposed):
    classifier.add([NOTHING], ["login"], proposed=proposed)
    classifier.undo()
    classifier.merge_classes(["login"], "billing")
    classifier.redo()
    assert labels(classifier, NOTHING) == {"billing": not proposed}


def test_accepting_a_proposal_records_the_ticked_texts_as_a_persons(classifier):
    ticked, left = "Are you hiring?", "Do you have any vacancies?"
    accept(classifier, [("jobs", [ticked, left]), (None, [NOTHING])], checked={ticked, NOTHING})
    with store_of(classifier).reading() as connection:
        stored = [
            read_labels(connection, digest, classifier.revision)
            for digest in digests([ticked, left, NOTHING, LATE]).tolist()
        ]
    assert [source for [(_, source)] in stored] == ["person", "proposal", "person", "file"]


def test_an_undone_decision_comes_back_with_its_label(classifier, week):
    week.note([3], ["billing"], by="Ada")
    classifier.undo()
    classifier.threshold = 0.4
    classifier.redo()
    assert (labels(classifier, LATE), decided(week)) == ({"billing": True}, {3: ("billing", "Ada")})


@pytest.mark.parametrize(
    ("undone", "later"),
    [
        (lambda c: c.add([NOTHING], ["login"], proposed=True), lambda c: c.add([NOTHING], ["billing"])),
        (lambda c: c.add([LOGIN], ["praise"], proposed=True), lambda c: c.add([LOGIN], [["login", "praise"]])),
        (lambda c: c.edit_example(*ids(c, LATE), NOTHING), lambda c: c.add([NOTHING], ["delivery"])),
        (lambda c: c.files["Week"].note([3], ["login"]), lambda c: c.move_examples(ids(c, LATE), "billing")),
        (
            lambda c: c.add([NOTHING], ["login"]),
            lambda c: (c.add([NOTHING], ["billing"]), c.merge_classes(["login"], "billing")),
        ),
    ],
)
def test_a_change_with_nothing_left_to_bring_back_is_not_offered(classifier, week, undone, later):
    classifier.multi_label = True
    undone(classifier)
    classifier.undo()
    later(classifier)
    assert classifier.undone == []


def test_merging_or_taking_back_does_not_count_as_saying_a_label(classifier, week):
    classifier.add(["Lost in the post"], ["delivery"])
    with classifier.watching(by="Ada"):
        classifier.move_examples(ids(classifier, LATE), "billing")
    with classifier.watching(by="Bo"):
        classifier.move_examples(ids(classifier, LATE), "delivery")
    with classifier.watching(by="Cy"):
        made = week.note([3], ["billing"], by="Cy")
        classifier.merge_classes(["delivery", "login"], "other")
        week.take_back(made)
    assert last_said(store_of(classifier), int(digests([LATE])[0]))[0] == "Bo"


def test_statistics_that_lag_behind_quick_decisions_give_the_same_answers(tmp_path, monkeypatch):
    monkeypatch.setattr(statistics, "KEPT_FROM", 3)
    monkeypatch.setattr(reader, "READ_WHOLE_BELOW", 3)
    path, queries = tmp_path / "large.owl", ["Where is my order?", "Nothing to add"]
    with Classifier.open(path, "fast") as writer, Classifier.open(path) as idle, Classifier("fast") as plain:
        for each in writer, plain:
            each.add([LATE, CHARGED, LOGIN], ["delivery", "billing", "login"])
        assert idle.classes == plain.classes
        loaded = Classifier.load(path)
        for each in writer, plain:
            week = each.keep(pd.DataFrame({"text": [NOTHING, "Lost in the post"]}), "Week")
            week.note([0], ["billing"])
            each.clear_history()
            week.note([1], ["delivery"])
        copy = Classifier.from_bytes(writer.to_bytes())
        for each in idle, writer, copy, Classifier.open(path), Classifier.load(path, loaded):
            assert each.probabilities(queries) == pytest.approx(plain.probabilities(queries), abs=1e-3)
        loaded.close()
