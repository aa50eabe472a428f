"""The changes that a user can make to the classes, the settings, the inbox and the counter-examples.

Encoding is slow, so it happens before the workspace is locked. Everything else is decided under the lock, on the
snapshot that the change applies to.
"""

import operator
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence

import numpy as np

from owl_core.encoders import Encoder, encode_names
from owl_core.errors import OwlError
from owl_core.memory.classes import SeenClass
from owl_core.memory.memory import Memory
from owl_core.preparation import prepare
from owl_core.results import share_in_words, threshold_in_words, validated_share, validated_threshold
from owl_core.utils.text import counted, digests, is_blank
from owl_core.utils.types import Floats, Ints
from owl_core.workspace import checks, decisions
from owl_core.workspace.additions import check_name, check_new_classes
from owl_core.workspace.rows import as_blob, prepared_column
from owl_core.workspace.store import Store
from owl_core.workspace.writer import Writer

Selection = dict[SeenClass, list[int]]
"""Some examples, as positions within their classes."""


def change_settings(store: Store, asked: Mapping[str, object]) -> None:
    """Set `threshold`, `unknown_share` or both."""
    values, words = dict[str, float | None](), {}
    for name, value in asked.items():
        if name == "threshold":
            values[name] = threshold = validated_threshold(value)
            words[name] = f"the threshold to {threshold_in_words(threshold)}"
        elif name == "unknown_share":
            values[name] = share = validated_share(value)
            words[name] = f"the share of texts with no class to: {share_in_words(share)}"
        else:
            raise OwlError(f"There is no setting “{name}”. Give `threshold` or `unknown_share`.")
    with store.change() as (now, writer):
        changed = [name for name, value in values.items() if value != getattr(now.settings, name)]
        for name in changed:
            writer.set(name, values[name])
        writer.description = f"Set {', and '.join(words[name] for name in changed)}"


def describe_class(store: Store, encoder: Encoder, label: str, description: str | None) -> None:
    """Set a class's description, creating the class if it is new. With None, an existing description stays."""
    check_name(label)
    words = "" if description is None or is_blank(description) else description
    with store.change(encoder.name) as (now, writer):
        seen = now.memory.get(label)
        if seen is None:
            check_new_classes(now.memory, [label])
        if seen is None or (description is not None and words != seen.description):
            describe(now.memory, writer, encoder, label, words)
            writer.description = f"Add “{label}” with no examples" if seen is None else f"Describe “{label}”"


def remove_class(store: Store, label: str) -> None:
    with store.change() as (now, writer):
        seen = now.memory[label]
        writer.retire("examples", seen.ids.tolist())
        writer.retire("classes", [seen.id])
        decisions.withdraw(writer, label)
        writer.description = f"Remove “{label}” and its {counted(seen.examples, 'example')}"


def rename_class(store: Store, encoder: Encoder, label: str, new_label: str) -> None:
    check_name(new_label)
    with store.change(encoder.name) as (now, writer):
        seen = now.memory[label]
        if new_label == label:
            return
        if new_label in now.memory:
            raise OwlError(f"There is a class called “{new_label}” already. Choose another name, or merge the two.")
        vector = _name_vector(encoder, new_label, seen.description, needed=seen.provisional)
        writer.revise("classes", seen.id, name=new_label, name_vector=vector)
        decisions.rename(writer, [label], new_label)
        writer.description = f"Rename “{label}” to “{new_label}”"


def merge_classes(store: Store, encoder: Encoder, labels: Sequence[str], into: str) -> None:
    with store.change(encoder.name) as (now, writer):
        selection = {now.memory[label]: list(range(now.memory[label].examples)) for label in labels if label != into}
        if selection and not any(selection.values()) and into not in now.memory:
            raise OwlError(f"These classes have no examples to make “{into}” of. Rename one of them instead.")
        _move(now.memory, writer, encoder, selection, into)
        writer.retire("classes", [seen.id for seen in selection])
        _inherit_descriptions(now.memory, writer, encoder, selection, into)
        decisions.rename(writer, [seen.name for seen in selection], into)
        if selection:
            parts = [seen.id for seen in (*selection, now.memory.get(into)) if seen is not None]
            checks.merge(now, writer, parts, writer.class_id(into))
        writer.description = f"Merge {naming([seen.name for seen in selection])} into “{into}”"


def move_examples(store: Store, encoder: Encoder, ids: Iterable[int], into: str) -> None:
    with store.change(encoder.name) as (now, writer):
        selection = {seen: rows for seen, rows in _select(now.memory, writer, ids).items() if seen.name != into}
        _move(now.memory, writer, encoder, selection, into)
        moved = {digest: [seen.name] for seen, rows in selection.items() for digest in seen.digests[rows].tolist()}
        decisions.follow(writer, moved, {digest: [into] for digest in moved})
        writer.description = f"Move {_counting(selection)} to “{into}”"


def remove_examples(store: Store, ids: Iterable[int]) -> None:
    with store.change() as (now, writer):
        selection = _select(now.memory, writer, ids)
        remove(writer, selection)
        writer.description = f"Remove {_counting(selection)} from {naming([seen.name for seen in selection])}"


def edit_example(store: Store, encoder: Encoder, id: int, text: str) -> None:
    if is_blank(text):
        raise OwlError("An example can't be empty. Type a text, or remove the example.")
    prepared = prepare(text)
    vector, [digest] = as_blob(encoder.encode_prepared([prepared])), digests([text]).tolist()
    with store.change(encoder.name) as (now, writer):
        [(seen, [row])] = _select(now.memory, writer, [id]).items()
        if text == seen.texts[row]:
            return
        old, copies = seen.digests[row : row + 1], {seen: row}
        if now.checks:  # One text has all these classes.
            holders = (now.memory.classes[at] for at in now.memory.holders(old)[0])
            copies = {each: int(np.argmax(each.digests == old)) for each in holders}
            checks.write(writer, {digest: now.checks.of(int(old[0]))})
        claim(writer, np.array([digest]))
        for holder, at in copies.items():
            if digest in np.delete(holder.digests, at):
                raise OwlError(f"“{holder.name}” has that text already. Word it differently, or remove this example.")
            columns = {"text": text, "digest": digest, "prepared": prepared_column(text, prepared)}
            writer.revise("examples", int(holder.ids[at]), vector=vector, **columns)
            writer.revise("classes", holder.id)
        writer.description = f"Edit an example of “{seen.name}”"


def describe(
    memory: Memory, writer: Writer, encoder: Encoder, label: str, description: str, opened: int | None = None
) -> None:
    """Write a class's description, creating the class if needed. `opened` is its id if this change adds examples."""
    seen = memory.get(label)
    vector = _name_vector(encoder, label, description, needed=not opened and (seen is None or seen.provisional))
    if id := opened or (seen.id if seen else None):
        writer.revise("classes", id, description=description, name_vector=vector)
    else:
        writer.insert("classes", name=label, description=description, name_vector=vector)


def remove(writer: Writer, selection: Selection, keeping: Container[str] = ()) -> None:
    for seen, rows in selection.items():
        writer.retire("examples", seen.ids[rows].tolist())
    _close_classes(writer, selection, keeping)


def claim(writer: Writer, hashes: Ints) -> None:
    """Take texts that are about to be stored with a label out of the inbox and the counter-examples."""
    writer.retire_texts("inbox", hashes)
    writer.retire_texts("counter_examples", hashes)


def _move(memory: Memory, writer: Writer, encoder: Encoder, selection: Selection, into: str) -> None:
    """Move examples to a class. One whose text is there already is simply removed."""
    check_name(into)
    if not selection:
        return
    class_id = open_classes(memory, writer, encoder, [into])[into]
    held = set(memory[into].digests.tolist()) if into in memory else set()
    for seen, rows in selection.items():
        for id, digest in zip(seen.ids[rows].tolist(), seen.digests[rows].tolist(), strict=True):
            if digest in held:
                writer.retire("examples", [id])
            else:
                writer.revise("examples", id, class_id=class_id)
                held.add(digest)
    _close_classes(writer, selection)


def _inherit_descriptions(
    memory: Memory, writer: Writer, encoder: Encoder, merged: Iterable[SeenClass], into: str
) -> None:
    own = target.description if (target := memory.get(into)) else ""
    if (description := joined([own, *(seen.description for seen in merged)])) != own:
        vector = _name_vector(encoder, into, description, needed=False)
        writer.revise("classes", writer.class_id(into), description=description, name_vector=vector)


def joined(descriptions: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, descriptions)))


def open_classes(memory: Memory, writer: Writer, encoder: Encoder, labels: Sequence[str]) -> dict[str, int]:
    """Return the ids of classes that are about to gain examples, creating the new ones."""
    ids = {label: memory[label].id for label in labels if label in memory}
    for id in ids.values():
        writer.revise("classes", id)
    new = [label for label in labels if label not in memory]
    for label, vector in zip(new, encode_names(encoder, new), strict=True):
        ids[label] = writer.insert("classes", name=label, description="", name_vector=as_blob(vector))
    return ids


def _close_classes(writer: Writer, lost: Selection, keeping: Container[str] = ()) -> None:
    """Record that classes have lost examples. A class goes with its last one, unless it has a description."""
    for seen, rows in lost.items():
        if len(rows) == len(seen) and not seen.description and seen.name not in keeping:
            writer.retire("classes", [seen.id])
        else:
            writer.revise("classes", seen.id)


def _select(memory: Memory, writer: Writer, ids: Iterable[int]) -> Selection:
    try:
        wanted = {operator.index(id) for id in ids}
    except TypeError:
        raise OwlError("Examples are named by their ids, which are whole numbers. See `examples()`.") from None
    selection: Selection = defaultdict(list)
    holding = writer.classes_of(id for id in wanted if 0 < id < 2**63)
    for seen in (seen for seen in memory.classes if seen.id in holding):
        for row, id in enumerate(seen.ids.tolist()):
            if id in wanted:
                selection[seen].append(row)
                wanted.remove(id)
    if wanted:
        raise OwlError(f"There is no example with the id {min(wanted)}. It may have been removed: list them again.")
    return selection


def _name_vector(encoder: Encoder, label: str, description: str, *, needed: bool) -> bytes:
    vector = encode_names(encoder, [label], [description])
    if needed and not vector.any():
        raise OwlError(f"“{label}” says nothing about its class. Describe the class in a few words, or add an example.")
    return as_blob(vector)


def naming(labels: Sequence[str]) -> str:
    return " and ".join(f"“{label}”" for label in labels) if len(labels) <= 2 else counted(len(labels), "class")


def _counting(selection: Selection) -> str:
    return counted(sum(map(len, selection.values())), "example")


def collect(store: Store, encoder: str, texts: Sequence[str], vectors: Floats) -> int:
    """Put texts in the inbox, unless they are stored already or were dismissed, and return how many were new."""
    prepared, hashes, added = list(map(prepare, texts)), digests(texts), 0
    with store.change(encoder) as (now, writer):
        known = {*now.counter_examples.digests.tolist(), *hashes[list(now.memory.holders(hashes))].tolist()}
        known.update(writer.ids_by_digest("inbox"), writer.ids_by_digest("dismissed"))
        for text, form, digest, vector in zip(texts, prepared, hashes.tolist(), vectors, strict=True):
            if digest not in known and not is_blank(text):
                columns = {"text": text, "digest": digest, "prepared": prepared_column(text, form)}
                writer.insert("inbox", vector=as_blob(vector), **columns)
                known.add(digest)
                added += 1
        writer.description = f"Collect {counted(added, 'rejected text')}"
    return added


def dismiss(store: Store, listed: Sequence[str], hidden: Sequence[str], asked: Sequence[str] | None = None) -> None:
    """Dismiss the `asked` texts from the inbox for good, or with None all the `listed` ones.

    `hidden` are the collected texts that a class now accepts. Emptying the inbox removes them, but they may return.
    """
    hashes = digests(listed) if asked is None else np.intersect1d(digests(asked), digests([*listed, *hidden]))
    with store.change() as (_, writer):
        writer.retire_texts("inbox", np.append(hashes, digests(hidden)) if asked is None else hashes)
        for digest in (new := set(hashes.tolist()) - writer.ids_by_digest("dismissed").keys()):
            writer.insert("dismissed", digest=digest)
        writer.description = (
            "Dismiss all rejected texts" if asked is None else f"Dismiss {counted(len(new), 'rejected text')}"
        )


def dismissed(store: Store) -> Ints:
    with store.reading() as connection:
        rows = connection.execute("SELECT digest FROM dismissed WHERE removed IS NULL")
        return np.array([digest for [digest] in rows], np.int64)


def remove_counter_examples(store: Store, texts: Sequence[str]) -> None:
    with store.change() as (_, writer):
        removed = writer.retire_texts("counter_examples", digests(texts))
        writer.description = f"Remove {counted(removed, 'counter-example')}"
