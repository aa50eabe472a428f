"""Taking in a CSV, and asking which of its columns is which."""

from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import pandas as pd
import streamlit as st

from owl_core._text import counted
from owl_core.tables import (
    LabelledTexts,
    guess_label_column,
    guess_text_column,
    labelled_texts,
    likely_not_classes,
    read_table,
    reading_notes,
)
from owl_core.ui import pickers, plain
from owl_core.ui.state import fresh_key, remembered, reset


@dataclass(frozen=True, slots=True)
class Upload:
    """A file that the user brought. `id` is new each time, for widget keys and `remembered`."""

    name: str
    contents: bytes
    id: str = field(default_factory=lambda: uuid4().hex)


def uploaded_table(label: str, slot: str) -> tuple[Upload, pd.DataFrame] | None:
    """Return the file in `slot` and its table. Unlike Streamlit's uploader, it stays across visits to other pages."""
    key = fresh_key(slot)
    st.file_uploader(
        label, type=["csv", "tsv", "txt", "jsonl", "ndjson", "parquet"], key=key, on_change=_keep, args=(slot, key)
    )
    upload: Upload | None = st.session_state.get(slot)
    if upload is None:
        return None
    table = remembered(slot, upload.id, lambda: read_table(upload.contents, upload.name))
    plain.note(f"{upload.name}: {counted(len(table), 'row')}, {counted(len(table.columns), 'column')}")
    for note in reading_notes(table):
        plain.notice(note, "warning")
    return upload, table


def sample_button(label: str, slot: str, path: Path) -> None:
    """Offer one of OWL's own files in place of an upload."""

    def use() -> None:
        reset(slot)
        st.session_state[slot] = Upload(path.name, path.read_bytes())

    st.button(label, icon=":material/science:", on_click=use)


def discard(slot: str) -> None:
    reset(slot)
    st.session_state.pop(slot, None)


def column_picker(label: str, table: pd.DataFrame, guess: str | None, upload: Upload) -> str | None:
    columns = list(table.columns)
    index = None if guess is None else columns.index(guess)
    return st.selectbox(label, columns, index, key=f"{label}-{upload.id}", persist_state="session")


def labelled_rows(upload: Upload, table: pd.DataFrame) -> LabelledTexts | None:
    """Ask for the columns of texts and classes, and return the rows once both are chosen."""
    left, right = st.columns(2)
    with left:
        text = column_picker("Column of texts", table, guess_text_column(table), upload)
    with right:
        label = column_picker("Column of classes", table, guess_label_column(table, text), upload)
    if text is None or label is None or text == label:
        return None
    labels = remembered("labels", (upload.id, label), lambda: sorted(set(table[label].str.strip()) - {""}))
    not_classes = pickers.several(
        "Labels that are not classes",
        labels,
        f"not-classes-{upload.id}-{label}",
        remembered("catch-alls", (upload.id, label), lambda: likely_not_classes(labels)),
        placeholder="Every label is a class",
        help="Rows with a label such as “other” or “oos” are left out. OWL rejects such texts without examples.",
        persist_state="session",
    )
    inputs = (upload.id, text, label, *not_classes)
    return remembered("labelled", inputs, lambda: labelled_texts(table, text, label, not_classes))


def _keep(slot: str, key: str) -> None:
    file = st.session_state[key]
    st.session_state[slot] = None if file is None else Upload(file.name, file.getvalue())
