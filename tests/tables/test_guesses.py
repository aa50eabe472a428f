import pandas as pd
import pytest

from owl_core import Classifier, OwlError, tables
from owl_core.classifier import store_of
from owl_core.importing import Import
from owl_core.tables.guesses import proposals_table
from owl_core.tables.labelled import Layout, examples_in
from owl_core.tables.reading import read_document
from owl_core.tables.writing import to_bytes
from owl_core.utils.text import digests
from owl_core.workspace.labels import stored_labels

TEXTS = ["My parcel is late", "The courier never came", "I was charged twice", "Refund me", "Nice weather", "Hello"]


def read(table, format="csv", **layout):
    return examples_in([read_document(to_bytes(table, format), f"in.{format}")], Layout(**layout))


def added(rows):
    classifier = Classifier()
    return classifier, Import.plan(classifier, rows).run(classifier)


def record(classifier):
    found = stored_labels(store_of(classifier).snapshot(), digests(TEXTS))
    return [found.get(digest) for digest in digests(TEXTS).tolist()]


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize(
    ("labels", "ticks", "checked"),
    [
        ("pppppp", "------", ""),
        ("aaabbb", "------", ""),
        ("aaaaaa", "------", ""),
        ("aabbbb", "------", "2"),
        ("ppbppp", "----x-", "24"),
        ("aapppp", "------", ""),
        ("a__bc_", "------", ""),
        ("pa_ppp", "------", "1"),
    ],
)
def test_only_a_corrected_or_ticked_proposal_is_checked(labels, ticks, checked, multi_label):
    columns = {"label": [*labels], "checked": [*ticks], "proposed_label": "p", "proposal": [*"111222"]}
    rows = read(pd.DataFrame({"text": TEXTS, **columns}).query("label != '_'"), multi_label=multi_label)
    found = [text for text, is_guess in zip(rows.texts, rows.proposed, strict=True) if not is_guess]
    assert found == [TEXTS[int(row)] for row in checked]


def test_a_table_of_proposals_adds_only_guesses_until_a_row_is_ticked():
    table = proposals_table(Classifier().discover([*TEXTS, "n/a"], groups=2))
    classifier, report = added(read(table))
    assert report.guesses == len(table) > 1
    ticked = read(table.assign(checked=["ja", *[""] * (len(table) - 1)]))
    assert Import.plan(classifier, ticked).run(classifier).confirmed == 1
    assert [each.text for each in classifier.examples() if each.checked] == [table["text"][0]]
    assert all(read(table.rename(columns=lambda name: name.replace("_", " ").title())).proposed)
    with pytest.raises(OwlError, match="“maybe” at line 2"):
        read(table.assign(checked="maybe"))


@pytest.mark.parametrize("multi_label", [False, True])
def test_only_edited_or_checked_results_are_checked(multi_label):
    classifier = Classifier(multi_label=multi_label)
    classifier.add(TEXTS[:4], ["Post", "Post", "Money", "Money"])
    file = classifier.keep(pd.DataFrame({"text": TEXTS, "checked": "yes"}), "week")
    file.label([0], ["Post"])
    predicted = tables.with_predictions(file.table(), classifier.predict(TEXTS), multi_label=multi_label)
    for results, checked in (predicted, [1, 4]), (file.results(), [0, 1, 4]):
        results.loc[[1, 4], "prediction"] = "Money"
        rows = read(results, multi_label=multi_label)
        assert dict(zip(rows.texts[:5], rows.proposed, strict=False)) == {TEXTS[n]: n not in checked for n in range(5)}


def test_a_checked_row_s_later_class_is_a_guess_unless_it_was_edited():
    results = pd.DataFrame({"text": TEXTS[:2], "prediction": "Post|Late", "best_class": "Post", "outcome": "accepted"})
    results = results.assign(
        first_prediction=["Post|Late", "Post"], checked=True, not_checked_for="Late", owl_row=[1, 2]
    )
    first, second, *_ = record(added(read(results, multi_label=True))[0])
    assert (first.checked, first.guessed, second.checked) == ({"Post"}, {"Late"}, {"Post", "Late"})


@pytest.mark.parametrize("format", ["csv", "xlsx"])
@pytest.mark.parametrize("multi_label", [False, True])
def test_an_export_keeps_guesses_and_counter_examples(multi_label, format):
    classifier = Classifier(multi_label=multi_label)
    classifier.add(TEXTS, ["Post", "Post", "Money", "Money", [], []], proposed=[False, True] * 3)
    if multi_label:
        classifier.add([TEXTS[0], TEXTS[2], TEXTS[4]], [["Late"], [], ["Late"]], proposed=True)
    rows = read(classifier.export(), format, multi_label=multi_label)
    copy, _ = added(rows)
    assert record(copy) == record(classifier)
    assert not Import.plan(classifier, rows).report.changes_anything


@pytest.mark.parametrize(
    ("cells", "other", "classes", "outvoted", "tied"),
    [
        (["a"] * 32 + ["b"] * 3, "a|b", {"a"}, 1, 0),
        (["a"] * 32 + ["b"] * 3, "a", {"a"}, 1, 0),
        (["a", "b", "c"], "a", {"a", "b", "c"}, 0, 0),
        (["a", "b", "a", "b"], "a", {"a", "b"}, 0, 0),
        (["a|b|c"], "a", {"a", "b", "c"}, 0, 0),
        (["a|b|c", "a", "a"], "a", {"a"}, 1, 0),
        (["a|b", "a|b", "c"], "a", {"a", "b"}, 1, 0),
        (["a", "b"], "a|b", {"a", "b"}, 0, 1),
    ],
)
def test_repeated_answers_vote_but_the_rows_of_one_answer_are_joined(cells, other, classes, outvoted, tied):
    table = pd.DataFrame({"text": [TEXTS[0]] * len(cells) + [TEXTS[1]], "label": [*cells, other]})
    classifier, report = added(read(table, multi_label=True))
    assert (record(classifier)[0].checked, len(report.outvoted), len(report.ties)) == (classes, outvoted, tied)


def test_a_file_that_is_mostly_blank_is_asked_about():
    table = pd.DataFrame({"text": [f"Answer {n}" for n in range(20)], "label": ["a|b", "", "", "", ""] * 4})
    with pytest.raises(OwlError, match=r"16 of the 20 rows.*--blank-rows not-coded"):
        read(table, multi_label=True)
    assert read(table, multi_label=True, blank_rows="not-coded").label_lists.count([]) == 0
    assert read(table, multi_label=True, blank_rows="no-class").label_lists.count([]) == 16
    assert read(table.replace("", "[]"), multi_label=True).label_lists.count([]) == 16
