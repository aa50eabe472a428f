"""Files past a limit are refused by a process that has too little memory and time to read them."""

import io
import json
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from owl_core import OwlError, tables
from owl_core.utils import limits

pytest.importorskip("resource")

READER = """
import json, resource, sys
from owl_core import OwlError, tables
resource.setrlimit(resource.RLIMIT_DATA, (900 << 20, 900 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

def refusal(path):
    try:
        tables.read_table(path)
    except OwlError as error:
        return str(error)

print(json.dumps({path: refusal(path) for path in sys.argv[1:]}))
"""


def workbook(path, rows: str, shared: str = "", padding: int = 0):
    openpyxl.Workbook().save(empty := io.BytesIO())
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    with zipfile.ZipFile(empty) as original:
        parts = {name: original.read(name).decode() for name in original.namelist()}
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet {space}><sheetData>{rows}</sheetData></worksheet>"
    parts["xl/sharedStrings.xml"] = f"<sst {space}><si><t>{shared}</t></si></sst>"
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(
        "<Override", f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/><Override', 1
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in parts.items():
            archive.writestr(name, contents)
        archive.getinfo("xl/sharedStrings.xml").file_size += padding


def cell(column: str, row: int) -> str:
    return f'<row r="{row}"><c r="{column}{row}"><v>1</v></c></row>'


def test_each_refusal_names_its_limit_under_a_cap_on_memory_and_time(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    (tmp_path / "long.txt").write_text("a\n" * (limits.ROWS + 1))
    (tmp_path / "wide.csv").write_text("a," * 100_000 + "\n" + "b," * 100_000)
    (tmp_path / "endless.jsonl").write_text("a" * 11_000_000)
    (tmp_path / "deep.json").write_text("[" * 1_000_000)
    (tmp_path / "tiny-values.json").write_text("[" + "0," * 17_000_000 + "0]")
    (tmp_path / "sparse.jsonl").write_text(json.dumps(dict.fromkeys(range(2000))) + "\n{}" * 70_000)
    workbook(tmp_path / "declared.xlsx", cell("A", 1), padding=limits.UNPACKED_BYTES)
    workbook(tmp_path / "bomb.xlsx", f"<row>{'<c/>' * 5_000_000}</row>")
    cells = "".join(f"{'<c/>' * 999}<c s='{number}'/>" for number in range(5000))  # It packs less well than a bomb.
    workbook(tmp_path / "long-row.xlsx", f"<row>{cells}</row>")
    workbook(tmp_path / "far-right.xlsx", cell("A", 1) + cell("XFD", 1_048_576))
    workbook(tmp_path / "far-corner.xlsx", cell("A", 1) + cell("BAA", 1_048_576))
    workbook(tmp_path / "far-down.xlsx", cell("A", 1) + cell("A", 10**9))
    workbook(tmp_path / "shared.xlsx", '<row><c t="s"><v>0</v></c></row>' * 2000, shared="a" * 1_000_000)
    for name, size in [("large.zip", limits.FILE_BYTES + 1), ("bomb.zip", limits.UNPACKED_BYTES + 1)]:
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("in.csv", "text\na\n")
            archive.getinfo("in.csv").file_size = size
    with zipfile.ZipFile(tmp_path / "workbook.zip", "w") as archive:
        archive.write(tmp_path / "bomb.xlsx", "bomb.xlsx")
    repeated = pa.DictionaryArray.from_arrays([0] * 2000, ["a" * 1_000_000])
    pq.write_table(pa.table({"text": repeated}), tmp_path / "repeated.parquet", store_schema=False)
    lists = pa.ListArray.from_arrays(range(2001), repeated)
    for name, nested in [("list", lists), ("struct", pa.StructArray.from_arrays([lists], ["notes"]))]:
        pq.write_table(pa.table({"more": nested}), tmp_path / f"{name}.parquet", store_schema=False)
    pq.write_table(pa.table({"text": pa.nulls(limits.ROWS + 1)}), tmp_path / "long.parquet")
    causes = {
        "larger than 500 MB": ["large.csv", "large.zip"],
        "more than 2,000,000 rows": ["long.txt", "far-down.xlsx", "long.parquet"],
        "more than 2,000 columns": ["wide.csv", "far-right.xlsx", "long-row.xlsx"],
        "more than 10,000,000 characters": ["endless.jsonl"],
        "nested too deeply": ["deep.json"],
        "unpack to far more": ["bomb.xlsx", "workbook.zip"],
        "unpack to more than 1,024 MB": [
            *(
                "tiny-values.json",
                "sparse.jsonl",
                "declared.xlsx",
                "far-corner.xlsx",
                "shared.xlsx",
                "repeated.parquet",
            ),
            *("list.parquet", "struct.parquet", "bomb.zip"),
        ],
    }
    expected = {name: cause for cause, names in causes.items() for name in names}

    ran = subprocess.run([sys.executable, "-c", READER, *expected], cwd=tmp_path, capture_output=True, check=False)

    assert ran.returncode == 0, ran.stderr.decode()
    assert {name: said for name, said in json.loads(ran.stdout).items() if expected[name] not in str(said)} == {}


@pytest.mark.parametrize("limit", ["FILE_BYTES", "ROWS"])
@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet", "text"])
def test_a_streamed_file_may_have_any_length(limit, format, tmp_path, monkeypatch):
    path = tmp_path / "in"
    tables.write_table(tables.read_table(b"text\na\nb\nc\n"), path, "csv" if format == "text" else format)
    monkeypatch.setattr(limits, limit, 2)
    with tables.open_table(path, format=format) as file:
        assert sum(map(len, file.chunks())) >= 3
    with pytest.raises(OwlError, match="the limit"):
        tables.read_table(path, format=format)
