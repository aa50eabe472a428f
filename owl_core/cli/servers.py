"""The commands that start a server: `owl app` for the workbench, and `owl serve` for the HTTP service."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from owl_core.assistant import Assistant
from owl_core.assistant.endpoint import MODEL_VARIABLE, URL_VARIABLE
from owl_core.cli.assistant import Endpoint
from owl_core.cli.console import tell
from owl_core.cli.inputs import Commands, Workspace, existing
from owl_core.errors import OwlError
from owl_core.utils.environment import require

commands = Commands()


@commands.command()
def app(
    endpoint: Endpoint,
    workspace: Annotated[
        Path | None, typer.Argument(metavar="[FILE.owl]", help="The workspace. Without one, the demo opens.")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on. Any but loopback needs a password.")
    ] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=1, max=65535, metavar="N", help="The port to listen on.")] = None,
    demo: Annotated[
        bool, typer.Option("--demo", help="Give each visitor a private demo, with no files, jobs or password.")
    ] = False,
) -> None:
    """Open the workbench in the browser.

    The password is read from OWL_PASSWORD, or asked for. It travels as plain HTTP unless a TLS proxy is in front.

    \b
    Examples:
      owl app
      owl app support.owl --port 8600
      owl app support.owl --host 0.0.0.0
      owl app --demo --host 0.0.0.0
    """
    from owl_core.ui.shell import access, launch  # Imported late, so that other commands don't load the workbench.

    if workspace and demo:
        raise OwlError("--demo opens no files. Leave out either the workspace or --demo.")
    if workspace:
        existing(workspace).close()  # A missing or damaged file is better reported here than in the browser.
    _pass_on_assistant(endpoint, demo)
    password = access.password()
    if password is None and access.needs_password(host, demo=demo) and sys.stdin.isatty():
        password = typer.prompt("Choose a password for visitors", hide_input=True, confirmation_prompt=True, err=True)
    launch.launch(workspace, access.Access(host, password, demo), port)


def _pass_on_assistant(endpoint: Endpoint, demo: bool) -> None:
    """Check the assistant's settings, and put them where the workbench reads them. The demo has no assistant."""
    is_named = bool(endpoint.assistant_url or endpoint.assistant_model)
    if demo and is_named:
        raise OwlError("--demo has no assistant. Leave out either the assistant's options or --demo.")
    if demo:
        os.environ.pop(URL_VARIABLE, None)
    elif assistant := endpoint.assistant() if is_named else Assistant.from_environment():
        os.environ.update({URL_VARIABLE: assistant.address, MODEL_VARIABLE: assistant.model})


@commands.command()
def serve(
    workspace: Workspace,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port, or 0 for any free one.")] = 8000,
    token: Annotated[
        str | None,
        typer.Option(envvar="OWL_TOKEN", metavar="TEXT", help="What clients must send as a bearer token."),
    ] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Refuse to add or remove classes.")] = False,
) -> None:
    """Serve a workspace over HTTP.

    Clients can predict, explain, and list, add and remove classes. The service sees at once when another program
    changes or replaces the file.
    Prefer OWL_TOKEN to --token, which other users of the machine can see.

    \b
    Examples:
      owl serve support.owl
      owl serve support.owl --host 0.0.0.0 --port 8080
    """
    require("server", "Serving a workspace")
    from owl_core import server

    access = server.Access(host, token, read_only)
    server.serve(workspace, access, port, lambda url: tell(f"Serving at {url} (see /docs). Ctrl+C stops it."))
