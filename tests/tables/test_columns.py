"""Which columns are taken, which are asked about, and which cells name a class."""

import pandas as pd
import pytest

from owl_core import Example, OwlError, Prediction, tables
from owl_core.tables.choosing import UnclearColumnError, choose_label, choose_texts
from owl_core.tables.exporting import export_table, labelled_table
from owl_core.tables.labelled import Layout, examples_in
from owl_core.tables.labels import likely_not_classes, split_labels
from owl_core.tables.reading import read_document
from owl_core.tables.writing import to_bytes

CELLS = {
    "n": ["1001", "1002", "1003", "1004"],
    "t": ["The lift is stuck again", "No hot water since Monday", "The lift makes a noise", "My tap drips all night"],
    "s": ["Stuck", "Cold", "Noise", "Drip"],
    "c": ["Lift", "Water", "Lift", "Water"],
    "1": ["Open"] * 4,
    "d": ["2025-01-02 10:00 AM", "2025-01-03 10:00 AM"] * 2,
    "-": [""] * 4,
}


def table_of(layout):
    """`Subject:s,Queue:c` is a table with those names over those `CELLS`."""
    return pd.DataFrame({column[:-2]: CELLS[column[-1]] for column in layout.split(",")}, dtype=str)


def read(table, format="csv", **layout):
    return examples_in([read_document(to_bytes(table, format), f"in.{format}")], Layout(**layout))


@pytest.mark.parametrize(
    ("layout", "texts", "label"),
    [
        ("LABEL:c,Text:t", "“Text”", "LABEL"),
        ("message_id:n,Ticket text:t,ticketCategory:c", "“Ticket text”", "ticketCategory"),
        ("Art:c,Anliegen:t", "“Anliegen”", "Art"),
        ("text:t,label:c,type:c,comment:t", "“text”", "label"),
        ("text:t,subject:c", "“text”", "subject"),
        ("Body:t,Subject:s,Category:c,Status:c,Comment:t", "“Subject”, “Body”", "Category"),
        ("Case:n,Subject:s,Description:t,Type:c,Tags:-", "“Subject”, “Description”", "Type"),
        (
            "Short description:s,Description:t,Assignment group:c",
            "“Short description”, “Description”",
            "Assignment group",
        ),
        ("review_title:s,review_text:t,topic:c", "“review_title”, “review_text”", "topic"),
        ("Job title:s,Message:t,Topic:c", "“Message”", "Topic"),
        ("Start:d,Status:1,Response:n,What is broken?:t,Where?:c", "“What is broken?”", "Where?"),
    ],
)
def test_columns_beyond_doubt_need_no_option(layout, texts, label):
    assert read(table_of(layout)).how == (f"Read texts from {texts} and labels from “{label}”.",)


@pytest.mark.parametrize(
    ("layout", "role", "candidates"),
    [
        ("text:t,text (2):t,label:c", "text", ["text", "text (2)"]),
        (
            "When:d,What is broken?:t,Which category?:c,Other comments?:s",
            "text",
            ["What is broken?", "Other comments?"],
        ),
        ("Subject:s,Body:t,Description:t,label:c", "text", ["Subject", "Body", "Description"]),
        ("Subject:s,Description:t,Tags:s,Ticket type:1,Group:c", "label", ["Tags", "Ticket type", "Group"]),
        ("Summary:s,Issue Type:1,Component/s:c,Description:t", "label", ["Issue Type", "Component/s"]),
        ("Summary:s,Labels:s,Team:c,Description:t", "label", ["Labels", "Team"]),
        ("text:t,class:c,intent:c", "label", ["class", "intent"]),
        ("id:n,text:t,Priority:c", "label", ["Priority"]),
        ("text:t,label:c,prediction:c,best_class:c,outcome:c", "label", ["prediction", "label"]),
    ],
)
def test_doubt_is_a_question_with_samples(layout, role, candidates):
    table = table_of(layout)
    with pytest.raises(UnclearColumnError, match=f"in.csv: .*--{role}-column") as raised:
        read(table)
    assert (raised.value.role, list(raised.value.candidates)) == (role, candidates)
    assert all(table[name][0] in sample for name, sample in raised.value.candidates.items())


def test_a_named_column_is_found_in_any_letter_case_or_refused_with_the_choices():
    table = table_of("text:t,Notes:c")
    assert choose_texts(table, "notes").columns == ["Notes"]
    with pytest.raises(OwlError, match=r"no column “body”.*“text”, “Notes”.*--text-column"):
        choose_texts(table, "body")
    with pytest.raises(OwlError, match="both"):
        choose_label(table, "text", ["text"])


def test_right_answers_are_found_by_their_contents_and_are_not_owls_own():
    table = table_of("text:t,gold:c,Type:1,prediction:c,best_class:c")
    assert choose_label(table.drop(columns="Type"), None, ["text"], answering=["Lift"]).columns == ["gold"]
    with pytest.raises(UnclearColumnError, match="“prediction”"):
        choose_label(table.drop(columns=["gold", "Type"]), None, ["text"], answering=["Lift"])
    with pytest.raises(UnclearColumnError, match="“Tags”, “Group”"):
        choose_label(table_of("id:n,text:t,Tags:s,Group:c"), None, ["text"], answering=["1001"])


@pytest.mark.parametrize("layout", ["text:t", "text:t,outcome:c,prediction:c", "text:t,prediction:1,best_class:1"])
def test_results_give_their_predictions(layout):
    results = tables.with_predictions(table_of(layout), [Prediction("wrong", 0.9, 0.5)] * 4)
    assert read(results.assign(prediction=["a", "", "b", "a"])).labels == ["a", "", "b", "a"]


def test_a_list_of_one_is_its_class():
    cells = ['["a"]', "['b']", "[]", "[7]", "[urgent]", '["a", "a"]']
    assert read(labelled_table(("x", cell) for cell in cells)).labels == ["a", "b", "", "7", "[urgent]", "a"]


@pytest.mark.parametrize(
    ("cell", "cause"), [('["a", "b"]', "several"), ('{"a": 1}', "nested"), ('[[0, 4, "a"]]', "nested")]
)
def test_no_other_list_or_nested_value_becomes_a_name(cell, cause):
    with pytest.raises(OwlError, match=f"{cause}.*line 3"):
        read(labelled_table([("x", "a"), ("y", cell)]), single_labels=True)


def test_a_few_rows_that_list_several_classes_are_left_out():
    rows = read(labelled_table(zip("vwxyz", ['["a"]'] * 4 + ['["a", "b"]'], strict=True)))
    assert (rows.labels, rows.set_aside) == (["a"] * 4, 0)
    assert rows.report() == ["Left out 1 row of in.csv: several classes (line 6)."]


@pytest.mark.parametrize("separator", ["|", "#", "; ", ", ", "/", " + "])
def test_several_classes_in_a_cell_are_refused_unless_they_are_a_name(separator):
    labels = ["lift", "water", f"lift{separator}water"]
    table = labelled_table(zip("xyz", labels, strict=True))
    assert split_labels(labels) == {labels[2]: ["lift", "water"]}
    with pytest.raises(OwlError, match=r"several classes.*line 4.*--single-labels"):
        read(table)
    assert read(table, single_labels=True).labels == read(table, classes=labels[2:]).labels == labels


def test_punctuation_within_names_is_left_alone():
    labels = ["Bags", "Bags, lost or delayed", "Bags, damaged", "I/O", "C#", "C", "C++", "Gate #1", "Gate", "Food; hot"]
    assert split_labels(labels) == {}


def test_a_whole_number_is_alike_with_a_decimal_point():
    rows = read(labelled_table(zip("wxyz", ["1.0", "2", "2.00", "10"], strict=True)))
    assert rows.alike_labels(["1", "100"]) == {"1.0": "1", "2.00": "2"}


def test_catch_all_labels_are_suggested():
    labels = ["refund", "oos", "Out-of-scope", "oos", "other fees"]
    assert likely_not_classes(labels) == ["Out-of-scope", "oos"]


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
@pytest.mark.parametrize(
    ("labels", "descriptions"),
    [
        (["a", "Other"], {}),
        (["a", "b", "a|b", '["a"]'], {}),
        (["a", "a", "b"], {"a": "=Its, words", "007": "12", "bare": ""}),
        ([], {"bare": ""}),
    ],
)
def test_an_export_is_whole(format, labels, descriptions):
    examples = [Example(place, f"text {place}", label) for place, label in enumerate(labels)]
    sizes = {label: labels.count(label) for label in [*labels, *descriptions]}
    rows = read(export_table(examples, sizes, descriptions), format)
    assert (rows.labels, rows.descriptions, rows.catch_alls, rows.report()) == (labels, descriptions, [], [])
