"""Reviewing a kept file, one text at a time."""

from owl_core.review.kept_file import KeptFile
from owl_core.review.reviewing import Review
from owl_core.ui.components import display
from owl_core.ui.shell.workspace import Workspace


def show(workspace: Workspace, file: KeptFile) -> None:
    display.note(Review.of(file).tally(fresh=False).summary)
