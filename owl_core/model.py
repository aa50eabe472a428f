"""What meta-training produces: a matcher, with the encoder that it reads, as one safetensors file."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from owl_core.encoders import PRESETS, BiLSTM, Encoder, find, load_encoder
from owl_core.errors import OwlError
from owl_core.matchers import ContextMatcher, Matcher, PaperMatcher, shipped_matcher
from owl_core.memory import Memory, SeenClass
from owl_core.utils.types import Progress, Tensors
from owl_core.workspace import Snapshot, Store, edits

FORMAT = 2
"""The newest format of model files. Only a BiLSTM that splits sentences needs it; other models are written as 1."""
LARGEST_K = 100


@dataclass(frozen=True, eq=False)
class Model:
    encoder: Encoder
    matcher: Matcher
    description: str

    def to_bytes(self) -> bytes:
        """Return a file's contents. A pretrained encoder is only named; one that was trained here is included."""
        kind = "paper" if isinstance(self.matcher, PaperMatcher) else "context"
        format = FORMAT if isinstance(self.encoder, BiLSTM) and self.encoder.vocabulary.by_sentence else 1
        about = {"format": format, "encoder": self.encoder.name, "matcher": kind, "description": self.description}
        tensors = {f"matcher.{name}": tensor for name, tensor in self.matcher.tensors().items()}
        if isinstance(self.encoder, BiLSTM):
            tensors |= {f"encoder.{name}": tensor for name, tensor in self.encoder.tensors.items()}
        return safetensors.numpy.save(tensors | {"about": np.frombuffer(json.dumps(about).encode(), dtype=np.uint8)})


def shipped_model(encoder: str | Path = "fast") -> Model:
    name = load_encoder(encoder).name
    if name not in PRESETS:
        raise OwlError(
            f"OWL ships matchers for its presets ({', '.join(PRESETS)}), but none for “{encoder}”. Train one with "
            f"`owl train builtin --encoder {encoder}`, and switch a workspace to it with `owl use` or `use_model`."
        )
    return _shipped(name)


@cache
def _shipped(preset: str) -> Model:
    return Model(load_encoder(preset), shipped_matcher(preset), f"The shipped matcher, with the {preset} encoder")


def model_of(state: Snapshot) -> Model:
    made_by = state.settings.encoder
    if state.model is None and made_by not in PRESETS:
        raise _lacking(made_by)
    model = _shipped(made_by) if state.model is None else read_model(state.model)
    stored = [*(seen.name_vector for seen in state.memory.classes[:1]), *state.counter_examples.vectors[:1]]
    if model.encoder.name != made_by or any(len(vector) != model.encoder.dimension for vector in stored):
        raise OwlError("This workspace is damaged: its vectors don't fit its encoder. Restore it from a copy.")
    return model


def use_encoder(store: Store, preset: str, progress: Progress | None) -> None:
    chosen = shipped_model(preset)
    edits.switch_model(store, None, chosen.encoder, chosen.description, progress, named=True)


def use_model(store: Store, source: str | Path | bytes | None, progress: Progress | None) -> None:
    """Switch a workspace to a trained model or, with None, back to the preset that it had before."""
    if source is None:
        contents, chosen = None, shipped_for(store.snapshot())
    else:
        chosen = read_model(contents := model_file(source))
    edits.switch_model(store, contents, chosen.encoder, chosen.description, progress, named=False)


def shipped_for(state: Snapshot) -> Model:
    """Return the shipped model that a workspace uses, or would go back to if its trained model were switched off."""
    names = None if state.model is None else state.settings.encoder_before_model, state.settings.encoder
    return _shipped(next((name for name in names if name in PRESETS), "fast"))


def warnings_for_model(contents: bytes, present: Encoder) -> list[str]:
    """Warn if switching to a trained model would replace the workspace's encoder."""
    if (name := read_model(contents).encoder.name) == present.name:
        return []
    warning = f"This model was trained on the encoder “{name}”, which would replace this workspace's “{present.name}”."
    if present.name == "multilingual":
        warning += (
            " Texts that aren't in English may then be rejected. To avoid that, train on the multilingual encoder."
        )
    return [warning]


def warnings_for_encoder(trained_model: bytes | None) -> list[str]:
    """Warn that switching the encoder turns off the trained model, if one is on."""
    if trained_model is None:
        return []
    return [
        "The trained model works only with its own encoder, so it would be switched off, and the matcher that ships "
        "with OWL would take its place."
    ]


def encoder_of(name: str, models: Iterable[bytes]) -> Encoder:
    """Return an encoder that a workspace has or had. One that was trained here is in the file of one of its models."""
    if pretrained := find(name):
        return pretrained
    for contents in models:
        with suppress(OwlError):  # Another model's encoder may be gone from this machine.
            if (encoder := read_model(contents).encoder).name == name:
                return encoder
    raise _lacking(name)


def _lacking(encoder: str) -> OwlError:
    return OwlError(f"This workspace needs the encoder “{encoder}”, which this OWL lacks. Upgrade OWL.")


def model_file(source: str | Path | bytes) -> bytes:
    """Return the contents of a model file, given as such or by its path."""
    try:
        return source if isinstance(source, bytes) else Path(source).expanduser().read_bytes()
    except OSError as error:
        raise OwlError(f"{source!s} can't be read: {error.strerror}. Name a file that `owl train` wrote.") from error


@lru_cache(maxsize=4)
def read_model(contents: bytes) -> Model:
    """Read a model, and try it once, so that a wrong file is refused before anything relies on it."""
    try:
        model = _assemble(safetensors.numpy.load(contents))
        _try_out(model)
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError, ZeroDivisionError) as error:
        raise OwlError("This is not an OWL model, or it is damaged. Use a file that meta-training wrote.") from error
    return model


def _assemble(tensors: Tensors) -> Model:
    def under(prefix: str) -> Tensors:
        return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}

    about = json.loads(tensors["about"].tobytes())
    if about["format"] > FORMAT:
        raise OwlError(f"This model comes from a newer OWL (format {about['format']}). Upgrade OWL.")
    if not 1 <= tensors["matcher.k"].item() <= LARGEST_K or not all(np.isfinite(t).all() for t in tensors.values()):
        raise ValueError("impossible weights")
    encoder = find(about["encoder"]) or BiLSTM(under("encoder."))
    weights = under("matcher.")
    matcher: Matcher
    if about["matcher"] == "paper":
        matcher = PaperMatcher(weights.pop("k").item(), weights, encoder.full_scale)
    else:
        matcher = ContextMatcher.from_tensors(weights)
    return Model(encoder, matcher, str(about["description"]))


def _try_out(model: Model) -> None:
    texts, rows = ["one example", "another"], np.arange(2)
    vectors = model.encoder.encode(texts)
    memory = Memory([SeenClass(0, "a class", vectors[0], rows, texts, rows, vectors)])
    if not np.isfinite(model.matcher.score(memory, texts, vectors).chances()).all():
        raise ValueError("its answers are not numbers")
