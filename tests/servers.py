"""Starting `owl app` or `owl serve` for a test."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from owl_core.encoders import load_encoder

PATIENCE = 60  # seconds; only a failing test waits this long
SETTINGS = {
    "PYTHONUNBUFFERED": "1",
    "STREAMLIT_SERVER_HEADLESS": "true",
    "STREAMLIT_RUNNER_POST_SCRIPT_GC": "false",  # Collecting garbage after each click takes a third of a page's time.
}


@dataclass
class Server:
    url: str
    home: Path


@contextmanager
def serving(home, *arguments, program=(sys.executable, "-m", "owl_core"), **variables):
    """An `owl` command that listens on loopback, started in a folder that has nothing to do with the project."""
    load_encoder()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*program, *arguments, "--port", str(port)]
    environment = os.environ | SETTINGS | {"OWL_HOME": str(home)}
    log = home / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=home, env=environment | variables, stdout=output, stderr=output) as owl,
    ):
        try:
            url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + PATIENCE
            while url not in log.read_text():
                assert owl.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield Server(url, home)
        finally:
            owl.kill()
    assert "Traceback" not in log.read_text()
