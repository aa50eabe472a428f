import pandas as pd
import pytest
import streamlit as st

from owl_core import Classifier
from owl_core.ui.components import encoder_choice
from owl_core.ui.components.uploads import Upload
from owl_core.ui.shell import workspace_files
from owl_core.ui.shell.navigation import CHECK, CLASSES, CLASSIFY_A_FILE, GROUPS, TRY_A_TEXT
from owl_core.utils.environment import ASSETS

PAGES = [page for group in GROUPS.values() for page in group]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.title)


def said(app):
    return " ".join(element.proto.body for element in app.get("html"))


def labelled(widgets, label):
    [widget] = [widget for widget in widgets if label in widget.label]
    return widget


def press(app, label):
    labelled(app.button, label).click().run()
    assert not app.exception


@every_page
def test_a_page_opens_on_the_demo_and_says_that_nothing_is_saved(visit, page):
    app = visit(page)
    assert app.title[0].value == page.title
    assert "model-written" in said(app)
    assert "Changes are not saved" in said(app)


@pytest.mark.parametrize("page", [TRY_A_TEXT, CLASSIFY_A_FILE, CLASSES], ids=lambda page: page.title)
def test_an_empty_workspace_says_what_to_do_and_where_it_is_saved(visit, page):
    path = workspace_files.create("empty")
    app = visit(page, "empty.owl")
    assert "no classes yet. Upload a file" in said(app)
    assert str(path) in said(app)


def test_the_launched_workspace_opens_first(visit, support, tmp_path, monkeypatch):
    support.save_copy(tmp_path / "mine.owl")
    monkeypatch.setenv(workspace_files.LAUNCHED_VARIABLE, str(tmp_path / "mine.owl"))
    assert str(tmp_path / "mine.owl") in said(visit(TRY_A_TEXT))


def test_an_address_opens_no_file_outside_the_folder(visit, support, tmp_path):
    support.save_copy(tmp_path / "outside.owl")
    for address in (str(tmp_path / "outside.owl"), "../outside.owl"):
        app = visit(TRY_A_TEXT, address)
        assert "t found. It may have been renamed" in said(app)
        assert not app.text_area
        assert not any(label in said(app) for label in [*support.classes, "Each change is saved"])


def test_a_damaged_workspace_gets_a_message_and_another_can_be_opened(visit):
    workspace_files.new_path("damaged").write_text("not a database" * 100)
    app = visit(TRY_A_TEXT, "damaged.owl")
    assert 'role="alert"' in said(app)
    labelled(app.selectbox, "Workspace").select_index(0).run()
    assert "✓ Accepted" in said(app)


def test_moving_the_threshold_decides_again_without_encoding(visit, encoder, monkeypatch):
    app = visit(CLASSIFY_A_FILE)
    press(app, "incoming tickets")
    before = int(labelled(app.metric, "Accepted").value)
    monkeypatch.setattr(encoder, "encode", None)
    app.slider[0].set_value(0.95).run()
    assert int(labelled(app.metric, "Accepted").value) < before
    press(app, "Save 95%")
    assert "The threshold is now 95%" in said(app)


def test_a_what_if_encodes_and_saves_nothing(visit, support, encoder, monkeypatch):
    path = workspace_files.create("tickets", support)
    contents = path.read_bytes()
    app = visit(TRY_A_TEXT, "tickets.owl")
    press(app, "An unrelated text")
    monkeypatch.setattr(encoder, "encode", None)
    app.slider[0].set_value(0.9).run()
    assert "✕ Unknown" in said(app)
    labelled(app.checkbox, "Tick all").uncheck().run()
    assert "No class is ticked" in said(app)
    assert path.read_bytes() == contents


def test_the_results_can_be_filtered(visit):
    app = visit(CLASSIFY_A_FILE)
    press(app, "incoming tickets")
    labelled(app.text_input, "Search").set_value("PASSWORD").run()
    assert app.dataframe[0].value["Text"].str.contains("password").all()
    labelled(app.text_input, "Search").set_value("(no such text").run()
    assert "No row passes" in said(app)


def test_an_addition_can_be_undone_until_the_history_is_cleared(visit):
    app = visit(CLASSES)
    for last_step, classes in (("Undo", 12), ("Clear it for good", 15)):
        for step in ("held-back", "Add 60 examples", last_step):
            press(app, step)
        assert f"{classes} classes," in said(app)
        assert "There is nothing to undo" in said(app)


def test_the_first_screen_opens_on_an_answer_with_every_setting_in_one_closed_box(visit):
    app = visit(TRY_A_TEXT)
    assert "✓ Accepted" in said(app)
    [box] = app.main.expander
    assert (box.label, box.proto.expanded) == ("Rejection settings", False)
    for controls in (app.main, box):
        assert (len(controls.pills), len(controls.slider), len(controls.number_input)) == (1, 1, 2)


@pytest.mark.parametrize("page", [TRY_A_TEXT, CHECK], ids=lambda page: page.title)
def test_the_unknown_share_is_saved_in_words_or_as_a_percentage(visit, support, page):
    with Classifier.open(workspace_files.create("tickets", support)) as saved:
        app = visit(page, "tickets.owl", tab={"check-tab": "Evaluate"})
        app.pills[0].set_value("most").run()
        assert (saved.unknown_share, labelled(app.number_input, "no class").value) == (0.8, 80)
        labelled(app.number_input, "no class").set_value(30).run()
        assert (saved.unknown_share, app.pills[0].value) == (0.3, "30%")
        app.pills[0].set_value("not sure").run()
        assert saved.unknown_share is None


def test_a_seen_class_needs_an_example_or_a_description(visit):
    app = visit(CLASSES)
    app.selectbox(key="typed-0-class").set_value("App crash")
    press(app, "Add to the workspace")
    assert "is a class already" in said(app)
    labelled(app.text_input, "Description").set_value("The app closes by itself")
    press(app, "Add to the workspace")
    assert "Described “App crash”" in said(app)


def test_a_switch_of_encoder_that_a_click_stops_is_said_to_be_stopped(visit, monkeypatch):
    monkeypatch.setattr(encoder_choice, "download", lambda preset: preset == "fast" or st.rerun())
    app = visit(CLASSES)
    labelled(app.radio, "Encoder").set_value("multilingual").run()
    press(app, "Switch the encoder")
    assert "The switch to the multilingual encoder was stopped" in said(app)
    assert "this workspace uses “fast”" in said(app)


def test_foreign_texts_bring_the_offer_of_the_multilingual_encoder(visit):
    app = visit(CLASSIFY_A_FILE)
    requests = pd.read_csv(ASSETS / "multilingual/requests.csv")
    for language, offered in (("English", False), ("German", True)):
        app.session_state["texts-file"] = Upload("a.csv", requests[language].rename("text").to_csv().encode())
        assert any("multilingual" in button.label for button in app.run().button) == offered
