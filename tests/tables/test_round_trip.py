import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from owl_core import tables

TRICKY = st.text("'=+-@ \t\r\n\",;|1.aé", min_size=1, max_size=5)
TEXTS = (TRICKY | st.text(st.characters(codec="utf-8", exclude_characters="\0"))).filter(str.strip)


@pytest.mark.parametrize("for_spreadsheet", [True, False])
@settings(max_examples=60)
@given(rows=st.lists(st.tuples(TEXTS, TEXTS.map(str.strip)), min_size=1, max_size=6))
@example(rows=[("=1+1", "@a"), ("'=1+1", "'@a"), ("''=1", "'"), ("'tis", "-5"), ("'-5", "007")])
@example(rows=[("text", "a"), ("b", "label")])
def test_exported_examples_read_back_exactly(rows, for_spreadsheet):
    table = tables.read_table(tables.to_csv(tables.labelled_table(rows), for_spreadsheet))
    read = tables.labelled_texts(table, "text", "label")
    assert list(zip(read.texts, read.labels, strict=True)) == rows
