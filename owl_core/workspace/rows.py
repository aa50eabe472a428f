"""Converting a workspace's rows to objects. A damaged row raises ValueError or TypeError."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from owl_core.errors import OwlError
from owl_core.memory.classes import NO_TEXTS, Batches, Checks, Guesses, Picked, SeenClass, StoredTexts
from owl_core.preparation import prepare
from owl_core.results import POLARITIES, Decision, Polarity
from owl_core.utils.text import canonical
from owl_core.utils.types import Floats, Ints

_NEARLY_ALL = 0.9  # With this share of a file decided, its decisions are no selection.
LIVE_AT = "added <= :change AND (removed IS NULL OR removed > :change)"
"""An SQL condition for the rows that were live, which is added and not yet removed, just after a change."""


@dataclass(frozen=True)
class Settings:
    encoder: str = "fast"
    """The encoder that made the stored vectors."""
    threshold: float = 0.5
    unknown_share: float | None = None
    """The share of texts that the user expects to have no class, if they have said."""
    encoder_named: bool = False
    """Whether the user chose the encoder. If not, the first examples may."""
    encoder_before_model: str | None = None
    """The encoder to go back to when the trained model is switched off, if one had been settled."""
    multi_label: bool = False
    sentiment: bool = False
    """Whether results and reports give the sentiment of each class."""

    def __post_init__(self) -> None:
        named = isinstance(self.encoder, str) and isinstance(self.encoder_before_model, str | None)
        if not named or not 0 <= self.threshold < 1 or not 0 <= (self.unknown_share or 0) <= 1:
            raise ValueError(f"impossible settings: {self}")


class CheckedText(NamedTuple):
    """A text with the polarities that a person or a file gave it, by the name of the class."""

    text: str
    polarities: dict[str, Polarity]
    picked: set[str]
    """The classes whose polarity was given only because the model had it wrong, which makes no fair sample."""


CheckedSentiments = Mapping[int, CheckedText]
"""By the text's digest, in the order of the digests."""


class StaleError(OwlError):
    """An earlier snapshot needs rows that were deleted when the history was cleared."""


def as_blob(vector: Floats) -> bytes:
    return np.asarray(vector, dtype="<f4").tobytes()


def prepared_column(text: str, prepared: str) -> str | None:
    """Return what to store as the part of a text that the encoder read: None if it read the whole text."""
    return None if prepared == text or canonical(prepared) == canonical(text) else prepared


def columns_of(text: str, digest: int, prepared: str | None = None) -> dict[str, object]:
    """Return the columns that every table of texts has. The text is prepared, unless that is at hand."""
    form = prepare(text) if prepared is None else prepared
    return {"text": text, "digest": digest, "prepared": prepared_column(text, form)}


def from_blobs(blobs: Sequence[bytes]) -> Floats:
    """Return stored vectors as an array of `blobs × dimension`."""
    vectors = np.frombuffer(b"".join(blobs), dtype="<f4").reshape(len(blobs), len(blobs[0]) // 4)
    if not np.isfinite(vectors).all():
        raise ValueError("a stored vector is not a list of numbers")
    return vectors


def read_settings(connection: sqlite3.Connection, revision: int) -> Settings:
    rows = connection.execute(f"SELECT name, value FROM settings WHERE {LIVE_AT}", {"change": revision})
    return Settings(**{name: json.loads(value) for name, value in rows})


def read_models(connection: sqlite3.Connection) -> Iterator[bytes]:
    """Yield the file of every trained model, including those that only the history has."""
    for [contents] in connection.execute("SELECT contents FROM models").fetchall():
        yield contents


def read_checks(connection: sqlite3.Connection, settings: Settings, revision: int) -> Checks | None:
    if not settings.multi_label:
        return None
    as_set = cache(lambda ids: frozenset(map(int, json.loads(ids))))
    listing = f"SELECT digest, class_ids, guessed_ids FROM checks WHERE {LIVE_AT}"
    rows = connection.execute(listing, {"change": revision}).fetchall()
    checked = {digest: as_set(ids) for digest, ids, _ in rows}
    return Checks(checked, {digest: as_set(ids) for digest, _, ids in rows if ids != "[]"})


def read_guesses(connection: sqlite3.Connection, revision: int) -> Guesses:
    listing = f"""
        SELECT class_id, digest FROM examples INDEXED BY guesses WHERE source = 'proposal' AND {LIVE_AT}
        UNION ALL SELECT NULL, digest FROM counter_examples WHERE source = 'proposal' AND {LIVE_AT}
    """
    by_class = defaultdict(list)
    for class_id, digest in connection.execute(listing, {"change": revision}):
        by_class[class_id].append(digest)
    guessed = {class_id: frozenset(digests) for class_id, digests in by_class.items()}
    as_set = cache(lambda ids: frozenset(map(int, json.loads(ids))))
    given = connection.execute(f"SELECT digest, class_ids FROM assistant_labels WHERE {LIVE_AT}", {"change": revision})
    return Guesses(guessed, {digest: as_set(ids) for digest, ids in given})


def read_sentiments(connection: sqlite3.Connection, names: Mapping[int, str], revision: int) -> CheckedSentiments:
    """Return the sentiment labels. `names` has the name for each class id, and any other class is left out."""
    listing = f"SELECT digest, text, class_id, polarity, picked FROM sentiments WHERE {LIVE_AT} ORDER BY 1, 3"
    found: dict[int, CheckedText] = {}
    for digest, text, class_id, polarity, picked in connection.execute(listing, {"change": revision}):
        if polarity not in POLARITIES:
            raise ValueError("a stored sentiment is no polarity")
        if class_id in names:
            checked = found.setdefault(digest, CheckedText(text, {}, set()))
            checked.polarities[names[class_id]] = polarity
            checked.picked.update([names[class_id]] if picked else [])
    return found


def read_picked(connection: sqlite3.Connection, revision: int) -> Picked:
    """Return the labels whose texts somebody chose, such as corrections. They are no fair sample of all texts.

    They are the examples that a person gave, the counter-examples that a decision made, and any batch of labels that
    nearly all came out of the inbox. Another label that first came from a file isn't among them, and nor is one from a
    random check or from a file with nearly every row decided. Texts that were rejected before there were any examples
    are no selection either.
    """
    answers_inbox = f"added IN from_inbox AND origin IS NULL AND source = 'file' AND {LIVE_AT}"
    listing = f"""
        WITH decided AS (SELECT file_id, position, digest, sampled, partial FROM decisions WHERE {LIVE_AT}),
        whole AS (
            SELECT id FROM files JOIN (SELECT file_id, count(*) AS rows FROM decided WHERE NOT partial GROUP BY file_id)
            ON file_id = id WHERE rows >= :nearly_all * size
        ),
        from_inbox AS (
            SELECT removed FROM inbox WHERE removed <= :change AND added > (SELECT min(added) FROM examples)
            GROUP BY removed HAVING count(*) >= :nearly_all * (
                (SELECT count(DISTINCT digest) FROM examples WHERE added = inbox.removed)
                + (SELECT count(*) FROM counter_examples WHERE added = inbox.removed)
            )
        )
        SELECT * FROM (
            SELECT class_id, digest FROM examples AS label INDEXED BY examples_of_people
            WHERE source = 'person' AND {LIVE_AT}
            AND NOT EXISTS (SELECT 1 FROM examples WHERE version = label.origin AND source = 'file')
            UNION SELECT NULL, digest FROM decided
            UNION SELECT class_id, digest FROM examples WHERE {answers_inbox}
            UNION SELECT NULL, digest FROM counter_examples WHERE {answers_inbox}
        ) WHERE digest NOT IN (SELECT digest FROM decided WHERE sampled OR file_id IN whole)
    """
    return frozenset(connection.execute(listing, {"change": revision, "nearly_all": _NEARLY_ALL}))


def read_sampled(connection: sqlite3.Connection, revision: int) -> frozenset[int]:
    """Return the digests of the texts that were drawn at random and checked."""
    listing = f"SELECT digest FROM decisions WHERE sampled AND NOT partial AND {LIVE_AT}"
    return frozenset(digest for [digest] in connection.execute(listing, {"change": revision}))


def read_batches(connection: sqlite3.Connection, revision: int) -> Batches:
    """Return the batches of labels, each numbered by its change.

    Those that decisions made are numbered 0, like the earliest, since it is already known how their texts were chosen.
    """
    listing = """
        SELECT min(version), iif(EXISTS (SELECT 1 FROM decisions WHERE added = label.added), 0, added)
        FROM {} AS label WHERE added <= ? GROUP BY added ORDER BY 1
    """
    tables = "examples", "counter_examples"
    return Batches(*(tuple(connection.execute(listing.format(table), [revision])) for table in tables))


def read_labels(connection: sqlite3.Connection, digest: int, revision: int) -> list[tuple[int | None, str]]:
    """Return the class id, or None for no class, and the source of each label that a text had at a revision."""
    listing = f"""
        SELECT class_id, source FROM examples
        WHERE class_id IN (SELECT id FROM classes) AND digest = :digest AND {LIVE_AT}
        UNION ALL SELECT NULL, source FROM counter_examples WHERE digest = :digest AND {LIVE_AT}
    """
    return connection.execute(listing, {"digest": digest, "change": revision}).fetchall()


def as_decision(
    names: Mapping[int, str], class_ids: str, time: str, person: str, sampled: int, partial: int
) -> Decision:
    """Convert a row of `decisions`. `names` has the name for each class id, and any other class is left out."""
    labels = tuple(dict.fromkeys(names[id] for id in json.loads(class_ids) if id in names))
    return Decision(labels, datetime.fromisoformat(time), person, bool(sampled), bool(partial))


def read_class(connection: sqlite3.Connection, version: int, first: int = -1) -> SeenClass:
    """Return one version of a class, live or not. Any change to its examples gives a class a new version.

    With `first`, only that many examples are read.
    """
    listing = "SELECT id, name, description, name_vector, in_frame, added FROM classes WHERE version = ?"
    if not (found := connection.execute(listing, [version]).fetchone()):
        raise StaleError("The workspace's history was cleared while an earlier state was being read. Try again.")
    id, name, description, name_vector, in_frame, change = found
    rows = connection.execute(
        f"SELECT id, text, digest, vector, prepared FROM examples WHERE class_id = :id AND {LIVE_AT} "
        "ORDER BY digest LIMIT :first",
        {"id": id, "change": change, "first": first},
    ).fetchall()
    if not rows:
        return SeenClass.from_name(id, name, from_blobs([name_vector])[0], description, bool(in_frame))
    ids, texts, digests, vectors, prepared = _columns(rows)
    [vector] = from_blobs([name_vector]).reshape(1, vectors.shape[1])
    members = ids, texts, digests, vectors
    return SeenClass(id, name, vector, *members, description, known_prepared=prepared, in_frame=bool(in_frame))


def read_stored_texts(connection: sqlite3.Connection, source: str, values: dict[str, int]) -> StoredTexts:
    rows = connection.execute(f"SELECT id, text, digest, vector, prepared {source} ORDER BY id", values).fetchall()
    return StoredTexts(*_columns(rows)) if rows else NO_TEXTS


def _columns(rows: list[Any]) -> tuple[Ints, Sequence[str], Ints, Floats, list[str]]:
    """Turn rows of stored texts into columns. A text and its equal prepared form share one string, to save RAM."""
    ids, texts, digests, blobs, prepared = zip(*rows, strict=True)
    forms = [text if form is None else form for text, form in zip(texts, prepared, strict=True)]
    return np.array(ids), texts, np.array(digests, np.int64), from_blobs(blobs), forms
