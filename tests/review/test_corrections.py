import pandas as pd
import pytest

from owl_core import Classifier, OwlError, tables
from owl_core.review.corrections import corrections
from owl_core.tables.writing import to_bytes

PARCEL, FEE, STRAY = "Where is my package?", "=I was charged twice", "Jupiter has many moons"


@pytest.fixture(scope="module")
def file():
    """Its columns have names that OWL uses too, and its last row is checked."""
    with Classifier() as classifier:
        classifier.add([PARCEL, FEE], ["007", "Billing"])
        table = pd.DataFrame({"outcome": [PARCEL, FEE, STRAY, STRAY, "My bill is wrong"], "label": "theirs"})
        file = classifier.keep(table, "Week 1", "outcome")
        file.label([4], ["Billing"])
        yield file


@pytest.fixture(params=["csv", "xlsx"])
def sheet(file, request):
    return tables.read_table(to_bytes(file.results(), request.param), f"results.{request.param}")


def test_edits_are_found_however_the_sheet_was_arranged(file, sheet):
    assert corrections(sheet, file) == corrections(sheet[:0], file) == {}
    sheet = sheet.replace("007", "7")
    sheet.loc[0, "checked"], sheet.loc[1, "prediction"], sheet.loc[3, "prediction"] = "X", "", " billing"
    for arranged in (
        sheet.sort_values("prediction"),
        sheet.loc[[3, 1, 0], ::-1],
        sheet.drop(columns=["label", "probability", "rejected", "checked_by"]),
        sheet.rename(columns=lambda name: name.replace("_", " ").title()),
        sheet.assign(notes="Ask Ada"),
    ):
        assert corrections(arranged, file) == {0: "007", 1: None, 3: "Billing"}
    assert corrections(sheet.drop(columns="owl_row"), file) == {0: "007", 1: None, 2: "Billing", 3: "Billing"}


def test_the_machines_answers_are_not_taken_for_a_persons(file, sheet):
    for column in ("best_class", "outcome", "checked_at"):
        with pytest.raises(OwlError, match=f"Without “{column}”"):
            corrections(sheet.drop(columns=column), file)
    assert corrections(sheet[["outcome (2)", "prediction"]][:3], file, "prediction") == {0: "007", 1: "Billing"}


@pytest.mark.parametrize("tick", ["", "x"])
def test_a_class_that_is_typed_under_best_class_is_taken_or_refused(file, sheet, tick):
    sheet.loc[[0, 2], ["best_class", "checked"]] = [["Billing", tick], ["Space", tick]]
    assert corrections(sheet, file) == {0: "Billing", 2: "Space"}
    with pytest.raises(OwlError, match="In row 2 of the corrections, “best_class” was edited"):
        corrections(sheet.drop(columns="first_best_class"), file)
    sheet.loc[[0, 2], "prediction"] = "Jobs"
    with pytest.raises(OwlError, match="In rows 2, 4 of the corrections, “best_class” was edited"):
        corrections(sheet, file)
    sheet.loc[[0, 2], "best_class"] = ""
    for mended in (sheet, sheet.drop(columns="first_best_class")):
        assert corrections(mended, file) == {0: "Jobs", 2: "Jobs"}


def test_a_column_that_was_added_to_a_download_is_read(file, sheet):
    sheet.loc[1, "prediction"] = "007"
    for name in ("Right class", "Ada"):
        added = sheet.assign(**{name: ["billing", "", "", "", "007"]})
        assert corrections(added, file) == {0: "Billing", 1: "007", 4: "007"}
    with pytest.raises(OwlError, match="could be in “Ada”, “Bo”"):
        corrections(added.assign(Bo="007"), file)


def test_what_is_unclear_is_refused(file, sheet):
    assert corrections(pd.DataFrame({"outcome": [STRAY], "label": ["None"]}), file) == {2: None, 3: None}
    for labels, cause in [(["Sky", "Space"], "Rows 2 and 3"), (["Billing; 007", ""], "several classes")]:
        with pytest.raises(OwlError, match=cause):
            corrections(pd.DataFrame({"outcome": STRAY, "label": labels}), file)
    with pytest.raises(OwlError, match="“outcome” was edited"):
        corrections(sheet.replace("accepted", "right"), file)
    sheet.loc[2, ["outcome", "checked"]] = "unsure", "x"
    with pytest.raises(OwlError, match="In row 4 of the corrections, there is a tick"):
        corrections(sheet, file)
