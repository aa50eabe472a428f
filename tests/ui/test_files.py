import json

from streamlit.testing.v1 import AppTest

from owl_core import Classifier
from owl_core.ui.components.uploads import Upload
from owl_core.ui.shell import workspace_files
from owl_core.ui.shell.navigation import CLASSES, CLASSIFY_A_FILE, NEW_VARIABLE, TRY_A_TEXT

RUSSIAN = "Где находится посылка"


def said(app):
    return " ".join(element.proto.body for element in app.get("html"))


def test_an_old_encoding_is_settled_by_the_control_that_its_message_names(visit):
    app = visit(CLASSIFY_A_FILE)
    app.session_state["texts-file"] = Upload("old.csv", f"text\n{RUSSIAN}\n".encode("cp1251"))
    assert "“Encoding” under “Reading options”" in said(app.run())
    next(box for box in app.selectbox if box.label == "Encoding").select("Cyrillic (Windows-1251)").run()
    assert app.dataframe[0].value["Text"].tolist() == [RUSSIAN]


def test_a_table_that_excel_would_cut_is_offered_as_csv_only(visit):
    app = visit(CLASSIFY_A_FILE)
    app.session_state["texts-file"] = Upload("long.csv", f"text,notes\nhello,{'a' * 40_000}\n".encode())
    assert "at most 32,767 characters" in said(app.run())
    disabled = {button.label: button.disabled for button in app.button}
    assert (disabled["Download for Excel"], disabled["CSV for a spreadsheet"]) == (True, False)


def test_an_export_that_excel_would_cut_says_so_beforehand(visit):
    with Classifier.open(workspace_files.create("long")) as classifier:
        classifier.add(["a" * 40_000], ["essay"])
    app = visit(CLASSES, "long.owl")
    assert "at most 32,767 characters" in said(app)
    assert [button.label for button in app.button if button.disabled and "Excel" in button.label] == [
        "Export for Excel"
    ]


def test_a_text_too_long_for_word_effects_says_so(visit):
    app = visit(TRY_A_TEXT)
    app.text_area[0].set_value("Parcel " + "a" * 100_000)
    [classify] = (button for button in app.button if button.label == "Classify")
    assert "too long to take apart" in said(classify.click().run())


def test_doubtful_numbers_and_dates_are_settled_by_the_controls_that_the_warnings_name(visit):
    rows = "".join(f"{row % 9 + 1},{row + 100};0{row % 9 + 1}/11/2024;{row % 2}\n" for row in range(40))
    table = f"weight;day;late\n{rows}".encode()
    files = {"train-file": Upload("old.csv", table), "new-rows-file": Upload("new.csv", table.replace(b"late", b"wet"))}
    app = visit(NEW_VARIABLE, state=files)
    next(box for box in app.selectbox if box.label == "Column to predict").select("late").run()
    assert "set “Decimal mark” to “Comma” under “Options”." in said(app)
    assert "set “Dates” to “Day first” under “Options”." in said(app)
    predicting, studying = ({box.label: box for box in tab.selectbox} for tab in app.tabs)
    assert {"Decimal mark", "Dates"} <= studying.keys()
    predicting["Decimal mark"].select("Comma")
    predicting["Dates"].select("Day first").run()
    assert "two ways" not in said(app)


def test_long_texts_leave_room_for_the_other_columns():
    def page():
        import pandas as pd

        from owl_core.ui.components.display import paged_table

        paged_table(pd.DataFrame({"Text": ["word " * 400], "Class": ["Refund"]}), "table")

    columns = json.loads(AppTest.from_function(page, default_timeout=60).run().dataframe[0].proto.columns)
    assert columns["Text"]["width"] == "medium"
    assert "Class" not in columns
