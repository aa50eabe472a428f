"""The command that puts a workspace behind HTTP."""

from typing import Annotated

import typer

from owl_core.cli.console import tell
from owl_core.cli.inputs import Workspace, existing
from owl_core.utils.environment import require

commands = typer.Typer()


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
) -> None:
    """Answer over HTTP: predict, explain, and list, add and remove classes.

    Changes made elsewhere count at once. Prefer OWL_TOKEN to --token, which other users of the machine can see.

    \b
    Examples:
      owl serve support.owl
      owl serve support.owl --host 0.0.0.0 --port 8080
    """
    require("server", "Serving a workspace")
    from owl_core import server

    access = server.Access(host, token)
    with existing(workspace) as classifier:
        server.serve(classifier, access, port, lambda url: tell(f"Serving at {url} (see /docs). Ctrl+C stops it."))
