"""The gate and the shared demo, on every page as a deep link reaches it."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import streamlit as st
from streamlit.testing.v1.element_tree import Block

from owl_core import OwlError
from owl_core.experiments import Dataset, SweepSettings, datasets
from owl_core.experiments.jobs import Job
from owl_core.ui.components import encoder_choice
from owl_core.ui.shell import access, navigation, workspace_files
from owl_core.utils.environment import WORKBENCH

PAGES = [page for group in navigation.GROUPS.values() for page in group]
PASSWORD = "größer als acht"


def drawn(app):
    """Everything that the browser was sent."""
    return "\n".join(str(node.proto) for node in app._tree if not isinstance(node, Block))


def try_password(app, guess):
    app.text_input[0].set_value(guess)
    return app.button[0].click().run()


@pytest.fixture
def payroll(support, monkeypatch):
    path = workspace_files.create("payroll", support)
    monkeypatch.setenv(workspace_files.LAUNCHED_VARIABLE, str(path))
    return path


def test_every_script_is_among_the_pages_tried_here():
    assert {WORKBENCH / page.script for page in PAGES} == set((WORKBENCH / "pages").glob("*.py"))


def test_every_page_asks_for_the_password_and_draws_nothing_else(visit, payroll, monkeypatch):
    monkeypatch.setenv(access.PASSWORD_VARIABLE, PASSWORD)
    for page in PAGES:
        app = visit(page, payroll.name)
        assert [box.label for box in app.text_input] == ["Password"]
        assert {node.type for node in app.main if not isinstance(node, Block)} <= {
            "title",
            "caption",
            "text_input",
            "button",
            "html",
        }
        assert not app.sidebar.children
        assert "payroll" not in drawn(app)


def test_the_password_admits_one_tab(visit, payroll, monkeypatch):
    monkeypatch.setenv(access.PASSWORD_VARIABLE, PASSWORD)
    monkeypatch.setattr(access, "_PENALTY", 0)
    app = visit(navigation.INBOX)
    for guess in ("", PASSWORD[:-1], PASSWORD + " "):
        assert "not the password" in drawn(try_password(app, guess))
    assert "payroll" in drawn(try_password(app, PASSWORD))
    assert "payroll" not in drawn(visit(navigation.INBOX))


def test_each_wrong_guess_holds_up_all_others(monkeypatch):
    pauses = []
    monkeypatch.setattr(access.time, "sleep", lambda seconds: pauses.append((seconds, access._guessing.locked())))
    with ThreadPoolExecutor(3) as tabs:
        answers = list(tabs.map(access.Access("0.0.0.0", PASSWORD).accepts, ["wrong", PASSWORD, "\ud800"]))
    assert answers == [False, True, False]
    assert pauses == [(1, True)] * 2


@pytest.mark.parametrize(("address", "page"), [("0.0.0.0", navigation.TRY_A_TEXT), (None, navigation.SWEEPS)])
def test_streamlit_run_on_a_network_without_a_password_is_closed(address, page, visit, payroll, monkeypatch):
    usual = st.get_option
    monkeypatch.setattr(st, "get_option", lambda name: address if name == "server.address" else usual(name))
    app = visit(page, payroll.name)
    assert [title.value for title in app.title] == ["This workbench is closed"]
    assert not app.sidebar.children
    assert not app.button


def test_the_shared_demo_shows_no_file_job_or_path_and_offers_none(visit, payroll, home, monkeypatch):
    builtin = datasets.builtin()
    Job.create(Dataset("../../payroll", builtin.texts, builtin.labels), SweepSettings())
    assert [job.folder.parent for job in Job.all("sweep")] == [home / "jobs"]  # A data set's name is never a path.
    before = set(home.parent.rglob("*"))
    monkeypatch.setenv(access.DEMO_VARIABLE, "1")
    absent = ["payroll", str(home), str(WORKBENCH), "New workspace", "Upload a workspace", "Upload a model"]
    absent += ["Switch the encoder", "Start training", "Start the", "public set"]
    for page in set(PAGES) - {navigation.NEW_VARIABLE, navigation.OPEN_WORLD_DEMO}:  # Slow, and use no workspace.
        everything = drawn(visit(page, payroll.name))
        assert "Your own copy" in everything
        assert [words for words in absent if words in everything] == []
    for attempt in (lambda: workspace_files.create("mine"), lambda: encoder_choice.download("accurate")):
        with pytest.raises(OwlError, match="switched off in this shared demo"):
            attempt()
    assert set(home.parent.rglob("*")) == before
