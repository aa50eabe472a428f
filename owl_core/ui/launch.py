"""Starting the workbench's server, for `owl app`."""

import os
from pathlib import Path

from owl_core._assets import WORKBENCH
from owl_core.ui.shelf import LAUNCHED_VARIABLE


def launch(workspace: Path | None, port: int | None) -> int:
    """Serve the workbench until it is interrupted, and return the exit status.

    It opens on `workspace`, or else on the demo. `.streamlit/config.toml`, beside `app.py`, keeps it on loopback
    and its usage statistics off.
    """
    if workspace is not None:
        os.environ[LAUNCHED_VARIABLE] = str(workspace.expanduser().resolve())

    from streamlit.web.cli import main as streamlit

    options = [] if port is None else ["--server.port", str(port)]
    return int(streamlit(["run", str(WORKBENCH / "app.py"), *options], standalone_mode=False) or 0)
