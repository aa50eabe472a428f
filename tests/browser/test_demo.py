import re

from playwright.sync_api import expect

from owl_core.tables import read_table
from owl_core.ui.shell.demo import EXAMPLES


def test_the_demo_plays_through_and_leaves_the_workspace_alone(analyst):
    page = analyst.page
    analyst.open("open_world_demo")
    analyst.sees("A help desk sorts its tickets")
    analyst.press("Next")
    analyst.sees(re.compile(r"texts arrive, and OWL rejects [1-9]"))
    analyst.press("Next")
    analyst.sees("The rejected texts form")
    name = page.locator(".owl-groups b").first.inner_text()

    analyst.press("Accept the group")
    analyst.sees(re.compile(r"A new class in [\d,]+ ms"))
    expect(page.locator("td.accepted", has_text=name)).to_have_count(page.locator("td.misfiled").count())
    analyst.press("Next")
    analyst.sees("Fresh texts, never stored")
    recognised, total = map(int, re.findall(r"\d+", page.locator(".owl-headline h2").inner_text()))
    assert recognised > total / 2

    analyst.press("Next")
    analyst.sees(re.compile(r"in week 4 the report flags “.*locker", re.IGNORECASE))
    expect(page.locator(".owl-weeks b", has_text="Nothing is new")).to_have_count(2)
    analyst.sees(re.compile(r"Made a class, it gets 1[4-9] of"))

    analyst.press("Back")
    analyst.sees("Fresh texts, never stored")
    analyst.press("Reset")
    analyst.sees("Step 1 of 6")
    analyst.go_to("Classes")
    assert read_table(analyst.download("Export for Excel")).equals(read_table(EXAMPLES))


def test_a_laptop_shows_where_to_begin_and_whether_changes_are_saved(analyst):
    page = analyst.page
    page.set_viewport_size({"width": 1366, "height": 650})  # What a browser leaves of 768.
    analyst.open()
    expect(page.get_by_text("Changes are not saved")).to_be_in_viewport()
    expect(page.get_by_role("link", name="Check the answers")).to_be_in_viewport()
    page.get_by_role("button", name="Hide", exact=True).click()
    expect(page.get_by_text("Where to begin")).to_have_count(0)
