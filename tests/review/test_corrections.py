import pandas as pd
import pytest

from owl_core import Classifier, OwlError, tables
from owl_core.review.corrections import ConflictError, corrections
from owl_core.review.downloads import worksheet
from owl_core.tables.writing import to_bytes

PARCEL, FEE, STRAY = "Where is my package?", "=I was charged twice", "Jupiter has many moons"
LOGIN = "I cannot log in"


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


def read(table, file, column=None):
    return {row: "|".join(each.labels) or None for row, each in corrections(table, file, column).by_row.items()}


def decided(file):
    return {row: each.labels for row, each in file.decisions.items()}


@pytest.fixture
def shop():
    with Classifier() as classifier:
        classifier.add([PARCEL, FEE, LOGIN], ["Delivery", "Billing", "Login"])
        classifier.keep(pd.DataFrame({"text": [PARCEL, FEE, LOGIN, STRAY, STRAY]}), "May", "text")
        yield classifier


def download(file):
    return tables.read_table(to_bytes(file.results(), "csv"), "results.csv")


def test_edits_are_found_however_the_sheet_was_arranged(file, sheet):
    assert read(sheet, file) == read(sheet[:0], file) == {}
    sheet = sheet.replace("007", "7")
    sheet.loc[0, "checked"], sheet.loc[1, "prediction"], sheet.loc[3, "prediction"] = "X", "", " billing"
    for arranged in (
        sheet.sort_values("prediction"),
        sheet.loc[[3, 1, 0], ::-1],
        sheet.drop(columns=["label", "probability", "rejected", "checked_by"]),
        sheet.rename(columns=lambda name: name.replace("_", " ").title()),
        sheet.assign(notes="Ask Ada"),
    ):
        assert read(arranged, file) == {0: "007", 1: None, 3: "Billing"}
    assert read(sheet.drop(columns="owl_row"), file) == {0: "007", 1: None, 2: "Billing", 3: "Billing"}


def test_the_machines_answers_are_not_taken_for_a_persons(file, sheet):
    for column in ("best_class", "outcome", "checked_at"):
        with pytest.raises(OwlError, match=f"Without “{column}”"):
            read(sheet.drop(columns=column), file)
    sheet.loc[0, "prediction"] = "Billing"
    assert read(sheet, file, "prediction") == read(sheet, file, "best_class") == {0: "Billing"}
    with pytest.raises(OwlError, match="written by OWL"):
        read(sheet, file, "first_best_class")
    with pytest.raises(OwlError, match="rename “prediction” to “label”"):
        read(sheet[["outcome (2)", "prediction"]], file, "prediction")


@pytest.mark.parametrize("tick", ["", "x"])
def test_a_class_that_is_typed_under_best_class_is_taken_or_refused(file, sheet, tick):
    sheet.loc[[0, 2], ["best_class", "checked"]] = [["Billing", tick], ["Space", tick]]
    assert read(sheet, file) == {0: "Billing", 2: "Space"}
    with pytest.raises(OwlError, match="In row 2 of the corrections, “best_class” was edited"):
        read(sheet.drop(columns="first_best_class"), file)
    sheet.loc[[0, 2], "prediction"] = "Jobs"
    with pytest.raises(OwlError, match="In rows 2, 4 of the corrections, “best_class” was edited"):
        read(sheet, file)
    sheet.loc[[0, 2], "best_class"] = ""
    for mended in (sheet, sheet.drop(columns="first_best_class")):
        assert read(mended, file) == {0: "Jobs", 2: "Jobs"}


@pytest.mark.parametrize("name", ["Ticket type", "Correct answer", "Ada"])
def test_an_added_column_is_neither_read_nor_skipped_unasked(file, sheet, name):
    sheet.loc[1, "prediction"] = "007"
    added = sheet.assign(**{name: ["billing", "", "", "", "007"]})
    with pytest.raises(OwlError, match=f"You have added “{name}”"):
        read(added, file)
    assert read(added, file, name) == {0: "Billing", 1: "007", 4: "007"}
    assert f"the column “{name}”" in corrections(added, file, name).source
    assert read(added, file, "prediction") == {1: "007"}
    assert corrections(added, file, "prediction").notes == [f"The added column “{name}” was not read."]
    with pytest.raises(OwlError, match="In row 3 of the corrections, “prediction” was edited and contradicts"):
        read(added.assign(**{name: "Space"}), file, name)


def test_a_column_called_label_is_read_unasked_but_not_what_the_file_had_there(file, sheet, shop):
    sheet.loc[2, "label"] = "Space"
    assert read(sheet, file) == {2: "Space"}
    may = shop.files["May"]
    assert read(download(may).assign(Label=["", "Login", "", "", ""]), may) == {1: "Login"}


def test_ticks_count_in_other_languages_and_an_unknown_mark_is_asked_about(file, sheet):
    for tick, no_tick in ("ja", "nein"), ("Oui", "FAUX"), ("ИСТИНА", "ЛОЖЬ"), ("はい", "いいえ"), ("✅", ""):
        sheet.loc[[0, 1], "checked"] = tick, no_tick
        assert read(sheet, file) == {0: "007"}
    sheet.loc[1, "checked"] = "?"
    with pytest.raises(OwlError, match=r"In row 3 of the corrections, “checked” has “\?”"):
        read(sheet, file)


def test_a_files_own_column_called_checked_ticks_nothing(shop):
    table = pd.DataFrame({"text": [PARCEL, FEE], "checked": ["yes", "twice"]})
    results = tables.with_predictions(table, shop.predict(table["text"]))
    assert read(results, shop.keep(table, "June", "text")) == {}


def test_an_old_sheet_follows_renames_and_merges_and_brings_back_no_class(shop):
    file = shop.files["May"]
    sheet = download(file)
    sheet.loc[:2, "checked"], sheet.loc[3, "prediction"] = "x", "delivery"
    shop.rename_class("Delivery", "Shipping")
    shop.merge_classes(["Billing"], "Money")
    shop.remove_class("Login")
    assert "row 4 has been removed" in corrections(sheet, file).notes[0]
    assert file.correct(sheet) == 3
    assert decided(file) == {0: ("Shipping",), 1: ("Money",), 3: ("Shipping",)}
    assert set(shop.classes) == {"Shipping", "Money"}


@pytest.mark.parametrize("kind", ["download", "worksheet"])
def test_a_newer_decision_is_a_conflict_until_it_is_settled(shop, kind):
    file = shop.files["May"]
    if kind == "download":
        sheet = download(file).iloc[[3]].assign(prediction="Space")
    else:
        sheet = worksheet(file, 5).query("owl_row == 4").assign(label="Space")
    for row in 4, 3:  # First another row with the same text, and then the row itself.
        file.label([row], ["Login"], by="Bo")
        with pytest.raises(ConflictError, match="the spreadsheet says “Space”, but Bo chose “Login” on 20") as raised:
            file.correct(sheet)
        [found] = raised.value.conflicts
        assert (found.row, found.in_workspace, found.time) == (3, ("Login",), file.decisions[row].time)
    assert (file.correct(sheet, conflicts="keep"), decided(file)[3]) == (0, ("Login",))
    assert (file.correct(sheet, conflicts="overwrite"), decided(file)[3]) == (1, ("Space",))
    assert corrections(sheet, file).by_row == {}


def test_changing_a_decision_that_the_download_showed_is_no_conflict(shop):
    file = shop.files["May"]
    file.label([3], ["Login"], by="Bo")
    sheet = download(file)
    shop.rename_class("Login", "Access")
    file.label([1], ["Delivery"], by="Bo")
    sheet.loc[[3, 4], "prediction"] = "Space"
    assert file.correct(sheet) == 2
    assert decided(file) == {1: ("Delivery",), 3: ("Space",), 4: ("Space",)}


def test_a_later_theme_of_a_checked_row_stays_unjudged_until_somebody_judges_it():
    with Classifier(multi_label=True) as survey:
        survey.add(["The staff were rude", "Too expensive"], [["Staff"], ["Price"]])
        file = survey.keep(pd.DataFrame({"text": ["Rude staff, and the wifi was slow"]}), "May", "text")
        file.label([0], [["Staff"]])
        slow = ["The wifi was slow", "Slow wifi, and rude staff", "The wifi was so slow"]
        survey.add(slow, [["Wifi"], ["Wifi", "Staff"], ["Wifi"]])
        sheet = download(file)
        assert sheet.loc[0, ["prediction", "not_checked_for"]].tolist() == ["Staff|Wifi", "Wifi"]
        assert file.correct(sheet) == 0
        edited = sheet.assign(prediction="Staff|Wifi|Price")
        assert (file.correct(edited), file.correct(edited)) == (1, 0)
        assert (decided(file), file.later_classes()) == ({0: ("Price", "Staff")}, {0: {"Wifi"}})
        assert file.correct(edited.assign(checked="x")) == 1
        assert (decided(file), download(file)["not_checked_for"][0]) == ({0: ("Price", "Staff", "Wifi")}, "")


def test_lagging_answers_name_no_class_that_is_gone(shop):
    file = shop.files["May"]
    file.refresh()
    shop.rename_class("Delivery", "Shipping")
    assert file.answers(fresh=False)["prediction"][0] == "Shipping"
    shop.remove_class("Login")
    assert set(file.answers(fresh=False)["best_class"]) <= {"Shipping", "Billing"}


def test_rows_that_repeat_a_text_vote(file):
    table = pd.DataFrame({"outcome": STRAY, "label": ["Sky", "Space", "Space"]})
    assert read(table, file) == {2: "Space", 3: "Space"}
    assert "The class in row 2 was not saved" in corrections(table, file).notes[0]


def test_a_tie_between_repeated_texts_is_reported_and_the_other_rows_are_read(file):
    table = pd.DataFrame({"outcome": [STRAY, STRAY, PARCEL], "label": ["Sky", "Space", "Billing"]})
    assert read(table, file) == {0: "Billing"}
    assert "The classes in rows 2-3 were not saved" in corrections(table, file).notes[0]


def test_what_is_unclear_is_refused(file, sheet):
    assert read(pd.DataFrame({"outcome": [STRAY], "label": ["None"]}), file) == {2: None, 3: None}
    with pytest.raises(OwlError, match="several classes"):
        read(pd.DataFrame({"outcome": STRAY, "label": ["Billing; 007", ""]}), file)
    with pytest.raises(OwlError, match="“outcome” was edited"):
        read(sheet.replace("accepted", "right"), file)
    sheet.loc[2, ["outcome", "checked"]] = "unsure", "x"
    with pytest.raises(OwlError, match="In row 4 of the corrections, there is a tick"):
        read(sheet, file)
