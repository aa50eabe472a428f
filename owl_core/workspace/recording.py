"""Writing labels, and the decisions on kept rows that go with them. Every change of a label is written here.

A label is a row of `examples` or `counter_examples`, with its source. `checks` lists the classes that a text was judged
for. A row of `decisions` says who decided a kept row, when, and as which classes. Decisions name classes by their ids,
so a rename doesn't touch them.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from owl_core.encoders import Encoder, encode_names
from owl_core.errors import OwlError
from owl_core.memory.memory import Memory
from owl_core.results import Decision
from owl_core.utils.text import counted, digests, is_blank
from owl_core.utils.types import Floats
from owl_core.workspace import sentiments
from owl_core.workspace.labels import (
    CLASSLESS,
    GUESS,
    Names,
    Plan,
    Relabelling,
    Rows,
    TextLabels,
    in_order,
    labels_of,
    stored_labels,
)
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.rows import LIVE_AT, as_blob, columns_of, read_labels
from owl_core.workspace.writer import Writer, this_moment

Vectors = Floats | Mapping[int, Floats]
"""By the position of each text of a plan that `needs_vector`."""


class DecidedRow(NamedTuple):
    """A person's decision on one row of a kept file."""

    position: int
    text: str
    decision: Decision
    unchecked: Collection[str] = ()
    """In a multi-label workspace, the classes that the decision says nothing about."""


def write_labels(
    now: Snapshot,
    writer: Writer,
    encoder: Encoder,
    plan: Plan,
    vectors: Vectors,
    *,
    prepared: Mapping[int, str] | None = None,
    overrules_rows: bool = True,
    by: str | None = None,
) -> None:
    """Write a plan. `prepared` has the prepared texts, by their positions, if they are at hand.

    Earlier decisions on rows with the same texts take the new classes, unless `overrules_rows` is false. Even then,
    they do so if their own class is left with no examples. They then name the person `by`, or else the change's user.
    """
    memory, sizes = now.memory, Counter[str]()
    for (before, after), times in Counter((each.before, each.after) for each in plan.relabellings).items():
        for name in in_order(before.checked ^ after.checked | before.guessed ^ after.guessed):
            sizes[name] += times * ((name in after.held) - (name in before.held))
    ids = {seen.name: seen.id for seen in memory.classes} | open_classes(memory, writer, encoder, list(sizes))
    for label, words in plan.descriptions.items():
        if words or label not in sizes:
            ids[label] = describe(memory, writer, encoder, label, words, ids[label] if label in sizes else None)
    for label in plan.frame:
        writer.revise("classes", ids[label], in_frame=True)
    waiting = writer.has_live_rows("inbox")
    for each in plan.relabellings:
        new_row: dict[str, object] = {}
        if each.needs_vector:
            new_row = columns_of(plan.texts[each.row], each.digest, prepared[each.row] if prepared else None)
            new_row["vector"] = as_blob(vectors[each.row])
        _write_text(writer, each, ids, new_row)
        if waiting and not each.before.held:
            writer.retire_where("inbox", digest=each.digest)
        if now.checks and (not each.before.held or each.before.judged != each.after.judged):
            judged = ([ids[name] for name in names if name in ids] for names in each.after.judged)
            write_checks(writer, each.digest, *judged)
    sentiments.write(now, writer, plan.sentiments, "file")
    for digest, names in plan.assistant_labels.items():
        writer.retire_where("assistant_labels", digest=digest)
        writer.insert("assistant_labels", digest=digest, class_ids=json.dumps(sorted(ids[name] for name in names)))
    emptied = {
        name
        for name, change in sizes.items()
        if name in memory
        and memory[name].examples + change == 0
        and not (memory[name].outlives_examples or name in plan.descriptions)
    }
    writer.retire("classes", map(ids.__getitem__, emptied))
    overruling = (
        each for each in plan.relabellings if each.after.checked and each.after.checked != each.before.checked
    )
    only = None if overrules_rows else {ids[name] for name in emptied}
    _overrule_rows(now, writer, overruling, ids, only, writer.user if by is None else by)


def write_decisions(
    now: Snapshot, writer: Writer, encoder: Encoder, file_id: int, rows: Sequence[DecidedRow], vectors: Floats
) -> None:
    """Save decisions, and store their texts as checked examples. `vectors` has one for each row.

    Each row keeps its own classes. Where rows repeat a text, its example gets the commonest decision, or the last.
    """
    hashes = digests(row.text for row in rows).tolist()
    votes = Counter((digest, frozenset(row.decision.labels)) for digest, row in zip(hashes, rows, strict=True))
    ranked = sorted(range(len(rows)), key=lambda at: votes[hashes[at], frozenset(rows[at].decision.labels)])
    winners = {hashes[at]: at for at in ranked}
    chosen = sorted(winners.values())
    said = [rows[at].decision for at in chosen]
    unchecked = [now.memory.position.keys() if rows[at].decision.partial else rows[at].unchecked for at in chosen]
    examples = Rows(
        [rows[at].text for at in chosen], [each.labels for each in said], ["person"] * len(said), unchecked, move=True
    )
    plan, _ = examples.plan(now)
    is_partial = any(each.partial for each in said)
    write_labels(now, writer, encoder, plan, vectors[chosen], overrules_rows=is_partial, by=said[0].person)
    ids = writer.class_ids()
    for digest, (position, text, decision, _) in zip(hashes, rows, strict=True):
        if missing := [label for label in decision.labels if label not in ids]:
            if is_blank(text):
                raise OwlError(
                    f"Row {position + 1:,} has no text, so it can't start the class “{missing[0]}”. Nothing was saved. "
                    "Give that class to a row with a text first."
                )
            decision = replace(decision, labels=rows[winners[digest]].decision.labels)
        write_decision(writer, file_id, position, digest, decision, ids)


def write_decision(
    writer: Writer,
    file_id: int,
    position: int,
    digest: int,
    decision: Decision,
    ids: Mapping[str, int],
    origin: int | None = None,
) -> None:
    """Replace the decision on one row. `ids` has the id of each class, and `origin` that of a decision that returns."""
    writer.retire_where("decisions", file_id=file_id, position=position)
    writer.insert(
        "decisions",
        origin=origin,
        file_id=file_id,
        position=position,
        digest=digest,
        class_ids=json.dumps([ids[label] for label in dict.fromkeys(decision.labels)]),
        time=decision.time.isoformat(),
        person=decision.person,
        sampled=decision.sampled,
        partial=decision.partial,
    )


def decisions_in_words(verb: str, made: Sequence[Decision], file: str, polarities: int = 0) -> str:
    """Describe a change of decisions for the history, so that an undo can say whose work it removes."""
    people = " and ".join(dict.fromkeys(each.person for each in made if each.person))
    what = counted(len(made), "decision") + (f" and {counted(polarities, 'sentiment')}" if polarities else "")
    return f"{verb} {what} on “{file}”" + (f", by {people}" if people else "")


def write_checks(writer: Writer, digest: int, checked_for: Iterable[int], guessed_for: Iterable[int]) -> None:
    """Replace the ids of the classes that a text was judged for."""
    writer.retire_where("checks", digest=digest)
    writer.insert(
        "checks", digest=digest, class_ids=json.dumps(sorted(checked_for)), guessed_ids=json.dumps(sorted(guessed_for))
    )


def retire_examples(now: Snapshot, writer: Writer, ids: Sequence[int]) -> None:
    """Remove examples, with their sentiment labels.

    A text that was a checked counter-example until a guess gave it a class becomes one again.
    """
    if now.sentiments:
        listing = """
            SELECT sentiments.id FROM examples JOIN sentiments USING (digest, class_id)
            WHERE examples.id = ? AND examples.removed IS NULL AND sentiments.removed IS NULL
        """
        writer.retire("sentiments", [each for id in ids for [each] in writer.connection.execute(listing, [id])])
    if now.checks and now.guesses:
        listing = "SELECT text, digest, prepared, vector FROM examples WHERE id = ? AND removed IS NULL AND source = ?"
        guesses = {row[1]: row for id in ids for row in writer.connection.execute(listing, [id, GUESS])}
        stored = stored_labels(now, np.fromiter(guesses, np.int64))
        unlabelled = [guesses[digest] for digest, labels in stored.items() if labels.checked_for and not labels.checked]
    else:
        unlabelled = []
    writer.retire("examples", ids)
    for text, digest, prepared, vector in unlabelled:
        if not read_labels(writer.connection, digest, now.revision + 1):
            writer.insert("counter_examples", text=text, digest=digest, prepared=prepared, vector=vector, source="file")


def labels_at(connection: sqlite3.Connection, digest: int, revision: int, names: Mapping[int, str]) -> TextLabels:
    """Return the labels that a text had at a revision, leaving out the classes whose ids `names` lacks."""

    def named(ids: Iterable[int | None]) -> Names:
        return frozenset(None if id is None else names[id] for id in ids if id is None or id in names)

    labels = read_labels(connection, digest, revision)
    checked = named(id for id, source in labels if source != GUESS)
    listing = f"SELECT class_ids, guessed_ids FROM checks WHERE digest = :digest AND {LIVE_AT}"
    judged = connection.execute(listing, {"digest": digest, "change": revision}).fetchone() if labels else None
    guessed = named(id for id, _ in labels) - checked
    return TextLabels(checked, guessed, *(named(json.loads(ids)) for ids in judged or ()))


def fits(now: Snapshot, decision: Decision) -> bool:
    """Tell whether an earlier decision can be restored. The workspace may have become single-label since."""
    return now.checks is not None or not (decision.partial or len(decision.labels) > 1)


def follow_removed_classes(writer: Writer) -> None:
    """End a change by taking the classes that it removed out of the decisions. A merged class becomes its successor.

    A decision that is left with no class is withdrawn, so its row is no longer checked. The assistant's labels follow
    in the same way.
    """
    if not (removed := writer.removed_classes()):
        return
    heirs = successors(writer.connection)
    sentiments.follow_removed_classes(writer, heirs)
    for table in "decisions", "assistant_labels":
        for id, stored in writer.connection.execute(
            f"SELECT id, class_ids FROM {table} WHERE removed IS NULL"
        ).fetchall():
            if removed.intersection(old := json.loads(stored)):
                followed = (heirs.get(each, each) for each in old)
                if new := list(dict.fromkeys(each for each in followed if each not in removed)):
                    writer.revise(table, id, class_ids=json.dumps(new))
                else:
                    writer.retire(table, [id])


def keep_one_class_a_row(now: Snapshot, writer: Writer) -> None:
    """Prepare the decisions for a single-label workspace. A row with several classes keeps the one its text has."""
    ids = writer.class_ids()
    listing = "SELECT id, digest, class_ids FROM decisions WHERE removed IS NULL AND (partial OR instr(class_ids, ','))"
    for id, digest, stored in writer.connection.execute(listing).fetchall():
        old, own = json.loads(stored), [ids[name] for name in in_order(labels_of(now, digest).checked)]
        first = ([each for each in old if each in own] or old or own)[:1]
        writer.revise("decisions", id, class_ids=json.dumps(first), partial=False)


def successors(connection: sqlite3.Connection) -> dict[int, int]:
    """Return, for the id of each class that was merged away, the id of the class that its examples ended up in."""
    heirs: dict[int, int] = {}
    listing = "SELECT class_id, successor FROM former_classes WHERE removed IS NULL ORDER BY id DESC"
    for id, successor in connection.execute(listing):
        if id != successor:
            heirs[id] = heirs.get(successor, successor)
    return heirs


def names_by_id(connection: sqlite3.Connection) -> dict[int, str]:
    """Return each class's name by its id. The id of a class that was merged away has its successor's name."""
    names = dict(connection.execute("SELECT id, name FROM classes WHERE removed IS NULL"))
    return {id: names[heir] for id, heir in successors(connection).items() if heir in names} | names


def open_classes(memory: Memory, writer: Writer, encoder: Encoder, labels: Sequence[str]) -> dict[str, int]:
    """Give a new version to each class whose examples are about to change, or create it, and return their ids."""
    ids = {label: memory[label].id for label in labels if label in memory}
    for id in ids.values():
        writer.revise("classes", id)
    new = [label for label in labels if label not in memory]
    for label, vector in zip(new, encode_names(encoder, new), strict=True):
        ids[label] = writer.insert("classes", name=label, description="", name_vector=as_blob(vector), in_frame=False)
    return ids


def describe(
    memory: Memory, writer: Writer, encoder: Encoder, label: str, description: str, opened: int | None = None
) -> int:
    """Write a class's description, and return its id. `opened` is that id if this change gives it examples."""
    seen = memory.get(label)
    vector = name_vector(encoder, label, description, needed=not opened and (seen is None or seen.provisional))
    if not (id := opened or (seen.id if seen else None)):
        return writer.insert("classes", name=label, description=description, name_vector=vector, in_frame=True)
    writer.revise("classes", id, description=description, name_vector=vector)
    return id


def name_vector(encoder: Encoder, label: str, description: str, *, needed: bool) -> bytes:
    """Encode a class's name and description. They are `needed` to mean something if the class has no examples."""
    vector = encode_names(encoder, [label], [description])
    if needed and not vector.any():
        raise OwlError(f"“{label}” says nothing about its class. Describe the class in a few words, or add an example.")
    return as_blob(vector)


def _write_text(writer: Writer, change: Relabelling, ids: Mapping[str, int], new_row: Mapping[str, object]) -> None:
    before, after = change.before, change.after

    def place(name: str | None) -> tuple[str, dict[str, int]]:
        return ("counter_examples", {}) if name is None else ("examples", {"class_id": ids[name]})

    def row_of(name: str | None) -> int:
        table, columns = place(name)
        return writer.live_ids(table, digest=change.digest, **columns)[0]

    gained, lost = map(list, _gained_and_lost(before, after))
    for name in gained:
        (table, columns), source = place(name), change.source if name in after.checked else GUESS
        if name in before.held:
            writer.revise(table, row_of(name), source=source)
        elif name is not None and lost and lost[0] is not None:
            writer.revise(table, row_of(lost.pop(0)), source=source, **columns)
        else:
            writer.insert(table, source=source, **columns, **new_row)
    for name in lost:
        writer.retire(place(name)[0], [row_of(name)])


@lru_cache(maxsize=1024)
def _gained_and_lost(before: TextLabels, after: TextLabels) -> tuple[tuple[str | None, ...], ...]:
    """Return the labels that are new or have a new source, and those that go. "No class" comes last."""
    gained = after.checked - before.checked | after.guessed - before.guessed
    return tuple((*in_order(names), *names & CLASSLESS) for names in (gained, before.held - after.held))


def _overrule_rows(
    now: Snapshot,
    writer: Writer,
    changes: Iterable[Relabelling],
    ids: Mapping[str, int],
    only: Collection[int] | None,
    by: str,
) -> None:
    """Give the new classes of some texts to the decisions on them, or `only` to those with one of these classes.

    The other decisions still gain any class that their text was never checked for, since they said nothing about it.
    """
    if (only is not None and not only and not now.checks) or not (decided := _live_decisions(writer.connection)):
        return
    by_digest = {change.digest: change for change in changes}
    for id, digest, old in decided:
        if not (change := by_digest.get(digest)):
            continue
        before, after = ([ids[name] for name in in_order(each.checked)] for each in (change.before, change.after))
        if only is not None and set(old).isdisjoint(only):
            later = change.after.checked - change.before.checked - change.before.checked_for
            gained = in_order(later) if now.checks and change.before.checked else []
            new = list(dict.fromkeys([*old, *map(ids.__getitem__, gained)]))
        elif now.checks:
            kept = (each for each in old if each in after or each not in before)
            new = list(dict.fromkeys([*kept, *(each for each in after if each not in before)]))
        else:  # A text that ends up under two classes is in conflict, which settles no row.
            new = after if len(after) < 2 else old
        if set(new) != set(old):
            only_gains = now.checks and set(new) > set(old)
            author = {} if only_gains else {"person": by, "time": this_moment().isoformat()}
            writer.revise("decisions", id, class_ids=json.dumps(new), **author)


def _live_decisions(connection: sqlite3.Connection) -> list[tuple[int, int, list[int]]]:
    """Return the id of each decision, the digest of its text and the ids of its classes."""
    rows = connection.execute("SELECT id, digest, class_ids FROM decisions WHERE removed IS NULL")
    return [(id, digest, json.loads(ids)) for id, digest, ids in rows]
