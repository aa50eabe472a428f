import pytest

from owl_core import Classifier
from owl_core.ui.shell import workspace_files
from owl_core.ui.shell.navigation import CLASSIFY_A_FILE, INBOX, TRY_A_TEXT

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
    assert "The inbox is empty" in said(app.switch_page(INBOX.script).run())


@pytest.mark.parametrize("count", [0, 3])
def test_every_tab_copes_with_a_tiny_inbox(visit, count):
    with Classifier.open(workspace_files.new_path("tiny")) as tiny:
        tiny.add(["Where is my parcel?", "My parcel is late"], ["Delivery"] * 2)
        assert tiny.collect(UNRELATED[:count]) == count
    app = visit(INBOX, "tiny.owl")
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
