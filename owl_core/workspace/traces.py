"""Finding everything in a workspace that contains a text, in every table and every version. Nothing is written."""

import html
import json
import re
import sqlite3
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import safetensors.numpy

from owl_core.errors import OwlError
from owl_core.utils.text import as_strings, class_as_text, counted, digests, is_blank
from owl_core.workspace import kept
from owl_core.workspace.schema import CONTENT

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

OUT_OF_REACH = (
    "OWL can't reach copies outside this workspace: the files that you imported, downloads, reports, backups, shared "
    "copies, other workspaces, and the data and models of training runs. Erase the text from those yourself."
)

_COUNTED_TABLES = [table for table in TEXT_TABLES if table != "sentiments"]  # Those repeat the texts of the others.
_FEWEST_FOR_MOST = 3  # One or two texts may well be one person's, however small the workspace is.
_MODEL_TEXTS = "about", "encoder.words"
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/nrt])+')
_AROUND = 50  # The characters that an excerpt shows on each side of the text.

_Span = tuple[int, int | None]
"""The revisions that added and removed a row."""


def comparable(text: str) -> str:
    """Remove differences of letter case, Unicode form and spacing. The Turkish dotted and dotless i become one."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold())
        text = text.replace("\u0131", "i").replace("i\u0307", "i")
    return " ".join(text.lower().split())


class Needle:
    """The text to forget. It is also found where HTML, a link or JSON has escaped some of its characters."""

    def __init__(self, text: str) -> None:
        [text] = as_strings([text])
        self.words = comparable(text)
        if is_blank(self.words):
            raise OwlError("The text to forget is empty. Give a name, an e-mail address or a customer number.")

    def is_in(self, text: str | None) -> bool:
        return text is not None and any(self.words in comparable(form) for form in _readings(text))

    def excerpt(self, text: str) -> str:
        """Return the part of a long text around the first match."""
        text = " ".join(text.split())
        at = max(comparable(text).find(self.words), 0)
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


class Trace(NamedTuple):
    """One thing that forgetting erases."""

    kind: str
    place: str
    """Its class, or its file and row. Empty if the kind says all."""
    excerpt: str


@dataclass(frozen=True)
class Traces:
    """What forgetting a text erases. It is false if the workspace doesn't contain the text."""

    found: tuple[Trace, ...]
    texts: int
    """The number of examples, counter-examples, rejected texts and kept rows that go, without those of the history."""
    total: int = field(compare=False)
    """The number of those that the workspace has."""
    emptied: tuple[str, ...] = ()
    """The classes that go, because nothing else is left of them."""

    def __bool__(self) -> bool:
        return bool(self.found)

    @property
    def is_most(self) -> bool:
        """Whether more than half of the workspace's texts go, which suggests that the text names no one person."""
        return self.texts >= _FEWEST_FOR_MOST and 2 * self.texts > self.total

    @property
    def counts(self) -> str:
        """The number of traces of each kind, in words."""
        return ", ".join(counted(number, kind) for kind, number in Counter(each.kind for each in self.found).items())

    @property
    def summary(self) -> str:
        if not self:
            return "Nothing in this workspace or its history contains that text. Check the spelling, or try part of it."
        sentences = [f"Found {self.counts}."]
        if self.emptied:
            sentences.append(f"Nothing would be left of {', '.join(f'“{name}”' for name in self.emptied)}.")
        if self.is_most:
            sentences.append(f"That is most of the workspace: {self.texts:,} of its {self.total:,} texts and rows.")
        return " ".join(sentences)


class ClassVersion(NamedTuple):
    version: int
    id: int
    added: int
    removed: int | None
    name: str
    description: str
    in_frame: bool


class Search:
    """Where a text is in a workspace. Make it inside a transaction."""

    def __init__(self, connection: sqlite3.Connection, needle: Needle) -> None:
        self._connection, self.needle = connection, needle
        self._refuse_models()
        self.files = kept.entries(connection)
        self.values = {kind: self._matching(places) for kind, places in FIELDS.items()}
        """The values of each kind that contain the text."""
        self.values["column name"] = [
            name for name in dict.fromkeys(name for file in self.files for name in file.columns) if needle.is_in(name)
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
        self.classes, self.emptied = self._search_classes()
        """Every version of the classes that change, and those of them of which nothing is left."""

    def traces(self) -> Traces:
        names = {file.id: file.name for file in self.files}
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
        kept_rows = (file.size - len(kept.erased_rows(self._connection, file.id)) for file in self.files)
        total = sum(size for [[size]] in sizes) + sum(kept_rows)
        emptied = tuple(sorted(each.name for each in self.emptied if each.removed is None))
        return Traces(tuple(found), sum(each.kind != "sentiment" for each in live) + len(rows), total, emptied)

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
        for file in self.files:
            hashes = np.frombuffer(kept.read_array(self._connection, file.id, "digests"), "<i8").tolist()
            for (position, text, cells), digest in zip(
                self._connection.execute(listing, [file.id]), hashes, strict=True
            ):
                row = " ".join(json.loads(cells))  # A first name and a surname may be in neighbouring cells.
                if digest in self.digests or self.needle.is_in(row) or self.needle.is_in(text):
                    self.rows[file.id, position] = self.needle.excerpt(row)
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

    def _search_classes(self) -> tuple[list[ClassVersion], list[ClassVersion]]:
        going, staying = defaultdict[int, set[_Span]](set), defaultdict[int, set[_Span]](set)
        for id, digest, added, removed in self._connection.execute(
            "SELECT class_id, digest, added, removed FROM examples"
        ):
            (going if digest in self.digests else staying)[id].add((added, removed))
        listing = f"SELECT {', '.join(ClassVersion._fields)} FROM classes ORDER BY version"
        versions = list(map(ClassVersion._make, self._connection.execute(listing)))
        names, descriptions = set(self.values["class name"]), set(self.values["class description"])
        changed = {*going, *(each.id for each in versions if each.name in names or each.description in descriptions)}

        def is_emptied(each: ClassVersion) -> bool:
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
        for [contents] in self._connection.execute("SELECT contents FROM models").fetchall():
            with suppress(safetensors.SafetensorError):
                tensors = safetensors.numpy.load(contents)
                texts = (tensors[name].tobytes().decode(errors="replace") for name in _MODEL_TEXTS if name in tensors)
                if any(map(self.needle.is_in, texts)):
                    raise OwlError(
                        "A trained model in this workspace or its history has that text in its vocabulary or its "
                        "description, and a model can't be edited. Nothing was changed. Switch back to the matcher "
                        "that ships with OWL, clear the history, and forget the text again."
                    )
