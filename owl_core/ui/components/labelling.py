"""Asking where the texts and the classes are in uploaded files, and reporting what will be left out."""

from collections.abc import Callable, Iterable, Sequence

import pandas as pd
import streamlit as st

from owl_core.results import Example
from owl_core.tables import LabelledTexts
from owl_core.tables.columns import guess_label_column, guess_text_column
from owl_core.tables.labelled import Shape, examples_in, guess_shape, likely_not_classes
from owl_core.ui.components import display, pickers, uploads
from owl_core.ui.components.controls import paged_table
from owl_core.ui.components.feedback import showing_errors, warn
from owl_core.ui.components.uploads import Opened
from owl_core.ui.shell.state import remembered
from owl_core.utils.text import counted

_SHAPES: dict[Shape, str] = {
    "labelled": "A column of classes",
    "column-per-class": "One column per class",
    "file-per-class": "One file per class",
}


def rows(files: Sequence[Opened]) -> LabelledTexts | None:
    """Return the examples, or None while a choice is missing. The columns on offer are the first file's."""
    first, key = files[0], "+".join(file.id for file in files)
    guess = remembered("shape", key, lambda: guess_shape(first.document, len(files) > 1))
    shape = st.radio(
        "Where the classes are",
        list(_SHAPES),
        list(_SHAPES).index(guess),
        format_func=_SHAPES.__getitem__,
        key=f"shape-{key}",
        horizontal=True,
        help="A column or a file that holds one class gives it its name.",
        persist_state="session",
    )
    if (columns := _columns(first, shape)) is None:
        return None
    found = None
    with showing_errors():  # The caller goes on, to show what is in the file.
        found = remembered("file-examples", (key, shape, columns), lambda: _examples(files, shape, *columns))
    if found is None:
        return None
    warn(found.notes)
    labels = remembered("labels", found, lambda: sorted(set(found.labels) - {""}))
    not_classes = pickers.several(
        "Labels that are not classes",
        labels,
        f"not-classes-{key}-{shape}-{columns[1]}",
        remembered("catch-alls", found, lambda: likely_not_classes(labels)),
        placeholder="Every label is a class",
        help="Rows with a label such as “other” or “oos” are left out. OWL rejects such texts without examples.",
        persist_state="session",
    )
    return remembered("labelled", (found, not_classes), lambda: found.without(not_classes))


def merged(found: LabelledTexts, classes: Sequence[str], key: str) -> LabelledTexts:
    """Point out labels that differ only in letter case or spacing, and offer to merge them."""
    inputs = (found, list(classes))
    if not (alike := remembered("alike", inputs, lambda: found.alike_labels(classes))):
        return found
    display.notice(
        "These differ only in letter case or spacing. Each is a class of its own unless you merge them.", "warning"
    )
    pairs = pd.DataFrame(alike.items(), columns=["One spelling", "The other"])
    widths = {name: st.column_config.Column(width="medium") for name in pairs.columns}
    paged_table(pairs, "spellings", limit=4, column_config=widths)
    if not st.checkbox("Merge each pair into its second spelling", key=f"merge-{key}", persist_state="session"):
        return found
    return remembered("merged", inputs, lambda: found.merged(classes))


def skipped(found: LabelledTexts, stored: Callable[[], Iterable[Example]], version: object) -> None:
    """List the rows that won't be added, each with its line and its reason."""
    table = remembered("skipped", (found, version), lambda: found.skipped(stored()))
    if table.empty:
        return
    with st.expander(f"{counted(len(table), 'row')} left out, and why", icon=":material/playlist_remove:"):
        order = ["Line", "Reason", "Text", "Label", "File"]
        paged_table(table.rename(columns=str.title), "skipped", limit=6, column_order=order)


def _columns(file: Opened, shape: Shape) -> tuple[list[str], str | None] | None:
    if shape == "column-per-class" or (shape == "file-per-class" and len(file.table.columns) == 1):
        return [], None
    if len(file.table.columns) == 1:
        display.notice("The file has only one column. Add one of classes, or choose “One file per class”.", "warning")
        return None
    left, right = st.columns(2)
    with left:
        texts = uploads.text_picker(file)
    if shape == "file-per-class":
        return (texts, None) if texts else None
    with right:
        label = uploads.column_picker("Column of classes", file.table, guess_label_column(file.table, texts), file.id)
    return (texts, label) if texts and label is not None and label not in texts else None


def _examples(files: Sequence[Opened], shape: Shape, texts: list[str], label: str | None) -> LabelledTexts:
    table = files[0].table
    # Where the user has left a guess alone, each file gets its own, since its columns may have other names.
    label = None if label == guess_label_column(table, texts) else label
    texts = [] if texts == [guess_text_column(table)] else texts
    return examples_in([file.document for file in files], shape, texts, label)
