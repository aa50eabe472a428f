"""Switching a workspace to another matcher, and with it perhaps to another encoder."""

from collections.abc import Iterable

from owl_core._types import Floats, Progress
from owl_core.encoders import Encoder, encode_names
from owl_core.memory._store import Store
from owl_core.memory._writer import as_blob


def switch_model(
    store: Store, contents: bytes | None, encoder: Encoder, description: str, progress: Progress | None
) -> None:
    """Store a model's file, or with None remove it. `encoder` is the one that the workspace has from then on."""
    vectors: dict[str, Floats] = {}

    def encode_missing(texts: Iterable[str]) -> None:
        missing = [text for text in dict.fromkeys(texts) if text not in vectors]
        vectors.update(zip(missing, encoder.encode(missing, progress), strict=True))

    before, inbox = store.with_inbox()
    if before.settings.encoder != encoder.name:  # The slow part, while others can still read and write.
        encode_missing(text for seen in before.memory.classes for text in seen.texts)
        encode_missing([*before.counter_examples.texts, *inbox.texts])
    with store.change() as (now, writer):
        if (contents, encoder.name) == (now.model, now.settings.encoder):
            return
        writer.description = f"Switch to: {description}"
        writer.retire_all("models")
        if contents is not None:
            writer.insert("models", contents=contents)
        if now.settings.encoder == encoder.name:
            return
        writer.set("encoder", encoder.name)
        classes = now.memory.classes
        names = encode_names(encoder, [seen.name for seen in classes], [seen.description for seen in classes])
        for seen, name_vector in zip(classes, names, strict=True):
            writer.revise("classes", seen.id, name_vector=as_blob(name_vector))
        for table in ("examples", "counter_examples", "inbox"):
            texts = writer.texts_by_id(table)
            encode_missing(texts.values())
            for id, text in texts.items():
                writer.revise(table, id, vector=as_blob(vectors[text]))
