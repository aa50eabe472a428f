import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from owl_core import tables
from owl_core.tables.exporting import labelled_table
from owl_core.tables.labelled import Layout, examples_in
from owl_core.tables.reading import read_document
from owl_core.tables.writing import to_bytes

TRICKY = st.text("'=+-@ \t\r\n\",;|1.aé<&", min_size=1, max_size=5)
TEXTS = (TRICKY | st.text(st.characters(codec="utf-8", exclude_characters="\0"))).filter(str.strip)
NUMERALS = st.from_regex(r"-?[0-9]{1,17}(\.[0-9]{1,17})?", fullmatch=True) | st.dates().map(str)


@pytest.mark.parametrize(
    ("format", "verbatim"),
    [("csv", True), *((name, False) for name in ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])],
)
@settings(max_examples=20, derandomize=True, deadline=None)
@given(rows=st.lists(st.tuples(TEXTS, TEXTS.map(str.strip)), min_size=1, max_size=6))
@example(rows=[("=1+1", "@a"), ("'=1+1", "'@a"), ("''=1", "'"), ("'tis", "-5"), ("'-5", "007")])
@example(rows=[("text", "a"), ("b", "label")])
@example(rows=[("_x000D_\r", "1.10"), ("<r>a</r>", "1.1"), ("_x0041_x0042_", "#N/A"), ("_x0041\r", "TRUE")])
def test_exported_examples_read_back_exactly(rows, format, verbatim):
    document = read_document(to_bytes(labelled_table(rows), format, verbatim), f"out.{format}")
    read = examples_in([document], Layout(classes=[label for _, label in rows]))
    assert list(zip(read.texts, read.labels, strict=True)) == rows


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(NUMERALS, min_size=1, max_size=6))
@example(["-0", "0.0", "-0.50", "100", "999999999999999", "0.000000000000001", "2024-02-01T00:00:01", "2024-02-30"])
def test_numbers_and_dates_keep_their_format_in_a_workbook(cells):
    table = pd.DataFrame({"id": cells})
    assert tables.read_table(to_bytes(table, "xlsx")).equals(table)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    words=st.lists(st.lists(st.sampled_from(["a", "é", '"b"', '"', "c,", "d;", "=1", "'"]), min_size=1), min_size=1),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_any_list_of_texts_reads_back_equal(words, line_end, encoding):
    texts = [" ".join(["so", *line, "on"]) for line in words]
    assert tables.texts_in(tables.read_table(line_end.join(texts).encode(encoding), "in.txt")) == texts
