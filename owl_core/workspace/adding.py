"""Storing examples, counter-examples and descriptions. The slow part is done before the workspace is locked."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from owl_core.encoders import Encoder
from owl_core.encoders.language import encoder_for_language, needs_multilingual
from owl_core.preparation import prepare
from owl_core.results import AddReport
from owl_core.utils.text import as_texts, counted, digests, is_blank
from owl_core.utils.types import Floats, Ints, Labels, Progress
from owl_core.workspace import checks, decisions, edits
from owl_core.workspace.additions import Addition, Rows
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.rows import as_blob, prepared_column
from owl_core.workspace.store import EncoderSwitchedError, Store
from owl_core.workspace.switching import EncoderSwitch
from owl_core.workspace.writer import Writer


class Adder:
    """Adds rows in two steps, so that the workspace is locked only briefly.

    The constructor encodes the texts that the state `before` lacks. `write` stores them, and encodes any that another
    writer's change has made necessary since.
    """

    def __init__(
        self, before: Snapshot, encoder: Encoder, rows: Rows, given: Floats | None, progress: Progress | None = None
    ) -> None:
        self._encoder, self._rows, self._progress, self._are_given = encoder, rows, progress, given is not None
        given = given if given is None or rows.origins is None else given[list(rows.origins)]
        self._vectors = np.zeros((len(rows.texts), encoder.dimension), np.float32) if given is None else given
        self._prepared: dict[int, str] = {}
        self._before, self._plan = before, self._encoded_plan(before)

    def plan(self, now: Snapshot) -> Addition:
        if now.revision != self._before.revision:
            self._before, self._plan = now, self._encoded_plan(now)
        return self._plan

    def write(self, now: Snapshot, writer: Writer) -> AddReport:
        plan, rows, memory = self.plan(now), self._rows, now.memory
        class_ids = edits.open_classes(memory, writer, self._encoder, list(plan.report.added))
        hashes = digests(rows.texts[row] for row in plan.rows)
        edits.claim(writer, hashes)
        if rows.proposed:
            for digest in set(hashes.tolist()) - writer.ids_by_digest("proposed").keys():
                writer.insert("proposed", digest=digest)
        else:
            writer.retire_texts("proposed", digests(rows.texts))
        for row, digest in zip(plan.rows, hashes.tolist(), strict=True):
            text, label = rows.texts[row], rows.labels[row]
            columns = {"text": text, "digest": digest, "prepared": prepared_column(text, self._prepared.pop(row))}
            table, place = ("counter_examples", {}) if label is None else ("examples", {"class_id": class_ids[label]})
            writer.insert(table, vector=as_blob(self._vectors[row]), **columns, **place)
        for label in dict.fromkeys([*plan.report.new_classes, *plan.report.described]):
            if (words := rows.descriptions.get(label, "")) or label not in class_ids:
                edits.describe(memory, writer, self._encoder, label, words, class_ids.get(label))
        if plan.checked:
            ids = {name: writer.class_id(name) for name in frozenset().union(*plan.checked.values())}
            checks.write(writer, {digest: map(ids.__getitem__, names) for digest, names in plan.checked.items()})
        losing = {memory[label]: hashes for label, hashes in plan.leaving.items()}
        leaving = {seen: np.flatnonzero(np.isin(seen.digests, hashes)).tolist() for seen, hashes in losing.items()}
        edits.remove(writer, leaving, keeping={*class_ids, *rows.descriptions})
        return plan.report

    def _encoded_plan(self, state: Snapshot) -> Addition:
        plan = self._rows.plan(state)
        missing = {row: prepare(self._rows.texts[row]) for row in plan.rows if row not in self._prepared}
        if missing and not self._are_given:
            self._vectors[list(missing)] = self._encoder.encode_prepared(missing.values(), self._progress)
        self._prepared |= missing
        return plan


def add(
    store: Store,
    encoder: Encoder,
    rows: Rows,
    given: Floats | None = None,
    progress: Progress | None = None,
    *,
    named: bool = False,
    switching: bool = False,
) -> AddReport:
    """Add rows with `encoder`'s vectors.

    A workspace's first examples settle its encoder in the same change: `switching` says that they call for another
    than it has, and `named` that the caller has chosen this one.
    """
    adder = Adder(store.snapshot(), encoder, rows, given, progress)
    switch = EncoderSwitch(store, encoder, None) if switching else None
    with store.change() as (now, writer):
        other_encoder = now.settings.encoder != encoder.name
        if other_encoder and not (switch and now.encoder_is_open):
            raise EncoderSwitchedError
        if not (report := adder.plan(now).report).changes_anything:
            return report
        if switch:
            switch.write(now, writer)
        if named and now.encoder_is_open:
            writer.set("encoder_named", True)
        adder.write(now, writer)
        _correct_decisions(now, writer, rows, adder.plan(now))
        writer.description = _in_words(report) + (f", with the {encoder.name} encoder" if other_encoder else "")
    return report


def encode_and_add(store: Store, present: Callable[[], Encoder], rows: Rows, progress: Progress | None) -> AddReport:
    """Add rows, switching to the encoder that their language needs. `present` returns the workspace's encoder."""

    def attempt() -> AddReport:
        encoder, wanted = present(), encoder_for(store, rows.texts, rows.labels)
        if switching := wanted != encoder.name:
            encoder = encoder_for_language(wanted)
        return add(store, encoder, rows, None, progress, named=store.encoder_named, switching=switching)

    if store.snapshot().encoder_is_open:
        with suppress(EncoderSwitchedError):  # Somebody else's first examples came in between.
            return attempt()
    return attempt()


def encoder_for(store: Store, texts: Iterable[str], labels: Iterable[Labels | None]) -> str:
    state = store.snapshot()
    if store.encoder_named or not state.encoder_is_open:
        return state.settings.encoder
    labelled = [
        text for text, label in zip(as_texts(texts), labels, strict=False) if not is_blank("".join(label or ""))
    ]
    return "multilingual" if needs_multilingual(state.settings.encoder, labelled) else state.settings.encoder


def proposed(store: Store) -> Ints:
    """Return the digests of the texts that were stored unchecked, and that nobody has labelled since."""
    with store.reading() as connection:
        rows = connection.execute("SELECT digest FROM proposed WHERE removed IS NULL")
        return np.array([digest for [digest] in rows], np.int64)


def _correct_decisions(now: Snapshot, writer: Writer, rows: Rows, plan: Addition) -> None:
    """When an example's classes change, update the decisions on rows with the same text."""
    lost, gained = defaultdict[int, list[str]](list), defaultdict[int, list[str]](list)
    for name, hashes in plan.leaving.items():
        for digest in hashes:
            lost[digest].append(name)
    if now.checks or rows.move:
        for row, digest in zip(plan.rows, digests(rows.texts[row] for row in plan.rows).tolist(), strict=True):
            if (label := rows.labels[row]) is not None:
                gained[digest].append(label)
    decisions.follow(writer, lost, gained)


def _in_words(report: AddReport) -> str:
    deeds = [f"add {counted(report.total, 'example')} to {edits.naming(list(report.added))}"] if report.added else []
    if report.counter_examples:
        deeds.append(f"confirm {counted(report.counter_examples, 'text')} as belonging to no class")
    if report.moved and report.added:
        deeds.append(f"take {counted(report.moved, 'example')} from other classes")
    if empty := [label for label in report.new_classes if label not in report.added]:
        deeds.append(f"add {edits.naming(empty)} with no examples")
    if described := [label for label in report.described if label not in empty]:
        deeds.append(f"describe {edits.naming(described)}")
    if report.moved and not deeds:
        deeds.append(f"take {counted(report.moved, 'example')} out of a class")
    words = ", and ".join(deeds) or f"mark {counted(report.checked, 'text')} as checked"
    return words[0].upper() + words[1:]
