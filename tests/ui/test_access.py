"""The gate and the shared demo, on every page as a deep link reaches it."""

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


@pytest.fixture
def payroll(support, monkeypatch):
    path = workspace_files.create("payroll", support)
    monkeypatch.setenv(workspace_files.LAUNCHED_VARIABLE, str(path))
    return path


def test_every_script_is_among_the_pages_tried_here():
    assert {WORKBENCH / page.script for page in PAGES} == set((WORKBENCH / "pages").glob("*.py"))


def test_with_a_password_no_page_is_drawn_for_a_visitor_who_did_not_pass_the_gate(visit, payroll, monkeypatch):
    monkeypatch.setenv(access.PASSWORD_VARIABLE, PASSWORD)
    for page in PAGES:
        app = visit(page, payroll.name)
        assert [title.value for title in app.title] == ["This workbench is closed"]
        assert {node.type for node in app.main if not isinstance(node, Block)} <= {"title", "html"}
        assert not app.sidebar.children
        assert "payroll" not in drawn(app)


@pytest.mark.parametrize(("address", "page"), [("0.0.0.0", navigation.TRY_A_TEXT), (None, navigation.SWEEPS)])
def test_streamlit_run_on_a_network_without_a_password_is_closed(address, page, visit, payroll, monkeypatch):
    usual = st.get_option
    monkeypatch.setattr(st, "get_option", lambda name: address if name == "server.address" else usual(name))
    app = visit(page, payroll.name)
    assert [title.value for title in app.title] == ["This workbench is closed"]
    assert not app.sidebar.children
    assert not app.button


def test_the_shared_demo_shows_no_file_job_or_path_and_offers_none(visit, payroll, home, monkeypatch):
    builtin = datasets.BUILTIN.dataset()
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


def test_an_address_opens_the_workspace_that_it_names_or_none(visit, payroll):
    for address in ("moved.owl", "../workspaces/payroll.owl", str(payroll)):
        everything = drawn(visit(navigation.REVIEW, address))
        assert "It may have been renamed, moved or deleted" in everything
        assert "Download a copy to share" not in everything
    assert str(payroll) in drawn(visit(navigation.REVIEW, payroll.name))
