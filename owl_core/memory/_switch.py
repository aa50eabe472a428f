"""Switching a workspace to another matcher, and with it perhaps to another encoder."""

from owl_core._types import Floats, Progress
from owl_core.encoders import Encoder, encode_names
from owl_core.memory._reader import Snapshot
from owl_core.memory._store import Store
from owl_core.memory._writer import as_blob


def switch_model(
    store: Store, contents: bytes | None, encoder: Encoder, description: str, progress: Progress | None
) -> None:
    """Store a model's file, or with None remove it. `encoder` is the one that the workspace has from then on."""
    vectors: dict[str, Floats] = {}

    def encode_missing(state: Snapshot) -> None:
        if state.settings.encoder != encoder.name:
            missing = list({text: None for seen in state.memory.classes for text in seen.texts if text not in vectors})
            vectors.update(zip(missing, encoder.encode(missing, progress), strict=True))

    encode_missing(store.snapshot())  # The slow part, while others can still read and write.
    with store.change() as (now, writer):
        if contents == now.model:
            return
        writer.description = f"Switch to: {description}"
        writer.retire_all("models")
        if contents is not None:
            writer.insert("models", contents=contents)
        if now.settings.encoder == encoder.name:
            return
        encode_missing(now)
        writer.set("encoder", encoder.name)
        names = encode_names(encoder, [seen.name for seen in now.memory.classes])
        for seen, name_vector in zip(now.memory.classes, names, strict=True):
            writer.revise("classes", seen.id, name_vector=as_blob(name_vector))
            for id, text in zip(seen.ids.tolist(), seen.texts, strict=True):
                writer.revise("examples", id, vector=as_blob(vectors[text]))
