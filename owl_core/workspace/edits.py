"""The changes that a user can make to the classes, the settings, the model, the inbox and the counter-examples.

Encoding is slow, so it happens before the workspace is locked. Everything else is decided under the lock, on the
snapshot that the change applies to.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from owl_core.encoders import Encoder, encode_names
from owl_core.errors import OwlError
from owl_core.memory.classes import Checks, SeenClass
from owl_core.memory.memory import Memory
from owl_core.preparation import prepare
from owl_core.results import share_in_words, threshold_in_words, validated_share, validated_threshold
from owl_core.utils.text import counted, digests, is_blank
from owl_core.utils.types import Floats, Ints, Progress
from owl_core.workspace import kept, recording, sentiments
from owl_core.workspace.labels import (
    GUESS,
    Plan,
    Relabelling,
    Statement,
    TextLabels,
    applied,
    check_name,
    check_new_classes,
    moved,
    stored_labels,
)
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.rows import as_blob, columns_of
from owl_core.workspace.store import Store
from owl_core.workspace.writer import Writer

Selection = dict[SeenClass, list[int]]
"""Some examples, as positions within their classes."""


# Classes


def describe_class(store: Store, encoder: Encoder, label: str, description: str | None) -> None:
    """Set a class's description, creating the class if it is new. With None, an existing description stays."""
    check_name(label)
    words = "" if description is None or is_blank(description) else description
    with store.change(encoder.name) as (now, writer):
        seen = now.memory.get(label)
        if seen is None:
            check_new_classes(now.memory, [label])
        if seen is None or (description is not None and words != seen.description):
            recording.describe(now.memory, writer, encoder, label, words)
            writer.description = f"Add “{label}” with no examples" if seen is None else f"Describe “{label}”"


def remove_class(store: Store, label: str) -> None:
    with store.change() as (now, writer):
        seen = now.memory[label]
        recording.retire_examples(now, writer, seen.ids.tolist())
        writer.retire("classes", [seen.id])
        writer.description = f"Remove “{label}” and its {counted(seen.examples, 'example')}"


def rename_class(store: Store, encoder: Encoder, label: str, new_label: str) -> None:
    check_name(new_label)
    with store.change(encoder.name) as (now, writer):
        seen = now.memory[label]
        if new_label == label:
            return
        if new_label in now.memory:
            raise OwlError(f"There is a class called “{new_label}” already. Choose another name, or merge the two.")
        vector = recording.name_vector(encoder, new_label, seen.description, needed=seen.provisional)
        writer.revise("classes", seen.id, name=new_label, name_vector=vector)
        writer.insert("former_classes", class_id=seen.id, name=label, successor=seen.id)
        writer.description = f"Rename “{label}” to “{new_label}”"


def merge_classes(store: Store, encoder: Encoder, labels: Sequence[str], into: str) -> None:
    """Move every example of some classes to another, each with the source that it has."""
    check_name(into)
    with store.change(encoder.name) as (now, writer):
        if not (merged := [now.memory[label] for label in dict.fromkeys(labels) if label != into]):
            return
        if not any(seen.examples for seen in merged) and into not in now.memory:
            raise OwlError(f"These classes have no examples to make “{into}” of. Rename one of them instead.")
        heir, target = recording.open_classes(now.memory, writer, encoder, [into])[into], now.memory.get(into)
        for seen in merged:
            _hand_over(writer, seen, heir)
            writer.retire("classes", [seen.id])
            writer.insert("former_classes", class_id=seen.id, name=seen.name, successor=heir)
        if target is None and any(seen.in_frame for seen in merged):
            writer.revise("classes", heir, in_frame=True)
        own = target.description if target else ""
        if (description := joined([own, *(seen.description for seen in merged)])) != own:
            recording.describe(now.memory, writer, encoder, into, description, heir)
        if now.checks:
            _merge_checks(now.checks, writer, {seen.id for seen in (*merged, target) if seen is not None}, heir)
        writer.description = f"Merge {naming([seen.name for seen in merged])} into “{into}”"


def _hand_over(writer: Writer, seen: SeenClass, heir: int) -> None:
    """Move a class's examples to another. Of two that have the same text, a checked one stays, or else the heir's."""
    listing = "SELECT digest, id, source FROM examples WHERE class_id = ? AND removed IS NULL"
    held = {digest: (id, source) for digest, id, source in writer.connection.execute(listing, [heir])}
    for digest, id, source in writer.connection.execute(listing, [seen.id]).fetchall():
        if digest in held and (source == GUESS or held[digest][1] != GUESS):
            writer.retire("examples", [id])
        else:
            writer.retire("examples", held[digest][:1] if digest in held else [])
            writer.revise("examples", id, class_id=heir)


def _merge_checks(checks: Checks, writer: Writer, parts: set[int], whole: int) -> None:
    """Update the checks after a merge. A text is judged for the merged class only if it was for each of its parts."""
    for digest, checked in checks.class_ids.items():
        guessed = checks.guessed_for(digest)
        new_checked = checked | {whole} if parts <= checked else checked - {whole}
        new_guessed = (guessed | {whole} if parts <= checked | guessed else guessed - {whole}) - new_checked
        if (new_checked, new_guessed) != (checked, guessed):
            recording.write_checks(writer, digest, new_checked, new_guessed)


def joined(descriptions: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, descriptions)))


def naming(labels: Sequence[str]) -> str:
    return " and ".join(f"“{label}”" for label in labels) if len(labels) <= 2 else counted(len(labels), "class")


# Examples


def move_examples(store: Store, encoder: Encoder, ids: Iterable[int], into: str) -> None:
    """Move examples to a class. A person has chosen it, so they are checked from then on."""
    check_name(into)
    with store.change(encoder.name) as (now, writer):
        selection = {seen: rows for seen, rows in _select(now.memory, writer, ids).items() if seen.name != into}
        check_new_classes(now.memory, [into] if selection and into not in now.memory else [])
        _relabel(
            now, writer, encoder, selection, lambda old, leaving: moved(old, leaving, into, now.checks is not None)
        )
        writer.description = f"Move {_counting(selection)} to “{into}”"


def confirm_examples(store: Store, encoder: Encoder, ids: Iterable[int]) -> None:
    """Make the guesses among some examples checked. In a multi-label workspace, that judges their own class alone."""
    with store.change(encoder.name) as (now, writer):
        selection = {
            seen: guessed
            for seen, rows in _select(now.memory, writer, ids).items()
            if (guessed := [row for row in rows if now.guesses.includes(seen.id, int(seen.digests[row]))])
        }

        def confirmed(old: TextLabels, names: frozenset[str]) -> TextLabels:
            return applied(old, Statement(names, names if now.checks else None, is_guess=False), move=False)

        _relabel(now, writer, encoder, selection, confirmed)
        writer.description = f"Confirm {_counting(selection)} of {naming([seen.name for seen in selection])}"


def _relabel(
    now: Snapshot,
    writer: Writer,
    encoder: Encoder,
    selection: Selection,
    new: Callable[[TextLabels, frozenset[str]], TextLabels],
) -> None:
    """Write a person's labels for the texts of some examples. `new` takes a text's labels and its selected classes."""
    selected: dict[int, frozenset[str]] = defaultdict(frozenset)
    for seen, rows in selection.items():
        for digest in seen.digests[rows].tolist():
            selected[digest] |= {seen.name}
    relabellings = [
        Relabelling(0, digest, before, new(before, selected[digest]), "person")
        for digest, before in stored_labels(now, np.fromiter(selected, np.int64)).items()
    ]
    recording.write_labels(now, writer, encoder, Plan([], relabellings), {})


def remove_examples(store: Store, ids: Iterable[int]) -> None:
    with store.change() as (now, writer):
        selection = _select(now.memory, writer, ids)
        for seen, rows in selection.items():
            recording.retire_examples(now, writer, seen.ids[rows].tolist())
            if len(rows) == len(seen) and not seen.outlives_examples:
                writer.retire("classes", [seen.id])
            else:
                writer.revise("classes", seen.id)
        writer.description = f"Remove {_counting(selection)} from {naming([seen.name for seen in selection])}"


def edit_example(store: Store, encoder: Encoder, id: int, text: str) -> None:
    if is_blank(text):
        raise OwlError("An example can't be empty. Type a text, or remove the example.")
    vector = encoder.encode([text])
    with store.change(encoder.name) as (now, writer):
        write_edit(now, writer, id, text, vector)


def write_edit(now: Snapshot, writer: Writer, id: int, text: str, vector: Floats) -> None:
    """Give an example another text. In a multi-label workspace, that goes for all the classes of its old text."""
    [(seen, [row])], hashes = _select(now.memory, writer, [id]).items(), digests([text])
    if text == seen.texts[row]:
        return
    old, copies, digest = seen.digests[row : row + 1], {seen: row}, int(hashes[0])
    if now.checks:
        holders = (now.memory.classes[at] for at in now.memory.holders(old)[0])
        copies = {each: int(np.argmax(each.digests == old)) for each in holders}
        recording.write_checks(writer, digest, now.checks.of(int(old[0])), now.checks.guessed_for(int(old[0])))
    for table in ("inbox", "counter_examples"):  # No text is in two places at once.
        writer.retire_texts(table, hashes)
    columns = columns_of(text, digest)
    sentiments.follow_edit(writer, int(old[0]), [holder.id for holder in copies], columns)
    for holder, at in copies.items():
        if digest in np.delete(holder.digests, at):
            raise OwlError(f"“{holder.name}” has that text already. Word it differently, or remove this example.")
        writer.revise("examples", int(holder.ids[at]), vector=as_blob(vector), **columns)
        writer.revise("classes", holder.id)
    writer.description = f"Edit an example of “{seen.name}”"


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


def _counting(selection: Selection) -> str:
    return counted(sum(map(len, selection.values())), "example")


def remove_counter_examples(store: Store, texts: Sequence[str]) -> None:
    with store.change() as (_, writer):
        removed = writer.retire_texts("counter_examples", digests(texts))
        writer.description = f"Remove {counted(removed, 'counter-example')}"


def label_sentiments(
    store: Store, said: Sequence[sentiments.SentimentLabel], by: str = "", file_id: int | None = None
) -> int:
    """Save a person's sentiment labels, perhaps on the rows of a kept file, and return how many were new."""
    with store.change(quick=True) as (now, writer):
        changes = sentiments.planned(now, said, overwrite=True)
        sentiments.write(now, writer, changes, "person")
        writer.user = by or writer.user
        where = f" on “{kept.entry(writer.connection, file_id).name}”" if file_id else ""
        who = f", by {by}" if by else ""
        writer.description = f"Save {counted(len(changes), 'sentiment')}{where}{who}"
    return len(changes)


# The inbox


def collect(store: Store, encoder: str, texts: Sequence[str], vectors: Floats) -> int:
    """Put texts in the inbox, unless they are stored already or were dismissed, and return how many were new."""
    prepared, hashes, added = list(map(prepare, texts)), digests(texts), 0
    with store.change(encoder) as (now, writer):
        known = {*now.counter_examples.digests.tolist(), *hashes[list(now.memory.holders(hashes))].tolist()}
        known.update(writer.ids_by_digest("inbox"), writer.ids_by_digest("dismissed"))
        for text, form, digest, vector in zip(texts, prepared, hashes.tolist(), vectors, strict=True):
            if digest not in known and not is_blank(text):
                writer.insert("inbox", vector=as_blob(vector), **columns_of(text, digest, form))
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


# Settings and the model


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


def set_multi_label(store: Store, multi_label: bool) -> None:
    """Allow several classes for a text, or only one. A single label counts as a judgement of every class."""
    with store.change() as (now, writer):
        if multi_label == now.settings.multi_label:
            return
        hashes = [digest for seen in now.memory.classes for digest in seen.digests[: seen.examples].tolist()]
        if multi_label:
            every_class = [seen.id for seen in now.memory.classes]
            every_text = np.append(np.array(hashes, np.int64), now.counter_examples.digests)
            for digest, labels in stored_labels(now, every_text).items():
                recording.write_checks(writer, digest, *((every_class, []) if labels.checked else ([], every_class)))
        elif extra := len(hashes) - len(set(hashes)):
            raise OwlError(
                f"Some texts have several classes, with {counted(extra, 'label')} too many for one class a text. "
                "Remove those, or stay multi-label. Nothing was changed."
            )
        else:
            writer.retire_where("checks")
            recording.keep_one_class_a_row(now, writer)
        writer.set("multi_label", multi_label)
        writer.description = "Allow several classes for a text" if multi_label else "Give each text one class"


def set_sentiment(store: Store, on: bool) -> None:
    with store.change() as (now, writer):
        if on != now.settings.sentiment:
            writer.set("sentiment", on)
            writer.description = f"Switch sentiment {'on' if on else 'off'}"


class EncoderSwitch:
    """Replaces every stored vector with another encoder's.

    The constructor encodes the texts, which is slow, before the workspace is locked. `write` stores the vectors.
    """

    def __init__(self, store: Store, encoder: Encoder, progress: Progress | None) -> None:
        self._encoder, self._progress = encoder, progress
        self._vectors: dict[str, Floats] = {}
        before, inbox = store.with_inbox()
        if before.settings.encoder != encoder.name:
            self._encode_missing(text for seen in before.memory.classes for text in seen.prepared[: seen.examples])
            self._encode_missing([*before.counter_examples.prepared, *inbox.prepared])

    def write(self, now: Snapshot, writer: Writer) -> None:
        if now.settings.encoder == self._encoder.name:
            return
        writer.set("encoder", self._encoder.name)
        classes = now.memory.classes
        names = encode_names(self._encoder, [seen.name for seen in classes], [seen.description for seen in classes])
        for seen, name_vector in zip(classes, names, strict=True):
            writer.revise("classes", seen.id, name_vector=as_blob(name_vector))
        for table in ("examples", "counter_examples", "inbox"):
            texts = writer.prepared_by_id(table)
            self._encode_missing(texts.values())
            for id, text in texts.items():
                writer.revise(table, id, vector=as_blob(self._vectors[text]))

    def _encode_missing(self, prepared: Iterable[str]) -> None:
        missing = [text for text in dict.fromkeys(prepared) if text not in self._vectors]
        self._vectors.update(zip(missing, self._encoder.encode_prepared(missing, self._progress), strict=True))


def switch_model(
    store: Store, contents: bytes | None, encoder: Encoder, description: str, progress: Progress | None, *, named: bool
) -> None:
    """Switch to a trained model by storing its file, or with None switch back to the shipped matcher.

    `encoder` is the one that the workspace has from then on, and `named` says that the user chose it by name.
    """
    switch = EncoderSwitch(store, encoder, progress)
    with store.change() as (now, writer):
        # With examples, the encoder stays anyway, and choosing it again would only put a puzzle in the history.
        if (contents, encoder.name) == (now.model, now.settings.encoder) and not (named and now.encoder_is_open):
            return
        writer.description = f"Switch to: {description}"
        if named and not now.settings.encoder_named:
            writer.set("encoder_named", True)
        writer.retire_where("models")
        if contents is not None:
            writer.insert("models", contents=contents)
            if now.model is None:
                writer.set("encoder_before_model", None if now.encoder_is_open else now.settings.encoder)
        switch.write(now, writer)
