import pytest

from owl_core import OwlError, tables
from owl_core.tables import columns
from owl_core.tables.labelled import likely_not_classes


@pytest.mark.parametrize(
    ("data", "text", "label"),
    [
        (b"LABEL,Text\nx,a\n", "Text", "LABEL"),
        (b"message_id,Ticket text,ticketCategory\n1,a,x\n", "Ticket text", "ticketCategory"),
        (b"subject,body,class,type\na,b,x,y\n", "body", "class"),
        (b"Art,Anliegen\nx,wo ist mein Paket\nx,ich will mein Geld\n", "Anliegen", "Art"),
        (b"id,text\n1,a\n2,b\n", "text", None),
        (b"text,text,label\na,b,x\n", None, "label"),
        (b"a,b\none two,three four\n", None, None),
    ],
)
def test_columns_are_guessed_only_where_they_can_be_told(data, text, label):
    table = tables.read_table(data)
    assert columns.guess_text_column(table) == text
    assert columns.guess_label_column(table, text) == label


def test_a_named_column_is_found_in_any_letter_case():
    assert columns.text_columns(tables.read_table(b"text,Notes\na,b\n"), "notes") == ["Notes"]


@pytest.mark.parametrize(("wanted", "cause"), [("body", "no column “body”"), (None, "isn't clear")])
def test_an_unknown_column_is_refused_with_the_choices(wanted, cause):
    with pytest.raises(OwlError, match=f"{cause}.*“a”, “b”.*--text-column"):
        columns.text_columns(tables.read_table(b"a,b\nx,y\n"), wanted)


def test_one_column_cannot_be_both_texts_and_labels():
    with pytest.raises(OwlError, match="both"):
        columns.label_column(tables.read_table(b"text,label\na,x\n"), "text", ["text"])


def test_catch_all_labels_are_suggested():
    labels = ["refund", "oos", "Out-of-scope", "oos", "other fees"]
    assert likely_not_classes(labels) == ["Out-of-scope", "oos"]
