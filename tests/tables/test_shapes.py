"""The ways in which people lay out their examples, and the report on what is left out."""

import json
from pathlib import Path

import pytest

from owl_core import Example, OwlError, tables

BILLING, DELIVERY = ["Charged twice", "Wrong amount"], ["Late parcel"]
PAIRS = [(BILLING[0], "billing"), (BILLING[1], "billing"), (DELIVERY[0], "delivery")]
TEXTS, LABELS = map(list, zip(*PAIRS, strict=True))
RECORDS = [{"text": text, "label": label} for text, label in PAIRS]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(files, **options):
        for name, contents in files.items():
            Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return tables.read_examples(*files, **options)

    return read


def pairs(rows):
    return list(zip(rows.texts, rows.labels, strict=True))


@pytest.mark.parametrize(
    "document",
    [
        RECORDS,
        {"data": RECORDS, "count": 3},
        {"billing": BILLING, "delivery": DELIVERY},
        {"text": TEXTS, "label": LABELS},
        {"text": dict(enumerate(TEXTS)), "label": dict(enumerate(LABELS))},
        dict(enumerate(RECORDS)),
        {"columns": ["text", "label"], "index": [0, 1, 2], "data": PAIRS},
        [["text", "label"], *PAIRS],
        dict(PAIRS),
        {"train": RECORDS[:2], "test": RECORDS[2:]},
        [{"intent": "billing", "examples": BILLING}, {"intent": "delivery", "examples": DELIVERY}],
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_every_usual_json_gives_the_same_examples(read, document, indent):
    assert pairs(read({"in.json": json.dumps(document, indent=indent)})) == PAIRS


@pytest.mark.parametrize(
    "files",
    [
        {"in.csv": "billing,delivery\nCharged twice,Late parcel\nWrong amount,\n"},
        {"billing.txt": "Charged twice\nWrong amount\n", "delivery.txt": "Late parcel"},
        {"billing.csv": "Charged twice\nWrong amount\n", "delivery.csv": "Text\nLate parcel\n"},
        {"billing.json": json.dumps(BILLING), "delivery.csv": "id,message\n1,Late parcel\n"},
        {"a.csv": "Class;Body\nbilling;Charged twice\nbilling;Wrong amount", "b.jsonl": json.dumps(RECORDS[2])},
        {"in.txt": "\r\n".join(map("\t".join, [("text", "label"), *PAIRS])).encode("utf-16")},
    ],
)
def test_every_shape_gives_the_same_examples(read, files):
    assert pairs(read(files)) == PAIRS


def test_two_even_columns_are_not_taken_for_classes_unasked(read):
    files = {"in.csv": "billing,delivery\nCharged twice,Late parcel\nWrong amount,Lost box\n"}
    with pytest.raises(OwlError, match="--shape column-per-class"):
        read(files)
    assert read(files, shape="column-per-class").labels == ["billing", "billing", "delivery", "delivery"]


def test_several_columns_are_joined_in_the_order_given(read):
    rows = read({"in.csv": "Body,Subject,Queue\nb,s,x\nonly,,x\n"}, text_column=["subject", "body"])
    assert pairs(rows) == [("s\nb", "x"), ("only", "x")]


def test_every_row_left_out_has_its_reason_and_its_line(read):
    data = 'Title\ntext,label\n"two\nlines",x\n,x\nb,\ntwo lines,x\nc,oos\nd,oos\nknown, x \n'
    rows, stored = read({"in.csv": data}).without(["oos"]), [Example(1, "known", "x")]
    assert rows.report(stored) == [
        "Left out 1 row of in.csv: a repeat of an earlier row (line 7).",
        "Left out 1 row of in.csv: already in the workspace (line 10).",
        "Left out 1 row of in.csv: no label (line 6).",
        "Left out 1 row of in.csv: no text (line 5).",
        "Left out 2 rows of in.csv: not a class (lines 8-9).",
    ]
    assert rows.skipped(stored)["line"].tolist() == [5, 6, 7, 8, 9, 10]


def test_alike_labels_merge_into_the_workspaces_spelling_or_else_the_commonest(read):
    rows = read({"in.csv": "text,label\na,Lost  card\nb,lost card\nc,lost card\nd,REFUND\ne,1.10\nf,1.1\ng,A\nh,a\n"})
    classes = ["Refund", "a", "A"]
    assert rows.alike_labels(classes) == {"Lost  card": "lost card", "REFUND": "Refund"}
    assert rows.merged(classes).labels == [*["lost card"] * 3, "Refund", "1.10", "1.1", "A", "a"]


def test_a_text_that_is_too_long_is_named_by_its_line(read):
    with pytest.raises(OwlError, match=r"text at line 3 of in\.csv has 1,000,001 characters"):
        read({"in.csv": f"text,label\na,x\n{'b' * 1_000_001},x\n"})
