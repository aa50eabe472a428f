"""Reading a workspace's live rows into a snapshot. A large workspace's examples are read only when needed."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from owl_core.errors import OwlError
from owl_core.memory.classes import (
    NO_BATCHES,
    NO_TEXTS,
    Batches,
    Checks,
    Guesses,
    Picked,
    SeenClass,
    StoredTexts,
    Summary,
    TextTable,
)
from owl_core.memory.memory import Memory
from owl_core.memory.neighbours import NeighbourIndex
from owl_core.memory.ngrams import Ngrams
from owl_core.results import Example, Polarity
from owl_core.utils.text import digests
from owl_core.utils.threads import lazy
from owl_core.utils.types import Floats, Ints
from owl_core.workspace.rows import (
    LIVE_AT,
    CheckedSentiments,
    Settings,
    from_blobs,
    read_batches,
    read_checks,
    read_class,
    read_guesses,
    read_picked,
    read_sampled,
    read_sentiments,
    read_settings,
    read_stored_texts,
)
from owl_core.workspace.statistics import (
    Matchable,
    are_current,
    read_matchable,
    read_summarised,
    read_summary,
    read_totals,
)

Later = Callable[[], AbstractContextManager[sqlite3.Connection]]
"""Begins a transaction in which a class's examples can be read."""


class StoredClass(SeenClass):
    def __init__(self, connection: sqlite3.Connection, version: int, summary: Summary, later: Later) -> None:
        listing = "SELECT id, name, name_vector, description, in_frame FROM classes WHERE version = ?"
        id, name, name_vector, description, in_frame = connection.execute(listing, [version]).fetchone()
        [vector] = from_blobs([name_vector])
        if len(vector) != len(summary.mean):
            raise ValueError("a summary doesn't fit its class")
        vars(self).update(id=id, name=name, name_vector=vector, description=description, in_frame=bool(in_frame))
        vars(self).update(summary=summary)
        self._version, self._later = version, later

    @lazy
    def whole(self) -> SeenClass:
        with self._later() as connection:
            return read_summarised(connection, self._version, self.summary)

    @lazy
    def _matchable(self) -> Matchable:
        if "whole" not in vars(self):
            with self._later() as connection:
                if alone := read_matchable(connection, self._version, self.summary):
                    return alone
        return Matchable(self.whole.neighbour_index, self.whole.ngrams)

    def _first(self, count: int) -> SeenClass:
        if "whole" in vars(self):
            return self.whole.first(count)
        with self._later() as connection:
            return read_class(connection, self._version, count)

    @property
    def ids(self) -> Ints:
        return self.whole.ids

    @property
    def texts(self) -> Sequence[str]:
        return self.whole.texts

    @property
    def prepared(self) -> Sequence[str]:
        return self.whole.prepared

    @property
    def vectors(self) -> Floats:
        return self.neighbour_index.members

    @property
    def digests(self) -> Ints:
        return self.summary.digests

    @property
    def neighbour_index(self) -> NeighbourIndex:
        return self._matchable.neighbour_index

    @property
    def ngrams(self) -> Ngrams:
        return self._matchable.ngrams


READ_WHOLE_BELOW = 50_000  # examples


class Versions(NamedTuple):
    """The versions of the rows that a snapshot was read from. The next snapshot reads only the rows that differ."""

    classes: Mapping[int, SeenClass] = {}
    counter_examples: object = None
    model: int | None = None
    fit: int | None = None
    mark: int | None = None
    sentiments: object = None


@dataclass(frozen=True)
class Snapshot:
    """A workspace at one revision."""

    revision: int
    settings: Settings
    memory: Memory
    counter_examples: StoredTexts
    model: bytes | None = None
    """The file of the trained model that is switched on, if any."""
    contents_revision: int = 0
    """The last revision that changed an input of the fit: the classes, counter-examples, encoder or model."""
    fit: bytes | None = None
    """The stored fit of exactly these contents, if there is one."""
    checks: Checks | None = None
    """The classes that each text was checked for. None in a single-label workspace."""
    guesses: Guesses = field(default_factory=Guesses)
    batches: Batches = field(default=NO_BATCHES, compare=False, repr=False)
    picked: Picked = field(default=frozenset(), compare=False, repr=False)
    sampled: frozenset[int] = field(default=frozenset(), compare=False, repr=False)
    """The digests of the texts that were checked at random."""
    sentiments: CheckedSentiments = field(default_factory=dict, repr=False)
    """The sentiment labels. It stays the same object until they or the names of the classes change."""
    versions: Versions = field(default=Versions(), compare=False, repr=False)

    def sentiment_of(self, digest: int, label: str) -> Polarity | None:
        """Return the checked polarity of a text for a class, if it has one."""
        return self.sentiments[digest].polarities.get(label) if digest in self.sentiments else None

    def examples(self, label: str | None = None, containing: str = "") -> list[Example]:
        """Return the examples of one class or of all, oldest first, with the guesses marked as not checked."""
        found = self.memory.examples(label, containing)
        if not self.guesses:
            return found
        ids = (self.memory[each.label].id for each in found)
        keys = zip(ids, digests(each.text for each in found).tolist(), strict=True)
        return [
            replace(each, checked=not self.guesses.includes(*key), by_assistant=self.guesses.is_assistants(*key))
            for each, key in zip(found, keys, strict=True)
        ]

    @property
    def encoder_is_open(self) -> bool:
        """Whether the next examples may choose the encoder: nobody has named one, and they are the first."""
        chosen = self.settings.encoder_named or self.model is not None
        return not chosen and not any(seen.examples for seen in self.memory.classes)

    def leads_to(self, connection: sqlite3.Connection) -> bool:
        """Tell whether this snapshot is part of a file's history, and not of a copy that was changed separately."""
        listing = "SELECT 1 FROM marks WHERE revision = ? AND mark = ?"
        return bool(connection.execute(listing, [self.revision, self.versions.mark]).fetchone())


class Reader:
    """Keeps the last snapshot, and reads only the classes that have changed since.

    If `later` is given, a large workspace's examples are read only when a query needs them, in a transaction that
    `later()` begins.
    """

    def __init__(self, later: Later | None) -> None:
        self._later = later
        self._inbox: tuple[object, StoredTexts] = None, NO_TEXTS
        self.last = Snapshot(-1, Settings(), Memory(), NO_TEXTS, contents_revision=-1)

    def go_on_from(self, earlier: Snapshot) -> None:
        """Start from an earlier snapshot, except for its fit, which two copies of a file may number differently."""
        self.last = replace(earlier, fit=None, versions=earlier.versions._replace(fit=None))

    def start_afresh(self) -> None:
        """Have the next snapshot read everything again."""
        self.last = replace(self.last, revision=-1, contents_revision=-1, fit=None, versions=Versions())

    def snapshot(self, connection: sqlite3.Connection) -> Snapshot:
        """Return the current state. Call this inside a transaction, before that has written anything."""
        listing = "SELECT latest, of_contents, (SELECT max(version) FROM fit) FROM revisions"
        revision, of_contents, fit_version = connection.execute(listing).fetchone()
        state = self.last if revision == self.last.revision else self._revision(connection, revision, of_contents)
        if fit_version != state.versions.fit:
            fit = _contents(connection, "fit", fit_version)
            state = replace(state, fit=fit, versions=state.versions._replace(fit=fit_version))
        self.last = state
        return state

    def inbox(self, connection: sqlite3.Connection) -> StoredTexts:
        self._inbox = _live_texts(connection, "inbox", *self._inbox)
        return self._inbox[1]

    def _revision(self, connection: sqlite3.Connection, revision: int, of_contents: int) -> Snapshot:
        last, known = self.last, self.last.versions
        [mark] = connection.execute("SELECT max(mark) FROM marks WHERE revision = ?", [revision]).fetchone()
        settings = read_settings(connection, revision)
        classes, memory = self._memory(connection)
        of_texts, texts = _live_texts(connection, "counter_examples", known.counter_examples, last.counter_examples)
        [of_model] = connection.execute("SELECT max(version) FROM models WHERE removed IS NULL").fetchone()
        model = last.model if of_model == known.model else _contents(connection, "models", of_model)
        checks, guesses, batches = last.checks, last.guesses, last.batches
        if of_contents != last.contents_revision:
            checks, guesses = read_checks(connection, settings, revision), read_guesses(connection, revision)
            batches = read_batches(connection, revision)
        names = {seen.id: seen.name for seen in memory.classes}
        of_sentiments = names, connection.execute("SELECT version FROM sentiments WHERE removed IS NULL").fetchall()
        is_same = of_sentiments == known.sentiments
        sentiments = last.sentiments if is_same else read_sentiments(connection, names, revision)
        versions = Versions(classes, of_texts, of_model, known.fit, mark, of_sentiments)
        contents = memory, texts, model, of_contents, last.fit, checks, guesses, batches
        picked, sampled = read_picked(connection, revision), read_sampled(connection, revision)
        return Snapshot(revision, settings, *contents, picked, sampled, sentiments, versions)

    def _memory(self, connection: sqlite3.Connection) -> tuple[Mapping[int, SeenClass], Memory]:
        known, memory = self.last.versions.classes, self.last.memory
        live = [version for [version] in connection.execute("SELECT version FROM classes WHERE removed IS NULL")]
        if set(live) == set(known):
            return known, memory
        [examples] = connection.execute("SELECT total(size) FROM summaries").fetchone()
        later = self._later if examples >= READ_WHOLE_BELOW else None
        classes = {version: known.get(version) or _class(connection, version, later) for version in live}
        # After a quick change, the stored totals lag. Those in memory then follow the change at less cost, unless
        # clearing the history has erased a class that they must take away.
        listing = "SELECT 1 FROM classes WHERE version = ?"
        can_follow = known and all(connection.execute(listing, [gone]).fetchone() for gone in known.keys() - live)
        totals = None if can_follow and not are_current(connection) else read_totals(connection)
        memory = Memory(classes.values(), totals) if totals else memory.with_classes(classes.values())
        widths = {len(seen.name_vector) for seen in memory.classes}
        if len(widths) > 1 or (totals and widths != {len(totals.scatter)}):
            raise ValueError("vectors of several lengths")
        return classes, memory


def _class(connection: sqlite3.Connection, version: int, later: Later | None) -> SeenClass:
    if (summary := read_summary(connection, version)) and later:
        return StoredClass(connection, version, summary, later)
    return read_summarised(connection, version, summary)


def _contents(connection: sqlite3.Connection, table: str, version: int | None) -> bytes | None:
    row = connection.execute(f"SELECT contents FROM {table} WHERE version = ?", [version]).fetchone()
    return row[0] if row else None


def _live_texts(
    connection: sqlite3.Connection, table: TextTable, known: object, texts: StoredTexts
) -> tuple[object, StoredTexts]:
    """Return the versions and texts of a table's live rows. If the versions are still `known`, `texts` are reused."""
    live = f"FROM {table} WHERE removed IS NULL"
    versions = connection.execute(f"SELECT version {live}").fetchall()
    return versions, texts if versions == known else read_stored_texts(connection, live, {})


def snapshot_at(connection: sqlite3.Connection, revision: int) -> Snapshot:
    """Read an earlier state whole. It has no stored statistics and no stored fit."""
    [latest, oldest] = connection.execute(
        "SELECT latest, coalesce((SELECT min(id) - 1 FROM changes), latest) FROM revisions"
    ).fetchone()
    if revision not in range(oldest, latest + 1):
        raise OwlError(f"The history has no revision {revision!r}. It goes from {oldest} to {latest}: choose one.")
    then = {"change": int(revision)}

    def rows(listing: str) -> sqlite3.Cursor:
        return connection.execute(f"SELECT {listing} WHERE {LIVE_AT}", then)

    settings = read_settings(connection, revision)
    memory = Memory([read_class(connection, version) for [version] in rows("version FROM classes")])
    counter_examples = read_stored_texts(connection, f"FROM counter_examples WHERE {LIVE_AT}", then)
    [model] = rows("contents FROM models").fetchone() or [None]
    checks, guesses = read_checks(connection, settings, revision), read_guesses(connection, revision)
    sentiments = read_sentiments(connection, {seen.id: seen.name for seen in memory.classes}, revision)
    contents = memory, counter_examples, model, revision, None, checks, guesses, read_batches(connection, revision)
    picked, sampled = read_picked(connection, revision), read_sampled(connection, revision)
    return Snapshot(revision, settings, *contents, picked, sampled, sentiments)
