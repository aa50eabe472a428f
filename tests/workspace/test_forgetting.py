"""Forgetting a person leaves no byte of them, and leaves everybody else's work as it was."""

import json
import lzma
import os
import signal
import sqlite3
import sys
import unicodedata
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

from owl_core import Classifier, OwlError, reporting
from owl_core.classifier import store_of
from owl_core.model import shipped_model
from owl_core.review.corrections import corrections
from owl_core.server.following import FollowedFile
from owl_core.utils.text import digests
from owl_core.workspace import column_choices, file, forgetting, reader, statistics

FORMATS = Path(__file__).parents[1] / "formats"
NAME = "Zoë Quarrell"
HERS = f"{NAME} here, my parcel is late"
UNSIGNED = "The courier left it in the rain"
EXAMPLES = {
    "I was charged twice": "billing",
    "The amount on my bill is wrong": "billing",
    "Why is there an extra fee?": "billing",
    "Where is my package?": "delivery",
    "The delivery is a week late": "delivery",
    "My order never came": "delivery",
}
WEEK = pd.DataFrame(
    [
        ("Please refund the fee", "Ada"),
        (UNSIGNED, NAME.upper()),
        ("Thanks", unicodedata.normalize("NFD", NAME)),
        ("Thanks", "Bo"),
        (HERS, "Cy"),
        ("The box is still not here", "Di"),
        ("", "Ed"),
    ],
    columns=["text", "customer"],
)
HER_ROWS = [1, 2, 4]
QUERIES = ["My parcel is late", "Thanks", HERS, UNSIGNED, "You billed me too much"]


def fill(classifier, *, with_her):
    """Do a week's work. `with_her` adds one person to every place that can hold a text."""
    classifier.add(list(EXAMPLES), list(EXAMPLES.values()))
    classifier.describe_class("billing", f"As {NAME} said" if with_her else "")
    week = classifier.keep(WEEK if with_her else WEEK.drop(index=HER_ROWS), "Week")
    if with_her:
        classifier.add([HERS, f"Close the account of {NAME.lower()}"], ["delivery", "closing"])
        classifier.add([f"Refund {NAME}"], ["billing"])
        classifier.undo()
        classifier.add_counter_examples(["Zo&euml; <b>Quarrell</b> likes chess"])
        assert classifier.collect(["Zoe\u0308\n Quarrell saw Saturn's rings", f"{NAME} bakes bread"]) == 2
        classifier.dismiss([f"{NAME} bakes bread"])
        classifier.rename_class("delivery", f"For {NAME}")
        classifier.rename_class(f"For {NAME}", "delivery")
        week.label([1, 2], ["delivery", "billing"], by="Ada")
        column_choices.remember(store_of(classifier), ["text", NAME], {"text": [NAME]})
    week.label([0], ["billing"], by=NAME if with_her else "")
    week.answers()
    return week


@pytest.fixture(params=["single", "multi", "large"])
def workspace(request, tmp_path, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(statistics, "KEPT_FROM", 3)
        monkeypatch.setattr(reader, "READ_WHOLE_BELOW", 3)
    with Classifier.open(tmp_path / "support.owl", "fast", multi_label=request.param == "multi") as classifier:
        fill(classifier, with_her=True)
        yield classifier


@pytest.fixture
def plain():
    with Classifier("fast") as classifier:
        fill(classifier, with_her=True)
        yield classifier


def stored_bytes(path):
    return b"".join(each.read_bytes() for each in path.parent.glob(f"{path.name}*"))


def assert_same_answers(one, other):
    assert one.class_sizes == other.class_sizes
    np.testing.assert_allclose(one.probabilities(QUERIES), other.probabilities(QUERIES), atol=1e-3)


def test_nothing_is_left_and_every_handle_answers_as_if_she_had_never_been_there(workspace):
    private = [HERS, UNSIGNED, f"{NAME} bakes bread"]
    derived = [*(each.tobytes() for each in workspace.encoder.encode(private)), UNSIGNED.encode(), b"quarrell"]
    derived += [
        int(digest).to_bytes(8, order, signed=True) for digest in digests(private) for order in ("big", "little")
    ]
    assert sum(each.lower() in stored_bytes(workspace.path).lower() for each in derived) >= len(derived) - 4
    served = FollowedFile(workspace.path)
    with Classifier.open(workspace.path) as other, Classifier("fast", multi_label=workspace.multi_label) as never:
        held = other.files["Week"]
        assert not held.answers()["checked"][[3, 5]].any()
        shown = workspace.traces(NAME)
        assert workspace.forget(NAME, shown) == shown
        assert [each for each in derived if each.lower() in stored_bytes(workspace.path).lower()] == []

        expected = fill(never, with_her=False)
        with served.reading() as view:
            for handle in (workspace, other, view):
                assert_same_answers(handle, never)
        assert not other.traces(NAME)
        assert (other.descriptions, other.counter_examples, other.inbox) == ({}, [], never.inbox)
        assert np.flatnonzero(held.is_erased).tolist() == HER_ROWS
        assert held.table().drop(index=HER_ROWS).equals(WEEK.drop(index=HER_ROWS).astype("str"))
        assert (
            held.answers(fresh=False)["prediction"]
            .drop(index=HER_ROWS)
            .equals(expected.answers()["prediction"].set_axis([0, 3, 5, 6]))
        )
        assert {row: each.person for row, each in held.decisions.items()} == {0: ""}
        assert other.files["Week"] is not held  # The workbench's caches go by this object.


def test_the_rest_of_the_history_can_still_be_undone_and_redone(workspace):
    count = len(workspace.history)
    workspace.forget(NAME)
    after = workspace.examples()
    assert len(workspace.history) == count
    assert "Rename “delivery” to “Unnamed class 1”" in [change.description for change in workspace.history]
    for step in [workspace.undo] * count + [workspace.redo] * count:
        step()
        assert 0 not in workspace.class_sizes.values()
        assert {each.text for each in workspace.examples()} <= {*EXAMPLES, WEEK["text"][0]}
    assert workspace.examples() == after


def test_the_preview_names_what_would_go_and_changes_nothing(plain):
    revision, found = plain.revision, plain.traces("ZOË  quarrell")
    assert found.counts == (
        "4 examples, 1 rejected text, 1 counter-example, 3 kept rows, 2 decisions, 2 removed texts, 1 class name, "
        "1 class description, 1 person's name, 3 change descriptions, 1 remembered header"
    )
    assert ("kept row", "Week, row 2", f"{UNSIGNED} {NAME.upper()}") in found.found
    assert (found.emptied, plain.revision) == (("closing",), revision)


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ("Herr STRASSE", "straße"),
        ("AYŞE YILMAZ", "Ayşe Y\u0131lmaz"),
        ("\uff21\uff4e\uff4e\uff41 Be\u00adrg", "anna berg"),
        (json.dumps({"name": "Zoë 😀"}), "zoë 😀"),
        ("/account?mail=anna%40example.com", "anna@example.com"),
        ('Anna "Nan" O\\Berg', '"nan" o\\berg'),
    ],
)
def test_a_text_is_found_however_it_is_written(written, asked):
    with Classifier("fast") as classifier:
        week = classifier.keep(pd.DataFrame({"text": ["Thanks"] * 2, "note": [written, "other"]}), "Week", "text")
        assert classifier.forget(asked).counts == "1 kept row"
        assert week.table().to_numpy().tolist() == [["", ""], ["Thanks", "other"]]


def test_an_example_stays_if_it_is_also_somebody_elses(plain):
    plain.files["Week"].label([3], ["billing"], by="Bo")
    plain.forget(NAME)
    assert [each.label for each in plain.examples(containing="Thanks")] == ["billing"]
    assert sorted(plain.files["Week"].decisions) == [0, 3]


@pytest.mark.parametrize("numbered", [True, False])
def test_an_old_spreadsheet_reads_back_without_her(plain, numbered):
    week = plain.files["Week"]
    sheet = week.results().assign(label="") if numbered else WEEK.assign(label="")
    sheet.loc[[1, 4, 5], "label"] = "delivery"
    plain.forget(NAME)
    assert "had been erased" in corrections(sheet, week).notes[0]
    assert week.correct(sheet) == 1
    assert sorted(week.decisions) == [0, 5]
    assert not plain.traces(NAME)
    assert not plain.examples(containing=UNSIGNED)


def test_names_are_replaced_and_what_they_named_stays():
    with Classifier("fast") as classifier, Classifier("fast") as never:
        classifier.add(list(EXAMPLES), [f"{NAME}'s"] * 3 + ["delivery"] * 3)
        classifier.describe_class(f"Ask {NAME}")
        never.add(list(EXAMPLES), ["Unnamed class 2"] * 3 + ["delivery"] * 3)
        week = classifier.keep(pd.DataFrame({f"To {NAME}": ["Thanks", "Hello"], "n": "1"}), NAME, f"To {NAME}")
        sheet = week.results().assign(label=["delivery", ""])
        classifier.forget(NAME)
        assert_same_answers(classifier, never)
        assert week.correct(sheet) == 1
        assert (list(classifier.files), week.columns) == (["Unnamed file 1"], ["Unnamed column 1", "n"])
        assert not classifier.traces("quarrell")


def test_erased_rows_have_no_outcome_and_their_download_reads_back(plain):
    week = plain.files["Week"]
    assert week.answers()["outcome"].notna().all()
    plain.forget(NAME)
    for results in week.answers(), week.results(), week.results(fill_unsure=True):
        assert np.flatnonzero(results["outcome"].isna()).tolist() == HER_ROWS
        assert not results["rejected"][HER_ROWS].any()
    assert week.correct(week.results()) == 0


def test_erased_rows_leave_a_reports_base(plain):
    plain.forget(NAME)
    report = reporting.build(plain, plain.files["Week"], by=["customer"])
    with Classifier("fast") as never:
        expected = reporting.build(never, fill(never, with_her=False), by=["customer"])
    assert report.unanswered == expected.unanswered == 1
    assert [group.name for group in report.comparisons[0].groups] == [
        group.name for group in expected.comparisons[0].groups
    ]
    assert report.size == expected.size == 3


def test_nothing_goes_unconfirmed(plain):
    before, shown = plain.examples(), plain.traces(NAME)
    assert "Nothing in this workspace" in plain.forget("Nobody Atall").summary
    with pytest.raises(OwlError, match="is empty"):
        plain.forget(" \u200b")
    with pytest.raises(OwlError, match="most of the workspace"):
        plain.forget("e")
    plain.add_counter_examples([f"Who is {NAME}?"])
    with pytest.raises(OwlError, match="has changed since"):
        plain.forget(NAME, shown)
    assert plain.examples() == before
    assert plain.forget("e", most=True).is_most


def test_a_model_that_holds_the_text_is_not_passed_over(plain):
    tensors = safetensors.numpy.load(shipped_model().to_bytes())
    about = json.loads(tensors["about"].tobytes()) | {"description": f"Trained by {NAME}"}
    plain.use_model(safetensors.numpy.save(tensors | {"about": np.frombuffer(json.dumps(about).encode(), np.uint8)}))
    with pytest.raises(OwlError, match="A trained model"):
        plain.forget(NAME)
    plain.use_model(None)
    plain.clear_history()
    assert plain.forget(NAME)


@pytest.mark.parametrize(("name", "text"), [("format-1.owl", "COURIER"), ("format-2-decisions.owl.xz", "Courier")])
def test_an_older_format_keeps_no_byte(name, text, tmp_path):
    path, contents = tmp_path / "old.owl", (FORMATS / name).read_bytes()
    path.write_bytes(original := lzma.decompress(contents) if name.endswith(".xz") else contents)
    with Classifier.open(path) as classifier, Classifier.open(path) as other:
        others = [each for each in other.examples() if "courier" not in each.text]
        assert not classifier.forget("Nobody Atall")
        assert stored_bytes(path) == original
        assert classifier.forget(text, other.traces(text))
        assert other.examples() == classifier.examples() == others
    assert b"courier" in original
    assert b"courier" not in stored_bytes(path).lower()


def test_what_is_only_in_the_unused_space_goes_too(tmp_path):
    Classifier.open(path := tmp_path / "support.owl").close()
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("PRAGMA secure_delete = OFF")
        connection.execute("INSERT INTO column_choices VALUES (?, '{}')", [NAME * 9000])
        connection.execute("DELETE FROM column_choices")
    assert NAME.encode() in stored_bytes(path)
    with Classifier.open(path) as classifier:
        assert not classifier.forget(NAME)
    assert NAME.encode() not in stored_bytes(path)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can fork a process that has an encoder.")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(("statement", "is_done"), [("UPDATE file_rows", False), ("REPLACE", False), ("VACUUM", True)])
def test_a_kill_leaves_the_state_before_or_after(plain, tmp_path, statement, is_done):
    plain.save_backup(path := tmp_path / "support.owl")
    if not (process := os.fork()):
        try:
            connection = file.on_disk(path)
            file.on_disk = lambda _: connection
            connection.executescript("PRAGMA cache_size = 1; PRAGMA cache_spill = 1")  # So that it writes at once.
            connection.set_trace_callback(lambda sql: sql.startswith(statement) and signal.raise_signal(signal.SIGKILL))
            Classifier.open(path).forget(NAME)
        finally:
            os._exit(0)
    assert os.WIFSIGNALED(os.waitpid(process, 0)[1])
    assert (b"quarrell" not in stored_bytes(path).lower()) == is_done
    if is_done:
        plain.forget(NAME)
    with Classifier.open(path) as reopened:
        assert (reopened.examples(), reopened.traces(NAME)) == (plain.examples(), plain.traces(NAME))
        reopened.forget(NAME)
    assert b"quarrell" not in stored_bytes(path).lower()


@pytest.mark.parametrize("has_more", [True, False])
@pytest.mark.parametrize("lost_by", ["clearing the history", "deleting the file", "sharing a copy"])
def test_the_digest_of_a_dismissed_text_goes_although_the_text_is_lost(tmp_path, lost_by, has_more):
    hers, collected, kept = f"{NAME} bakes bread", "Saturn has many rings", "Who won the football match?"
    with Classifier.open(path := tmp_path / "support.owl", "fast") as classifier:
        classifier.add(list(EXAMPLES), list(EXAMPLES.values()))
        if lost_by == "deleting the file":
            week = classifier.keep(pd.DataFrame({"text": [hers]}), "Week")
            classifier.dismiss([hers])
            week.delete()
        else:
            classifier.collect([hers])
            classifier.dismiss([hers])
        if lost_by == "clearing the history":
            classifier.clear_history()
        if lost_by == "sharing a copy":
            classifier.save_copy(path := tmp_path / "copy.owl")
    digest = int(digests([hers])[0]).to_bytes(8, signed=True)
    assert digest in stored_bytes(path)
    with Classifier.open(path) as classifier:
        classifier.collect([collected])
        classifier.keep(pd.DataFrame({"text": [kept]}), NAME if has_more else "Others")
        assert classifier.inbox == [collected, kept]
        classifier.dismiss()
        shown = classifier.traces(NAME)
        assert shown.summary.startswith("Found 1 file name. " if has_more else "Nothing in this workspace")
        assert "only a hash of 1 dismissed text" in shown.summary
        assert classifier.forget(NAME, shown).counts == "1 file name, " * has_more + "what is left of 1 dismissed text"
        assert digest not in stored_bytes(path)
        assert (classifier.collect([collected]), classifier.inbox) == (0, [])
        assert not classifier.traces(NAME)


def killed_before_compacting(path, erase):
    """Erase something in another process, which dies once that is committed. A stray copy is left in the file."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("PRAGMA secure_delete = OFF")
        connection.execute("INSERT INTO replies VALUES ('', ?)", [NAME * 90_000])
        connection.execute("DELETE FROM replies")
    if not (process := os.fork()):
        try:
            connection = file.on_disk(path)
            file.on_disk = lambda _: connection
            connection.set_trace_callback(lambda sql: sql == "VACUUM" and signal.raise_signal(signal.SIGKILL))
            erase(Classifier.open(path))
        finally:
            os._exit(0)
    assert os.WIFSIGNALED(os.waitpid(process, 0)[1])
    assert NAME.encode() in stored_bytes(path)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can fork a process that has an encoder.")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("erase", [lambda c: c.forget(NAME), Classifier.clear_history], ids=["forget", "clear"])
@pytest.mark.parametrize(
    "write",
    [
        lambda c: c.rename_class("billing", "fees"),
        lambda c: c.keep(WEEK[:1], "Next week", "text"),
        lambda c: c.forget("Nobody Atall"),
    ],
    ids=["change", "keep", "forget"],
)
def test_the_next_write_finishes_an_interrupted_compaction(tmp_path, erase, write):
    with Classifier.open(path := tmp_path / "support.owl", "fast") as classifier:
        classifier.add([*EXAMPLES, HERS], [*EXAMPLES.values(), "closing"])
        classifier.remove_class("closing")
    killed_before_compacting(path, erase)
    left = stored_bytes(path)
    with Classifier.open(path) as classifier:
        classifier.save_backup(backup := tmp_path / "backup.owl")
        assert NAME.encode() not in stored_bytes(backup)
        assert stored_bytes(path) == left
        write(classifier)
        assert NAME.encode() not in stored_bytes(path)
        assert len(classifier.examples()) == len(EXAMPLES)
        with store_of(classifier).reading() as connection:
            assert not file.needs_compacting(connection)


def test_forgetting_covers_every_column_that_can_hold_a_text():
    """If this fails for a new column, have `forgetting.py` search it or empty it. Then list it here."""
    searched = {place for places in forgetting.FIELDS.values() for place in places}
    searched |= {
        (table, column) for table in forgetting.TEXT_TABLES for column in ("text", "prepared", "vector", "digest")
    }
    searched.remove(("sentiments", "vector"))
    handled_by_name = {
        "classes": {"name_vector"},
        "files": {"columns", "text_columns"},
        "file_rows": {"text", "cells", "vector"},
        "file_arrays": {"contents"},
        "column_choices": {"header", "choice"},
        "models": {"contents"},
        **{table: {"digest"} for table in ("checks", "dismissed", "decisions", "assistant_labels")},
    }
    written_by_owl = {
        "settings": {"name", "value"},
        "changes": {"time", "source"},
        "examples": {"source"},
        "counter_examples": {"source"},
        "sentiments": {"polarity", "source"},
        "checks": {"class_ids", "guessed_ids"},
        "assistant_labels": {"class_ids"},
        "decisions": {"class_ids", "time"},
        "files": {"time", "encoder"},
        "file_arrays": {"kind"},
    }
    listed = {(t, column) for each in (handled_by_name, written_by_owl) for t in each for column in each[t]}
    listing = """
        SELECT tables.name, columns.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
        WHERE tables.type = 'table' AND tables.name NOT LIKE 'sqlite%'
        AND (columns.type NOT IN ('INTEGER', 'REAL') OR columns.name LIKE '%digest%')
    """
    with Classifier() as classifier, store_of(classifier).reading() as connection:
        columns = {place for place in connection.execute(listing) if place[0] not in forgetting.CACHES}
    assert columns == searched | listed


def test_a_class_of_a_frame_outlives_its_last_example():
    with Classifier() as classifier:
        classifier.add_frame({"Fees": "", "Parcels": ""})
        classifier.add(["Anna Berg was charged twice"], ["Fees"])
        assert not classifier.forget("Anna Berg").emptied
        assert classifier.class_sizes == {"Fees": 0, "Parcels": 0}
        assert classifier.predict(["Why is there a fee?"])[0].best_label == "Fees"
