"""Starting the workbench's server: the options that `owl app` gives Streamlit, and the setup that `app.py` runs."""

import os
import runpy
import signal
import socket
import sys
from pathlib import Path

import streamlit as st
import typer

from owl_core.encoders import load_encoder
from owl_core.ui.shell.access import DEMO_VARIABLE, PASSWORD_VARIABLE, Access
from owl_core.ui.shell.workspace_files import LAUNCHED_VARIABLE
from owl_core.utils.environment import WORKBENCH

_DEMO_UPLOAD_MEGABYTES = 2
_EVERY_INTERFACE = ("", "0.0.0.0", "::")


def launch(workspace: Path | None, access: Access, port: int | None) -> None:
    """Serve the workbench until it is interrupted, and then end the process.

    It opens on `workspace`, or else on the demo. The settings that never change are in `.streamlit/config.toml`.
    """
    if workspace is not None:
        os.environ[LAUNCHED_VARIABLE] = str(workspace.expanduser().resolve())
    os.environ[PASSWORD_VARIABLE] = access.password or ""
    os.environ[DEMO_VARIABLE] = "1" if access.demo else ""
    if access.demo:
        load_encoder()  # So that no visitor starts a download.
    for stop in (signal.SIGINT, signal.SIGTERM):  # The server raises the signal again once it has shut down.
        signal.signal(stop, lambda *_: sys.exit(0))
    sys.argv = ["streamlit", "run", str(WORKBENCH / "app.py"), *_options(access, port)]
    runpy.run_module("streamlit", run_name="__main__")


def open_browser() -> None:
    """Open the workbench in the user's browser. Streamlit does this itself for a script, but not for an `st.App`."""
    if not st.get_option("server.headless"):
        scheme = "https" if st.get_option("server.sslCertFile") else "http"
        host, port = st.get_option("browser.serverAddress"), st.get_option("browser.serverPort")
        typer.launch(f"{scheme}://{host}:{port}/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/"))


def _options(access: Access, port: int | None) -> list[str]:
    # Checking the Host header stops DNS rebinding, where a web page points its own name at this machine. With a
    # password such a page gets only the sign-in form, and the demo holds nothing private, so those allow any name.
    names = ["*"] if access.password or access.demo else dict.fromkeys(["127.0.0.1", "localhost", access.host])
    options = [f"--server.address={access.host}", f"--browser.serverAddress={_announced(access.host)}"]
    options += [f"--server.allowedHosts={name}" for name in names]
    if port is not None:
        options.append(f"--server.port={port}")
    if access.demo:
        options.append(f"--server.maxUploadSize={_DEMO_UPLOAD_MEGABYTES}")
    return options


def _announced(host: str) -> str:
    """Return the host name to put in the URL that is printed and opened."""
    if host in _EVERY_INTERFACE:
        return socket.gethostname()
    return f"[{host}]" if ":" in host else host
