"""The analyst's loop: from a rejected row to a class that accepts it, and back."""

import re

import pytest
from playwright.sync_api import expect

from owl_core import Classifier

STRAYS = ["Jupiter has moons", "Mars is red", "How do I bake bread?", "The violin is out of tune", "Who won?"]
LOOP = [(0.1, 0.1), (0.1, 0.9), (0.9, 0.9), (0.9, 0.1)]  # As shares of the map's width and height.


def open_first_row(analyst, x=250, shows="Words that matter"):
    grid = analyst.page.get_by_test_id("stDataFrame").filter(visible=True).last
    expect(grid.locator("canvas td").first).to_be_attached()
    position = {"x": x, "y": 52}
    grid.hover(position=position)
    grid.click(position=position, delay=50)
    analyst.sees(shows)


def close_dialog(analyst):
    analyst.page.get_by_role("dialog").get_by_role("button", name="Close").click()
    expect(analyst.page.get_by_role("dialog")).to_have_count(0)
    analyst.settle()


def find_row(analyst, text):
    analyst.go_to("Classify a file")
    search = analyst.page.get_by_label("Search the texts", exact=True)
    search.fill(text)
    search.press("Enter")
    analyst.sees(re.compile(r"^1 of \d+ rows"))


def keep_the_demos_tickets(analyst):
    analyst.open("classify_a_file")
    analyst.press("Use the demo's incoming tickets")
    analyst.the(analyst.page.get_by_role("button", name="Keep", exact=True)).click()
    analyst.sees("Kept “")


def go_to_proposals(analyst):
    analyst.go_to("Review")
    analyst.press("Proposed classes", role="tab")


def test_a_rejected_row_is_explained_and_then_accepted_with_its_proposal(analyst):
    page = analyst.page
    keep_the_demos_tickets(analyst)
    go_to_proposals(analyst)
    typical = page.locator('[class*="st-key-proposal-typical"] .owl-note').first.inner_text().strip("“”")

    find_row(analyst, typical)
    open_first_row(analyst)
    expect(analyst.verdict).to_contain_text(re.compile("Unknown (None of your classes fits|It is torn)"))
    analyst.press("Add it to this class")
    expect(analyst.verdict).to_contain_text("one of its examples")
    page.get_by_role("dialog").get_by_role("button", name="Undo").click()
    expect(analyst.verdict).to_contain_text("Unknown")
    close_dialog(analyst)
    open_first_row(analyst, x=32)  # Its button opens the same row again.
    close_dialog(analyst)

    go_to_proposals(analyst)
    page.get_by_role("button", name="Details").first.click()
    analyst.sees("It would take")
    size = page.get_by_text("examples to store").first
    with_the_whole_core = size.inner_text()
    analyst.tick(1)
    expect(size).not_to_have_text(with_the_whole_core)
    page.get_by_role("textbox", name="Name", exact=True).first.fill("Something new")
    analyst.press("Accept this group")
    analyst.sees("“Something new” is now a class")
    find_row(analyst, typical)
    open_first_row(analyst)
    expect(analyst.verdict).to_contain_text("Accepted This is probably “Something new”")
    close_dialog(analyst)

    go_to_proposals(analyst)
    analyst.press("Undo")
    analyst.sees("12 classes, 240 examples")


@pytest.mark.ship
def test_a_loop_on_the_map_and_a_mistake_lead_to_the_same_actions(analyst):
    page, folder = analyst.page, analyst.server.home / "workspaces"
    folder.mkdir(exist_ok=True)
    with Classifier.open(folder / "drawn.owl") as classifier:
        classifier.add(["The app crashes", "It freezes", "Where is my parcel?"], ["App crash"] * 3)
        classifier.collect(STRAYS)
    analyst.open("review?workspace=drawn.owl")
    analyst.press("Other texts", role="tab")
    analyst.press("Map", role="radio")
    analyst.sees("Drag a loop")
    box = page.locator(".js-plotly-plot .nsewdrag").bounding_box()
    corners = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in LOOP]
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*corner, steps=3)
    page.mouse.up()
    analyst.sees("Name or choose the class")
    page.get_by_role("textbox", name="Name", exact=True).press_sequentially("Drawn")
    page.get_by_role("button", name="Accept as a class").click(force=True)
    analyst.sees("“Drawn” is now a class")

    analyst.go_to("Check")
    analyst.press("Evaluate", role="tab")
    analyst.upload("checked.csv", b"text,label\nSaturn has rings and many moons,App crash\n")
    analyst.sees("The surest come first")
    open_first_row(analyst)
    expect(page.get_by_role("dialog")).to_contain_text("Should be App crash")
    close_dialog(analyst)
    analyst.press("My own examples", role="radio")
    analyst.sees("A hidden class plays one")
    open_first_row(analyst, shows="without this one example")


def test_on_a_phone_the_menu_folds_away_from_a_page_with_no_rejected_texts(analyst):
    analyst.open("classify_a_file")
    analyst.page.set_viewport_size({"width": 390, "height": 844})
    analyst.page.get_by_test_id("stExpandSidebarButton").click()
    analyst.go_to("Review")
    expect(analyst.page.get_by_role("link", name="New variable")).not_to_be_in_viewport()
    analyst.sees("There are no rejected texts")
    expect(analyst.page.get_by_text("Accept the ticked")).to_have_count(0)
