import codecs

import pandas as pd
import pytest

from owl_core import OwlError, Prediction, tables
from owl_core.tables.writing import to_bytes


def test_results_follow_the_input_columns_and_lose_none_to_a_clash():
    table = tables.read_table(b"id,prediction\n007,old\n008,older\n009,\n")
    predictions = [Prediction("None", 0.9, 0.5), Prediction("refund", 0.31, 0.5), Prediction(None, 0.0, 0.5)]
    assert to_bytes(tables.with_predictions(table, predictions), "csv", verbatim=True).splitlines() == [
        b"id,prediction (2),prediction,best_class,probability,rejected,outcome",
        b"007,old,None,None,0.9,false,accepted",
        b"008,older,,refund,0.31,true,unsure",
        b"009,,,,0.0,true,unknown",
    ]
    assert list(table.columns) == ["id", "prediction"]


def test_a_spreadsheet_gets_a_mark_and_no_formulas():
    formulas, harmless = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1"], ["-5", "+1.5e3", "-0,25", "café", "a=b"]
    data = to_bytes(pd.DataFrame({"=name": formulas + harmless}), "csv")
    assert data.startswith(codecs.BOM_UTF8)
    assert tables.read_table(data.removeprefix(codecs.BOM_UTF8)).to_dict("list") == {
        "'=name": [f"'{cell}" for cell in formulas] + harmless
    }


def test_a_verbatim_file_reads_back_equal(tmp_path):
    table = pd.DataFrame({"text": ["=1+1", 'a "b"\rc\nd', " é "], "label": ["007", "", "NA"]})
    tables.write_table(table, tmp_path / "out.csv", verbatim=True)
    assert tables.read_table(tmp_path / "out.csv").equals(table)


def test_writing_replaces_a_file_and_leaves_no_draft(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    tables.write_table(pd.DataFrame({"text": ["new"]}), path)
    assert path.read_bytes() == codecs.BOM_UTF8 + b"text\r\nnew\r\n"
    assert list(tmp_path.iterdir()) == [path]


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(OwlError, match=r"out\.csv can't be written"):
        tables.write_table(pd.DataFrame({"text": ["a"]}), tmp_path / "absent" / "out.csv")
