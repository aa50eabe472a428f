"""Finding a text in every table and version of a workspace, and erasing it with all that was derived from it.

The history is rewritten in place, as if the text had never been there, so other changes can still be undone and redone.
"""

import html
import json
import re
import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from math import inf
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import safetensors.numpy

from owl_core.errors import OwlError
from owl_core.preparation import prepare
from owl_core.results import Trace, Traces
from owl_core.utils.text import as_strings, class_as_text, digests, folded, is_blank
from owl_core.utils.types import Ints
from owl_core.workspace import file, kept, statistics
from owl_core.workspace.migrations import EncoderOf, Encodings
from owl_core.workspace.rows import read_models, read_settings
from owl_core.workspace.schema import CONTENT
from owl_core.workspace.store import Store

TEXT_TABLES = [table for table, columns in CONTENT.items() if "text" in columns]
"""The tables whose rows are texts. Such a row is erased whole, with every row that has its digest."""
FIELDS = {
    "class name": [("classes", "name"), ("former_classes", "name")],
    "class description": [("classes", "description")],
    "file name": [("files", "name")],
    "person's name": [("decisions", "person"), ("changes", "user")],
    "change description": [("changes", "description")],
}
"""The tables and columns of each kind of value that is replaced, while the rest of its row stays."""
CACHES = "fit", "summaries", "details", "totals", "claims", "replies"
"""The tables that are emptied. OWL fills them again from what is left."""

OUT_OF_REACH = (
    "OWL can't reach copies outside this workspace: the files that you imported, downloads, reports, backups, shared "
    "copies, other workspaces, and the data and models of training runs. Erase the text from those yourself."
)

_COUNTED_TABLES = [table for table in TEXT_TABLES if table != "sentiments"]  # Those repeat the texts of the others.
_MODEL_TEXTS = "about", "encoder.words"
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/nrt])+')
_AROUND = 50  # The characters that an excerpt shows on each side of the text.
_UNDESCRIBED = "A change whose description was erased"

_Span = tuple[int, int | None]
"""The revisions that added and removed a row."""


class _NothingFoundError(Exception):
    """Rolls back a change that has turned out to have nothing to erase."""


def preview(store: Store, text: str) -> Traces:
    needle = _Needle(text)
    with store.reading() as connection:
        return _Search(connection, needle).traces()


def forget(store: Store, encoder_of: EncoderOf, text: str, shown: Traces | None, *, most: bool) -> Traces:
    """Erase a text in one transaction, compact the file, and return what was erased."""
    needle = _Needle(text)
    try:
        with store.change(quick=True) as (_, writer):
            writer.invalidate_fit()  # This also migrates an older file, so it comes before the search.
            search = _Search(writer.connection, needle)
            if not (traces := search.traces()):
                raise _NothingFoundError
            _check_confirmed(traces, shown, most=most)
            _erase(writer.connection, search, Encodings(encoder_of))
            writer.connection.execute("UPDATE revisions SET of_forgetting = latest + 1")
            file.mark_for_compacting(writer.connection)
            statistics.update(writer.connection)
    except _NothingFoundError:
        if not _may_be_in_unused_space(store, needle):
            return traces
        with store.writing() as connection:  # This migrates an older format, which may hold what today's drops.
            file.mark_for_compacting(connection)
    try:
        store.compact()
    except OwlError as error:
        raise OwlError(
            "The text is erased, but the file's unused space may still hold parts of it, because the file couldn't be "
            "compacted. Check that no other program is using it and that the disk has room, and forget the text again."
        ) from error
    store.catch_up()  # The fit is slow, and compacting mustn't wait for it.
    return traces


def has_forgotten_since(store: Store, revision: int) -> bool:
    """Tell whether a text has been erased after a revision, so that texts which were read then mustn't be used."""
    with store.reading() as connection:
        return bool(connection.execute("SELECT of_forgetting > ? FROM revisions", [revision]).fetchone()[0])


def _check_confirmed(traces: Traces, shown: Traces | None, *, most: bool) -> None:
    if shown is not None and shown != traces:
        raise OwlError("What would be erased has changed since it was shown. Nothing was erased. Look at it again.")
    if traces.is_most and not most:
        raise OwlError(
            f"{traces.summary} Nothing was erased. Give a text that only one person has, such as an e-mail address, "
            "or pass `most=True` to go ahead."
        )


def _may_be_in_unused_space(store: Store, needle: "_Needle") -> bool:
    """Tell whether the file's pages may hold a text that no row has, or something that was derived from it."""
    if store.path is None:
        return False
    with store.reading() as connection:
        if file.needs_compacting(connection):
            return True
    # Some builds of SQLite can't serialise, and none can beyond 2 GiB.
    with file.read_only_connection(store.path) as connection, suppress(AttributeError, MemoryError, sqlite3.Error):
        return needle.words in _comparable(connection.serialize().decode(errors="ignore"))
    return True


# Finding


def _comparable(text: str) -> str:
    """Remove differences of letter case, Unicode form and spacing. The Turkish dotted and dotless i become one."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold())
        text = text.replace("\u0131", "i").replace("i\u0307", "i")
    return " ".join(text.lower().split())


class _Needle:
    """The text to forget. It is also found where HTML, a link or JSON has escaped some of its characters."""

    def __init__(self, text: str) -> None:
        [text] = as_strings([text])
        self.words = _comparable(text)
        if is_blank(self.words):
            raise OwlError("The text to forget is empty. Give a name, an e-mail address or a customer number.")

    def is_in(self, text: str | None) -> bool:
        return text is not None and any(self.words in _comparable(form) for form in _readings(text))

    def excerpt(self, text: str) -> str:
        """Return the part of a long text around the first match."""
        text = " ".join(text.split())
        at = max(_comparable(text).find(self.words), 0)
        start, end = max(at - _AROUND, 0), at + len(self.words) + _AROUND
        return f"{'…' if start else ''}{text[start:end]}{'…' if text[end:] else ''}"


def _readings(text: str) -> Iterator[str]:
    yield text
    if "&" in text:
        yield html.unescape(text)
    if "%" in text:
        yield unquote(text)
    if "\\" in text:
        yield _JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)


class _ClassVersion(NamedTuple):
    version: int
    id: int
    added: int
    removed: int | None
    name: str
    description: str
    in_frame: bool


class _Search:
    """Where a text is in a workspace. Make it inside a transaction."""

    def __init__(self, connection: sqlite3.Connection, needle: _Needle) -> None:
        self._connection, self.needle = connection, needle
        self._refuse_models()
        self.files = kept.entries(connection)
        self.values = {kind: self._matching(places) for kind, places in FIELDS.items()}
        """The values of each kind that contain the text."""
        self.values["column name"] = [
            name for name in dict.fromkeys(name for entry in self.files for name in entry.columns) if needle.is_in(name)
        ]
        listing = "SELECT header, choice FROM column_choices ORDER BY header"
        self.headers = [header for header, choice in connection.execute(listing) if needle.is_in(header + choice)]
        self.digests = {
            digest
            for table in TEXT_TABLES
            for digest, text, prepared in connection.execute(f"SELECT digest, text, prepared FROM {table}")
            if needle.is_in(text) or needle.is_in(prepared)
        }
        """The digests of the texts that go."""
        self.rows: dict[tuple[int, int], str] = {}
        """An excerpt of each kept row that goes, by its file's id and its position."""
        self._search_rows()
        self._unknown = self._dismissed_without_text()
        self.digests |= self._unknown
        self.classes, self.emptied = self._search_classes()
        """Every version of the classes that change, and those of them of which nothing is left."""

    def traces(self) -> Traces:
        names = {entry.id: entry.name for entry in self.files}
        rows = [Trace("kept row", f"{names[id]}, row {at + 1:,}", excerpt) for (id, at), excerpt in self.rows.items()]
        listing = "SELECT file_id, position FROM decisions WHERE removed IS NULL ORDER BY file_id, position"
        decided = [(id, at) for id, at in self._connection.execute(listing) if (id, at) in self.rows]
        live, removed = self._stored_texts()
        found = [
            *live,
            *rows,
            *(Trace("decision", f"{names[id]}, row {at + 1:,}", "") for id, at in decided),
            *removed,
            *(Trace(kind, "", self.needle.excerpt(value)) for kind, values in self.values.items() for value in values),
            *(Trace("remembered header", "", self.needle.excerpt(", ".join(json.loads(h)))) for h in self.headers),
        ]
        sizes = (self._connection.execute(f"SELECT count(*) FROM {t} WHERE removed IS NULL") for t in _COUNTED_TABLES)
        kept_rows = (entry.size - len(kept.erased_rows(self._connection, entry.id)) for entry in self.files)
        total = sum(size for [[size]] in sizes) + sum(kept_rows)
        emptied = tuple(sorted(each.name for each in self.emptied if each.removed is None))
        texts = sum(each.kind != "sentiment" for each in live) + len(rows)
        return Traces(tuple(found), texts, total, emptied, len(self._unknown))

    def _matching(self, places: list[tuple[str, str]]) -> list[str]:
        listing = " UNION ".join(f"SELECT DISTINCT {column} FROM {table}" for table, column in places)
        return sorted(value for [value] in self._connection.execute(listing) if self.needle.is_in(value))

    def _search_rows(self) -> None:
        """Find the kept rows, and add the digests of their texts.

        A row may name the person in another cell only. Its text is still theirs, so it also goes wherever else it is
        stored, unless somebody else's row has the same words.
        """
        theirs, others = set[int](), set[int]()
        listing = "SELECT position, text, cells FROM file_rows WHERE file_id = ? ORDER BY position"
        for entry in self.files:
            hashes = _row_digests(self._connection, entry).tolist()
            rows = self._connection.execute(listing, [entry.id])
            for (position, text, cells), digest in zip(rows, hashes, strict=True):
                row = " ".join(json.loads(cells))  # A first name and a surname may be in neighbouring cells.
                if digest in self.digests or self.needle.is_in(row) or self.needle.is_in(text):
                    self.rows[entry.id, position] = self.needle.excerpt(row)
                    theirs.add(digest)
                else:
                    others.add(digest)
        self.digests |= theirs - others | self._learned_from_rows(theirs & others)
        self.digests -= set(digests([""]).tolist())

    def _learned_from_rows(self, shared: set[int]) -> set[int]:
        """Return those of some texts that are stored only because of decisions on the rows that go."""
        on_theirs, on_others = set[int](), set[int]()
        for id, position, digest in self._connection.execute("SELECT file_id, position, digest FROM decisions"):
            (on_theirs if (id, position) in self.rows else on_others).add(digest)
        listing = """
            SELECT digest FROM examples WHERE source != 'person'
            UNION ALL SELECT digest FROM counter_examples WHERE source != 'person' UNION ALL SELECT digest FROM inbox
            UNION ALL SELECT digest FROM examples WHERE origin IS NULL AND added NOT IN (SELECT added FROM decisions)
        """
        candidates = shared & on_theirs - on_others
        return candidates and candidates.difference(digest for [digest] in self._connection.execute(listing))

    def _dismissed_without_text(self) -> set[int]:
        """Return the digests of the dismissed texts that are no longer stored. Any of them may be the person's."""
        listing = " EXCEPT ".join(f"SELECT digest FROM {table}" for table in ("dismissed", *TEXT_TABLES))
        unstored = {digest for [digest] in self._connection.execute(listing)}
        return unstored.difference(*(_row_digests(self._connection, entry).tolist() for entry in self.files))

    def _search_classes(self) -> tuple[list[_ClassVersion], list[_ClassVersion]]:
        going, staying = defaultdict[int, set[_Span]](set), defaultdict[int, set[_Span]](set)
        listing = "SELECT class_id, digest, added, removed FROM examples"
        for id, digest, added, removed in self._connection.execute(listing):
            (going if digest in self.digests else staying)[id].add((added, removed))
        listing = f"SELECT {', '.join(_ClassVersion._fields)} FROM classes ORDER BY version"
        versions = list(map(_ClassVersion._make, self._connection.execute(listing)))
        names, descriptions = set(self.values["class name"]), set(self.values["class description"])
        changed = {*going, *(each.id for each in versions if each.name in names or each.description in descriptions)}

        def is_emptied(each: _ClassVersion) -> bool:
            def has(spans: set[_Span]) -> bool:
                return any(added <= each.added and (end is None or end > each.added) for added, end in spans)

            if (each.description and each.description not in descriptions) or has(staying[each.id]):
                return False
            loses_examples = has(going[each.id]) and not each.in_frame
            return loses_examples or each.name in names or not class_as_text(each.name, "")

        versions = [each for each in versions if each.id in changed]
        return versions, list(filter(is_emptied, versions))

    def _stored_texts(self) -> tuple[list[Trace], list[Trace]]:
        """Return the live texts that go, and those that only the history still has."""
        names = dict(self._connection.execute("SELECT id, name FROM classes ORDER BY added, version"))
        live, held, removed = [], set(), {}
        for table in TEXT_TABLES:
            kind = "rejected text" if table == "inbox" else table.removesuffix("s").replace("_", "-")
            class_id = "class_id" if "class_id" in CONTENT[table] else "NULL"
            listing = f"SELECT digest, text, {class_id}, removed FROM {table} ORDER BY version"
            for digest, text, id, end in self._connection.execute(listing):
                if digest in self.digests and end is None:
                    live.append(Trace(kind, names.get(id, ""), self.needle.excerpt(text)))
                    held.add(digest)
                elif digest in self.digests:
                    removed[digest] = Trace("removed text", "the history", self.needle.excerpt(text))
        return live, [trace for digest, trace in removed.items() if digest not in held]

    def _refuse_models(self) -> None:
        for contents in read_models(self._connection):
            with suppress(safetensors.SafetensorError):
                tensors = safetensors.numpy.load(contents)
                texts = (tensors[name].tobytes().decode(errors="replace") for name in _MODEL_TEXTS if name in tensors)
                if any(map(self.needle.is_in, texts)):
                    raise OwlError(
                        "A trained model in this workspace or its history has that text in its vocabulary or its "
                        "description, and a model can't be edited. Nothing was changed. Switch back to the matcher "
                        "that ships with OWL, clear the history, and forget the text again."
                    )


def _row_digests(connection: sqlite3.Connection, entry: kept.Entry) -> Ints:
    return np.frombuffer(kept.read_array(connection, entry.id, "digests"), "<i8")


# Erasing


def _erase(connection: sqlite3.Connection, search: _Search, encodings: Encodings) -> None:
    for table in CACHES:
        connection.execute(f"DELETE FROM {table}")
    connection.create_function("is_forgotten", 1, search.digests.__contains__)
    for table, columns in CONTENT.items():
        if "digest" in columns:
            connection.execute(f"DELETE FROM {table} WHERE is_forgotten(digest)")
    connection.executemany("DELETE FROM column_choices WHERE header = ?", [[header] for header in search.headers])
    new = _replacements(connection, search)
    for kind, places in FIELDS.items():
        for table, column in places if new[kind] else ():
            connection.create_function("replacement", 1, new[kind].get)
            setting = f"{column} = replacement({column}) WHERE replacement({column}) IS NOT NULL"
            connection.execute(f"UPDATE {table} SET {setting}")
    for entry in search.files:
        rows = [position for id, position in search.rows if id == entry.id]
        _erase_from_file(connection, entry, rows, new["column name"], encodings)
    _rewrite_classes(connection, search, new, encodings)


def _replacements(connection: sqlite3.Connection, search: _Search) -> dict[str, dict[str, str]]:
    """Return, for each kind of value, what takes the place of those that contain the text."""
    found = search.values
    classes = connection.execute("SELECT name FROM classes UNION SELECT name FROM former_classes")
    taken = {
        "class": [name for [name] in classes],
        "file": [each.name for each in search.files],
        "column": [name for each in search.files for name in each.columns],
    }
    new = {kind: dict.fromkeys(values, "") for kind, values in found.items()}
    for noun, names in taken.items():
        new[f"{noun} name"] = dict(zip(found[f"{noun} name"], _stand_ins(noun, names), strict=False))

    def redescribed(description: str) -> str:
        for old, name in [*new["class name"].items(), *new["file name"].items()]:
            description = description.replace(f"“{old}”", f"“{name}”")
        for person in sorted(found["person's name"], key=len, reverse=True):
            description = description.replace(f", by {person}", ", by somebody")
        return _UNDESCRIBED if search.needle.is_in(description) else description

    return new | {"change description": {old: redescribed(old) for old in found["change description"]}}


def _stand_ins(noun: str, taken: Iterable[str]) -> Iterator[str]:
    used = set(map(folded, taken))
    return (name for number in count(1) if folded(name := kept.stand_in(noun, number)) not in used)


def _erase_from_file(
    connection: sqlite3.Connection,
    entry: kept.Entry,
    rows: Sequence[int],
    columns: Mapping[str, str],
    encodings: Encodings,
) -> None:
    """Empty some rows of a kept file, rename its columns, and drop its cached answers."""
    names = (json.dumps([columns.get(name, name) for name in each]) for each in (entry.columns, entry.text_columns))
    connection.execute("UPDATE files SET columns = ?, text_columns = ? WHERE id = ?", [*names, entry.id])
    if rows:
        [old] = kept.column(connection, entry.id, "vector", rows[:1])
        blank, where = _vector(connection, encodings, entry.encoder, "", len(old)), "file_id = ? AND position = ?"
        connection.executemany(
            f"UPDATE file_rows SET text = '', cells = ?, vector = ? WHERE {where}",
            [(kept.ERASED, blank, entry.id, row) for row in rows],
        )
        connection.executemany(f"DELETE FROM decisions WHERE {where}", [(entry.id, row) for row in rows])
    hashes = _row_digests(connection, entry).copy()
    hashes[list(rows)] = digests([""])
    connection.execute("DELETE FROM file_arrays WHERE file_id = ?", [entry.id])
    kept.write_array(connection, entry.id, "digests", hashes.tobytes())  # This gives the file a new edition.


def _rewrite_classes(
    connection: sqlite3.Connection, search: _Search, new: Mapping[str, Mapping[str, str]], encodings: Encodings
) -> None:
    """Give every version of the changed classes a new number, so that no reader takes them for those it has read."""
    emptied = set(search.emptied)
    for each in search.classes:
        [vector] = connection.execute("SELECT name_vector FROM classes WHERE version = ?", [each.version]).fetchone()
        words = class_as_text(
            new["class name"].get(each.name, each.name),
            new["class description"].get(each.description, each.description),
        )
        if not words:
            vector = bytes(len(vector))
        elif each.name in new["class name"] or each.description in new["class description"]:
            vector = _vector(connection, encodings, read_settings(connection, each.added).encoder, words, len(vector))
        if each not in emptied:
            connection.execute(
                "INSERT INTO classes (origin, added, removed, name, description, in_frame, name_vector) "
                "SELECT id, added, removed, name, description, in_frame, ? FROM classes WHERE version = ?",
                [vector, each.version],
            )
        connection.execute("DELETE FROM classes WHERE version = ?", [each.version])
    if emptied:
        _withdraw_decisions(connection, search.emptied)


def _withdraw_decisions(connection: sqlite3.Connection, emptied: Sequence[_ClassVersion]) -> None:
    """Take classes out of the decisions that stood while nothing was left of them, as removing a class does."""
    ids = {each.id for each in emptied}
    listing = "SELECT version, added, removed, class_ids FROM decisions"
    for version, added, removed, stored in connection.execute(listing).fetchall():
        if ids.isdisjoint(old := json.loads(stored)):
            continue
        gone = {each.id for each in emptied if max(added, each.added) < min(removed or inf, each.removed or inf)}
        if left := [id for id in old if id not in gone]:
            connection.execute("UPDATE decisions SET class_ids = ? WHERE version = ?", [json.dumps(left), version])
        else:
            connection.execute("DELETE FROM decisions WHERE version = ?", [version])


def _vector(connection: sqlite3.Connection, encodings: Encodings, encoder: str, text: str, size: int) -> bytes:
    """Encode a text. If the encoder can't be loaded, return `size` zero bytes, since erasing must not depend on it."""
    return next(iter(encodings.vectors(connection, encoder, [prepare(text)]) if encoder else ()), bytes(size))
