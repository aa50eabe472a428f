"""From a client's list of classes and an unlabelled file to the coded download."""

import pandas as pd
from playwright.sync_api import expect

from owl_core.tables import read_table
from owl_core.utils.environment import ASSETS

FRAME = pd.read_csv(ASSETS / "demo/frame.csv")
TICKETS = pd.read_csv(ASSETS / "demo/incoming.csv", dtype=str).dropna().groupby("expected").head(2)


def test_from_a_frame_and_an_unlabelled_file_to_the_coded_download(analyst):
    page = analyst.page
    sent = FRAME.set_axis(["Theme", "Definition"], axis="columns").to_csv(index=False) + "Other,Anything else\n"
    analyst.open()
    analyst.press("Bring a frame", role="link")
    analyst.upload("from the client.csv", sent.encode())
    expect(page.get_by_role("radio", name="A code frame")).to_be_checked()
    analyst.sees("“Other” won't be a class")
    analyst.press("Add 15 classes")
    analyst.sees("15 classes, 0 examples")
    exported = read_table(analyst.download("Export the frame"))
    assert exported.equals(FRAME)

    analyst.press("Next, bring the file", role="link")
    analyst.sees("Which rows of a file fit")
    analyst.upload("tickets.csv", TICKETS[["id", "text"]].to_csv(index=False).encode())
    analyst.the(page.get_by_role("button", name="Keep", exact=True)).click()
    analyst.sees("Kept “")
    coded = read_table(analyst.download("Download for Excel"))
    assert coded["id"].tolist() == TICKETS["id"].tolist()
    assert set(coded["checked"]) == {"FALSE"}
    assert (coded["prediction"] == TICKETS["expected"].to_numpy()).mean() >= 0.7
