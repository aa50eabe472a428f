"""The file uploader, with the controls for a file's sheet, header row and encoding."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import pandas as pd
import streamlit as st

from owl_core.tables import open_table
from owl_core.tables.formats import SUFFIXES, archive
from owl_core.tables.reading import Document, Reading, read_document, sheet_names
from owl_core.ui.components import display
from owl_core.ui.components.feedback import warn
from owl_core.ui.shell.state import fresh_key, remembered, reset
from owl_core.utils import limits
from owl_core.utils.text import counted

# The uploader has room to name only the first few.
_TYPES = list(dict.fromkeys([".xlsx", ".csv", ".txt", ".json", *SUFFIXES, archive.SUFFIX]))
_FORMATS = (
    "Excel, ODS, CSV, TSV, JSON, JSON Lines, Parquet, Rasa, fastText, or plain text with one text a line. "
    "A ZIP file that holds one of these is read too."
)
_TOLD = "Tell from the file"
_HEADERS = {_TOLD: None, "Column names": True, "Data": False}
_ENCODINGS = {
    _TOLD: None,
    "Unicode (UTF-8)": "utf-8",
    "Western (Windows-1252)": "cp1252",
    "Western (Mac)": "mac-roman",
    "Western (DOS)": "cp850",
    "Central European (Windows-1250)": "cp1250",
    "Cyrillic (Windows-1251)": "cp1251",
    "Greek (Windows-1253)": "cp1253",
    "Turkish (Windows-1254)": "cp1254",
    "Hebrew (Windows-1255)": "cp1255",
    "Arabic (Windows-1256)": "cp1256",
    "Baltic (Windows-1257)": "cp1257",
    "Japanese (Shift JIS)": "cp932",
    "Korean (Windows-949)": "cp949",
    "Simplified Chinese (GB 18030)": "gb18030",
    "Traditional Chinese (Big5)": "cp950",
}


@dataclass(frozen=True, slots=True)
class Upload:
    """A file that the user brought. `id` is new each time, for widget keys and `remembered`."""

    name: str
    contents: bytes
    id: str = field(default_factory=lambda: uuid4().hex)


@dataclass(frozen=True, slots=True, eq=False)
class Opened:
    """An upload that has been read as a table, with the options in `reading`."""

    upload: Upload
    reading: Reading
    document: Document
    table: pd.DataFrame

    @property
    def name(self) -> str:
        return self.upload.name

    @property
    def id(self) -> str:
        return "-".join(map(str, [self.upload.id, *self.reading.values()]))

    def cells(self) -> pd.DataFrame:
        """Read the table again with the file's own types, which a download keeps."""
        with open_table(self.upload.contents, self.name, **self.reading) as file:
            return pd.concat(file.chunks(), ignore_index=True)


def one(label: str, slot: str) -> Opened | None:
    """Show an uploader for one file, and return the file once it can be read. Notes on reading it are shown too.

    The file is held in the session under `slot`, so it survives a visit to another page.
    """
    for opened in _opened(label, slot, many=False):
        warn(opened.document.file.notes)
        return opened
    return None


def several(label: str, slot: str) -> list[Opened]:
    """Show an uploader for any number of files, and return them. The caller shows the notes on reading them."""
    return _opened(label, slot, many=True)


def is_filled(slot: str) -> bool:
    """Tell whether a file is there, even one that can't be read yet."""
    return bool(st.session_state.get(slot))


def sample_button(label: str, slot: str, path: Path) -> None:
    """Offer one of OWL's own files in place of an upload."""

    def use() -> None:
        reset(slot)
        st.session_state[slot] = Upload(path.name, path.read_bytes())

    st.button(label, icon=":material/science:", on_click=use)


def discard(slot: str) -> None:
    reset(slot)
    st.session_state.pop(slot, None)


def column_picker(label: str, table: pd.DataFrame, guess: str | None, key: str) -> str | None:
    columns = list(table.columns)
    index = None if guess is None else columns.index(guess)
    return st.selectbox(label, columns, index, key=f"{label}-{key}", persist_state="session")


def _opened(label: str, slot: str, *, many: bool) -> list[Opened]:
    key = fresh_key(slot)
    st.file_uploader(
        label,
        _TYPES,
        accept_multiple_files=many,
        key=key,
        help=_FORMATS,
        on_change=_keep,
        args=(slot, key),
        max_upload_size=min(limits.FILE_BYTES >> 20, st.get_option("server.maxUploadSize")),  # The demo's is lower.
    )
    kept: Upload | list[Upload] = st.session_state.get(slot) or []
    files = [kept] if isinstance(kept, Upload) else kept
    if not files:
        return []
    sheets = [_sheet(file, f"{slot}-{place}") for place, file in enumerate(files)]
    with st.container(horizontal=True, vertical_alignment="center"):
        size = st.container()
        reading = _reading_options(files[0].id)
        if not st.session_state.get(key):  # After a visit to another page, the uploader has no file to remove.
            st.button("Remove", key=f"remove-{slot}", icon=":material/close:", on_click=discard, args=(slot,))
    if "" in sheets:
        return []
    inputs = [(file, reading | Reading(sheet=sheet)) for file, sheet in zip(files, sheets, strict=True)]
    opened = remembered(slot, inputs, lambda: [_read(*each) for each in inputs])
    with size:
        display.note(_size(opened))
    return opened


def _sheet(file: Upload, slot: str) -> str | None:
    """Ask for a workbook's sheet, if it has several. Until one is chosen, return an empty name."""
    names = remembered(f"sheets-{slot}", file.id, lambda: sheet_names(file.contents, file.name))
    if len(names) < 2:
        return None
    display.note(f"{file.name} has {len(names):,} sheets.")
    chosen = st.selectbox(
        "Sheet", names, None, key=f"sheet-{file.id}", placeholder="Choose a sheet", persist_state="session"
    )
    return chosen or ""


def _reading_options(key: str) -> Reading:
    with st.popover("Reading options", type="tertiary", icon=":material/tune:"):
        header = st.radio("First row", list(_HEADERS), key=f"header-{key}", persist_state="session")
        encoding = st.selectbox(
            "Encoding",
            list(_ENCODINGS),
            key=f"encoding-{key}",
            help="For an old text file whose letters come out wrong.",
            persist_state="session",
        )
    return Reading(header=_HEADERS[header], encoding=_ENCODINGS[encoding])


def _read(file: Upload, reading: Reading) -> Opened:
    with st.spinner("Reading the file…"):
        document = read_document(file.contents, file.name, **reading)
    return Opened(file, reading, document, document.table.reset_index(drop=True))


def _size(files: Sequence[Opened]) -> str:
    rows = counted(sum(len(file.table) for file in files), "row")
    if len(files) > 1:
        return f"{len(files):,} files: {rows}"
    return f"{files[0].name}: {rows}, {counted(len(files[0].table.columns), 'column')}"


def _keep(slot: str, key: str) -> None:
    files = st.session_state[key] or []
    st.session_state[slot] = [
        Upload(file.name, file.getvalue(), file.file_id) for file in (files if isinstance(files, list) else [files])
    ]
