import csv
import io
import re

from playwright.sync_api import expect

from owl_core import Classifier
from owl_core.ui.shell import demo

RECIPES = [
    "How long should I bake a loaf of sourdough bread?",
    "What oven temperature is best for baking bread?",
    "My bread dough didn't rise overnight",
    "Which flour makes the best sourdough?",
    "How do I get a crisp crust on a homemade loaf?",
]


def test_upload_classes_see_a_text_rejected_add_its_class_and_see_it_accepted(analyst):
    page = analyst.page
    analyst.open("classes")
    analyst.upload("tickets.csv", demo.EXAMPLES.read_bytes() + b"What a lovely day,oos\n")
    analyst.sees("240 new examples in 12 classes (12 new); 1 counter-example.")
    analyst.press("Add 240 examples")
    analyst.sees("Each change is saved to")

    analyst.go_to("Try a text")
    analyst.try_text("I forgot my password and need to reset it")
    expect(analyst.verdict).to_contain_text("Accepted This is “Password reset”")
    analyst.sees("Show all 12 classes")
    page.get_by_text("Show all 12 classes").click()
    expect(page.locator(".js-plotly-plot .bars .point")).to_have_count(13)  # The last is for no class.
    expect(page.locator(".js-plotly-plot .ytick").first).to_have_text("Password reset")
    expect(page.locator(".owl-card").first).to_contain_text("I forgot my password and can't sign in")

    analyst.try_text("How long does sourdough bread need to bake in the oven?")
    expect(analyst.verdict).to_contain_text("Unknown None of your classes fits")

    analyst.go_to("Classes")
    analyst.press("Type or paste", role="tab")
    analyst.name_new_class("Baking")
    analyst.write("Examples, one a line", "\n".join(RECIPES))
    analyst.press("Add to the workspace")
    analyst.sees("13 classes, 245 examples")

    analyst.go_to("Try a text")
    expect(analyst.verdict).to_contain_text("Accepted This is “Baking”")
    analyst.tick(1)  # Baking, after App crash
    expect(analyst.verdict).to_contain_text("Unknown")

    page.reload()
    analyst.sees("13 classes, 245 examples")
    with Classifier.open(analyst.server.home / "workspaces/tickets.owl", create=False) as saved:
        assert [example.text for example in saved.examples("Baking")] == RECIPES


def test_a_name_alone_makes_a_class(analyst):
    analyst.open("classes")
    analyst.press("Type or paste", role="tab")
    analyst.name_new_class("Job vacancies")
    analyst.press("Add to the workspace")
    analyst.sees("“Job vacancies” has no examples yet")
    analyst.go_to("Try a text")
    analyst.press("A text on a new subject")
    expect(analyst.verdict).to_contain_text("has no examples yet")


def test_classify_a_file_and_download_the_results(analyst, support, incoming):
    analyst.open("classify_a_file")
    analyst.upload("nothing.csv", b"")
    analyst.sees("nothing.csv is empty")
    analyst.upload("incoming.csv", demo.INCOMING.read_bytes())
    analyst.sees(f"{len(incoming)} of {len(incoming)} rows")
    analyst.press("or CSV")
    rows = list(csv.DictReader(io.StringIO(analyst.download("CSV as it is").decode())))

    predictions = support.predict(row["text"] for row in incoming)
    assert [row["id"] for row in rows] == [row["id"] for row in incoming]
    assert [row["prediction"] or None for row in rows] == [prediction.label for prediction in predictions]

    rejected = [row for row in rows if row["rejected"] == "true"]
    analyst.press("Unsure")
    analyst.sees(re.compile(f"^{sum(row['outcome'] == 'unsure' for row in rows)} of {len(rows)} rows|No row passes"))
    analyst.press("Unknown")
    analyst.sees(f"{len(rejected)} of {len(rows)} rows")
    analyst.press("or CSV")
    assert list(csv.DictReader(io.StringIO(analyst.download("for a spreadsheet").decode("utf-8-sig")))) == rejected


def test_edit_the_classes_then_download_and_upload_the_workspace(analyst):
    analyst.open("classes")
    analyst.press("Browse and edit", role="tab")
    analyst.tick(0)
    analyst.sees("20 examples. Tick")
    analyst.tick(0, table=1)
    analyst.press("Remove 1 example")
    analyst.sees("12 classes, 239 examples")

    analyst.press("Rename")
    analyst.write("New name", " App trouble ")  # Stray spaces are no part of a name.
    analyst.press("Rename the class")
    analyst.sees("“App crash” is now called “App trouble”")

    analyst.tick(0)
    analyst.press("Merge")
    analyst.choose("Merge into", "Damaged item")
    analyst.press("Merge the classes")
    analyst.sees("11 classes, 239 examples")
    analyst.press("Undo")
    analyst.sees("12 classes, 239 examples")

    contents = analyst.download("Download a copy to share")
    assert b"The app closes as soon as I open it" not in contents
    analyst.press("Upload a workspace")
    analyst.upload("edited.owl", contents, within="stPopoverBody")
    analyst.sees(str(analyst.server.home / "workspaces/edited.owl"))
    analyst.sees("12 classes, 239 examples")
