"""A real spreadsheet opens what OWL writes, and OWL reads what it saves. These need `soffice` and `pdftotext`."""

import re
import subprocess
from pathlib import Path

import pytest

from owl_core.cli import main
from owl_core.reporting import build, to_workbook
from owl_core.tables import read_table

pytestmark = pytest.mark.ship

DEMO = Path(__file__).parent.parent / "assets/demo"

MACRO = """\
<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" script:language="StarBasic">
Sub Edit
    Dim options(0) As New com.sun.star.beans.PropertyValue
    options(0).Name = "Hidden"
    options(0).Value = True
    book = StarDesktop.loadComponentFromURL("{source}", "_blank", 0, options())
    sheet = book.Sheets.getByIndex(0)
    {steps}
    options(0).Name = "FilterName"
    options(0).Value = "{filter}"
    book.storeToURL("{target}", options())
    book.close(True)
End Sub
</script:module>
"""
FILTERS = {".xlsx": "Calc MS Excel 2007 XML", ".xls": "MS Excel 97", ".ods": "calc8"}


class LibreOffice:
    """It runs with a profile of its own, so that it neither joins nor changes the user's."""

    def __init__(self, profile: Path):
        self.profile = profile
        self.run("--terminate_after_init")

    def run(self, *arguments):
        command = ["soffice", "--headless", f"-env:UserInstallation={self.profile.as_uri()}", *arguments]
        subprocess.run(command, check=True, capture_output=True, timeout=120)

    def edit(self, source: Path, typed: dict[tuple[int, int], str], target: Path):
        """Type into cells, by their row and column from 0, and save in the format of the target's suffix."""
        steps = [f'sheet.getCellByPosition({at[1]}, {at[0]}).FormulaLocal = "{text}"' for at, text in typed.items()]
        macro = MACRO.format(
            source=source.as_uri(), steps="\n".join(steps), filter=FILTERS[target.suffix], target=target.as_uri()
        )
        (self.profile / "user/basic/Standard/Module1.xba").write_text(macro, encoding="utf-8")
        self.run("macro:///Standard.Module1.Edit")

    def pages(self, workbook: Path) -> list[str]:
        """Print a workbook, and return the words on each page."""
        self.run("--convert-to", "pdf", "--outdir", workbook.parent, workbook)
        command = ["pdftotext", "-layout", workbook.with_suffix(".pdf"), "-"]
        text = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
        return [" ".join(page.split()) for page in text.split("\f")]


@pytest.fixture(scope="module")
def libreoffice(tmp_path_factory):
    return LibreOffice(tmp_path_factory.mktemp("profile"))


def owl(*arguments):
    with pytest.raises(SystemExit, match=r"^0$"):
        main(list(map(str, arguments)))


@pytest.mark.parametrize("suffix", FILTERS)
def test_a_download_that_was_edited_and_saved_is_read_back_as_corrections(suffix, libreoffice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples.csv").write_text(
        "text,label\nI was charged twice,Billing\nMy invoice is wrong,Billing\n"
        "Where is my parcel?,007\nThe delivery is late,007\n"
    )
    Path("tickets.csv").write_text(
        "id,opened,amount,text\n"
        "001,2025-03-03T10:00:00,1.10,I was charged twice this month\n"
        '002,2025-03-04,-5,"Where is my parcel?\nIt is for the café 🦉"\n'
        "003,2025-03-05,0,=1+1 is what my invoice says\n"
        "004,2025-03-06,12,My delivery is very late\n",
        encoding="utf-8",
    )
    owl("add", "support.owl", "examples.csv")
    owl("files", "keep", "support.owl", "tickets.csv")
    owl("files", "export", "support.owl", "tickets", "--output", "download.xlsx")
    download = read_table("download.xlsx")
    assert download["prediction"][:2].tolist() == ["Billing", "007"]

    place, saved = download.columns.get_loc, tmp_path / f"edited{suffix}"
    typed = {(1, place("prediction")): "007", (2, place("checked")): "x"}
    libreoffice.edit(tmp_path / "download.xlsx", typed, saved)
    tickets = read_table("tickets.csv").to_dict("list")
    assert read_table(saved)[list(tickets)].to_dict("list") == tickets

    owl("files", "correct", "support.owl", "tickets", saved)
    owl("files", "export", "support.owl", "tickets", "--output", "after.xlsx")
    after = read_table("after.xlsx")
    checked = after[after["checked"] != download["checked"]]
    assert dict(zip(checked["id"], checked["prediction"], strict=True)) == {"001": "007", "002": "007"}


def test_the_reports_workbook_is_drawn_with_each_chart_whole_on_a_page(support, libreoffice, tmp_path):
    report = build(support, read_table(DEMO / "weeks.csv"), date="date", period="week")
    (workbook := tmp_path / "report.xlsx").write_bytes(to_workbook(report))

    pages = libreoffice.pages(workbook)

    [shares] = [page for page in pages if "with its likely range" in page]
    [trend] = [page for page in pages if "Share of the most common subjects" in page]
    for line in report.lines:  # Once in the table, and once beside its bar.
        assert shares.count(line.name) >= 2
    for group in report.comparisons[0].groups:
        assert len(re.findall(rf"\b{group.name}", trend)) == 2
    assert all(re.search(r"\b0%", page) for page in (shares, trend))
    assert [page for page in pages if "###" in page or "Err:" in page] == []
