"""Choosing the labelled texts to experiment on."""

import streamlit as st

from owl_core.experiments import Dataset, datasets
from owl_core.experiments.dataset import FEWEST_EXAMPLES
from owl_core.ui.components import display, labelling, uploads
from owl_core.ui.components.feedback import progress_bar
from owl_core.ui.shell.state import remembered
from owl_core.ui.shell.workspace import Workspace
from owl_core.utils.text import counted

_SLOT = "experiment-file"


def dataset(workspace: Workspace) -> Dataset | None:
    """Return the chosen data, or None while something is missing. The choice is shared by the experiments' pages."""
    sources = {
        "Built-in set (model-written)": lambda: remembered("built-in", None, datasets.builtin),
        "This workspace": lambda: _of_workspace(workspace),
        "A file of yours": _uploaded,
        "A public set": _public,
    }
    chosen = sources[st.selectbox("Data", list(sources), key="experiment-data", persist_state="session")]()
    if chosen is not None:
        display.note(_size(chosen))
    return chosen


def _of_workspace(workspace: Workspace) -> Dataset:
    return remembered(
        "workspace-data", workspace.version, lambda: datasets.from_classifier(workspace.classifier, workspace.name)
    )


def _uploaded() -> Dataset | None:
    if not (files := uploads.several("A table of texts and their classes, or one file for each class", _SLOT)):
        return None
    if (rows := labelling.rows(files)) is None:
        display.notice("Say where the texts and their classes are.")
        return None
    name = ", ".join(file.name for file in files)
    return remembered("uploaded-data", rows, lambda: Dataset(name, rows.texts, rows.labels))


def _public() -> Dataset | None:
    names = {public.title: name for name, public in datasets.PUBLIC.items()}
    name = names[st.selectbox("Public set", list(names), key="public-set", persist_state="session")]
    public = datasets.PUBLIC[name]
    display.note(f"Licence: {public.licence}")
    if not public.is_downloaded and not st.button("Download it from its makers", icon=":material/download:"):
        return None
    with progress_bar("Downloading") as progress:
        return remembered("public-data", name, lambda: public.dataset(progress))


def _size(dataset: Dataset) -> str:
    size = f"{counted(len(dataset.classes), 'class')}, {counted(sum(map(len, dataset.classes.values())), 'example')}."
    if small := len(dataset.too_small):
        return f"{size} Left out: {counted(small, 'class')} with fewer than {FEWEST_EXAMPLES} examples."
    return size
