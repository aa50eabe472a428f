"""The tab that compares two points of the history, or two workspaces, on kept files."""

from owl_core.review.kept_file import KeptFile
from owl_core.ui.components import display
from owl_core.ui.shell.workspace import Workspace


def show(workspace: Workspace, files: list[KeptFile]) -> None:
    for change in workspace.classifier.history[:1]:
        display.note(f"The last change: {change.description}")
