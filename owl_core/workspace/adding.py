"""Storing examples, counter-examples and descriptions. The slow part is done before the workspace is locked."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from owl_core.encoders import Encoder
from owl_core.encoders.language import encoder_for_language, needs_multilingual
from owl_core.preparation import prepare
from owl_core.results import AddReport
from owl_core.utils.text import as_texts, counted, is_blank
from owl_core.utils.types import Floats, Labels, Progress
from owl_core.workspace import edits, recording
from owl_core.workspace.labels import Plan, Rows
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.store import EncoderSwitchedError, Store


class _Adder:
    """Adds rows in two steps, so that the workspace is locked only briefly.

    The constructor encodes the texts that the state `before` lacks. `plan` encodes any that another writer's change
    has made necessary since.
    """

    def __init__(
        self, before: Snapshot, encoder: Encoder, rows: Rows, given: Floats | None, progress: Progress | None
    ) -> None:
        self._encoder, self._rows, self._progress, self._are_given = encoder, rows, progress, given is not None
        self.vectors = np.zeros((len(rows.texts), encoder.dimension), np.float32) if given is None else given
        self.prepared: dict[int, str] = {}
        self._before, self._planned = before, self._encoded_plan(before)

    def plan(self, now: Snapshot) -> tuple[Plan, AddReport]:
        if now.revision != self._before.revision:
            self._before, self._planned = now, self._encoded_plan(now)
        return self._planned

    def _encoded_plan(self, state: Snapshot) -> tuple[Plan, AddReport]:
        plan, report = self._rows.plan(state)
        needed = (each.row for each in plan.relabellings if each.needs_vector)
        missing = {row: prepare(plan.texts[row]) for row in needed if row not in self.prepared}
        if missing and not self._are_given:
            self.vectors[list(missing)] = self._encoder.encode_prepared(missing.values(), self._progress)
        self.prepared |= missing
        return plan, report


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
    adder = _Adder(store.snapshot(), encoder, rows, given, progress)
    switch = edits.EncoderSwitch(store, encoder, None) if switching else None
    with store.change() as (now, writer):
        other_encoder = now.settings.encoder != encoder.name
        if other_encoder and not (switch and now.encoder_is_open):
            raise EncoderSwitchedError
        plan, report = adder.plan(now)
        if not report.changes_anything and not plan.assistant_labels:
            return report
        if switch:
            switch.write(now, writer)
        if named and now.encoder_is_open:
            writer.set("encoder_named", True)
        recording.write_labels(now, writer, encoder, plan, adder.vectors, prepared=adder.prepared)
        if set(rows.sources) == {"assistant"}:
            deed = f"Store the assistant's labels of {counted(len(rows.texts), 'text')}"
        else:
            deed = _in_words(report)
        writer.description = deed + (f", with the {encoder.name} encoder" if other_encoder else "")
    return report


def encode_and_add(
    store: Store, present: Callable[[], Encoder], rows: Rows, given: ArrayLike | None, progress: Progress | None
) -> AddReport:
    """Add rows with the `given` vectors of the `present` encoder, or else with the encoder for their language."""
    if given is not None:
        encoder = present()
        return add(store, encoder, rows, encoder.vectors_of(rows.texts, given), named=True)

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


def _in_words(report: AddReport) -> str:
    deeds = [f"add {counted(report.total, 'example')} to {edits.naming(list(report.added))}"] if report.added else []
    if report.counter_examples:
        verb = "store" if report.guesses else "confirm"
        deeds.append(f"{verb} {counted(report.counter_examples, 'text')} as belonging to no class")
    if report.moved and report.added:
        deeds.append(f"take {counted(report.moved, 'example')} from other classes")
    if empty := [label for label in report.new_classes if label not in report.added]:
        deeds.append(f"add {edits.naming(empty)} with no examples")
    if described := [label for label in report.described if label not in empty]:
        deeds.append(f"describe {edits.naming(described)}")
    if report.confirmed:
        deeds.append(f"check {counted(report.confirmed, 'guess')}")
    if report.replaced and not deeds:
        deeds.append(f"remove {counted(report.replaced, 'guess')}")
    if report.moved and not deeds:
        deeds.append(f"take {counted(report.moved, 'example')} out of a class")
    if report.sentiments:
        deeds.append(f"save {counted(report.sentiments, 'sentiment')}")
    words = ", and ".join(deeds) or f"mark {counted(report.checked, 'text')} as checked"
    return words[0].upper() + words[1:]
