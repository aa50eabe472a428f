"""Downloading the classes as a CSV."""

import streamlit as st

from owl_core.tables import examples_table, to_csv
from owl_core.ui.workspace import Workspace


def button(workspace: Workspace) -> None:
    classifier = workspace.classifier
    if classifier.classes:
        st.download_button(
            "Export as CSV",
            lambda: to_csv(examples_table(classifier.examples()), for_spreadsheet=True),
            f"{workspace.name}-examples.csv",
            "text/csv",
            help="Every example and its class. Edit it in a spreadsheet, and upload it here or to another workspace.",
            icon=":material/download:",
            on_click="ignore",
        )
