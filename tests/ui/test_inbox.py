import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from owl_core import Classifier
from owl_core.ui.review import group, inbox
from owl_core.ui.shell import workspace_files
from owl_core.ui.shell.navigation import REVIEW, TRY_A_TEXT

UNRELATED = ["Jupiter has many moons", "How do I bake sourdough bread?", "The violin is out of tune"]


def said(app):
    assert not app.exception
    return " ".join(element.proto.body for element in app.get("html"))


def press(app, label):
    [button] = [button for button in app.button if label in button.label]
    return said(button.click().run())


@pytest.mark.parametrize("count", [0, 3])
@pytest.mark.parametrize("has_classes", [False, True])
def test_every_tab_copes_with_a_tiny_inbox(visit, count, has_classes):
    with Classifier.open(workspace_files.new_path("tiny")) as tiny:
        if has_classes:
            tiny.add(["Where is my parcel?", "My parcel is late"], ["Delivery"] * 2)
        if count:
            tiny.keep(pd.DataFrame({"text": UNRELATED}), "three", "text")
    app = visit(REVIEW, "tiny.owl")
    assert app.session_state["review-tab"] == ("One at a time" if has_classes and count else "Proposed classes")
    assert ("Start with a file" in said(app)) == (not has_classes and not count)
    views = [("Other texts", view) for view in ("Texts in no group", "Map", "Counter-examples")]
    for tab, view in [("Proposed classes", "Texts in no group"), ("Many at once", "Texts in no group"), *views]:
        app.session_state["review-tab"], app.session_state["other-texts"] = tab, view
        assert 'role="alert"' not in said(app.run())


def test_proposals_are_regrouped_merged_split_and_confirmed_as_no_class(visit, incoming):
    with Classifier.open(workspace_files.new_path("nothing")) as saved:
        saved.keep(pd.DataFrame({"text": [*(row["text"] for row in incoming), "n/a", "none"]}), "tickets", "text")
        app = visit(REVIEW, "nothing.owl")
        assert "Tick the groups that you want" in press(app, "Accept the ticked")
        assert "Those that you ticked or edited have stayed" in press(app, "More groups")
        for box in app.main.checkbox[:2]:
            box.check()
        assert "Merged 2 groups" in press(app, "Merge the ticked")
        assert "in two" in said(next(button for button in app.button if button.label == "Split").click().run())
        assert "Set 2 texts apart" in press(app, "Confirm as no class")
        assert sorted(saved.counter_examples) == ["n/a", "none"]
        assert "Accepting any class" in press(app, "Undo")
        press(app, "Tick all")
        assert "Set 2 non-answers apart as no class" in press(app, "Accept the ticked")
        assert sorted(saved.counter_examples) == ["n/a", "none"]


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


def test_of_the_texts_selected_on_the_map_only_one_that_was_ticked_by_hand_is_checked(visit, monkeypatch):
    texts = ["Saturn has rings", "Mars has two moons", "Venus is hot"]
    edits = iter([{texts[0]: False, texts[1]: False}, {texts[0]: True}])
    # `AppTest` can neither draw a loop nor click in a table.
    monkeypatch.setattr(inbox, "_in_no_group", lambda workspace: group.decide(workspace, texts))
    monkeypatch.setattr(group, "tick", lambda *_: next(edits, {}))
    with Classifier.open(workspace_files.new_path("sky")) as saved:
        app = visit(REVIEW, "sky.owl", tab={"review-tab": "Other texts"})
        app.main.text_input[0].set_value("Space")
        press(app, "Accept as a class")
        assert {each.text: each.checked for each in saved.examples()} == {texts[0]: True, texts[2]: False}


def test_a_member_unticked_on_any_page_stays_unticked():
    def page():
        import streamlit as st

        from owl_core.ui.review import group

        texts, ticks = [f"text {row}" for row in range(1200)], st.session_state.setdefault("ticks", {})
        ticks |= group.tick(texts, {text for text in texts if ticks.get(text, True)}, "g")

    app = AppTest.from_function(page, default_timeout=60).run()
    for number, rows in ((1, range(1000)), (2, range(1000, 1200))):
        app.session_state["g-page-1200"] = number
        app.run()
        app.session_state["g-page-1200"] = number
        edits = {"edited_rows": {5: {"Keep": False}}, "added_rows": [], "deleted_rows": []}
        app.session_state[f"g-members-{hash(tuple(f'text {row}' for row in rows))}"] = edits
        app.run()
    assert app.session_state["ticks"] == {"text 5": False, "text 1005": False}
