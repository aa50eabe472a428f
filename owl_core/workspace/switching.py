"""Switching a workspace to another matcher, and with it perhaps to another encoder."""

from collections.abc import Iterable

from owl_core.encoders import Encoder, encode_names
from owl_core.utils.types import Floats, Progress
from owl_core.workspace.reader import Snapshot
from owl_core.workspace.rows import as_blob
from owl_core.workspace.store import Store
from owl_core.workspace.writer import Writer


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
        writer.retire_all("models")
        if contents is not None:
            writer.insert("models", contents=contents)
            if now.model is None:
                writer.set("encoder_before_model", None if now.encoder_is_open else now.settings.encoder)
        switch.write(now, writer)
