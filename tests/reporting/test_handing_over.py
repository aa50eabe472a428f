import io
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from selectolax.lexbor import LexborHTMLParser

from owl_core import Classifier
from owl_core.charts import share_bars
from owl_core.reporting import build, sentences, swap_quotes, to_html, to_workbook

COMPLAINTS = [
    "Nobody answered the bell for two hours, and I was in pain.",
    "The receptionist was rude and sent me away without help.",
    "My operation was cancelled twice and no one told me why.",
    "The ward was filthy, and I will never come back here.",
]
PRAISE = ["All very good.", "Everything was good.", "Very good indeed.", "It was all fine.", "Really good, thanks."]
COPIES = [COMPLAINTS[0].upper(), COMPLAINTS[0].replace(",", ""), COMPLAINTS[0].replace("two", "2")]


@pytest.fixture(scope="module")
def report():
    """Two months of checked answers, in which complaints give way to praise. One “All good.” is a complaint."""
    classifier, bad = Classifier(), [*COMPLAINTS, *COPIES, "All good."]
    classifier.add([*bad, *PRAISE], ["Care"] * len(bad) + ["Care > Praise"] * len(PRAISE))
    months = {"May": bad * 9 + PRAISE, "June": bad + PRAISE * 9}
    return build(classifier, {name: pd.DataFrame({"text": texts}) for name, texts in months.items()})


def line_of(report, name):
    [line] = [line for line in report.lines if line.name == name]
    return line


def test_quotes_are_never_near_copies_nor_short_answers_that_look_like_another_class(report):
    complaints = line_of(report, "Care (general)")
    quoted = [*complaints.typical, *complaints.spare]
    assert len(complaints.typical) == 3
    assert sorted(COMPLAINTS[0] if text in COPIES else text for text in quoted) == sorted(COMPLAINTS)


def test_a_class_of_short_answers_is_quoted_by_them():
    classifier = Classifier()
    classifier.add(PRAISE, ["Praise"] * len(PRAISE))
    quoted = line_of(build(classifier, pd.DataFrame({"text": PRAISE})), "Praise").typical
    assert quoted
    assert set(quoted) <= {*PRAISE, "Really good"}


def test_a_spare_takes_the_place_of_a_swapped_quote_until_none_is_left(report):
    first, second, third = (line := line_of(report, "Care (general)")).typical
    assert line_of(swap_quotes(report, [second]), line.name).typical == (first, line.spare[0], third)
    swapped = swap_quotes(report, [second, first])
    assert line_of(swapped, line.name).typical == (line.spare[0], third)
    assert second not in to_html(swapped)


def test_the_html_file_leads_with_the_comment_and_the_change_and_counts_the_coded_rows(report):
    page = LexborHTMLParser(to_html(replace(report, title="<b>Wards</b>", comment="<i>Better</i>")))
    assert [page.css_first(each).text() for each in ("h1", ".comment")] == ["<b>Wards</b>", "<i>Better</i>"]
    headings = [each.text() for each in page.css("h2")]
    assert headings[:2] == ["“June” against “May”", "How common each subject is"]
    assert "By file" not in headings
    moved = [(row.child.text(), row.last_child.text()) for row in page.css(".change .marked")]
    assert moved == [("Care > Praise", "▲ +79 points"), ("Care (general)", "▼ −79 points")]
    assert [each.text() for each in page.css(".counted span.count")] == ["130", "80", "50", "0"]


def test_the_workbook_has_the_comment_the_change_and_the_counts(report):
    book = openpyxl.load_workbook(io.BytesIO(to_workbook(replace(report, comment="=Better"))))
    assert book["Summary"]["A3"].value == "=Better"
    name, before, _, _, now, _, _, moved, points = (cell.value for cell in book["Change"][2])
    assert (name, moved) == ("Care > Praise", "rose")
    assert (before, now, points) == pytest.approx((5 / 77, 45 / 53, 100 * (45 / 53 - 5 / 77)))
    assert [cell.value for cell in book["Shares"]["H"]] == ["Rows in the coded file", 130, 80, 50, 0]


def test_a_class_under_a_parent_of_its_name_has_its_own_name_and_shows_its_interval(report):
    bars = share_bars(report.lines)
    assert bars.layout.yaxis.ticktext[:2] == ("Care", "Care (general)")
    assert bars.data[0].error_x.color not in bars.data[0].marker.color


def test_the_summary_by_month_does_not_repeat_the_opening_change():
    classifier = Classifier()
    classifier.add([*COMPLAINTS, *PRAISE], ["Care"] * len(COMPLAINTS) + ["Praise"] * len(PRAISE))
    usual, happy = COMPLAINTS * 9 + PRAISE, COMPLAINTS + PRAISE * 9

    def by_month(*months):
        rows = [(text, f"2025-0{number}") for number, texts in enumerate(months, start=1) for text in texts]
        told = sentences(build(classifier, pd.DataFrame(rows, columns=["text", "when"]), date="when"))
        return [each for each in told if each.startswith("By month")]

    assert by_month(usual, usual, happy) == ["By month, no other difference is larger than chance would explain."]
    assert any("“Praise” is more common in January 2025" in each for each in by_month(happy, usual, usual, happy))


def test_no_text_is_quoted_for_no_class_where_such_texts_are_mostly_mistakes(help_desk, queues):
    """Every request belongs in a queue, so those that look odd are no more than the examples lead one to expect."""
    texts, labels, _ = queues[1]
    *classes, none = build(help_desk, pd.DataFrame({"text": texts})).lines
    truth = dict(zip(texts, labels, strict=True))
    right = [truth[text] == line.label for line in classes for text in line.typical if text in truth]
    assert len(none.rows) > 5
    assert none.typical == ()
    assert np.mean(right) >= 0.8  # A fifth of these labels are random.
