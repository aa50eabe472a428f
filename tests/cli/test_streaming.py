import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from owl_core import Classifier, streaming, tables

PARCEL, SATURN = "Where is my package?", "Saturn has rings"


@pytest.fixture
def short_chunks(monkeypatch):
    monkeypatch.setattr("owl_core.tables.formats.base.CHUNK_ROWS", 2)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "parquet"])
def test_every_format_holds_the_same_results(owl, workspace, short_chunks, suffix):
    expected = tables.read_table(owl("predict", workspace, "texts.csv").out.encode())
    outcome = owl("predict", workspace, "texts.csv", "-o", f"out.{suffix}")
    assert outcome.err == "3 texts from “text”: 1 accepted, 0 unsure, 2 unknown. Revision 1.\n"
    assert tables.read_table(Path(f"out.{suffix}")).equals(expected)
    assert expected["id"].tolist() == ["001", "002", "003"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_results_can_be_classified_again(owl, workspace, suffix):
    owl("predict", workspace, "texts.csv", "-o", f"out.{suffix}")
    again = tables.read_table(owl("predict", workspace, f"out.{suffix}").out.encode())
    assert again["outcome (2)"].tolist() == again["outcome"].tolist() == ["accepted", "unknown", "unknown"]


def test_json_lines_flow_from_standard_input_to_standard_output(owl, workspace, monkeypatch):
    rows = [{"text": PARCEL, "rejected": {"by": [1, None]}}, {"text": None}]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(map(json.dumps, rows)).encode())))
    first, second = map(json.loads, owl("predict", workspace, "-", "--output-format", "jsonl").out.splitlines())
    assert (first["rejected (2)"], first["prediction"], first["rejected"]) == ({"by": [1, None]}, "007", False)
    assert second.pop("outcome") == "unknown"
    assert second == {"text": None, "prediction": None, "best_class": None, "probability": 0.0, "rejected": True}


def test_parquet_columns_keep_their_types_before_the_results(owl, workspace):
    table = pa.table({"id": pa.array([1, None], pa.int16()), "text": [PARCEL, SATURN], "tags": [["a"], None]})
    pq.write_table(table, "in.parquet")
    assert owl("predict", workspace, "in.parquet", "-o", "out.parquet").code == 0
    results = pq.read_table("out.parquet")
    assert results.select(table.column_names).equals(table)
    assert results.select(["prediction", "rejected", "outcome"]).to_pydict() == {
        "prediction": ["007", None],
        "rejected": [False, True],
        "outcome": ["accepted", "unknown"],
    }


@pytest.mark.parametrize("file", ["examples.jsonl", "examples.parquet"])
def test_an_export_in_any_format_is_added_back(owl, workspace, file):
    assert owl("export", workspace, "-o", file).code == owl("add", "copy.owl", file).code == 0
    assert owl("export", "copy.owl").out == owl("export", workspace).out


def test_the_rejected_of_all_chunks_are_one_change(owl, workspace, short_chunks):
    Path("in.csv").write_text("\n".join(["text", SATURN, PARCEL, SATURN, "Bake the cake for an hour", PARCEL]))
    assert "2 new texts in the inbox" in owl("predict", workspace, "in.csv", "--inbox").err
    with Classifier.open(workspace) as classifier:
        classifier.undo()
        assert (classifier.inbox, len(classifier.classes)) == ([], 2)


def test_a_change_midway_alters_no_answer(workspace, short_chunks):
    with Classifier.open(workspace) as classifier, tables.open_table(("text" + f"\n{PARCEL}" * 4).encode()) as file:
        results = streaming.Run(file, "text").results(classifier)
        first = next(results)
        classifier.remove_class("007")
        assert next(results)["prediction"].tolist() == first["prediction"].tolist() == ["007", "007"]


def test_a_bad_last_row_gives_no_results_at_all(owl, workspace, short_chunks):
    Path("in.jsonl").write_text('{"text": "hello"}\n' * 5 + '{"text": ')
    outcome = owl("predict", workspace, "in.jsonl")
    assert (outcome.code, outcome.out) == (1, "")
    assert "Line 6 of in.jsonl" in outcome.err


STALLING = """
import sys, time
from owl_core import Prediction, cli, streaming

def stall(classifier, batches):
    yield [Prediction("007", 0.9, 0.5) for _ in next(batches)]
    print("written", flush=True)
    time.sleep(60)

streaming.predict = stall
cli.main(sys.argv[1:])
"""


@pytest.mark.skipif(os.name != "posix", reason="Needs signals.")
@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_killed_run_leaves_the_old_output_and_no_draft(workspace, name, status):
    Path("out.csv").write_text("old")
    command = [sys.executable, "-c", STALLING, "predict", workspace, "texts.csv", "-o", "out.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"written\n"
        process.send_signal(getattr(signal, name))
    assert process.returncode == status
    assert Path("out.csv").read_text() == "old"
    assert {file.name for file in Path().iterdir() if file.stem != "support"} == {
        "examples.csv",
        "texts.csv",
        "out.csv",
    }
