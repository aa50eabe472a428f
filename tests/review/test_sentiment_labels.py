import threading

import pandas as pd
import pytest

from owl_core import Classifier, OwlError, tables
from owl_core.classifier import store_of
from owl_core.importing import Import
from owl_core.review.corrections import ConflictError, corrections

BOTH, KIND, COLD = "Lovely nurses, but the food was awful", "The nurses were so kind", "My soup arrived cold"
CALL = "The nurse was rude when I rang her from 020 7946 0958"
EXAMPLES = {KIND: "Staff", "A porter ignored me": "Staff", COLD: "Food", "The meals were delicious": "Food"}


def workspace(multi_label=False):
    classifier = Classifier(multi_label=multi_label)
    classifier.add(list(EXAMPLES), list(EXAMPLES.values()))
    return classifier


def labels(classifier):
    return {each.text: each.polarities for each in store_of(classifier).snapshot().sentiments.values()}


def imported(table, folder, into=None, move=False, **options):
    tables.write_table(table, folder / "rows.csv")
    rows = tables.read_examples(folder / "rows.csv", **options)
    classifier = into or Classifier()
    Import.plan(classifier, rows, move).run(classifier)
    return classifier, rows


def kept(multi_label=False):
    classifier = workspace(multi_label)
    classifier.use_sentiment()
    file = classifier.keep(pd.DataFrame({"text": [KIND, COLD, CALL], "sentiment": ["5", "1", "2"]}), "Ward", "text")
    return classifier, file


def test_labels_follow_the_history_and_the_classes_and_leave_the_fit_alone():
    classifier = workspace()
    fitted = store_of(classifier).snapshot().contents_revision
    assert (
        classifier.label_sentiments([BOTH, KIND], [{"Staff": "positive", "Food": "negative"}, {"Staff": "mixed"}]) == 3
    )
    classifier.label_sentiments([KIND], [{"Staff": "positive"}])
    assert store_of(classifier).snapshot().contents_revision == fitted
    classifier.undo()
    assert labels(classifier)[KIND] == {"Staff": "mixed"}
    classifier.label_sentiments([COLD], [{"Food": "negative"}])
    classifier.redo()
    classifier.rename_class("Staff", "Care")
    expected = {BOTH: {"Care": "positive", "Food": "negative"}, KIND: {"Care": "positive"}, COLD: {"Food": "negative"}}
    for copy in classifier.to_bytes(), classifier.backup_bytes(), classifier.to_bytes(masked=True):
        assert labels(Classifier.from_bytes(copy)) == expected
    classifier.merge_classes(["Food"], "Care")
    assert labels(classifier) == {BOTH: {"Care": "mixed"}, KIND: {"Care": "positive"}, COLD: {"Care": "negative"}}
    classifier.undo()
    classifier.remove_class("Food")
    assert labels(classifier) == {BOTH: {"Care": "positive"}, KIND: {"Care": "positive"}}
    classifier.undo()
    assert labels(classifier) == expected


@pytest.mark.parametrize("given", [[{"Staff": "happy"}], [{"Stuff": "positive"}], ["positive"], [], [{"Staff": 1}]])
def test_a_bad_label_is_refused(given):
    with pytest.raises(OwlError):
        workspace().label_sentiments([KIND], given)


def test_a_text_that_is_edited_removed_masked_or_forgotten_leaves_nothing_in_its_labels():
    classifier = workspace()
    classifier.label_sentiments(
        [KIND, COLD, CALL], [{"Staff": "positive"}, {"Food": "negative"}, {"Staff": "negative"}]
    )
    classifier.edit_example(classifier.examples("Staff")[0].id, "They were kind")
    classifier.remove_examples([classifier.examples("Food")[0].id])
    assert labels(classifier) == {"They were kind": {"Staff": "positive"}, CALL: {"Staff": "negative"}}
    assert b"7946" not in classifier.to_bytes(masked=True)
    assert classifier.forget("7946 0958").counts == "1 sentiment"
    assert b"7946" not in classifier.backup_bytes()
    assert list(labels(classifier)) == ["They were kind"]


def test_taking_back_a_decision_withdraws_its_sentiments_and_keeps_later_ones():
    classifier, file = kept()
    file.label_sentiments([2], [{"Staff": "neutral"}])
    made = file.note([2], ["Staff"], sentiments=[{"Staff": "negative"}])
    file.label_sentiments([1], [{"Food": "mixed"}])
    file.take_back(made)
    assert labels(classifier) == {CALL: {"Staff": "neutral"}, COLD: {"Food": "mixed"}}


@pytest.mark.parametrize("multi_label", [False, True])
def test_an_export_brings_back_the_labels_and_makes_no_new_example(multi_label, tmp_path):
    classifier = workspace(multi_label)
    given = {BOTH: {"Staff": "positive", "Food": "negative"}, KIND: {"Staff": "positive"}, COLD: {"Staff": "neutral"}}
    classifier.label_sentiments(given, given.values())
    copy, _ = imported(classifier.export(), tmp_path, multi_label=multi_label)
    assert (labels(copy), copy.class_sizes, copy.counter_examples) == (given, classifier.class_sizes, [])


@pytest.mark.parametrize(
    "cell", ["positive|negative", "Positive; NEG", "['positive', 'negative']", "Food: negative|Staff: pos"]
)
def test_a_file_of_examples_brings_sentiments_whose_repeats_vote(cell, tmp_path):
    rows = [(BOTH, "Staff|Food", cell), *((KIND, "Staff", each) for each in ("positive", "neutral", "positive"))]
    table = pd.DataFrame([*rows, (CALL, "Staff|Food", "negative")], columns=["text", "label", "Sentiment"])
    classifier, read = imported(table, tmp_path, multi_label=True)
    assert labels(classifier) == {BOTH: {"Staff": "positive", "Food": "negative"}, KIND: {"Staff": "positive"}}
    assert any("sentiments in line 6" in note for note in read.notes)
    classifier.label_sentiments([KIND], [{"Staff": "mixed"}])
    revision = classifier.revision
    assert imported(table, tmp_path, classifier, multi_label=True)[0].revision == revision
    rows = tables.read_examples(tmp_path / "rows.csv", multi_label=True)
    staying, moving = (Import.plan(classifier, rows, move).report for move in (False, True))
    assert (staying.sentiments, staying.contradicted_sentiments) == (0, 1)
    assert (moving.sentiments, moving.contradicted_sentiments) == (1, 0)
    assert "1 sentiment left out" in staying.summary
    assert labels(imported(table, tmp_path, classifier, move=True, multi_label=True)[0])[KIND] == {"Staff": "positive"}


def test_a_column_of_something_else_gives_no_sentiments(tmp_path):
    table = pd.DataFrame({"text": [KIND, COLD], "label": ["Staff", "Food"], "sentiment": ["0.9", "anger"]})
    classifier, _ = imported(table, tmp_path)
    assert (classifier.classes, labels(classifier)) == (["Food", "Staff"], {})
    classifier, _ = imported(pd.DataFrame({"text": [KIND, COLD], "sentiment": ["positive"] * 2}), tmp_path)
    assert (classifier.classes, labels(classifier)) == (["positive"], {})


@pytest.mark.parametrize(("multi_label", "column"), [(False, "sentiment"), (True, "sentiment: Staff")])
def test_only_what_a_person_edits_or_ticks_in_the_results_becomes_a_label(multi_label, column, tmp_path):
    classifier, file = kept(multi_label)
    tables.write_table(file.results(), tmp_path / "results.xlsx")
    sheet = tables.read_table(tmp_path / "results.xlsx")
    assert sheet[column][0] == "positive"
    assert file.correct(sheet) == 0
    for table in sheet, sheet.drop(columns=["first_sentiment", "sentiment_phrase", "sentiment_checked"]):
        assert labels(imported(table, tmp_path, multi_label=multi_label, label_column="prediction")[0]) == {}
    sheet.loc[0, column], sheet.loc[1, "sentiment_checked"] = "Mixed", "x"
    expected = {KIND: {"Staff": "mixed"}, COLD: {"Food": "negative"}}
    assert labels(imported(sheet, tmp_path, multi_label=multi_label, label_column="prediction")[0]) == expected
    assert (file.correct(sheet[::-1], by="Ada"), labels(classifier), file.decisions) == (2, expected, {})
    assert [each.picked for each in store_of(classifier).snapshot().sentiments.values() if each.picked] == [{"Staff"}]
    assert corrections(sheet, file).by_row == corrections(file.results(), file).by_row == {}

    sheet.loc[0, column] = "neutral"
    with pytest.raises(ConflictError, match="Ada chose “mixed”"):
        file.correct(sheet)
    assert (file.correct(sheet, conflicts="keep"), file.correct(sheet, conflicts="overwrite")) == (0, 1)
    sheet.loc[0, column] = "postive"
    with pytest.raises(OwlError, match="“postive” at row 2"):
        file.correct(sheet)


def test_a_class_and_its_sentiment_are_corrected_in_one_change():
    classifier, file = kept()
    sheet = file.results()
    sheet.loc[2, ["prediction", "sentiment"]] = ["Phones", "mixed"]
    assert (file.correct(sheet), labels(classifier)) == (1, {CALL: {"Phones": "mixed"}})
    classifier.undo()
    assert (labels(classifier), file.decisions) == ({}, {})


@pytest.mark.parametrize(("error", "said"), [(OwlError("No model."), "No model."), (MemoryError(), "MemoryError")])
def test_any_failure_in_the_background_is_recorded(monkeypatch, error, said):
    def fail(*_):
        raise error

    _, file = kept()
    monkeypatch.setattr("owl_core.sentiment.Clauses.of", fail)
    file.clauses.start()
    for thread in threading.enumerate():
        if thread.name == "reading sentiments":
            thread.join()
    assert said in file.clauses.problem
    assert not file.clauses.is_ready


def test_a_kept_file_is_read_once_and_only_with_the_switch_on():
    classifier, file = kept()
    file.label([2], ["Staff"])
    classifier.use_sentiment(False)
    assert "sentiment_phrase" not in file.results()
    assert file.sentiments([1])[0]["Food"].polarity == "negative"
    assert not file.clauses.is_ready
    classifier.undo()
    file.clauses.start()
    file.clauses.compute()
    copy = Classifier.from_bytes(classifier.backup_bytes()).files["Ward"]
    assert copy.clauses.is_ready
    results = copy.results(masked=True)
    assert results["sentiment"].tolist() == ["positive", "negative", "negative"]
    assert results["sentiment (2)"].tolist() == ["5", "1", "2"]
    assert "rude" in results["sentiment_phrase"][2]
    assert "7946" not in results.to_csv()
    classifier.forget("7946")
    assert not file.clauses.is_ready
