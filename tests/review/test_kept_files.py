import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from owl_core import Classifier, OwlError, tables
from owl_core.classifier import inbox_of, store_of
from owl_core.review.reviewing import Reviewer
from owl_core.tables.writing import to_bytes

STRAY, GIFT = "Jupiter has many moons", "Can you wrap it as a present?"
TABLE = pd.DataFrame(
    {
        "id": ["007", "8", "9", "10", "11"],
        "text": ["Where is my parcel?", STRAY, GIFT, "", STRAY],
        "checked": ["=1+1", "", "secret-cell", "", "x"],
    }
)


@pytest.fixture
def saved(support, tmp_path):
    support.save_copy(tmp_path / "support.owl")
    with Classifier.open(tmp_path / "support.owl") as classifier:
        yield classifier


@pytest.fixture
def file(saved):
    return saved.keep(TABLE, "Week 1")


def test_keeping_is_no_change_and_outlasts_a_restart(saved, file):
    expected = tables.with_predictions(TABLE, saved.predict(TABLE["text"]))
    assert (saved.history, store_of(saved).snapshot().fit is not None) == ([], True)
    with Classifier.open(saved.path) as again:
        [(name, found)] = again.files.items()
        results = found.results()
    assert (name, results["checked (2)"].tolist()) == ("Week 1", TABLE["checked"].tolist())
    shared = expected.columns.drop("checked")
    pd.testing.assert_frame_equal(results[shared], expected[shared], atol=1e-3)
    with pytest.raises(OwlError, match="already"):
        saved.keep(TABLE, "week  1")


def test_answers_follow_the_classes_and_the_encoder(saved, file):
    assert file.answers()["rejected"][2]
    saved.add([GIFT], ["Gifts"])
    assert file.is_stale
    assert file.answers(fresh=False)["rejected"][2]
    assert (file.results()["prediction"][2], file.is_stale) == ("Gifts", False)
    saved.undo()
    saved.use_encoder("multilingual")
    expected = [answer.probability for answer in saved.predict(TABLE["text"])]
    np.testing.assert_allclose(file.answers()["probability"], expected, atol=1e-3)


def test_a_decision_wins_becomes_an_example_follows_its_class_and_can_be_undone(saved, file):
    assert file.label([0, 1, 4], [None, "Space", "Moons"], by="Ada") == 3
    assert file.label([1, 4], ["Moons", "Moons"]) == 0  # The text has one class, and the later row chose it.
    assert (saved.counter_examples, saved.class_sizes["Moons"]) == (["Where is my parcel?"], 1)
    saved.rename_class("Moons", "Sky")
    results = file.results().fillna("")
    assert results["prediction"].tolist() == ["", "Sky", "", "", "Sky"]
    assert results["checked_by"].tolist() == ["Ada", "Ada", "", "", "Ada"]
    saved.undo()
    saved.undo()
    assert (file.decisions, saved.counter_examples) == ({}, [])


def test_the_inbox_has_each_rejected_text_once_until_it_is_dismissed(saved, file):
    saved.collect([STRAY, "Who won the match?"])
    assert saved.inbox == [STRAY, "Who won the match?", GIFT]
    assert (len(inbox_of(saved, 2).texts), inbox_of(saved, 2).total) == (2, 3)
    saved.dismiss([STRAY])
    saved.keep(TABLE, "Week 2")
    assert (saved.collect([STRAY]), saved.inbox) == (0, ["Who won the match?", GIFT])


def test_copies_leave_files_out_unless_asked_and_deleting_erases(saved, file):
    file.label([2], ["Gifts"], by="secret-person")
    assert b"secret" not in saved.to_bytes()
    assert Classifier.from_bytes(saved.to_bytes(files=True)).files["Week 1"].decisions == file.decisions
    file.delete()
    assert (b"secret" in saved.path.read_bytes(), list(saved.files), "Gifts" in saved.classes) == (False, [], True)
    with store_of(saved).reading() as connection:
        assert connection.execute("PRAGMA freelist_count").fetchone() == (0,)
    with pytest.raises(OwlError, match="deleted"):
        file.results()


@pytest.mark.parametrize("format", ["xlsx", "csv"])
def test_only_what_a_person_changed_in_a_spreadsheet_is_read_back(saved, file, format):
    sheet = tables.read_table(to_bytes(file.results(), format), f"results.{format}")
    saved.add([GIFT], ["Gifts"])  # An answer that has changed since is no correction.
    sheet.loc[0, "checked"], sheet.loc[4, "prediction"] = "x", "gifts "
    assert file.correct(sheet[::-1]) == 2
    assert {row: each.labels for row, each in file.decisions.items()} == {0: (sheet["prediction"][0],), 4: ("Gifts",)}
    assert file.correct(sheet) == 0
    sheet.loc[4, "text"] = "Another file's text"
    with pytest.raises(OwlError, match="Row 6 of the corrections"):
        file.correct(sheet)


def test_two_reviewers_share_no_text_and_lose_no_decision(saved, incoming):
    texts = list(dict.fromkeys(row["text"] for row in incoming))[:40]
    saved.keep(pd.DataFrame({"text": texts}), "Week")

    def review(name):
        with Classifier.open(saved.path) as classifier:
            reviewer, rows = Reviewer(classifier.files["Week"].review, name), []
            while question := reviewer.question():
                reviewer.decide(question, name)
                rows.append(question.row)
            return rows

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(review, ["A", "B"])
    assert sorted(first + second) == list(range(40))
    assert saved.files["Week"].results()["checked_by"].tolist() == ["A" if row in first else "B" for row in range(40)]
    assert saved.files["Week"].review.tally().right.low == 1


def test_going_back_asks_again_and_the_later_decision_stands(file):
    reviewer = Reviewer(file.review)
    reviewer.decide(first := reviewer.question(), "Wrong")
    reviewer.back()
    assert (reviewer.question().row, reviewer.question().decision.labels) == (first.row, ("Wrong",))
    reviewer.decide(first, "Right")
    assert file.results()["prediction"][first.row] == "Right"
    assert "Wrong" not in file.refresh().classes


def test_undo_takes_back_one_decision_with_its_example_and_leaves_a_colleagues(saved, file):
    reviewer = Reviewer(file.review)
    reviewer.decide(first := reviewer.question(), "Wrong")
    theirs = file.note([0 if first.row else 2], ["Theirs"], by="Bo")
    assert (reviewer.undo(), reviewer.question().row, file.decisions) == (first.row, first.row, theirs)
    assert {"Wrong", "Theirs"}.intersection(saved.classes) == {"Theirs"}
    saved.threshold = 0.6
    assert file.take_back(theirs) == list(theirs)
    assert (saved.threshold, file.decisions, "Theirs" in saved.classes) == (0.6, {}, False)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL.")
def test_a_kill_loses_no_decision(saved, file):
    script = """
import os, sys
from owl_core import Classifier
Classifier.open(sys.argv[1]).files["Week 1"].note([2], ["Gifts"])
os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script, saved.path]).returncode == -signal.SIGKILL
    assert (file.results()["prediction"][2], saved.inbox, saved.class_sizes["Gifts"]) == ("Gifts", [STRAY], 1)


def test_quick_decisions_go_with_their_class_and_never_outrank_later_ones(saved, file):
    file.note([1, 4], ["Space", "Space"])
    file.label([1], ["Moons"])
    assert [example.label for example in saved.examples(containing=STRAY)] == ["Moons"]
    file.note([2], ["Moons"])
    saved.merge_classes(["Moons"], "Sky")
    saved.undo()
    assert (file.decisions[2].labels, saved.class_sizes["Moons"]) == (("Moons",), 2)


def test_undone_decisions_come_back_after_later_changes(saved, file):
    file.label([1, 2], [None, label := saved.classes[0]])
    decided = file.decisions
    saved.undo()
    saved.collect([STRAY])
    saved.rename_class(label, "Renamed")
    saved.redo()
    assert (file.decisions.keys(), saved.counter_examples, saved.inbox) == (decided.keys(), [STRAY], [])
    assert [example.label for example in saved.examples(containing=GIFT)] == ["Renamed"]


def test_a_decision_follows_later_corrections_of_its_text_and_goes_with_its_class(saved, file):
    file.label([1, 2], np.array(["Space", "Gifts"]))
    saved.move_examples([saved.examples("Space")[0].id], "Sky")
    saved.add_counter_examples([GIFT])
    assert {row: each.labels for row, each in file.decisions.items()} == {1: ("Sky",), 2: ()}
    saved.remove_class("Sky")
    assert list(file.decisions) == [2]
    file.delete()
    assert not [change for change in saved.history if "Week 1" in change.description]


def test_a_later_class_that_is_confirmed_reaches_decided_rows_and_survives_a_late_redo(saved, file):
    saved.multi_label = True
    file.note([2], [["Gifts"]])
    saved.add(["Is wrapping paper extra?"], [["Wrapping"]])
    assert GIFT in saved.unchecked("Wrapping")
    saved.confirm("Wrapping", [GIFT])
    assert file.results()["prediction"][2] == "Gifts|Wrapping"
    saved.undo()
    saved.threshold = 0.6
    saved.redo()
    assert sorted(saved.predict([GIFT])[0].labels) == ["Gifts", "Wrapping"]
