import threading

import pandas as pd
import pytest
import streamlit as st

from owl_core import Classifier
from owl_core.assistant.endpoint import KEY_VARIABLE, MODEL_VARIABLE, URL_VARIABLE
from owl_core.ui.shell import access, workspace_files
from owl_core.ui.shell.navigation import CLASSIFY_A_FILE, REVIEW
from tests.assistant.endpoint import Endpoint, Reply, completion
from tests.servers import PATIENCE
from tests.ui.test_inbox import press, said

LABEL, ANSWER, NAME = "Label rows with the assistant", "Answer the unsure rows", "Name with the assistant"
KEY = "a-key-that-no-page-may-show"
TEXTS = [
    f"My {thing} is {how}, write to ann@example.com" for thing in ("parcel", "invoice") for how in ("late", "lost")
]


@pytest.fixture
def endpoint(monkeypatch):
    with Endpoint() as server:
        for name, value in {URL_VARIABLE: server.address, MODEL_VARIABLE: "tiny", KEY_VARIABLE: KEY}.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(autouse=True)
def opened(monkeypatch):
    """The titles of the popovers that are open. A browser says that at each run, and `AppTest` doesn't."""
    titles, popover = set(), st.popover

    def kept_open(title, *, key=None, **options):
        if title in titles:
            st.session_state[key] = True
        return popover(title, key=key, **options)

    monkeypatch.setattr(st, "popover", kept_open)
    return titles


@pytest.fixture
def saved():
    with Classifier.open(workspace_files.new_path("frame")) as classifier:
        classifier.add([], [], descriptions={"Parcel": "A delivery is late or lost", "Invoice": "About a bill"})
        classifier.keep(pd.DataFrame({"text": TEXTS}), "tickets", "text")
        yield classifier


def review(visit):
    return visit(REVIEW, "frame.owl", tab={"review-tab": "Many at once"})


def offers(app):
    return {box.proto.popover.label for box in app.get("popover")} & {LABEL, ANSWER, NAME}


def after_the_run(app):
    """Wait for the run to end, and return what the page says then."""
    for thread in threading.enumerate():
        if thread.name == "assistant":
            thread.join(PATIENCE)
    return said(app.run())


def test_nothing_is_offered_without_an_address_or_in_the_public_demo(visit, endpoint, monkeypatch):
    monkeypatch.setenv(access.DEMO_VARIABLE, "1")
    app = visit(CLASSIFY_A_FILE, tab={"review-tab": "Many at once"})
    press(app, "Use the demo's incoming")
    press(app, "Keep")
    assert not offers(app.switch_page(REVIEW.script).run())
    monkeypatch.delenv(access.DEMO_VARIABLE)
    assert offers(app.run()) == {LABEL, ANSWER}
    monkeypatch.delenv(URL_VARIABLE)
    assert not offers(app.run())
    assert "assistant" not in said(app)
    assert not endpoint.requests


def test_the_announced_texts_are_sent_masked_and_their_labels_are_marked_and_undone(visit, saved, endpoint, opened):
    opened.add(LABEL)
    app = review(visit)
    assert f"send 4 texts to 127.0.0.1:{endpoint.server_port}" in said(app)
    app.number_input[0].set_value(3)
    press(app, "Send 4 texts")  # This click came with a lower cap than the button had announced.
    assert not endpoint.requests
    opened_plan = said(app)
    press(app, "Send 3 texts")
    assert "answered for 3 of 3 texts" in after_the_run(app)
    assert len(endpoint.texts) == 3
    assert all("[email]" in text and text in opened_plan for text in endpoint.texts)
    assert [(each.checked, each.by_assistant) for each in saved.examples()] == [(False, True)] * 3
    assert "No random check has tested the assistant" in said(app)
    grid = visit(CLASSIFY_A_FILE, "frame.owl").dataframe[0].value
    marked = grid[grid["Checked"] == "? Assistant"]
    assert dict(marked[["Text", "Assistant's label"]].to_numpy()) == {
        each.text: each.label for each in saved.examples()
    }
    press(app, "Undo its labels")
    assert not saved.examples()


def test_a_cancelled_run_keeps_its_answers_and_another_tab_can_cancel_it(visit, saved, endpoint, opened):
    opened.add(LABEL)
    endpoint.script = [None, Reply(status=429, headers={"retry-after": "60"})]
    app = review(visit)
    assert "Masked texts are going to 127.0.0.1" in press(app, "Send 4 texts")
    colleague = review(visit)
    while len(endpoint.requests) < 2:
        assert "Masked texts are going" in said(colleague.run())
    press(colleague, "Cancel")
    assert "answered for 1 of 4 texts" in after_the_run(app)
    assert len(saved.examples()) == 1
    assert "send 3 texts" in said(app)


def test_a_fault_is_shown_without_the_key(visit, saved, endpoint, opened):
    opened.add(LABEL)
    endpoint.script = [Reply(f"{KEY} is wrong", 401)]
    app = review(visit)
    press(app, "Send 4 texts")
    shown = after_the_run(app)
    assert 'role="alert"' in shown
    assert "did not accept the key" in shown
    assert KEY not in shown
    assert "did not accept the key" in said(app.run())
    assert "did not accept the key" not in press(app, "Close")


def test_names_parents_and_definitions_are_edited_before_they_are_accepted(visit, endpoint, opened, incoming):
    opened.add(NAME)
    endpoint.script = [completion('{"name": "Late **post**", "definition": "It is late.", "parent": "Post"}')]
    with Classifier.open(workspace_files.new_path("nothing")) as saved:
        saved.keep(pd.DataFrame({"text": [row["text"] for row in incoming[:40]]}), "tickets", "text")
        app = visit(REVIEW, "nothing.owl")

        def boxes(label):
            return [box for box in app.main.text_input if box.label == label]

        boxes("Name")[0].set_value("My own name").run()
        press(app, "Send")
        after_the_run(app)
        assert [box.value for box in boxes("Name")[:2]] == ["My own name", "Late **post**"]
        assert len(endpoint.requests) == len(boxes("Parent")) == len(boxes("Name")) - 1
        assert not saved.classes
        boxes("Parent")[0].set_value("Delivery")
        boxes("The assistant's definition")[0].set_value("A parcel is late.")
        app.main.checkbox[1].check()
        press(app, "Accept the ticked")
        assert saved.descriptions == {"Delivery > Late **post**": "A parcel is late."}
