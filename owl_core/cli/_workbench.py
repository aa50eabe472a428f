"""The command that opens the workbench."""

from pathlib import Path
from typing import Annotated

import typer

from owl_core.cli._inputs import existing

commands = typer.Typer()


@commands.command()
def app(
    workspace: Annotated[
        Path | None, typer.Argument(metavar="[FILE.owl]", help="The workspace. Without one, the demo opens.")
    ] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, metavar="N", help="The port to listen on.")] = None,
) -> None:
    """Open the workbench in the browser.

    \b
    Examples:
      owl app
      owl app support.owl --port 8600
    """
    from owl_core.ui.launch import launch  # Imported here, so that the other commands don't load Streamlit.

    if workspace:
        existing(workspace).close()  # A missing or damaged file is better reported here than in the browser.
    raise typer.Exit(launch(workspace, port))
