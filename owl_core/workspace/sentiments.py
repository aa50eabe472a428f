"""The sentiment labels: what a person or a file has said that a text thinks of one of its classes.

They follow the rule of `labels.py`. A person's newest decision wins, a file replaces a stored label only with `move`,
and rows that repeat a pair of text and class vote. The model's own answers are never stored, so there are no guesses.
A sentiment label doesn't make its text an example of the class, and so leaves the classifier's fit as it is.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from owl_core.errors import OwlError
from owl_core.results import POLARITIES, Polarity
from owl_core.utils.text import as_strings, as_texts, counted, digests, is_blank
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.rows import LIVE_AT, columns_of
from owl_core.workspace.schema import CONTENT
from owl_core.workspace.writer import Writer

Polarities = Mapping[str, str | None]
"""One text's polarity for each of some classes. None withdraws a label."""


class SentimentLabel(NamedTuple):
    text: str
    label: str
    polarity: Polarity | None
    picked: bool = False
    """Whether it was given only because the model had it wrong."""


def sentiment_labels(texts: Sequence[str], given: Iterable[Polarities], picked: bool = False) -> list[SentimentLabel]:
    """Check a caller's polarities, which come as one mapping for each text."""
    given = list(given)
    if len(given) != len(texts) or not all(isinstance(each, Mapping) for each in given):
        raise OwlError(
            f"Give {counted(len(texts), 'mapping')} of sentiments, one for each text, such as {{'Staff': 'positive'}}."
        )
    pairs = zip(texts, given, strict=True)
    return [validated_label(text, *each, picked) for text, polarities in pairs for each in polarities.items()]


def validated_label(text: str, label: str, polarity: str | None, picked: bool = False) -> SentimentLabel:
    if not isinstance(polarity, str | None) or polarity not in (*POLARITIES, None):
        raise OwlError(f"A sentiment can't be {polarity!r}. Give one of: {', '.join(POLARITIES)}.")
    [text], [label] = as_texts([text]), as_strings([label], "classes")
    return SentimentLabel(text, label, polarity, picked)


def planned(state: Snapshot, said: Sequence[SentimentLabel], *, overwrite: bool) -> list[SentimentLabel]:
    """Let repeated labels vote, and return those that change something. Unless `overwrite`, stored labels stay."""
    ballots = defaultdict[tuple[int, str], list[SentimentLabel]](list)
    for digest, each in zip(digests(each.text for each in said).tolist(), said, strict=True):
        if not is_blank(each.text):
            ballots[digest, each.label].append(each)
    changes = []
    for (digest, label), repeats in ballots.items():
        votes = Counter(each.polarity for each in repeats)
        winner = combined([polarity for polarity, count in votes.items() if count == max(votes.values())])
        stored = state.sentiment_of(digest, label)
        if winner != stored and (overwrite or stored is None):
            changes.append(repeats[0]._replace(polarity=winner))
    return changes


def combined(polarities: Collection[Polarity | None]) -> Polarity | None:
    """Settle a tied vote or a merge of classes. Praise together with criticism is mixed, and either beats neutral."""
    opinions = {each for each in polarities if each not in (None, "neutral")}
    return "mixed" if len(opinions) > 1 else next(iter(opinions), "neutral" if "neutral" in polarities else None)


def write(now: Snapshot, writer: Writer, changes: Sequence[SentimentLabel], source: str) -> None:
    """Write `planned` labels, after the change has written its classes."""
    ids = writer.class_ids()
    hashes = digests(each.text for each in changes).tolist()
    for digest, (text, label, polarity, picked) in zip(hashes, changes, strict=True):
        class_id = ids.get(label) or now.memory[label].id
        writer.retire_where("sentiments", digest=digest, class_id=class_id)
        if polarity:
            about = columns_of(text, digest)
            writer.insert("sentiments", class_id=class_id, polarity=polarity, source=source, picked=picked, **about)


def follow_removed_classes(writer: Writer, heirs: Mapping[int, int]) -> None:
    """End a change by passing the labels of merged classes to their `heirs`, and removing those of other lost ones."""
    listing = "SELECT id, digest, polarity FROM sentiments WHERE class_id = ? AND removed IS NULL"
    for class_id in sorted(writer.removed_classes()):
        if (heir := heirs.get(class_id)) is None:
            writer.retire_where("sentiments", class_id=class_id)
            continue
        held = {digest: (id, polarity) for id, digest, polarity in writer.connection.execute(listing, [heir])}
        for id, digest, polarity in writer.connection.execute(listing, [class_id]).fetchall():
            if digest in held:
                writer.retire("sentiments", held[digest][:1])
                polarity = combined([polarity, held[digest][1]])
            writer.revise("sentiments", id, class_id=heir, polarity=polarity)


def follow_edit(writer: Writer, old_digest: int, class_ids: Iterable[int], columns: Mapping[str, object]) -> None:
    """Move an edited example's sentiment labels to its new text. `columns` are the values to store for that text."""
    for class_id in class_ids:
        for id in writer.live_ids("sentiments", digest=old_digest, class_id=class_id):
            listing = "SELECT id FROM sentiments WHERE (digest, class_id) = (?, ?) AND removed IS NULL AND id != ?"
            others = writer.connection.execute(listing, [columns["digest"], class_id, id])
            writer.retire("sentiments", [other for [other] in others])
            writer.revise("sentiments", id, **columns)


def withdraw(writer: Writer, change: int, hashes: Collection[int], class_ids: Mapping[int, int]) -> None:
    """Reverse what a change did to the labels of some texts, except where they have been labelled again since.

    The labels of a class that the change emptied return too. `class_ids` maps the ids of that time to those of now.
    """
    made = "SELECT id, digest FROM sentiments WHERE added = ? AND origin IS NULL"
    writer.retire("sentiments", [id for id, digest in writer.connection.execute(made, [change]) if digest in hashes])
    listing = f"""
        SELECT id, class_id NOT IN (SELECT id FROM classes WHERE {LIVE_AT}), {", ".join(CONTENT["sentiments"])}
        FROM sentiments WHERE removed = :change AND added < :change
    """
    for id, was_emptied, *values in writer.connection.execute(listing, {"change": change}).fetchall():
        row = dict(zip(CONTENT["sentiments"], values, strict=True))
        class_id, is_theirs = class_ids.get(row.pop("class_id")), was_emptied or row["digest"] in hashes
        if class_id and is_theirs and not writer.live_ids("sentiments", digest=row["digest"], class_id=class_id):
            writer.insert("sentiments", origin=id, class_id=class_id, **row)


def last_said(connection: sqlite3.Connection, digest: int, class_id: int) -> tuple[str, datetime | None]:
    """Tell who gave a text its present label for a class, and when, as far as the history still knows."""
    listing = """
        SELECT coalesce(user, ''), time FROM sentiments AS live JOIN sentiments AS first ON first.version = live.id
        JOIN changes ON changes.id = first.added WHERE (live.digest, live.class_id) = (?, ?) AND live.removed IS NULL
    """
    found = connection.execute(listing, [digest, class_id]).fetchone()
    return (found[0], datetime.fromisoformat(found[1])) if found else ("", None)
