import io
import random
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import python_calamine
import xlsxwriter

from owl_core import OwlError, tables
from owl_core.tables.writing import to_bytes


def workbook(**sheets) -> bytes:
    """Each sheet is rows of cells. A cell is a value, or a value and its number format."""
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            if name == "hidden":
                sheet.hide()
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    value, format = cell if isinstance(cell, tuple) else (cell, "General")
                    sheet.write(row, column, value, book.add_format({"num_format": format}))
    return file.getvalue()


def edited(data: bytes, part: str, old: str, new: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as original, zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        assert old.encode() in original.read(part)
        for name in original.namelist():
            contents = original.read(name)
            copy.writestr(name, contents.replace(old.encode(), new.encode()) if name == part else contents)
    return file.getvalue()


def written(table) -> list[list[tuple]]:
    sheet = openpyxl.load_workbook(io.BytesIO(to_bytes(table, "xlsx"))).active
    return [[(cell.value, cell.data_type) for cell in column[1:]] for column in sheet.columns]


def test_cells_are_read_as_their_owner_sees_them():
    seen = {
        "007": "007",
        (7, "000"): "007",
        (123456, r"00000\-0000"): "00012-3456",
        1.0: "1",
        (1.1, "0.00"): "1.10",
        (1.23456, "0.00"): "1.23456",
        0.1 + 0.2: "0.3",
        1e-7: "0.0000001",
        123456789012345: "123456789012345",
        (1234.5, "#,##0.00 €"): "1234.5",
        (date(2024, 2, 1), "dd/mm/yyyy"): "2024-02-01",
        (datetime(2024, 2, 1, 3, 4, 5), "m/d/yy h:mm"): "2024-02-01T03:04:05",
        (datetime(2024, 2, 2), "yyyy-mm-dd hh:mm:ss"): "2024-02-02",
        (date(2024, 2, 3), "[$-de-CH]dd.mm.yyyy"): "2024-02-03",
        (time(3, 4), "h:mm"): "03:04:00",
        (timedelta(hours=30), "[h]:mm"): "30:00:00",
        (45323, 31): "2024-02-01",
        (45323, 57): "2024-02-01",
        False: "FALSE",
        "a\r\nb\x1b _x0041_": "a\r\nb\x1b _x0041_",
    }
    table = tables.read_table(workbook(only=[["text"], *([cell] for cell in seen)]))
    assert table["text"].tolist() == list(seen.values())


def merged_xlsx() -> bytes:
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet, day = book.add_worksheet(), book.add_format({"num_format": 14})
        sheet.merge_range("B1:F1", "Tickets of May")
        sheet.write_row("B2", ["label", "text", "code", "paid", "day"])
        sheet.merge_range("B3:B4", "billing")
        for row, text in [(2, "twice"), (3, "café")]:
            sheet.write_row(row, 2, [text, "007", True])
            sheet.write(row, 5, date(2024, 2, 1), day)
    return file.getvalue()


def ods(*rows: str) -> bytes:
    spaces = (
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
            '<table:table table:name="May">'
            + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
            + '<table:table-row table:number-rows-repeated="1048000"><table:table-cell '
            'table:number-columns-repeated="1024"/></table:table-row>'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()


def ods_cell(shown: str, kind: str = "string", more: str = "") -> str:
    return f'<table:table-cell office:value-type="{kind}" {more}><text:p>{shown}</text:p></table:table-cell>'


def merged_ods() -> bytes:
    rest = (
        ods_cell("007", "float", 'office:value="7"')
        + ods_cell("TRUE", "boolean", 'office:boolean-value="true"')
        + ods_cell("01/02/24", "date", 'office:date-value="2024-02-01"')
    )
    return ods(
        "".join(map(ods_cell, ["label", "text", "code", "paid", "day"])),
        ods_cell("billing", more='table:number-rows-spanned="2"') + ods_cell("twice") + rest,
        "<table:covered-table-cell/>" + ods_cell("café") + rest,
    )


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_every_kind_of_workbook_fills_merged_cells_down(suffix, named):
    data = {"xlsx": merged_xlsx, "ods": merged_ods, "xls": Path(__file__).with_name("merged.xls").read_bytes}[suffix]()
    assert tables.read_table(data, f"in.{suffix}" if named else None).to_dict("records") == [
        {"label": "billing", "text": text, "code": "007", "paid": "TRUE", "day": "2024-02-01"}
        for text in ("twice", "café")
    ]


def test_an_ods_cell_repeated_past_the_limit_is_refused():
    with pytest.raises(OwlError, match="more than 2,000 columns"):
        tables.read_table(ods(ods_cell("a", more='table:number-columns-repeated="1000000000"')))


def test_a_formula_gives_its_saved_value_and_an_error_is_noted():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write_formula("A2", '="a"&"b"', value="ab")
        sheet.write_formula("A3", "=NA()", value="#N/A")
    table = tables.read_table(file.getvalue(), "in.xlsx")
    assert table["text"].tolist() == ["ab", "#N/A"]
    assert tables.reading_notes(table) == ["in.xlsx has 1 error such as #N/A, read as text (row 3)."]


def test_a_formula_that_was_never_calculated_is_noted():
    book = openpyxl.Workbook()
    book.active.append(["text", "label"])
    book.active.append(["hello", "=A2"])
    book.save(file := io.BytesIO())
    assert "1 formula with no saved value" in tables.reading_notes(tables.read_table(file.getvalue()))[0]


def test_titles_and_empty_rows_and_columns_are_left_out_with_the_sheets_row_numbers():
    rows = [[None, "May"], [], [None, "text", None, "label"], [None, "a", None, "x"], [], [None, "b", None, "y"]]
    table = tables.read_table(workbook(only=rows), "in.xlsx")
    assert table.to_dict("list") == {"text": ["a", "b"], "label": ["x", "y"]}
    assert tables.reading_notes(table) == [
        "Left out the title above the table in in.xlsx (row 1).",
        "Left out 1 empty row of in.xlsx (row 5).",
    ]


def test_only_a_real_choice_of_sheet_is_asked_for():
    may, june = [["text"], ["a"]], [["text"], ["b"]]
    assert tables.texts_in(tables.read_table(workbook(empty=[], May=may, hidden=june))) == ["a"]
    both = workbook(May=may, June=june)
    assert tables.texts_in(tables.read_table(both, sheet="june")) == ["b"]
    for sheet in (None, "July"):
        with pytest.raises(OwlError, match=r"(?=.*--sheet).*“May”, “June”"):
            tables.read_table(both, sheet=sheet)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        pytest.param("in.xlsx", workbook(only=[]), "is empty", id="empty"),
        pytest.param("in.xlsx", workbook(only=[["a"]])[:-40], "damaged", id="cut"),
        pytest.param("in.xlsx", edited(merged_xlsx(), "xl/workbook.xml", "UTF-8", "UAF-8"), "damaged", id="encoding"),
        pytest.param("in.xls", b"\xd0\xcf\x11\xe0\0\0", "not a workbook.*save it as", id="xls"),
        pytest.param("in.ods", b"PK\x03\x04\0\0", "not a workbook.*save it as", id="ods"),
    ],
)
def test_what_is_no_workbook_is_refused_with_a_remedy(name, data, cause):
    with pytest.raises(OwlError, match=cause):
        tables.read_table(data, name)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('<fill><patternFill patternType="none"/></fill>', "<fill/>"),
        ('<color theme="1"/>', '<color rgb="red"/>'),
        ('<family val="2"/>', '<family val="34"/>'),
        ("<left/>", '<left style="wavy" width="3"/>'),
        ('xfId="0" builtinId="0"', 'xfId="99"'),
    ],
)
def test_no_style_keeps_a_workbook_from_being_read(old, new):
    data = edited(workbook(only=[["text", "label"], ["a", (7, "000")]]), "xl/styles.xml", old, new)
    assert tables.read_table(data).to_dict("records") == [{"text": "a", "label": "007"}]


def test_cells_that_state_no_place_follow_one_another_and_a_long_id_keeps_its_digits():
    data = workbook(only=[["id", "label"], [1234, (7, "000")]])
    for old, new in [(' r="2"', ""), (' r="A2"', ""), (' r="B2"', ""), ("1234", "12345678901234567")]:
        data = edited(data, "xl/worksheets/sheet1.xml", old, new)
    assert tables.read_table(data).to_dict("records") == [{"id": "12345678901234567", "label": "007"}]


def test_an_xls_code_keeps_its_zeros_or_else_gets_a_warning():
    data = Path(__file__).with_name("codes.xls").read_bytes()
    table = tables.read_table(data, "in.xls")
    assert table["label"].tolist() == ["007", "1.10", "7", "#N/A"]
    assert tables.reading_notes(table) == ["in.xls has 1 error such as #N/A, read as text (row 5)."]

    unknown_code_page = data.replace(b"\x42\x00\x02\x00\xb0\x04", b"\x42\x00\x02\x00\xb1\x04")
    table = tables.read_table(unknown_code_page, "in.xls")
    assert table["label"].tolist() == ["7", "1.1", "7", "#N/A"]
    assert "a code shown as 007 is read as 7" in tables.reading_notes(table)[-1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("make", [merged_xlsx, merged_ods, Path(__file__).with_name("merged.xls").read_bytes])
def test_reading_relies_on_no_default_that_is_announced_to_change(make):
    assert tables.read_table(make())["label"].tolist() == ["billing", "billing"]


@pytest.mark.parametrize("error", [TypeError, python_calamine.MergedCellsNotLoaded])
def test_a_librarys_unexpected_error_is_not_blamed_on_the_file(error, monkeypatch):
    class Changed:
        @staticmethod
        def from_filelike(file):
            raise error

    monkeypatch.setattr(python_calamine, "CalamineWorkbook", Changed)
    with pytest.raises(error):
        tables.read_table(merged_xlsx())


def zipped(files: dict[str, bytes | str], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return file.getvalue()


@pytest.mark.parametrize("name", ["in.zip", None])
@pytest.mark.parametrize("format", ["csv", "jsonl", "xlsx", "parquet"])
def test_the_one_table_in_an_archive_is_read(format, name):
    table = pd.DataFrame({"text": ["café", "b"], "label": ["007", "x"]})
    others = dict.fromkeys(["export/", "README.txt", "logo.png", f"__MACOSX/export/._all.{format}"], "")
    data = zipped({f"export/all.{format}": to_bytes(table, format), **others})
    assert tables.read_table(data, name).to_dict("list") == table.to_dict("list")
    with tables.open_table(data, name) as file:
        assert next(file.chunks())["text"].tolist() == ["café", "b"]


def locked() -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "text")
        archive.getinfo("a.csv").flag_bits |= 1
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({}), "in.zip holds nothing"),
        (zipped({"a.pdf": "", "b.zip": ""}), "in.zip holds no table, only “a.pdf”, “b.zip”"),
        (zipped({"ann.jsonl": "", "bo.jsonl": ""}), "several tables: “ann.jsonl”, “bo.jsonl”. Unpack it"),
        (zipped({"a.csv": "text\na"})[:-30], "in.zip is damaged or cut short"),
        (zipped({"a.csv": "text\na"}, zipfile.ZIP_BZIP2), "compressed in a way.*Unpack it"),
        (zipped({"a.csv": "text,label\na,b\nc,d,e"}), "Line 3 of a.csv in in.zip"),
        (locked(), "locked with a password"),
    ],
    ids=["empty", "none", "several", "cut", "bzip2", "ragged", "locked"],
)
def test_an_archive_without_one_sound_table_is_refused_with_the_cause(data, cause):
    with pytest.raises(OwlError, match=cause):
        tables.read_table(data, "in.zip")


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "zip"])
def test_a_file_with_a_wrong_byte_is_read_rightly_or_refused(suffix):
    data = {"xlsx": merged_xlsx, "ods": merged_ods, "zip": lambda: zipped({"a.csv": "text\ntwice\ncafé"})}[suffix]()
    chance, refused = random.Random(0), 0
    for _ in range(60):
        damaged = bytearray(data)
        damaged[chance.randrange(len(data))] ^= chance.randrange(1, 256)
        try:
            assert tables.read_table(bytes(damaged), f"in.{suffix}")["text"].tolist() == ["twice", "café"]
        except OwlError:
            refused += 1
    assert refused


def test_texts_are_text_cells_and_numbers_are_numbers():
    texts = ["=1+1", "-5", "{=A1}", "https://example.com"]
    table = pd.DataFrame({"text": texts, "amount": ["-5", "1.10", "n/a", "0"], "zip": ["01234", "12345"] * 2})
    assert written(table) == [
        [(text, "s") for text in texts],
        [(-5, "n"), (1.1, "n"), ("n/a", "s"), (0, "n")],
        [("01234", "s"), ("12345", "s")] * 2,
    ]
    with zipfile.ZipFile(io.BytesIO(to_bytes(table, "xlsx"))) as archive:
        assert b"<f" not in archive.read("xl/worksheets/sheet1.xml")


def test_a_workbooks_cells_keep_their_types_in_another():
    rows = [["id", "n", "day"], ["12", 12, (date(2024, 2, 1), "d-mmm-yy")]]
    with tables.open_table(workbook(only=rows)) as file:
        assert written(next(file.chunks())) == [[("12", "s")], [(12, "n")], [(datetime(2024, 2, 1), "d")]]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [(["a", "b" * 32_768], "row 3 of “text”"), (["🦉" * 16_384], "32,767"), (range(1_048_576), "1,048,575 rows")],
    ids=["long", "emoji", "rows"],
)
def test_nothing_is_cut_to_fit_a_sheet(cells, cause, tmp_path):
    with pytest.raises(OwlError, match=f"{cause}.*CSV"):
        tables.write_table(pd.DataFrame({"text": cells}), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())
