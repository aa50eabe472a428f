"""Files that could be misread without anyone noticing."""

import pytest

from owl_core.errors import Option, OwlError
from owl_core.tables import open_table, read_table, reading_notes, texts_in


@pytest.mark.parametrize("label", ["feedback", "question", "review", "bug"])
def test_a_first_label_that_could_be_a_column_name_is_still_data(label):
    table = read_table(f"Love the new app,{label}\nIt crashes all day,other\nNice colours in it,{label}\n".encode())
    assert texts_in(table) == ["Love the new app", "It crashes all day", "Nice colours in it"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Где находится посылка", "cp1251"),
        ("Χάλασε η εφαρμογή", "cp1253"),
        ("Zamówiona książka dotarła uszkodzona", "cp1250"),
        ("注文した商品が壊れていました。", "shift_jis"),
        ("비밀번호를 잊어버렸습니다", "euc_kr"),
        ("It’s been a week – I paid £5 for the café’s “express” delivery", "cp1252"),
        ("It’s been a week – I paid £5 for the café’s “express” delivery", "mac_roman"),
    ],
)
def test_a_legacy_encoding_is_a_guess_that_shows_its_letters_until_it_is_named(text, encoding):
    table = read_table(data := f"text,label\n{text},delivery\n".encode(encoding))
    [note] = reading_notes(table)
    assert table["text"][0] == text
    assert f"“{text.split()[0][:5]}" in note
    assert Option.ENCODING in note.parts
    assert reading_notes(read_table(data, encoding=encoding)) == []
    assert read_table(data, encoding="latin-1")["text"][0] == text.encode(encoding).decode("latin-1")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_letters_far_down_a_streamed_file_decide_its_encoding(encoding):
    data = ("text\n" + f"{'plain words ' * 100}\n" * 2000 + "Größe – £5\n").encode(encoding)
    with open_table(data, "in.csv") as file:
        assert list(file.chunks())[-1]["text"].iloc[-1] == "Größe – £5"


@pytest.mark.parametrize("heading", ["Subject", "Title", "Summary"])
def test_a_heading_is_joined_to_its_details(heading):
    table = read_table(f"{heading},Details\nRe: hi,My order came late and the box was wet\n".encode())
    assert texts_in(table) == ["Re: hi\nMy order came late and the box was wet"]


@pytest.mark.parametrize("text", ["café thé", "Die Größe für Müller", "Где находится посылка", "It’s late 😀"])
def test_a_stray_byte_in_utf8_is_refused_with_its_line(text):
    with pytest.raises(OwlError, match=r"Line 3 of in\.csv is damaged"):
        read_table(f"text\n{text}\n".encode() + b"caf\xe9\n", "in.csv")


@pytest.mark.parametrize("mail", ["Hello", "<meta charset=windows-1251>Hello"])
def test_utf8_is_no_guess_whatever_a_mail_declares_and_however_late_its_first_accent(mail, monkeypatch):
    monkeypatch.setattr("owl_core.tables.source._ENCODING_SAMPLE_BYTES", 50)
    with open_table(("text\n" + f"{mail}\n" * 20 + "Größe\n").encode(), "in.csv") as file:
        assert (next(file.chunks())["text"].iloc[-1], file.notes) == ("Größe", ())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_outweighs_a_named_encoding(encoding):
    assert read_table("text\nGröße\n".encode(encoding), encoding="cp1251").to_dict("list") == {"text": ["Größe"]}
