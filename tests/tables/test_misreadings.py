"""Files that could be misread without anyone noticing."""

import pytest

from owl_core import OwlError
from owl_core.tables import read_table
from owl_core.tables.columns import guess_text_column


@pytest.mark.parametrize("label", ["feedback", "question", "review", "bug"])
def test_a_first_label_that_could_be_a_column_name_is_still_data(label):
    table = read_table(f"Love the new app,{label}\nIt crashes all day,other\nNice colours in it,{label}\n".encode())
    assert list(table[guess_text_column(table)]) == ["Love the new app", "It crashes all day", "Nice colours in it"]


@pytest.mark.parametrize(("text", "encoding"), [("Где находится посылка", "cp1251"), ("Χάλασε η εφαρμογή", "cp1253")])
def test_another_alphabet_in_a_legacy_encoding_is_refused_until_it_is_named(text, encoding):
    with pytest.raises(OwlError, match=r"UTF-8.*--encoding"):
        read_table(data := f"text,label\n{text},delivery\n".encode(encoding))
    assert read_table(data, encoding=encoding)["text"][0] == text


@pytest.mark.parametrize("heading", ["Subject", "Title", "Summary"])
def test_a_heading_loses_to_a_far_wordier_column(heading):
    table = read_table(f"{heading},Details\nRe: hi,My order came late and the box was wet\n".encode())
    assert guess_text_column(table) == "Details"
