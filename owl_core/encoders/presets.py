"""The pretrained encoders that OWL ships a matcher for, and how their files are found or downloaded."""

from dataclasses import dataclass
from pathlib import Path

from owl_core.encoders.files import ModelFile


@dataclass(frozen=True)
class Preset:
    name: str
    summary: str
    weights: ModelFile
    tokenizer: ModelFile
    dimension: int
    window: int
    """The most tokens that the model reads at once, including its start and end tokens."""

    @property
    def ranges(self) -> Path:
        """The file with the largest value that each input of each linear layer takes."""
        return Path(__file__).parent / "ranges" / f"{self.name}.safetensors"


def _pinned(model: str, revision: str, weights: str, tokenizer: str) -> tuple[ModelFile, ModelFile]:
    repository = f"sentence-transformers/{model}"
    return (
        ModelFile(repository, revision, "model.safetensors", weights),
        ModelFile(repository, revision, "tokenizer.json", tokenizer),
    )


_FAST = _pinned(
    "all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
)
_ACCURATE = _pinned(
    "all-mpnet-base-v2",
    "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
    "b8be2c30ba5dd723a6d5ee26d013da103d5408d92ddcb23747622f9e48f1d842",
)
_MULTILINGUAL = _pinned(
    "paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
)

PRESETS = {
    preset.name: preset
    for preset in (
        Preset("fast", "English; a 90 MB download", *_FAST, dimension=384, window=256),
        Preset("accurate", "English; several times slower; a 440 MB download", *_ACCURATE, dimension=768, window=384),
        Preset("multilingual", "50 languages, mixed at will; a 480 MB download", *_MULTILINGUAL, 384, window=128),
    )
}
