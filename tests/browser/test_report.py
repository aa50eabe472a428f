import re

import pytest
from playwright.sync_api import expect

from owl_core.tables import read_table
from owl_core.ui.shell import demo
from tests.reviews import hotel, reviews


def test_two_files_become_a_report_to_hand_over(analyst, support, tmp_path):
    page, path = analyst.page, analyst.server.home / "workspaces/reported.owl"
    path.parent.mkdir(exist_ok=True)
    weeks = read_table(demo.WEEKS)
    is_last = weeks["date"] >= "2026-03-23"
    support.keep(weeks[~is_last], "Earlier")
    support.keep(weeks[is_last], "<i>Last</i> week")
    support.save_copy(path, files=True)

    analyst.open("report?workspace=reported.owl")
    analyst.choose("Kept files", "Earlier")
    page.keyboard.press("Escape")
    analyst.sees("texts of “<i>Last</i> week”")
    charts = page.get_by_test_id("stPlotlyChart")
    expect(charts).to_have_count(3)
    for number, shape in enumerate([".bars .point", ".bars .point", ".scatterlayer path.point"]):
        charts.nth(number).scroll_into_view_if_needed()
        charts.nth(number).locator(shape).first.click(force=True, delay=50)
        expect(page.get_by_text(": most likely")).to_have_count(number + 1)
        analyst.settle()

    page.get_by_test_id("stDataFrame").nth(1).scroll_into_view_if_needed()
    analyst.tick(0, table=1)  # A row of the first bar's list starts with its button Why?
    analyst.press("It belongs to none")
    analyst.press("Close")
    expect(page.get_by_role("dialog")).to_have_count(0)
    analyst.settle()
    expect(page.get_by_text(": most likely")).to_have_count(3)

    (file := tmp_path / "report.html").write_bytes(analyst.download("Download the report"))
    reader, requests = page.context.new_page(), []
    reader.on("request", lambda request: requests.append(request.url))
    reader.set_viewport_size({"width": 360, "height": 700})
    reader.goto(file.as_uri())
    expect(reader.get_by_role("heading", level=1)).to_contain_text("Earlier, <i>Last</i> week")
    expect(reader.get_by_role("heading", name="Typical texts")).to_be_visible()
    assert reader.evaluate("document.documentElement.scrollWidth") == 360
    assert requests == [file.as_uri()]
    reader.close()

    page.get_by_text("With typical texts").click()
    assert b"<blockquote" not in analyst.download("Download the report")


@pytest.mark.ship
def test_reviews_with_stars_become_a_report_of_praise_criticism_and_what_costs_stars(analyst, tmp_path):
    page, path = analyst.page, analyst.server.home / "workspaces/hotel.owl"
    path.parent.mkdir(exist_ok=True)
    with hotel() as classifier:
        table = reviews()
        classifier.keep(table[["text"]].assign(stars=table["stars"].astype(str) + " stars"), "Reviews", "text")
        classifier.save_copy(path, files=True)

    analyst.open("report?workspace=hotel.owl")
    analyst.choose("Ratings", "stars")
    analyst.sees("ratings are lower where “Staff” is mentioned")
    analyst.the(page.get_by_text("Tell praise from criticism")).click()
    analyst.sees("ratings are lower where “Staff” is faulted")
    expect(page.get_by_test_id("stPlotlyChart").last).to_contain_text("Effect on the rating")
    bars = page.get_by_test_id("stPlotlyChart").first
    bars.scroll_into_view_if_needed()
    bars.locator(".bars .point").first.click(force=True, delay=50)
    analyst.sees(": most likely")

    (file := tmp_path / "report.html").write_bytes(analyst.download("Download the report"))
    reader = page.context.new_page()
    reader.set_viewport_size({"width": 360, "height": 700})
    reader.goto(file.as_uri())
    expect(reader.get_by_text("Praise and criticism are the model's own reading")).to_be_visible()
    staff = reader.locator(".panel", has=reader.get_by_role("heading", name="Staff"))
    expect(staff.locator(".criticism blockquote")).to_contain_text(re.compile("rude|unfriendly"))
    expect(reader.get_by_role("row", name="1. Staff, faulted")).to_contain_text("▼")
    assert reader.evaluate("document.documentElement.scrollWidth") == 360
    reader.close()
