from functools import cache

import pytest
import streamlit as st
from streamlit.components.v2 import manifest_scanner
from streamlit.testing.v1 import AppTest

from owl_core.ui.shell import access, workspace_files
from owl_core.utils.environment import WORKBENCH

scan_once = cache(manifest_scanner.scan_component_manifests)


@pytest.fixture(autouse=True)
def installed_components(monkeypatch):
    """Each `AppTest` would search all installed packages for components, which takes five times as long as a page."""
    monkeypatch.setattr(manifest_scanner, "scan_component_manifests", scan_once)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("OWL_HOME", str(tmp_path / "home"))
    for name in (workspace_files.LAUNCHED_VARIABLE, access.PASSWORD_VARIABLE, access.DEMO_VARIABLE):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture
def visit(monkeypatch):
    """Run a page as a deep link would, on the demo or on the workspace that the address names."""
    tabs = st.tabs

    def tabs_kept_open(*arguments, key=None, **options):
        """A browser says at each run which tab is open, and `AppTest` doesn't."""
        if title := st.session_state.get("open-tabs", {}).get(key):
            st.session_state[key] = title
        return tabs(*arguments, key=key, **options)

    monkeypatch.setattr(st, "tabs", tabs_kept_open)

    def run(page, workspace=None, state=None, tab=None):
        app = AppTest.from_file(str(WORKBENCH / "app.py"), default_timeout=60).switch_page(page.script)
        if workspace:
            app.query_params["workspace"] = workspace
        for key, value in {**(state or {}), **(tab or {}), "open-tabs": tab or {}}.items():
            app.session_state[key] = value
        app.run()
        assert not app.exception
        return app

    return run
