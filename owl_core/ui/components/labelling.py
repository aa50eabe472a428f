"""Asking where the texts and the classes are in uploaded files, and reporting what will be left out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from owl_core.classifier import Classifier, store_of
from owl_core.importing import no_class_in_words, not_in_frame_in_words
from owl_core.results import Example
from owl_core.tables import LabelledTexts
from owl_core.tables.columns import listed
from owl_core.tables.labelled import Layout, Shape, examples_in, guess_shape, looks_multi_label
from owl_core.tables.multi_label import BlankRows, BlankRowsError, coding_of
from owl_core.tables.reading import Document
from owl_core.ui.components import column_choice, display, pickers
from owl_core.ui.components.feedback import warn
from owl_core.ui.components.uploads import Opened
from owl_core.ui.shell.state import remembered
from owl_core.utils.text import counted
from owl_core.workspace import Store

_SHAPES: dict[Shape, str] = {
    "labelled": "A column of classes",
    "column-per-class": "One column per class",
    "file-per-class": "One file per class",
    "frame": "A code frame",
}
_BLANK_ROWS: dict[BlankRows, str] = {
    "not-coded": "Nobody has coded them yet, so leave them out",
    "no-class": "They have none of the classes",
}


def rows(
    files: Sequence[Opened], classifier: Classifier | None = None, multi_label: bool | None = False
) -> LabelledTexts | None:
    """Ask where the texts and classes are, and return the examples, or None while an answer is missing.

    The columns on offer are the first file's. If `multi_label` is None, the user is asked about that too.
    """
    first, key = files[0], "+".join(file.id for file in files)
    store = store_of(classifier) if classifier else None
    classes = set(classifier.classes if classifier else ())
    shapes = [shape for shape in _SHAPES if classifier or shape != "frame"]  # Only a workspace can use a frame.
    guess = remembered(
        "shape", key, lambda: guess_shape(first.document, len(files) > 1, Layout(classes=classes), store)
    )
    shape = st.radio(
        "Where the classes are",
        shapes,
        shapes.index(guess) if guess in shapes else None,
        format_func=_SHAPES.__getitem__,
        key=f"shape-{key}",
        horizontal=True,
        help="A column or a file that holds one class gives it its name. A code frame has one row for each class.",
        persist_state="session",
    )
    if shape is None:
        display.notice("Is each row a class, as in a code frame, or an example text? Choose above.")
        return None
    if multi_label is None:
        multi_label = st.checkbox("A text can have several classes", key=f"multi-{key}", persist_state="session")
        sign = remembered("looks-multi", key, lambda: looks_multi_label(first.document, classes))
        # Lists in cells get their own question below.
        if not multi_label and shape != "frame" and sign in ("columns", "rows"):
            display.notice("Some texts seem to have several classes, as a survey's answers do. If so, tick the box.")
    if (layout := _layout(first, len(files) == 1, shape, classifier, multi_label)) is None:
        return None
    layout = replace(layout, classes=classes, multi_label=multi_label)
    documents = [file.document for file in files]
    if (found := _read(documents, layout, store, key)) is None:
        return None
    for sentence in found.how if shape == "frame" else ():
        display.note(sentence)
    warn(found.notes)
    return _ask_about_labels(found, classes, f"{key}-{shape}-{layout.label}")


def merged(found: LabelledTexts, classes: Sequence[str], key: str) -> LabelledTexts:
    """Point out labels that differ only in letter case, spacing or a `.0`, and offer to merge them."""
    inputs = (found, list(classes))
    if not (alike := remembered("alike", inputs, lambda: found.alike_labels(classes))):
        return found
    display.notice(
        "These differ only in letter case or spacing, or by a “.0”. Each is a class of its own unless you merge them.",
        "warning",
    )
    pairs = pd.DataFrame(alike.items(), columns=["One spelling", "The other"])
    widths = {name: st.column_config.Column(width="medium") for name in pairs.columns}
    display.paged_table(pairs, "spellings", limit=4, column_config=widths)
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
        display.paged_table(table.rename(columns=str.title), "skipped", limit=6, column_order=order)


def _ask_about_labels(found: LabelledTexts, classes: set[str], key: str) -> LabelledTexts:
    """Ask which labels mean no class, and which mark rows that aren't to be added at all."""
    labels, catch_alls, placeholders = remembered(
        "labels", found, lambda: (sorted(set(found.names) - {""}), found.catch_alls, found.placeholders)
    )
    left, right = st.columns(2)
    with left:
        not_classes = pickers.several(
            "Labels that are not classes",
            labels,
            f"not-classes-{key}",
            [label for label in catch_alls if label not in classes],
            placeholder="Every label is a class",
            help="Rows with a label such as “other” or “oos” are stored as texts of no class.",
            persist_state="session",
        )
    with right:
        left_out = pickers.several(
            "Labels to leave out",
            labels,
            f"left-out-{key}",
            [label for label in placeholders if label not in classes],
            placeholder="None",
            help="Use this for a label such as “unlabelled” or “skip”, which says nothing about the text.",
            persist_state="session",
        )
    if stored := [label for label in not_classes if label not in left_out]:
        display.note(no_class_in_words(stored) if found.texts else not_in_frame_in_words(stored))
    return remembered("labelled", (found, stored, left_out), lambda: found.without(left_out).as_no_class(stored))


def _read(documents: Sequence[Document], layout: Layout, store: Store | None, key: str) -> LabelledTexts | None:
    """Read the examples, and ask what the rows with no class mean if they are the majority."""

    def read(single: bool) -> LabelledTexts | BlankRowsError:
        try:
            return examples_in(documents, replace(layout, single_labels=single), store)
        except BlankRowsError as question:
            return question

    slot = "file-examples-answered" if layout.blank_rows else "file-examples"
    found = column_choice.asking_about_several(key, slot, (key, layout), read)
    if not isinstance(found, BlankRowsError):
        return found
    display.notice(found.cause, "warning")
    meaning = st.radio(
        "What do these rows mean?",
        list(_BLANK_ROWS),
        None,
        format_func=_BLANK_ROWS.__getitem__,
        key=f"blank-rows-{key}",
        persist_state="session",
    )
    return _read(documents, replace(layout, blank_rows=meaning), store, key) if meaning else None


def _layout(file: Opened, alone: bool, shape: Shape, classifier: Classifier | None, multi_label: bool) -> Layout | None:
    """Ask for the columns, and return the layout, or None while an answer is missing.

    With several files, a picker that the user hasn't changed is left open, so that each file's columns are detected.
    """
    if shape == "column-per-class" or (shape != "labelled" and len(file.table.columns) == 1):
        return Layout(shape)
    if shape == "frame":
        names = st.selectbox(
            "Column of classes",
            list(file.table.columns),
            None,
            key=f"frame-column-{file.id}",
            placeholder="Tell from the file",
            persist_state="session",
        )
        return Layout(shape, label=names)
    if len(file.table.columns) == 1:
        display.notice("The file has only one column. Add one of classes, or choose “One file per class”.", "warning")
        return None
    labelled = shape == "labelled"
    texts = column_choice.texts(file, classifier if labelled else None, "examples", labelled=labelled)
    texts.explain()
    if not texts.columns:
        return None
    if not labelled:
        return Layout(shape, texts.changed)
    found = None
    if multi_label:
        found = remembered("coding", (file.id, texts.columns), lambda: coding_of(file.table, texts.columns))
    if found and (found.are_marks or len(found.columns) > 1):
        display.note(f"Classes from {listed(found.columns)}.")
        if not st.checkbox("Take them from one column instead", key=f"one-column-{file.id}", persist_state="session"):
            return Layout(shape, texts.columns if alone else texts.changed)
    label = column_choice.label(file, texts.columns, classifier, "examples")
    label.explain()
    if not label.columns:
        return None
    if alone or label.changed:
        return Layout(shape, texts.columns, label.columns[0])
    return Layout(shape, texts.changed)
