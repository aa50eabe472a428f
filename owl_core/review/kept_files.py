"""A workspace's kept files, by name."""

import difflib
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from owl_core.encoders import Encoder
from owl_core.errors import Option, OwlError
from owl_core.review.kept_file import KeptFile
from owl_core.tables.cells import as_text
from owl_core.tables.choosing import choose_texts
from owl_core.tables.columns import distinct, joined, listed
from owl_core.utils.text import as_strings, as_texts, digests, is_blank
from owl_core.utils.types import Floats
from owl_core.workspace import Store, kept


class NoSuchFileError(OwlError, KeyError):
    __str__ = Exception.__str__  # A `KeyError` would quote the message.


class KeptFiles(Mapping[str, KeptFile]):
    """Oldest first. Each file is one object, which remembers what it has read."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._files: dict[int, KeptFile] = {}

    def __getitem__(self, name: str) -> KeptFile:
        if name not in (files := self._by_name()):
            alike = difflib.get_close_matches(name, files, n=1)
            others = f"It keeps {listed(files)}." if files else "Keep one first."
            remedy = f"Did you mean “{alike[0]}”?" if alike else others
            raise NoSuchFileError(f"The workspace keeps no file called “{name}”. {remedy}")
        return files[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name())

    def __len__(self) -> int:
        return len(self._by_name())

    def checked(
        self, table: pd.DataFrame, name: str, text_column: str | Sequence[str]
    ) -> tuple[pd.DataFrame, list[str], list[str]]:
        """Return a table as it would be kept, its text columns and its texts, or refuse it before any long work."""
        if not isinstance(table, pd.DataFrame):
            raise OwlError("A file to keep must be a DataFrame. `tables.read_table` gives one.")
        if table.empty:
            raise OwlError("The file has no rows, so there is nothing to keep. Choose another.")
        with self._store.reading() as connection:
            kept.check_name(connection, *as_strings([name], "names"))
        table = as_text(table.set_axis(distinct(map(str, table.columns)), axis="columns"))
        columns = choose_texts(table, text_column).columns
        if all(map(is_blank, texts := as_texts(joined(table, columns)))):
            raise OwlError(
                f"No row has a text in {listed(columns)}. Name another column with ", Option.TEXT_COLUMN, "."
            )
        return table, columns, texts

    def add(
        self, name: str, table: pd.DataFrame, columns: list[str], texts: list[str], encoder: Encoder, vectors: Floats
    ) -> KeptFile:
        rows = zip(texts, table.itertuples(index=False, name=None), vectors, strict=True)
        [name], hashes = as_strings([name], "names"), digests(texts).tobytes()
        with self._store.writing() as connection:
            id = kept.insert(connection, name, list(table.columns), columns, encoder.name, rows)
            kept.write_array(connection, id, "digests", hashes)
        return self[name]

    def _by_name(self) -> dict[str, KeptFile]:
        with self._store.reading() as connection:
            entries = kept.entries(connection)
            self._files = {each.id: self._files.get(each.id) or KeptFile(self._store, each) for each in entries}
            return {file.name: file for file in self._files.values()}
