import pytest
from playwright.sync_api import expect

from owl_core.tables import read_table
from owl_core.variables import Example

pytestmark = pytest.mark.ship

MARKUP = "**jam** ![x](x.png) <b>"


def test_two_uploads_end_in_a_verdict_and_a_download(analyst):
    example = Example.generate(seed=1)
    old = example.train[:100].to_csv(index=False).encode()
    new = example.evaluation[:40].rename(columns={"traffic": MARKUP}).to_csv(index=False).encode()
    analyst.open("new_variable")
    analyst.sees("Generated example")
    expect(analyst.verdict).to_contain_text("Verified: better than the baseline")

    uploaders = analyst.page.get_by_test_id("stMain").locator("input[type=file]")
    uploaders.nth(0).set_input_files({"name": "old.csv", "mimeType": "text/csv", "buffer": old})
    analyst.sees("Now upload the new rows too.")
    uploaders.nth(1).set_input_files({"name": "new.csv", "mimeType": "text/csv", "buffer": new})
    analyst.sees("Choose the column to predict.")
    analyst.choose("Column to predict", "late")
    analyst.sees(f"1 new column: “{MARKUP}”")
    expect(analyst.verdict).to_contain_text("On 40 labelled rows, the error in predicting “late”")
    expect(analyst.page.get_by_text("Generated example").filter(visible=True)).to_have_count(0)

    uploaded, results = read_table(new), read_table(analyst.download("Download for Excel"))
    assert results[uploaded.columns].equals(uploaded)
    assert set(results["prediction"]) == {"yes", "no"}
