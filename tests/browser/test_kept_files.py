import io

import pandas as pd
from playwright.sync_api import expect

from owl_core import Classifier
from tests.browser.test_loop import open_first_row


def test_a_kept_file_is_corrected_by_row_and_by_spreadsheet_and_then_deleted(analyst, support):
    page, path = analyst.page, analyst.server.home / "workspaces/corrected.owl"
    path.parent.mkdir(exist_ok=True)
    support.save_copy(path)
    analyst.open("classify_a_file?workspace=corrected.owl")
    analyst.upload("week.csv", b"text,note\nSaturn has rings,private\nAre you hiring?,\nI forgot my password,\n")
    analyst.write("Keep it as", "Week 1")
    page.get_by_role("button", name="Keep", exact=True).click()
    analyst.sees("Kept “Week 1”")

    open_first_row(analyst, x=400)
    analyst.press("It belongs to none")
    analyst.sees("Save 1 decision")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    analyst.sees("1 checked by a person")
    expect(page.get_by_text("Updating the answers")).to_have_count(0)

    table = pd.read_excel(io.BytesIO(analyst.download("Download for Excel")), engine="calamine")
    assert table["checked"].tolist() == [True, False, False]
    table.loc[1, "prediction"] = "Jobs"
    analyst.unfold("Upload corrections")
    analyst.upload("edited.csv", table.to_csv(index=False).encode(), within="stExpanderDetails")
    analyst.sees("This starts 1 new class: “Jobs”")
    analyst.write("Your name", "Ada")
    analyst.press("Save 1 decision")
    analyst.sees("2 checked by a person")
    expect(page.get_by_text("Updating the answers")).to_have_count(0)

    assert not Classifier.from_bytes(analyst.download("Download a copy to share")).files
    decisions = Classifier.from_bytes(analyst.download("Download a backup")).files["Week 1"].decisions
    assert {row: (each.labels, each.person) for row, each in decisions.items()} == {0: ((), ""), 1: (("Jobs",), "Ada")}

    analyst.press("Delete this file")
    analyst.press("Delete the file for good")
    analyst.sees("Deleted “Week 1”")
    assert b"private" not in path.read_bytes()
