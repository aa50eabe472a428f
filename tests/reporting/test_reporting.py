import io
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest
from selectolax.lexbor import LexborHTMLParser

from owl_core import OwlError
from owl_core.reporting import build, sentences, to_html, to_workbook
from owl_core.tables import read_table

WEEKS = read_table(Path(__file__).parents[2] / "assets/demo/weeks.csv")
IS_LAST = WEEKS["date"] >= "2026-03-23"
ODD = ["=1+1", "<img src=x onerror=alert(1)>", "<r><t>x</t></r>", "{=SUM(A1)}", "https://example.invalid", "None"]


def shown(report):
    return LexborHTMLParser(to_html(report)).body.text(separator="\n")


def cells(report):
    book = openpyxl.load_workbook(io.BytesIO(to_workbook(report)))
    return [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value is not None]


def test_a_table_and_its_kept_parts_give_the_classifiers_shares_and_the_same_news(support):
    table = build(support, WEEKS, date="Date")
    assert {line.label: line.share for line in table.lines} == support.shares(WEEKS["text"])
    [weeks] = table.comparisons
    assert [group.name for group in weeks.groups] == ["2 Mar 2026", "9 Mar 2026", "16 Mar 2026", "23 Mar 2026"]

    files = [support.keep(WEEKS[~IS_LAST], "Z, before"), support.keep(WEEKS[IS_LAST], "A, last week")]
    kept = build(support, files)
    assert [(each.name, each.size) for each in kept.comparisons[0].groups] == [(each.name, len(each)) for each in files]
    assert [line.share.estimate for line in kept.lines] == pytest.approx(
        [line.share.estimate for line in table.lines], abs=1e-3
    )
    subject = kept.subjects[0]
    assert subject.name == table.subjects[0].name
    assert f"“{subject.name}” ({subject.count} texts)" in " ".join(sentences(kept)[:3])
    assert subject.typical[0] in shown(kept)
    assert sentences(build(support, WEEKS[~IS_LAST], date="date", period="week"))[1].startswith("Nothing is new")

    bare = kept.without_texts()
    with ZipFile(io.BytesIO(to_workbook(bare))) as book:
        everything = shown(bare) + to_html(bare) + "".join(book.read(name).decode() for name in book.namelist())
        assert sum("charts/chart" in name for name in book.namelist()) == 2
    assert [text for text in [subject.name, *WEEKS["text"]] if text in everything] == []

    support.add(subject.examples, ["Accepted"] * len(subject.examples))
    files[0].note([0], ["Only decided"])
    after = build(support, files)
    assert (after.revision, after.checked) == (support.revision, 1)
    assert f"revision {support.revision} " in shown(after)
    assert {"Accepted", "Only decided"} < {line.label for line in after.lines}
    assert after.subjects[0].same_as == "Accepted"


def test_parents_roll_up_and_a_real_difference_is_told_and_small_groups_are_flagged(support, tickets):
    texts, labels, _ = tickets
    first, second, third = support.classes[:3]
    support.rename_class(first, "Shop > One")
    support.rename_class(second, "Shop > Two")
    table = pd.DataFrame({"text": texts, "desk": ["North" if label == third else "South" for label in labels]})
    table = pd.concat([table] * 3, ignore_index=True)
    table.loc[len(table)] = ["n/a", "Tiny"]
    report = build(support, table, by="desk")

    parent, *children = report.lines[:3]
    assert (parent.label, {each.label for each in children}) == ("Shop", {"Shop > One", "Shop > Two"})
    assert parent.share.estimate == pytest.approx(sum(each.share.estimate for each in children))
    groups = {group.name: group for group in report.comparisons[0].groups}
    assert groups["North"].marks[[line.label for line in report.lines].index(third)] == 1
    assert [name for name, group in groups.items() if group.is_small] == ["Tiny"]
    assert f"“{third}” is more common for “North”" in sentences(report)[2]


def test_names_values_and_texts_stay_text(support):
    for label, name in zip(support.classes, ODD, strict=False):
        support.rename_class(label, name)
    text = "=HYPERLINK(A1) <script>alert(1)</script>"
    support.add([text], ["Quoted"])
    report = build(support, {ODD[1]: pd.DataFrame({"text": text, ODD[0]: ODD})}, by=ODD[0])

    page = LexborHTMLParser(to_html(report))
    assert not page.css("script, img, a, r, [src], [href]")
    assert all(each in shown(report) for each in [*ODD, text])
    written = cells(report)
    assert not [cell for cell in written if cell.data_type == "f" or cell.hyperlink]
    assert {*ODD, text} <= {cell.value for cell in written}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "nope"}, "no column “nope”. Choose one of “text”"),
        ({"by": "text"}, "holds the texts"),
        ({"date": "when"}, "can be read two ways"),
        ({"date": "empty"}, "has no dates"),
        ({"period": "week"}, "needs dates"),
    ],
)
def test_a_wrong_choice_names_its_remedy(support, options, message):
    table = pd.DataFrame({"text": ["Where is my parcel?"] * 2, "when": ["01/02/2026", "03/02/2026"], "empty": ""})
    with pytest.raises(OwlError, match=message):
        build(support, table, **options)


def dated(*cells):
    return pd.DataFrame({"text": WEEKS["text"][: len(cells)].tolist(), "when": cells})


@pytest.mark.parametrize(
    ("cells", "period", "names", "last_day"),
    [
        (["2024-12-31T23:30:00-08:00", "2025-01-01T00:30:00+11:00"], "year", ["2024", "2025"], "1 Jan 2025"),
        (["2025-03-31", "2025-04-01"], "quarter", ["Q1 2025", "Q2 2025"], "1 Apr 2025"),
        (["2025-Q1", "2025-Q2"], None, ["Q1 2025", "Q2 2025"], "30 Jun 2025"),
        (["March 2025", "April 2025"], None, ["March 2025", "April 2025"], "30 Apr 2025"),
        (["March 2025", "April 2025"], "quarter", ["Q1 2025", "Q2 2025"], "30 Apr 2025"),
    ],
)
def test_a_date_counts_in_the_period_that_its_cell_says(support, cells, period, names, last_day):
    report = build(support, dated(*cells), date="when", period=period)
    assert [group.name for group in report.comparisons[0].groups] == names
    assert f"to {last_day}." in shown(report)


def test_no_period_is_shorter_than_the_cells_tell(support):
    report = build(support, {"a": dated("2024-05-13"), "b": dated("2025")}, date="when", period="month")
    assert [group.name for group in report.comparisons[-1].groups] == ["2024", "2025"]
    assert "The column “when” gives only the year, so the figures are by year, not by month." in report.notes


def test_unusable_dates_are_left_out_of_the_trend_and_their_rows_are_named(support):
    files = [
        support.keep(dated("2025-03-03", "9999-12-31", ""), "Old", "text"),
        support.keep(dated("0000-00-00", "2025-02-30", "2025-04-01"), "New", "text"),
    ]
    report = build(support, files, date="when", period="month")
    assert report.size == 6
    assert [(each.name, each.size) for each in report.comparisons[-1].groups] == [("March 2025", 1), ("April 2025", 1)]
    assert "leave out 4 texts" in report.notes[-2]
    assert report.notes[-1].endswith(
        "in row 2 of “Old” (not counting its header), and in rows 1-2 of “New” (not counting its header)."
    )


def test_the_file_whose_dates_are_in_doubt_is_named(support):
    with pytest.raises(OwlError, match=r"“b”.*two ways"):
        build(support, {"a": dated("2025-03-03"), "b": dated("01/02/2025")}, date="when")


def test_a_forwarded_mail_is_quoted_without_its_header_and_signature(support):
    said = "I was charged twice for the same order."
    header = "---------- Forwarded message ---------\nFrom: Eva <eva@example.org>\nDate: 3 March 2025\nTo: Support"
    report = build(support, pd.DataFrame({"text": [f"{header}\n\n{said}\n\nKind regards,\nEva"] * 3}))
    assert {text for line in report.lines for text in line.typical} == {said}
