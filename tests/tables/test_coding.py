import json

import pandas as pd
import pytest

from owl_core import OwlError, tables
from owl_core.tables.labelled import Layout, examples_in, looks_multi_label
from owl_core.tables.reading import read_document
from owl_core.tables.writing import to_bytes

TEXTS = ["Kind people", "Kind people, cold soup", "No comment", "Cold soup"]
CODES = [["Staff"], ["Staff", "Food"], [], ["Food"]]
PAIRS = [(text, label) for text, labels in zip(TEXTS, CODES, strict=True) for label in labels or [""]]


def table(**columns):
    return to_bytes(pd.DataFrame({"text": TEXTS, **columns}), "csv")


def read(contents, name="in.csv", **layout):
    return examples_in([read_document(contents, name)], Layout(multi_label=True, **layout))


LAYOUTS = {
    **{
        f"{at}.csv": table(themes=[mark.join(each) for each in CODES])
        for at, mark in enumerate(["|", "; ", ", ", "\n"])
    },
    "lists.jsonl": to_bytes(pd.DataFrame({"text": TEXTS, "labels": CODES}), "jsonl"),
    "lists.parquet": pd.DataFrame({"text": TEXTS, "labels": CODES}).to_parquet(),
    "numbers.csv": table(id=[1, 2, 3, 4], Staff=[1, 1, 0, 0], Food=[0.0, 1.0, 0.0, 1.0]),
    "crosses.csv": table(Staff=["x", "X", "", ""], Food=["", "x", "", "x"]),
    "codes.csv": table(**{"Code 1": ["Staff", "Staff", "", "Food"], "Code 2": ["", "Food", "", ""]}),
    "german.csv": table(Thema_1=["Staff", "Staff", "", "Food"], Thema_2=["", "Food", "", ""]),
    "studio.json": json.dumps(
        [
            {"data": {"text": text}, "annotations": [{"result": [{"from_name": "q", "value": {"choices": names}}]}]}
            for text, names in zip(TEXTS, CODES, strict=True)
        ]
    ).encode(),
    "fasttext.txt": "\n".join(
        "".join(f"__label__{name} " for name in names) + text for text, names in zip(TEXTS, CODES, strict=True)
    ).encode(),
    "doccano.jsonl": to_bytes(pd.DataFrame({"id": range(4), "text": TEXTS, "label": CODES, "Comments": ""}), "jsonl"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_classes(name):
    rows = read(LAYOUTS[name], name)
    assert list(zip(rows.texts, rows.labels, strict=True)) == PAIRS
    assert rows.unchecked == [[], ["Food"], ["Staff"], [], []]  # One answer's entries don't contradict each other.
    assert "Took 1 row" in rows.notes[-1]
    assert looks_multi_label(read_document(LAYOUTS[name], name))


def test_a_row_for_each_class_is_noticed_and_read():
    pairs = [*PAIRS, ("Cold soup", "Price")]
    contents = to_bytes(pd.DataFrame(pairs, columns=["text", "label"]), "csv")
    assert looks_multi_label(read_document(contents, "in.csv"))
    assert read(contents).label_lists == [[label] if label else [] for _, label in pairs]


def test_a_file_of_single_labels_raises_no_question():
    assert not looks_multi_label(read_document(table(label=["a", "b", "a", "b"], urgent=[0, 1, 0, 0]), "in.csv"))


def test_an_empty_cell_beside_zeros_and_a_class_without_a_column_are_not_checked():
    rows = read(table(Staff=["1", "1", "", "0"], Food=["", "1", "", "1"]), classes=["Staff", "Pool"])
    assert rows.unchecked == [["Food", "Pool"], ["Pool", "Food"], ["Pool", "Staff"], ["Pool"]]
    assert rows.report() == ["Left out 1 row of in.csv: not coded yet (line 4)."]


def test_the_uncoded_end_of_a_file_gives_no_counter_examples():
    coded = pd.DataFrame({"text": [f"Answer {n}" for n in range(30)], "themes": ["a", "", "a|b", "b"] * 5 + [""] * 10})
    rows = read(to_bytes(coded, "csv"))
    assert rows.labels.count("") == 5
    assert rows.report() == ["Left out 10 rows of in.csv: not coded yet (lines 22-31)."]


def test_without_the_option_the_refusal_names_it():
    for name in ["0.csv", "lists.jsonl", "numbers.csv"]:
        with pytest.raises(OwlError, match="--multi-label"):
            examples_in([read_document(LAYOUTS[name], name)], Layout())
    assert "--multi-label" in examples_in([read_document(LAYOUTS["codes.csv"], "in.csv")], Layout()).notes[0]


def test_a_cell_that_is_neither_yes_nor_no_is_named():
    with pytest.raises(OwlError, match="“Food” has “#REF!” at line 4"):
        read(table(id=[5, 6, 7, 8], Staff=[1, 1, 0, 0], Food=[0, 1, "#REF!", 1]))


def test_class_columns_are_numbers_and_never_take_an_input_column():
    results = pd.DataFrame({"prediction: a": ["mine", ""], "prediction": ['["a", "b|c"]', None]})
    assert tables.with_class_columns(results, ["a", "b|c"]).to_dict("list") == {
        "input prediction: a": ["mine", ""],
        "prediction: a": [1, 0],
        "prediction: b|c": [1, 0],
    }
