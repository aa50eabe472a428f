import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from owl_core import OwlError
from owl_core.tables import read_table, reading_notes

CLEAN = 'text,label\n"Café, thé",007\n"She said ""no""",None\nrefund; now | please,1.10\n'
CELLS = {"text": ["Café, thé", 'She said "no"', "refund; now | please"], "label": ["007", "None", "1.10"]}


def cells(data: str | bytes) -> dict[str, list[str]]:
    return read_table(data.encode() if isinstance(data, str) else data).to_dict("list")


def test_a_clean_file_is_read_as_written_with_no_notes():
    table = read_table(CLEAN.encode())
    assert table.to_dict("list") == CELLS
    assert reading_notes(table) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_encodings_give_the_same_cells(encoding):
    assert cells(CLEAN.encode(encoding)) == CELLS


@pytest.mark.parametrize(
    "variant",
    [
        pytest.param("sep=,\r\n" + CLEAN, id="excel's hint"),
        pytest.param(CLEAN.rstrip(), id="no last line end"),
        pytest.param("\n\n" + CLEAN + "\n,\n", id="empty rows around"),
        pytest.param(CLEAN.replace("\n", "\r\r\n"), id="doubled line ends"),
        pytest.param(CLEAN.replace("\n", ",,\n"), id="empty columns"),
        pytest.param(CLEAN.replace("label", "label,"), id="header ends in a comma"),
        pytest.param(CLEAN.replace("\n", ",\n").replace("label,", "label"), id="rows end in a comma"),
        pytest.param("Tickets of May\n\n" + CLEAN, id="title"),
    ],
)
def test_untidy_files_give_the_same_cells(variant):
    assert cells(variant) == CELLS


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    rows=st.lists(
        st.tuples(*[st.text(st.sampled_from("ab7 ,;|\t\"'\r\né€\\"), max_size=8)] * 2).filter(
            lambda row: "".join(row).strip()
        ),
        min_size=1,
        max_size=6,
    ),
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quote_all=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_any_dialect_reads_back_equal(rows, delimiter, line_end, quote_all, encoding):
    def line(row):
        written = io.StringIO()
        csv.writer(written, delimiter=delimiter, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerow(
            row
        )
        return written.getvalue().removesuffix("\r\n") + line_end

    named = encoding if encoding == "cp1252" else None  # Random letters are in no language.
    table = read_table("".join(map(line, [("text", "label"), *rows])).encode(encoding), encoding=named)
    assert list(table.itertuples(index=False, name=None)) == rows


@pytest.mark.parametrize("header", ["text", "Remarks"])
def test_a_single_column_keeps_its_commas(header):
    texts = ["Hello, where is it", "Sorry, too late", "No, thanks"]
    assert cells("\n".join([header, *texts])) == {header: texts}


def test_a_title_above_a_single_column_is_not_its_name():
    assert cells("Report\n\ntext\nhello, you\n") == {"text": ["hello, you"]}


def test_a_single_column_keeps_its_empty_texts_in_place():
    assert cells('text\nfirst\n\n"a, b"\n""\n\n') == {"text": ["first", "", "a, b", ""]}


def test_spaces_after_the_commas_of_a_typed_file_are_not_data():
    assert cells('label, text\nbilling, "twice, again"\n') == {"label": ["billing"], "text": ["twice, again"]}


def test_repeated_and_missing_names_lose_no_column():
    assert cells("text,text,,text (2)\na,b,c,d\n") == {
        "text": ["a"],
        "text (3)": ["b"],
        "column 3": ["c"],
        "text (2)": ["d"],
    }


@pytest.mark.parametrize("data", [b"paid twice,billing\nno invoice,billing\n", b"where is my order\nhello\n"])
def test_a_file_with_no_header_keeps_its_first_row(data):
    table = read_table(data)
    assert len(table) == 2
    assert "line 1 was read as data" in reading_notes(table)[0]


def test_what_is_left_out_is_noted_with_its_lines():
    table = read_table(b"Report\ntext,label\na,x\n,\nb,y\n", "may.csv")
    assert reading_notes(table) == [
        "Left out the title above the table in may.csv (line 1).",
        "Left out 1 empty row of may.csv (line 4).",
    ]


@pytest.mark.parametrize("text", ['"Great" he said', '"never closed'])
def test_a_stray_quote_between_tabs_is_text(text):
    table = read_table(f"text\tlabel\n{text}\tx\nb\ty\n".encode())
    assert table.to_dict("list") == {"text": [text, "b"], "label": ["x", "y"]}
    assert "Line 2" in reading_notes(table)[0]


def test_a_doubtful_header_is_settled_by_the_option_that_its_note_names():
    data = b"Paid twice,billing\nLate,delivery\n"
    assert "--no-header" in reading_notes(read_table(data))[0]
    assert [len(read_table(data, header=header)) for header in (True, False)] == [1, 2]


@pytest.mark.parametrize("first", ["Hello", "text", "Question, where is it?", '"Hi" there', "[urgent] help", "{name}"])
def test_a_list_of_texts_never_loses_its_first_line(first):
    texts = [first, "No, thanks", "", "Sorry, too late"]
    assert list(read_table("\n".join(texts).encode(), "in.txt")["text"]) == texts


def test_a_very_long_text_is_read_whole():
    assert cells("text\n" + "a" * 200_000) == {"text": ["a" * 200_000]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b"text,label\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary data"),
        (b"PK\x03\x04\0\0", "Excel workbook"),
        (b'text,label\n"two\nlines",x\nHello, world,y\n', "Line 4 of in.csv has 3 cells, but line 1 has 2"),
        (b"text,label\nHello, world,y\n", "Line 2 of in.csv has 3 cells"),
        (b"sep=;\ntext;label\na;x\nb\n", "Line 4 of in.csv has 1 cell"),
        (b'text,label\na,x\n"open,y\nb,z\n', "line 3 of in.csv opens a quote"),
        (b'text,label\n"open,y\n"b",z\n', "line 2 of in.csv opens a quote"),
    ],
)
def test_a_file_that_cannot_be_read_with_certainty_is_refused(data, cause):
    with pytest.raises(OwlError, match=cause):
        read_table(data, "in.csv")


def test_a_missing_file_and_a_folder_are_named_as_such(tmp_path):
    with pytest.raises(OwlError, match=r"no file .*absent\.csv"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(OwlError, match="is a folder"):
        read_table(tmp_path)


def test_spaces_after_every_separator_are_skipped_under_any_names():
    assert read_table(b"zip, town\n007, Oslo\n").to_dict("records") == [{"zip": "007", "town": "Oslo"}]
    assert read_table(b"zip, town\n007,Oslo\n").columns.tolist() == ["zip", " town"]
