"""From a kept file in an empty workspace to its first classes."""

import pandas as pd
from playwright.sync_api import expect

from owl_core import Classifier


def test_typed_names_survive_accepting_some_groups_and_visiting_another_page(analyst, incoming):
    page = analyst.page
    names = page.get_by_role("textbox", name="Name", exact=True)
    boxes = page.get_by_test_id("stCheckbox").filter(has=page.get_by_label("Tick this group"))

    def tick(*rows):
        for row in rows:
            boxes.nth(row).click()
            expect(boxes.nth(row).locator("input")).to_be_checked()
            analyst.settle()

    (folder := analyst.server.home / "workspaces").mkdir(exist_ok=True)
    with Classifier.open(folder / "nothing.owl") as classifier:
        classifier.keep(pd.DataFrame({"text": [row["text"] for row in incoming]}), "tickets", "text")
        analyst.open("review?workspace=nothing.owl")
        for row, name in enumerate(["First", "Second", "Later"]):
            names.nth(row).fill(name)
        tick(0, 1)
        analyst.press("Accept the ticked")
        analyst.sees("to 2 classes")
        assert (classifier.classes, len(classifier.history)) == (["First", "Second"], 1)

        analyst.go_to("Classes")
        analyst.go_to("Review")
        expect(page.get_by_role("tab", name="One at a time")).to_have_attribute("aria-selected", "true")
        analyst.press("Proposed classes", role="tab")
        expect(names.first).to_have_value("Later")
