from owl_core.ui.navigation import CLASSIFY_A_FILE
from owl_core.ui.uploads import Upload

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
    disabled = {button.proto.label: button.proto.disabled for button in app.get("download_button")}
    assert (disabled["Download for Excel"], disabled["CSV for a spreadsheet"]) == (True, False)
