"""A survey whose answers have several themes, from its upload to a download with a column for each."""

import io
import re

import pandas as pd
from playwright.sync_api import expect

from owl_core.ui.shell import demo


def test_from_a_surveys_upload_through_a_correction_to_a_column_per_theme(analyst):
    page = analyst.page
    analyst.open("classes")
    analyst.upload("hotel survey.csv", demo.SURVEY.examples.read_bytes())
    analyst.sees("Cells seem to hold several classes")
    analyst.the(page.get_by_text("A text can have several classes", exact=True)).click()
    analyst.press(re.compile(r"Add \d+ examples"))
    analyst.sees("Several classes for a text")

    analyst.go_to("Classify a file")
    analyst.upload("may.csv", demo.SURVEY.incoming.read_bytes())
    analyst.the(page.get_by_role("button", name="Keep", exact=True)).click()
    analyst.sees("Kept “may”")

    analyst.go_to("Review")
    row = int(re.match(r"Row (\d+)", page.locator('.card[aria-busy="false"] .about').inner_text())[1]) - 1
    choices, ticked = page.locator(".choices span"), page.locator('.choices [aria-checked="true"] span')
    corrected = set(ticked.all_inner_texts()) ^ set(choices.all_inner_texts()[-2:])
    analyst.the(page.get_by_text("A 0/1 column for each class")).click()
    page.keyboard.type("78")
    expect(ticked).to_have_count(len(corrected))
    analyst.press("One at a time", "tab")
    page.keyboard.press("Enter")
    expect(page.locator("p.status[role=status]")).to_contain_text("Saved")

    analyst.go_to("Classify a file")
    workbook = io.BytesIO(analyst.download("Download for Excel"))
    results = pd.read_excel(workbook, engine="calamine")
    themes = results.filter(like="prediction: ").rename(columns=lambda name: name.removeprefix("prediction: "))
    assert (themes.shape, set(themes.to_numpy().flat)) == ((40, 8), {0, 1})
    assert (set(themes.columns[themes.loc[row] == 1]), results.index[results["checked"]].tolist()) == (corrected, [row])
    assert (themes.drop(row).sum(axis=1) > 1).sum() >= 5
