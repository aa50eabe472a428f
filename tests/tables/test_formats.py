import io
import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owl_core import OwlError, tables
from owl_core.tables.writing import to_pieces

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)
TYPED = pa.table(
    {
        "text": pa.array(["=é", None], pa.large_string()),
        "id": pa.array([2**63 + 1, None], pa.uint64()),
        "share": pa.array([0.1, None], pa.float32()),
        "price": pa.array([Decimal("1.10"), None], pa.decimal128(5, 2)),
        "day": [date(2024, 2, 1), None],
        "at": pa.array([datetime(2024, 2, 1, 3, tzinfo=UTC), None], pa.timestamp("ns", "UTC")),
        "queue": pa.array(["007", None]).dictionary_encode(),
        "more": [{"tags": [1, None], "paid": True}, None],
        "raw": [b"a\xff", None],
        "nothing": [None, None],
    }
)


def converted(data: bytes, format: str, name: str | None = None) -> bytes:
    with tables.open_table(data, name) as file:
        return b"".join(to_pieces(file.chunks(), format, verbatim=True))


def parquet(table: pa.Table) -> bytes:
    pq.write_table(table, file := io.BytesIO())
    return file.getvalue()


@given(st.lists(st.dictionaries(st.sampled_from(["text", "", "é"]), JSON, min_size=1), min_size=1, max_size=4))
def test_any_json_rows_come_back_equal(rows):
    data = "\n".join(map(json.dumps, rows)).encode()
    assert list(map(json.loads, converted(data, "jsonl", "in.jsonl").splitlines())) == rows
    assert json.loads(converted(json.dumps(rows).encode(), "json")) == rows


def test_json_keeps_the_digits_of_numbers_and_tells_null_from_absent():
    data = b'{"a": 1.10, "b": [1e400, "\\ud83d"], "c": null}\n{"a": "007", "b": "\\ud83d"}\n{}\n'
    assert converted(data, "jsonl") == data
    assert tables.read_table(data).to_dict("list") == {
        "a": ["1.10", "007", ""],
        "b": ['[1e400, "\ufffd"]', "\ufffd", ""],
        "c": ["", "", ""],
    }


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_a_key_that_first_appears_late_is_kept(format):
    data = b'{"text": "a"}\n' * 1500 + b'{"text": "b", "late": 7}\n'
    assert tables.read_table(converted(data, format))["late"].tolist() == [""] * 1500 + ["7"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_json_lines_are_recognised_in_any_encoding(encoding):
    assert tables.read_table('\r\n{"text": "café"}\r\n\r\n'.encode(encoding)).to_dict("list") == {"text": ["café"]}


def test_parquet_keeps_its_types():
    assert pq.read_table(io.BytesIO(converted(parquet(TYPED), "parquet"))).equals(TYPED)


def test_int96_dates_keep_their_value():
    days = [datetime(9999, 12, 31), datetime(1, 1, 1), datetime(2024, 2, 1, 3, 4, 5, 6)]
    pq.write_table(pa.table({"day": days}), file := io.BytesIO(), use_deprecated_int96_timestamps=True)
    assert tables.read_table(file.getvalue())["day"].tolist() == [day.isoformat() for day in days]


def test_parquet_is_whole_across_row_groups():
    table = pa.table({"text": [f"{row:>2000}" for row in range(5000)]})
    written = pq.ParquetFile(io.BytesIO(converted(parquet(table), "parquet")))
    assert written.num_row_groups > 1
    assert written.read().equals(table)


def test_parquet_values_are_read_as_ordinary_text():
    first, second = tables.read_table(parquet(TYPED)).to_numpy().tolist()
    assert first == [
        *("=é", "9223372036854775809", "0.1", "1.10", "2024-02-01", "2024-02-01T03:00:00+00:00", "007"),
        *('{"tags": [1, null], "paid": true}', "a\\xff", ""),
    ]
    assert set(second) == {""}
    assert b'"share": 0.1, "price": 1.10, "day": "2024-02-01"' in converted(parquet(TYPED), "jsonl")


def test_the_option_beats_the_suffix_which_beats_the_contents():
    data = b'{"a": 1}\n{"a": 2}\n'
    assert list(tables.read_table(data, "in.txt")) == list(tables.read_table(data, "in.csv", "jsonl")) == ["a"]
    assert list(tables.read_table(data, "in.csv")) == ['{"a": 1}']


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("in.jsonl", b"\n", "is empty"),
        ("in.jsonl", b'{"a": 1}\n\n{"a": \n', "Line 3 of in.jsonl isn't JSON"),
        ("in.jsonl", b'[{"a": 1}]', "Line 1 of in.jsonl isn't an object"),
        ("in.json", b'[{"a": 1},\n{"a": }]', "isn't JSON at line 2"),
        ("in.json", b'[{"a": 1}, "b"]', "no object at item 2"),
        ("in.json", b"7", "a single value"),
        ("in.jsonl", b'{"a": 1, "a": 2}', "the key “a” twice"),
        ("in.jsonl", b'{"\\ud83d": 1}', "damaged key"),
        pytest.param("in.jsonl", b'{"a": ' + b"[" * 50_000, "nested too deeply", id="deep"),
        pytest.param("in.parquet", parquet(TYPED)[:-20], "cut short", id="cut"),
        pytest.param("in.parquet", parquet(TYPED.slice(0, 0)), "no rows", id="no rows"),
        pytest.param("in.csv", parquet(TYPED), "a Parquet file", id="misnamed"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(name, data, cause):
    with pytest.raises(OwlError, match=cause):
        tables.read_table(data, name)
