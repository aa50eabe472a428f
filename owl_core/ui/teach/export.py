"""Downloading the classes as a table."""

from owl_core.tables.labelled import examples_table
from owl_core.ui.components import downloads
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace


def button(workspace: Workspace) -> None:
    classifier = workspace.classifier
    if classifier.classes:
        table = remembered("export", workspace.version, lambda: examples_table(classifier.examples()))
        downloads.table(
            "Export for Excel",
            lambda: table,
            f"{workspace.name}-examples",
            like=table,
            help="Every example and its class. Edit it in a spreadsheet, and upload it here or to another workspace.",
        )
