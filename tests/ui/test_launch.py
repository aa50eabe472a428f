"""How the server is started. Streamlit reads its settings here as usual, but nothing listens."""

import json
import os
import subprocess
import sys
from unittest.mock import Mock

import pytest
import streamlit as st
import typer
from typer.testing import CliRunner

from owl_core import OwlError
from owl_core.cli.servers import commands
from owl_core.ui.shell import access, launch
from owl_core.utils.environment import WORKBENCH

PASSWORD = "a long password"

REPORT_SETTINGS = """
import json, runpy, socket
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect
from streamlit import config
from streamlit.web import bootstrap
from streamlit.web.server.starlette.starlette_websocket import _is_origin_allowed as connects

def opens(client, origin):
    try:
        with client.websocket_connect("ws://localhost/_stcore/stream", headers={"origin": origin}):
            return True
    except WebSocketDisconnect:
        return False

def report(script, *arguments):
    app = runpy.run_path(script, run_name="app")["app"]  # As the server does before its first connection.
    sockets = []
    def refuse(*arguments, **options):
        sockets.append(arguments)
        raise OSError
    with TestClient(app, "http://localhost") as client:
        found = {"own pages": opens(client, "http://localhost")}  # First, since a session makes a pair of sockets.
        socket.socket = socket.getaddrinfo = refuse
        bootstrap._print_url(False)
        found |= {name: config.get_option(name) for name in ("server.address", "browser.gatherUsageStats")}
        found["names"] = [name for name in ("localhost", "desk.test") if connects(f"http://{name}", name)]
        found["other sites"] = opens(client, "http://other.test") or opens(client, "http://localhost:3000")
    print(json.dumps(found | {"sockets": len(sockets)}))

bootstrap.run_asgi_app = report
"""
PRIVATE = {
    "server.address": "127.0.0.1",
    "browser.gatherUsageStats": False,
    "names": ["localhost"],
    "own pages": True,
    "other sites": False,
    "sockets": 0,
}


def settings_of(module, arguments, folder, **variables):
    start = f"runpy.run_module('{module}', run_name='__main__')"
    command = [sys.executable, "-c", REPORT_SETTINGS + start, *arguments]
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"} | variables
    run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    return json.loads(run.stdout.splitlines()[-1])


@pytest.fixture
def launched(monkeypatch):
    """Run `owl app` up to where it would start the server, and return the access that it would have."""
    started = []
    monkeypatch.setattr(launch, "launch", lambda workspace, rules, port: started.append(rules))

    def run(*arguments, typed=None):
        CliRunner().invoke(commands, ["app", *arguments], input=typed, catch_exceptions=False)
        return started.pop()

    return run


def test_both_ways_to_start_stay_on_loopback_and_ask_nobody_anything(tmp_path):
    assert settings_of("owl_core", ["app"], tmp_path, STREAMLIT_SERVER_ADDRESS="0.0.0.0") == PRIVATE
    assert settings_of("streamlit", ["run", "app.py"], WORKBENCH) == PRIVATE


@pytest.mark.parametrize(("headless", "opened"), [(True, []), (False, ["http://127.0.0.1:8501"])])
def test_a_browser_opens_unless_the_server_is_headless(headless, opened, monkeypatch):
    addresses = []
    options, get_option = {"server.headless": headless, "browser.serverAddress": "127.0.0.1"}, st.get_option
    monkeypatch.setattr(typer, "launch", addresses.append)
    monkeypatch.setattr(st, "get_option", lambda name: options[name] if name in options else get_option(name))
    launch.open_browser()
    assert addresses == opened


def test_a_shared_workbench_answers_to_any_name_and_looks_up_no_address(tmp_path):
    shared = settings_of("owl_core", ["app", "--host", "0.0.0.0"], tmp_path, OWL_PASSWORD=PASSWORD)
    # Nobody has signed in, so not even its own pages connect.
    assert shared == PRIVATE | {"server.address": "0.0.0.0", "names": ["localhost", "desk.test"], "own pages": False}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "desk.test", "127.0.0.1.desk.test"])
def test_other_machines_are_let_in_only_with_a_password_or_to_the_demo(host, launched, monkeypatch):
    monkeypatch.setenv(access.PASSWORD_VARIABLE, "")
    with pytest.raises(OwlError, match="OWL_PASSWORD"):
        launched("--host", host)
    assert launched("--host", host, "--demo") == access.Access(host, None, demo=True)
    monkeypatch.setenv(access.PASSWORD_VARIABLE, PASSWORD)
    assert launched("--host", host) == access.Access(host, PASSWORD)


def test_a_terminal_is_asked_for_the_password(launched, monkeypatch):
    monkeypatch.setattr("owl_core.cli.servers.sys", Mock(**{"stdin.isatty.return_value": True}))
    assert launched("--host", "0.0.0.0", typed=f"{PASSWORD}\n" * 2).password == PASSWORD
    assert launched("--host", "::1").password is None
    with pytest.raises(OwlError, match="too short"):
        launched("--host", "0.0.0.0", typed="owl\nowl\n")


def test_the_demo_takes_no_workspace(launched):
    with pytest.raises(OwlError, match="opens no files"):
        launched("support.owl", "--demo")
