import pytest
from playwright.sync_api import expect


@pytest.mark.ship
def test_a_laptop_shows_where_to_begin_and_whether_changes_are_saved_and_the_demo_follows_the_keys(analyst):
    page = analyst.page
    page.set_viewport_size({"width": 1366, "height": 650})  # What a browser leaves of 768.
    analyst.open()
    expect(page.get_by_text("Changes are not saved")).to_be_in_viewport()
    expect(page.get_by_role("link", name="Check the answers")).to_be_in_viewport()
    page.get_by_role("button", name="Hide", exact=True).click()
    expect(page.get_by_text("Where to begin")).to_have_count(0)

    analyst.go_to("Open-world demo")
    analyst.sees("A help desk sorts its tickets")
    page.keyboard.press("ArrowRight")
    analyst.sees("texts arrive, and OWL rejects")
    expect(page.locator(".owl-comparison td").last).to_be_visible()
