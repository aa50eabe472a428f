"""An action takes what the user sees, or does nothing and says why. Each click follows the typing at once."""

import pytest
from playwright.sync_api import expect

from owl_core import Classifier

LONG = "Questions from customers about their monthly invoice: "
EXAMPLES = {
    "When does the school term start?": "Education",
    "Are you hiring?": "Jobs",
    "The bus was late again. " * 80: "Transportation",
    "Where can I buy a train ticket?": "Transportation",
    "I was charged twice": f"{LONG}errors",
    "Please send me a copy of my bill": f"{LONG}copies",
}


@pytest.fixture
def saved(analyst, request):
    """A second writer on the file that the tab is about to open."""
    path = analyst.server.home / "workspaces" / f"{request.node.name[:40]}.owl"
    path.parent.mkdir(exist_ok=True)
    with Classifier.open(path, source="command") as classifier:
        classifier.add(EXAMPLES, EXAMPLES.values())
        yield classifier


def type_in(analyst, label, text, role="textbox"):
    box = analyst.the(analyst.page.get_by_role(role, name=label, exact=True).filter(visible=True))
    box.click()
    box.press("ControlOrMeta+a")
    analyst.page.keyboard.type(text)


def click(analyst, label):
    analyst.page.get_by_role("button", name=label, exact=True).filter(visible=True).click()


def test_trying_a_text_stores_only_the_text_and_class_in_view(analyst, saved):
    page = analyst.page
    analyst.open(f"?workspace={saved.path.name}")
    analyst.try_text("Are you hiring?")
    analyst.sees("“Jobs” would have no example left, so the class would be deleted")
    analyst.press("Move it to this class")
    analyst.sees("Nothing changed")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)

    type_in(analyst, "Text", "My bus is late")
    click(analyst, "It belongs to none")
    analyst.sees("Nothing was saved, because the text had changed")
    expect(analyst.verdict).to_contain_text("Transportation")

    button = page.get_by_role("button", name="Add it to this class").bounding_box()
    type_in(analyst, "Its class", "Educ", role="combobox")
    page.mouse.click(button["x"] + 9, button["y"] + 9, delay=50)  # With no Enter, this only closes the list.
    type_in(analyst, "Its class", "Educ\n", role="combobox")
    type_in(analyst, "Text", "My train is late")
    page.keyboard.press("Tab")
    page.wait_for_timeout(500)  # A slower click.
    click(analyst, "Add it to this class")
    expect(page.locator(".owl-words")).to_contain_text("train")
    analyst.sees("Nothing was saved, because the text had changed")
    assert len(saved.history) == 1
    analyst.press("Add it to this class")
    analyst.sees("Done: Add 1 example to “Education”")
    assert saved.examples("Education")[-1].text == "My train is late"
    analyst.press("Undo")
    analyst.press("Redo")
    analyst.sees("5 classes, 7 examples")

    analyst.press("Start a new class")
    type_in(analyst, "Name of the new class", "JOBS")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("stPopoverBody")).to_contain_text("a second class beside “Jobs”")
    analyst.settle()
    assert "JOBS" not in saved.classes
    page.keyboard.press("Escape")
    type_in(analyst, "Its class", "invoice", role="combobox")
    assert sorted(name[:7] for name in page.get_by_role("option").all_inner_texts()) == ["…copies", "…errors"]

    page.keyboard.press("Escape")
    analyst.choose("Workspace", "Demo: model-written s")
    analyst.sees("Changes are not saved")
    page.go_back()
    analyst.sees("5 classes, 7 examples")
    page.go_forward()
    analyst.sees("Changes are not saved")


def test_editing_the_classes_does_what_it_says_and_each_change_comes_back(analyst, saved):
    page = analyst.page
    analyst.open(f"classes?workspace={saved.path.name}")
    analyst.press("Type or paste", role="tab")
    page.get_by_text("Make a new class").click()
    type_in(analyst, "Name of the new class", "Baking")
    page.get_by_role("textbox", name="Examples, one a line").click()
    page.keyboard.type("My bread is flat")
    type_in(analyst, "Description, if you like", "Bread")
    click(analyst, "Add to the workspace")
    analyst.sees("Last change: Add 1 example to “Baking”, and describe “Baking”")

    saved.threshold = 0.6
    analyst.press("Undo")
    analyst.sees("Nothing was undone. The workspace has changed since")
    expect(analyst.page.locator(".st-key-news-box .owl-notice")).to_have_css("background-color", "rgb(184, 50, 50)")
    assert (saved.threshold, saved.descriptions) == (0.6, {"Baking": "Bread"})
    analyst.press("Undo")
    analyst.sees("Taken back: Set the threshold")
    analyst.press("Undo")
    analyst.sees("5 classes, 6 examples")

    analyst.press("Browse and edit", role="tab")
    analyst.tick(1, table=1)
    analyst.sees("“Jobs” would have no example left")
    analyst.press("Edit")
    type_in(analyst, "Text", "I was charged twice")
    click(analyst, "Save the text")
    analyst.sees("would be in conflict")
    page.keyboard.press("Escape")
    analyst.the(page.get_by_test_id("stPopoverButton").filter(has_text="Move")).click()
    type_in(analyst, "Move to", "Job\n", role="combobox")
    click(analyst, "Move 1 example")
    analyst.sees("Nothing changed")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    page.keyboard.press("Escape")

    type_in(analyst, "Find a class", "Transp\n", role="searchbox")
    expect(page.get_by_test_id("stDataFrame").filter(visible=True).first.locator("canvas td").first).to_have_text(
        "Transportation"
    )
    analyst.tick(0)
    analyst.press("Merge")
    type_in(analyst, "Merge into", "Educ\n", role="combobox")
    click(analyst, "Merge the classes")
    analyst.sees("Merged “Transportation” into “Education”")

    analyst.go_to("Check")
    analyst.go_to("Classes")
    analyst.press("Browse and edit", role="tab")
    expect(page.get_by_label("Find a class", exact=True)).to_have_value("Transp")
    analyst.press("History", role="tab")
    expect(page.get_by_test_id("stDataFrame").filter(visible=True)).to_contain_text("command")
    analyst.press("Bring back")
    analyst.sees("Redone: Bring back")
    assert (saved.class_sizes["Baking"], saved.class_sizes["Education"]) == (1, 3)

    saved.add((f"Where is order {number}?" for number in range(300)), ["Orders"] * 300)
    analyst.press("Encoder", role="tab")
    page.get_by_text("Multilingual", exact=True).click()
    analyst.press("Switch the encoder")
    expect(page.get_by_role("progressbar").or_(page.get_by_text("Switched to the multilingual")).first).to_be_visible()
    page.get_by_test_id("stSidebar").get_by_role("link", name="Review").click()
    expect(page.get_by_role("heading", name="Review", level=1)).to_be_visible()
    analyst.settle()
    # On a fast machine the switch ends, and says so, before the click.
    expect(page.locator(".st-key-news-box", has_text="was stopped")).to_have_count(int(saved.encoder.name == "fast"))


def test_a_double_click_acts_once_and_the_name_survives_a_reload(analyst, saved):
    page = analyst.page

    def double_click(label):
        analyst.the(page.get_by_role("button", name=label).filter(visible=True)).dblclick(delay=120)

    analyst.open(f"?workspace={saved.path.name}")
    analyst.write("Your name", "Zoë; O'Neil")
    page.keyboard.press("Enter")
    page.wait_for_function("document.cookie.includes('owl-reviewer')")
    analyst.open(f"?workspace={saved.path.name}")
    analyst.try_text("My bus is late")
    double_click("Add it to this class")
    analyst.sees("Done: Add 1 example")
    assert saved.history[0].user == "Zoë; O'Neil"

    analyst.go_to("Classes")
    revision = saved.revision
    for button, news in (("Undo", "Undone: Add 1 example"), ("Redo", "Redone: Add 1 example")):
        double_click(button)
        analyst.sees(news)
    assert saved.revision == revision + 2

    analyst.press("Browse and edit", role="tab")
    analyst.tick(0)
    analyst.the(page.get_by_role("button", name="Rename", exact=True)).click()
    analyst.write("New name", "jobs")
    double_click("Rename the class")
    analyst.sees("a second class beside “Jobs”")
    assert "jobs" not in saved.classes
    analyst.press("Rename the class")
    analyst.sees("is now called “jobs”")
