import pytest
from streamlit.testing.v1 import AppTest

from owl_core import Classifier
from owl_core.ui.shell import workspace_files
from owl_core.ui.shell.navigation import CLASSIFY_A_FILE, REVIEW, TRY_A_TEXT

UNRELATED = ["Jupiter has many moons", "How do I bake sourdough bread?", "The violin is out of tune"]


def said(app):
    assert not app.exception
    return " ".join(element.proto.body for element in app.get("html"))


def press(app, label):
    [button] = [button for button in app.button if label in button.label]
    return said(button.click().run())


def test_an_undone_collection_is_not_made_again(visit):
    app = visit(CLASSIFY_A_FILE)
    assert "went to the inbox" in press(app, "incoming tickets")
    assert "went to the inbox" not in press(app, "Undo")
    assert "The inbox is empty" in said(app.switch_page(REVIEW.script).run())


@pytest.mark.parametrize("count", [0, 3])
def test_every_tab_copes_with_a_tiny_inbox(visit, count):
    with Classifier.open(workspace_files.new_path("tiny")) as tiny:
        tiny.add(["Where is my parcel?", "My parcel is late"], ["Delivery"] * 2)
        assert tiny.collect(UNRELATED[:count]) == count
    app = visit(REVIEW, "tiny.owl")
    for tab in ("Proposals", "Strays", "Map", "Counter-examples"):
        app.session_state["inbox-tab"] = tab
        assert 'role="alert"' not in said(app.run())


def test_each_action_on_a_text_shows_its_verdict_and_is_undone_in_turn(visit):
    app = visit(TRY_A_TEXT)
    assert "Give the new class a name" in press(app, "Start it with")
    assert "confirmed this very text as belonging to no class" in press(app, "It belongs to none")
    assert "one of its examples" in press(app, "Add it to this class")
    [name] = [box for box in app.text_input if box.label == "Name of the new class"]
    name.set_value(" Parcels ")
    assert "This is “Parcels”" in press(app, "Start it with")
    assert "12 classes, 241 examples" in press(app, "Undo")
    assert "✕ Unknown" in press(app, "Undo")
    assert "✓ Accepted" in press(app, "Undo")


def test_a_member_unticked_on_any_page_stays_unticked():
    def page():
        import streamlit as st

        from owl_core.ui.teach import group

        st.session_state["left out"] = set(group._unticked([f"text {row}" for row in range(1200)], "g"))

    app = AppTest.from_function(page, default_timeout=60).run()
    for number, start in ((1, 0), (2, 1000)):
        app.session_state["g-page-1200"] = number
        app.run()
        app.session_state["g-page-1200"] = number
        edits = {"edited_rows": {5: {"Keep": False}}, "added_rows": [], "deleted_rows": []}
        app.session_state[f"g-members-{start}"] = edits
        app.run()
    assert app.session_state["left out"] == {"text 5", "text 1005"}
