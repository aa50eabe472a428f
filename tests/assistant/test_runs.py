import io
import sqlite3
from contextlib import closing
from threading import Event

import pandas as pd
import pytest

from owl_core import Classifier, OwlError, tables
from owl_core.assistant import plan_answers, plan_labels, plan_names
from owl_core.importing import Import
from owl_core.preparation import mask
from owl_core.tables.writing import to_bytes
from tests.assistant.conftest import TEXTS

LABELS = ["Refund", "Refund", "Parcel", "Parcel", "Parcel", "(no class)", "Parcel", "Refund"]


def given(classifier):
    """Return what the export says that the assistant gave each text."""
    table = classifier.export()
    return {row.text: row.assistant_label for row in table.itertuples() if getattr(row, "assistant_label", "")}


def saved_replies(contents):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(contents)
        return connection.execute("SELECT count(*) FROM replies").fetchone()[0]


def test_a_plan_says_what_goes_where_and_the_run_sends_just_that(endpoint, file):
    plan = plan_labels(endpoint.assistant(), file)
    texts = plan.texts
    assert f"send 8 texts to 127.0.0.1:{endpoint.server_port} (this machine)" in plan.summary
    assert not endpoint.requests

    steps = []
    plan.run(lambda *step: steps.append(step))
    assert endpoint.texts == texts
    assert steps == [(done, 8) for done in range(9)]
    assert "My parcel has not arrived, write to [email]" in texts
    assert "Ask [email] if in doubt" in endpoint.requests[0]["messages"][0]["content"]
    assert "example.com" not in str(endpoint.requests)


def test_labels_are_marked_guesses_that_one_undo_removes(endpoint, classifier, file):
    plan_labels(endpoint.assistant(), file).run()
    results = file.results()
    assert results["assistant_label"].fillna("").tolist() == [*LABELS, "Refund", ""]
    assert not results["checked"].any()
    assert classifier.guess_counts == {"Parcel": 4, "Refund": 3}
    assert file.correct(results) == 0
    assert not plan_labels(endpoint.assistant(), file)

    classifier.undo()
    assert classifier.class_sizes == {"Parcel": 0, "Refund": 0}
    assert not classifier.counter_examples
    assert "assistant_label" not in file.results()

    assert plan_labels(endpoint.assistant(), file).run().answered == 8
    assert len(endpoint.requests) == 8


def test_a_cancelled_run_goes_on_within_its_cap(endpoint, classifier, file):
    plan, cancel = plan_labels(endpoint.assistant(), file, 5), Event()
    planned = plan.texts
    assert plan.run(lambda done, _: done == 2 and cancel.set(), cancel).cancelled
    assert len(given(classifier)) == 2

    plan_labels(endpoint.assistant(), file, 5).run()
    assert endpoint.texts == planned
    assert len(given(classifier)) == 5


def test_an_interrupted_or_killed_run_keeps_its_answers(endpoint, classifier, file):
    on_disk = []

    def interrupt(done, _):
        if done == 3:
            on_disk.append(classifier.backup_bytes())  # This is what a kill at this moment would leave.
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        plan_labels(endpoint.assistant(), file).run(interrupt)
    assert len(given(classifier)) == 3

    with Classifier.from_bytes(*on_disk) as killed:
        plan = plan_labels(endpoint.assistant(), killed.files["tickets"])
        assert "send 5 texts" in plan.summary
        plan.run()
        assert given(killed) == dict(zip(TEXTS, LABELS, strict=True))
    assert len(endpoint.requests) == 8


def test_only_unsure_rows_that_nobody_checked_are_answered(endpoint, classifier, file):
    file.label([0], ["Refund"])
    classifier.threshold = 0.99
    unsure = set(file.results().query("outcome == 'unsure'")["text"])
    assert unsure
    plan_answers(endpoint.assistant(), file).run()
    assert set(given(classifier)) == unsure


def test_a_persons_label_wins_and_what_the_assistant_said_stays_known(endpoint, file):
    file.note([0], ["Parcel"], sampled=True)
    plan_labels(endpoint.assistant(), file).run()
    file.label([3], ["Refund"])
    rows = file.results().loc[[0, 3], ["prediction", "assistant_label", "checked"]]
    assert rows.to_numpy().tolist() == [["Parcel", "Refund", True], ["Refund", "Parcel", True]]


def test_the_next_random_check_is_among_the_labelled_rows(endpoint, file):
    plan_labels(endpoint.assistant(), file, 5).run()
    _, at_random = file.review.candidates()
    assert endpoint.texts[-1:] == [mask(text) for text in file.texts([next(at_random)])]


@pytest.mark.parametrize("multi_label", [False, True])
def test_labels_stay_the_assistants_guesses_through_export_copies_and_redo(endpoint, classifier, file, multi_label):
    classifier.multi_label = multi_label
    plan_labels(endpoint.assistant(), file).run()
    expected = dict(zip(TEXTS, LABELS, strict=True)) | ({TEXTS[4]: "Parcel|Refund"} if multi_label else {})
    assert given(classifier) == expected

    with Classifier(multi_label=multi_label) as imported:
        export = io.BytesIO(to_bytes(classifier.export(), "csv"))
        Import.plan(imported, tables.read_examples(export, multi_label=multi_label)).run(imported)
        assert given(imported) == expected
        assert imported.guess_counts == imported.class_sizes == classifier.class_sizes
    for masked in False, True:
        with Classifier.from_bytes(classifier.to_bytes(masked=masked)) as copy:
            assert sorted(given(copy).values()) == sorted(expected.values())
            assert copy.guess_counts == classifier.class_sizes

    classifier.undo()
    classifier.threshold = 0.6
    classifier.redo()
    assert given(classifier) == expected


def test_labels_follow_the_classes_that_change_during_or_after_a_run(endpoint, classifier, file):
    def edit(done, _):
        if done == 1:
            classifier.rename_class("Refund", "Money")
            classifier.remove_class("Parcel")

    plan_labels(endpoint.assistant(), file).run(edit)
    assert classifier.class_sizes == {"Money": 3}
    classifier.merge_classes(["Money"], "Billing")
    assert set(given(classifier).values()) == {"Billing", "(no class)"}


def test_a_text_that_is_forgotten_during_a_run_is_neither_sent_nor_stored(endpoint, classifier, file):
    plan = plan_labels(endpoint.assistant(), file)
    asked, waiting, *_ = (text for text in plan.texts if text in TEXTS)
    step = plan.texts.index(waiting)
    outcome = plan.run(lambda done, _: done == step and (classifier.forget(asked), classifier.forget(waiting)))
    assert "has been erased" in outcome.problem
    assert waiting not in endpoint.texts
    assert asked.encode() not in classifier.backup_bytes()


@pytest.mark.parametrize(
    "cleaned",
    [
        lambda classifier: classifier.to_bytes(files=True),
        lambda classifier: (classifier.forget("Leeds"), classifier.backup_bytes())[1],
        lambda classifier: (classifier.clear_history(), classifier.backup_bytes())[1],
        lambda classifier: (classifier.files["tickets"].delete(), classifier.backup_bytes())[1],
    ],
)
def test_saved_replies_go_with_the_texts_that_they_may_quote(endpoint, classifier, cleaned):
    plan_names(endpoint.assistant(), classifier, [["Leeds shop"]]).run()
    assert saved_replies(classifier.backup_bytes()) == 1
    assert saved_replies(cleaned(classifier)) == 0


def test_groups_are_named_within_the_cap_and_only_once(endpoint, classifier):
    groups = [[f"{word} {number}" for number in range(20)] for word in ("coupon", "sizes")]
    plan = plan_names(endpoint.assistant(), classifier, [[], *groups], 10)
    assert "send 10 texts" in plan.summary
    revision, names = classifier.revision, plan.run().names
    assert [(at, each.label, each.definition) for at, each in names.items()] == [
        (1, "Service > Coupon matters", "Texts about coupon."),
        (2, "Service > Sizes matters", "Texts about sizes."),
    ]
    assert '"parents_in_use": ["Service"]' in endpoint.requests[1]["messages"][1]["content"]
    assert plan_names(endpoint.assistant(), classifier, [[], *groups], 10).run().names == names
    assert (len(endpoint.texts), classifier.revision) == (10, revision)


def test_labelling_needs_classes_and_a_cap_from_one_up(endpoint, file):
    with pytest.raises(OwlError, match="whole number from 1 up"):
        plan_labels(endpoint.assistant(), file, 0)
    with Classifier() as empty, pytest.raises(OwlError, match="Add a code frame first"):
        plan_answers(endpoint.assistant(), empty.keep(pd.DataFrame({"text": TEXTS[:1]}), "tickets"))
