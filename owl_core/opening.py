"""Opening or creating a workspace. The `Store` is given functions that encode and fit, which it may not import."""

import os
from pathlib import Path

from owl_core.decision.judge import Judge
from owl_core.encoders import goes_by, load_encoder
from owl_core.errors import OwlError
from owl_core.model import encoder_of, shipped_model
from owl_core.workspace import Settings, Snapshot, Store, file


def in_memory(encoder: str | Path | None, multi_label: bool) -> Store:
    load_encoder(encoder or "fast")  # Now, so that the first answer doesn't wait for a download.
    store = Store(file.in_memory(_settings(encoder, multi_label)), None, encoder_of, _fit_of)
    store.encoder_named = bool(encoder)
    return store


def from_bytes(contents: bytes) -> Store:
    return Store(file.from_bytes(contents), None, encoder_of, _fit_of)


def on_disk(path: Path, encoder: str | Path | None, multi_label: bool, create: bool) -> Store:
    """Open or create a workspace file. Refuse it if it lacks the encoder or the `multi_label` that is asked for."""
    named = load_encoder(encoder) if encoder else None
    if create and not os.path.lexists(path):
        file.create(path, _settings(encoder, multi_label))
    store = Store(file.on_disk(path), path, encoder_of, _fit_of)
    store.encoder_named, found = bool(named), store.snapshot().settings
    if named and not goes_by(named, found.encoder):
        problem = f"has the encoder “{found.encoder}”. Open it without naming one; `owl use` can switch it"
    elif multi_label and not found.multi_label:
        problem = "gives each text one class. Open it as it is, and set `multi_label = True`"
    else:
        return store
    store.close()
    raise OwlError(f"{path} {problem}.")


def read_whole(path: Path, earlier: Snapshot | None) -> Store:
    """Open a workspace file and read all of it, except what hasn't changed since `earlier`."""
    connection = file.on_disk(path, earlier.leads_to if earlier else None)
    return Store(connection, path, encoder_of, _fit_of, whole=True, earlier=earlier)


def _settings(encoder: str | Path | None, multi_label: bool) -> Settings:
    name = shipped_model(encoder).encoder.name if encoder else "fast"  # It refuses one that has no shipped matcher.
    return Settings(name, encoder_named=bool(encoder), multi_label=bool(multi_label))


def _fit_of(state: Snapshot) -> bytes | None:
    """Return the fitted model for the store to save."""
    judge = Judge.of(state)
    # The assistant's weight can change while the contents don't, so only a fit with its full weight is stored.
    return judge.scorer.fit.to_bytes() if state.memory.classes and judge.assistant.weight == 1 else None
