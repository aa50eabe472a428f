"""Starting the workbench's server: what `owl app` tells it, and what `app.py` does before it takes a connection."""

import os
import signal
import socket
import sys
from pathlib import Path

import streamlit as st
from streamlit import cli_util, net_util
from streamlit.web.cli import main as streamlit
from streamlit.web.server.server_util import get_url

from owl_core.encoders import load_encoder
from owl_core.ui.shell.access import DEMO_VARIABLE, PASSWORD_VARIABLE, Access
from owl_core.ui.shell.workspace_files import LAUNCHED_VARIABLE
from owl_core.utils.environment import WORKBENCH

_DEMO_UPLOAD_MEGABYTES = 2
_EVERY_INTERFACE = ("", "0.0.0.0", "::")


def launch(workspace: Path | None, access: Access, port: int | None) -> int:
    """Serve the workbench until it is interrupted, and return the exit status.

    It opens on `workspace`, or else on the demo. The settings that never change are in `.streamlit/config.toml`.
    """
    if workspace is not None:
        os.environ[LAUNCHED_VARIABLE] = str(workspace.expanduser().resolve())
    os.environ[PASSWORD_VARIABLE] = access.password or ""
    os.environ[DEMO_VARIABLE] = "1" if access.demo else ""
    if access.demo:
        load_encoder()  # So that no visitor starts a download.
    for stop in (signal.SIGINT, signal.SIGTERM):  # The server shuts down, and then passes the signal on.
        signal.signal(stop, lambda *_: sys.exit(0))
    return int(streamlit(["run", str(WORKBENCH / "app.py"), *_options(access, port)], standalone_mode=False) or 0)


def patch_streamlit() -> None:
    """When a page of another site connects, Streamlit asks an outside service for its own address.

    No setting turns that off. A test fails if a new version moves these functions.
    """
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)


def open_browser() -> None:
    """Streamlit does so for a script, but not for an `st.App`."""
    if not st.get_option("server.headless"):
        cli_util.open_browser(get_url(st.get_option("browser.serverAddress")))


def _options(access: Access, port: int | None) -> list[str]:
    # The Host check keeps a web page that points its own name at this machine away from the workspaces. With a
    # password such a page gets only the form, and the demo has nothing to take, so there any name will do.
    names = ["*"] if access.password or access.demo else dict.fromkeys(["127.0.0.1", "localhost", access.host])
    options = [f"--server.address={access.host}", f"--browser.serverAddress={_announced(access.host)}"]
    options += [f"--server.allowedHosts={name}" for name in names]
    if port is not None:
        options.append(f"--server.port={port}")
    if access.demo:
        options.append(f"--server.maxUploadSize={_DEMO_UPLOAD_MEGABYTES}")
    return options


def _announced(host: str) -> str:
    if host in _EVERY_INTERFACE:
        return socket.gethostname()
    return f"[{host}]" if ":" in host else host
