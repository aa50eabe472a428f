import pandas as pd
import pytest
import streamlit as st

from owl_core import Classifier
from owl_core.review.kept_file import KeptFile
from owl_core.review.reviewing import Review, Reviewer
from owl_core.ui.classify_a_file import keeping
from owl_core.ui.components import downloads, why
from owl_core.ui.components.display import PAGE_ROWS
from owl_core.ui.components.uploads import Upload
from owl_core.ui.review import checking, questions
from owl_core.ui.shell import workspace_files
from owl_core.ui.shell.navigation import CLASSIFY_A_FILE, REVIEW, TRY_A_TEXT
from owl_core.utils.environment import ASSETS

TABLE = pd.DataFrame({"id": ["1", "2", "3"], "text": ["I forgot my password", "Saturn has rings", ""]})


def said(app):
    assert not app.exception
    return " ".join(element.proto.body for element in app.get("html"))


def labelled(widgets, label):
    [widget] = [widget for widget in widgets if widget.label == label]
    return widget


def press(app, label):
    return said(labelled(app.button, label).click().run())


def listed(app):
    """Return the rows in “Many at once”, each with its tick."""
    return {int(box.label.split()[1]) - 1: box.value for box in app.main.checkbox}


def uploaded(table=TABLE):
    return {"texts-file": Upload("week.csv", table.to_csv(index=False).encode())}


@pytest.fixture
def saved(support):
    with Classifier.open(workspace_files.create("shop", support)) as classifier:
        yield classifier


def test_no_text_is_saved_until_it_is_kept_and_none_is_encoded_twice(visit, saved, encoder, monkeypatch):
    app = visit(CLASSIFY_A_FILE, "shop.owl", uploaded())
    before = app.dataframe[0].value
    assert b"Saturn" not in saved.path.read_bytes()
    monkeypatch.setattr(encoder, "encode", None)
    monkeypatch.setattr(Review, "refresh_soon", lambda self: None)
    labelled(app.text_input, "Keep it as").set_value(" ")
    assert "needs a name" in press(app, "Keep")
    labelled(app.text_input, "Keep it as").set_value("Week 1")
    assert "Kept “Week 1”, with 3 rows" in press(app, "Keep")
    pd.testing.assert_frame_equal(app.dataframe[0].value.drop(columns="Checked"), before, atol=1e-4)
    assert (list(saved.files), saved.history) == (["Week 1"], [])
    assert "Deleted “Week 1”" in press(app, "Delete the file for good")
    assert not saved.files


def test_a_click_that_stops_the_page_after_keeping_does_not_deny_it(visit, saved, monkeypatch):
    app, refresh = visit(CLASSIFY_A_FILE, "shop.owl", uploaded()), KeptFile.refresh
    monkeypatch.setattr(KeptFile, "refresh", lambda self, progress=None: st.rerun() if progress else refresh(self))
    assert "Kept “week”" in press(app, "Keep")


def test_an_upload_does_not_follow_a_switch_of_workspace(visit, saved):
    workspace_files.create("another client", saved)
    app = visit(CLASSIFY_A_FILE, "shop.owl", uploaded())
    labelled(app.selectbox, "Workspace").select("another client").run()
    assert "week.csv" not in said(app)
    assert not app.dataframe


@pytest.mark.parametrize("start", ["empty.owl", None], ids=["empty", "demo"])
def test_a_first_file_leads_to_proposals_with_the_encoder_for_its_language(visit, start):
    workspace_files.create("empty")
    german = pd.read_csv(ASSETS / "multilingual/requests.csv")["German"].to_frame("text")
    app = visit(CLASSIFY_A_FILE, start, uploaded(german))
    labelled(app.checkbox, "A text can have several classes").check()
    assert "Kept" in press(app, "Keep")
    assert app.title[0].value == REVIEW.title
    with Classifier.open(workspace_files.folder() / (start or "week.owl"), create=False) as saved:
        assert (saved.encoder.name, saved.classes, saved.multi_label) == ("multilingual", [], True)
        assert saved.files["week"].texts() == german["text"].tolist()


def test_a_corrected_download_in_the_main_uploader_is_led_to_its_own_file(visit, saved):
    results = saved.keep(TABLE, "May", "text").results()
    saved.keep(TABLE.assign(text="Something else"), "June", "text")
    results.loc[1, "prediction"] = "Space"
    assert "none of this workspace" in said(visit(CLASSIFY_A_FILE, None, uploaded(results)))
    app = visit(CLASSIFY_A_FILE, "shop.owl", uploaded(results[::-1]))
    assert "a download of “May”" in said(app)
    assert "This starts 1 new class: “Space”" in press(app, "Read it as corrections")
    assert labelled(app.selectbox, "Kept file").value == "May"


def test_a_conflict_is_shown_and_the_button_counts_what_is_saved(visit, saved):
    file = saved.keep(TABLE, "May", "text")
    results = file.results().assign(prediction=["Access", "Space", ""])
    file.label([1], ["Planets"], by="Bo")
    app = visit(CLASSIFY_A_FILE, "shop.owl", uploaded(results))
    app.text_input(key="reviewer-name-field").set_value("Ada")
    assert "another decision on 1 row" in press(app, "Read it as corrections")
    assert app.dataframe[-1].value.iloc[0, :4].tolist() == ["Saturn has rings", "Space", "Planets", "Bo"]
    box = next(key for key in app.session_state if key.startswith("corrections-") and "box" in key)
    app.session_state[box] = True  # AppTest forgets that an expander is open.
    labelled(app.radio, "Which should count?").set_value("keep").run()
    app.session_state[box] = True
    assert "Saved 1 decision" in press(app, "Save 1 decision")
    assert {row: each.person for row, each in file.decisions.items()} == {0: "Ada", 1: "Bo"}


def test_a_row_that_was_corrected_in_an_upload_is_checked_once_it_is_kept(visit, saved, monkeypatch):
    shown = []
    monkeypatch.setattr(why, "table", lambda *_, file, **__: shown.append(file))
    app = visit(CLASSIFY_A_FILE, "shop.owl", uploaded())
    shown[0].label([1], [["Space"]], by="Ada")
    shown[0].label([0], [["Mistake"]], by="Ada")
    saved.undo()
    saved.rename_class("Space", "Planets")
    press(app, "Keep")
    decisions = saved.files["week"].decisions
    assert {row: (each.labels, each.person) for row, each in decisions.items()} == {1: (("Planets",), "Ada")}


def test_the_backup_has_the_kept_files_and_the_copy_to_share_can_be_masked(visit, saved, monkeypatch):
    saved.keep(TABLE, "week", "text")
    saved.add(["Write to kim@example.org"], ["Mail"])
    offered = {}
    monkeypatch.setattr(downloads, "file", lambda label, make, *_, **__: offered.update({label: make}))
    labelled(visit(TRY_A_TEXT, "shop.owl").checkbox, "Mask the copy to share").check().run()
    made = {label: make() for label, make in offered.items()}
    assert {label: (list(Classifier.from_bytes(each).files), b"kim@" in each) for label, each in made.items()} == {
        "Download a backup": (["week"], True),
        "Download a copy to share": ([], True),
        "Download a masked copy": ([], False),
    }


def test_lagging_answers_are_marked_and_a_download_is_fresh(visit, saved, monkeypatch):
    saved.keep(TABLE, "week", "text").refresh()
    saved.add(["Saturn has rings"], ["Space"])
    offered = []
    monkeypatch.setattr(Review, "refresh_soon", lambda self: None)
    monkeypatch.setattr(downloads, "table", lambda label, make, *_, **__: offered.append(make))
    app = visit(CLASSIFY_A_FILE, "shop.owl", {"result-outcomes": ["✓ Accepted"]})
    assert "some may be out of date" in said(app)
    assert app.dataframe[0].value["Text"].tolist() == ["I forgot my password"]
    assert offered[-1]()["id"].tolist() == ["1", "2"]
    assert "out of date" not in said(app.run())


def test_answers_that_are_refreshed_while_the_page_is_drawn_are_drawn_again(visit, saved, monkeypatch):
    saved.keep(TABLE, "week", "text").refresh()
    saved.add(["Saturn has rings"], ["Space"])
    monkeypatch.setattr(keeping, "deleter", lambda workspace, file: file.review.refresh())
    assert visit(CLASSIFY_A_FILE, "shop.owl").metric[0].value == "2"


def test_a_long_file_is_read_only_where_it_is_in_view(visit, saved, encoder, monkeypatch):
    table = pd.DataFrame({"text": [""] * 2500 + ["parcel"]})
    saved.keep(table, "long", "text", encoder.encode(["parcel"]).repeat(len(table), axis=0)).refresh()
    texts, cells = KeptFile.texts, KeptFile.table
    monkeypatch.setattr(Review, "refresh_soon", lambda self: None)
    with monkeypatch.context() as patch:
        patch.setattr(KeptFile, "texts", lambda self, rows: texts(self, rows[:PAGE_ROWS]))
        patch.setattr(KeptFile, "table", lambda self, rows: cells(self, rows[:PAGE_ROWS]))
        app = visit(CLASSIFY_A_FILE, "shop.owl")
    assert len(app.dataframe[0].value) == PAGE_ROWS
    labelled(app.text_input, "Search the texts").set_value("PARCEL").run()
    assert app.dataframe[0].value.index.tolist() == [2500]


def test_many_at_once_takes_the_rows_in_view_keeps_a_colleagues_decision_and_can_be_undone(visit, saved, monkeypatch):
    monkeypatch.setattr(checking, "READING_SECONDS", 0)
    monkeypatch.setattr(Review, "refresh_soon", lambda self: None)
    file = saved.keep(pd.DataFrame({"text": [f"The app crashes on day {day}" for day in range(5)]}), "week", "text")
    app = visit(REVIEW, "shop.owl", tab={"review-tab": "Many at once"})
    app.text_input(key="reviewer-name-field").set_value("Ada").run()
    unticked, taken, *rest = listed(app)
    app.main.checkbox[0].uncheck()
    file.label([taken], ["Theirs"], by="Bo")
    file.refresh()
    news = press(app, "Confirm the ticked rows")
    assert "Not checked yet: 1 unticked row. Kept the decisions made meanwhile on 1 row" in news
    found = {row: (*each.labels, each.person) for row, each in file.decisions.items()}
    assert found == {taken: ("Theirs", "Bo")} | dict.fromkeys(rest, ("App crash", "Ada"))
    assert "Undone: 3 rows" in press(app, "Undo")
    assert (list(file.decisions), saved.class_sizes["App crash"]) == ([taken], 20)
    assert listed(app) == {unticked: False} | dict.fromkeys(rest, True)


def test_two_people_in_many_at_once_get_different_rows(visit, saved, monkeypatch):
    monkeypatch.setattr(checking, "READING_SECONDS", 0)
    monkeypatch.setattr(Review, "refresh_soon", lambda self: None)
    file = saved.keep(pd.DataFrame({"text": [f"The app crashes on day {day}" for day in range(14)]}), "week", "text")
    one, other, third = (visit(REVIEW, "shop.owl", tab={"review-tab": "Many at once"}) for _ in range(3))
    assert sorted([*listed(one), *listed(other)]) == list(range(14))
    assert "with another reviewer" in said(third)
    other.main.checkbox[0].uncheck()
    file.label(list(listed(other))[:1], ["Theirs"], by="Bo")
    assert "Saved: 3 rows as “App crash”. Kept the decisions" in press(other, "Confirm the ticked rows")


def test_a_choice_beyond_the_shortlist_or_newer_than_the_answers_has_a_figure_too(saved):
    file = saved.keep(TABLE, "week", "text")
    file.refresh()
    sitting = questions.ReviewState(Reviewer(file.review))
    assert sitting.ask()[0]["choices"][8][1] == "0%"
    saved.add(["Saturn has rings"], ["A planet"])
    assert sitting.ask()[0]["choices"][8] == ("A planet", "new")


def test_the_first_page_says_which_step_is_next(visit):
    with Classifier.open(workspace_files.create("new")) as saved:
        app = visit(TRY_A_TEXT, "new.owl")
        assert "Next, upload a file" in said(app)
        file = saved.keep(TABLE, "week", "text")
        assert "Next, accept, rename or merge" in said(app.run())
        saved.add(["I can't log in"], ["Login"])
        assert "Next, check the rows" in said(app.run())
        file.label([0], ["Login"])
        assert "Next, download" in said(app.run())
