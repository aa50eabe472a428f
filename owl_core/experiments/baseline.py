"""What an experiment takes from a workspace: the encoder to start from, and the matcher to beat."""

from dataclasses import dataclass
from typing import Self

from owl_core.classifier import Classifier
from owl_core.encoders import BiLSTM, SentenceEncoder
from owl_core.experiments.settings import EncoderKind
from owl_core.model import shipped_model


@dataclass(frozen=True)
class Baseline:
    """What an experiment takes from a workspace: the encoder to start from, and the matcher to compare with."""

    encoder: EncoderKind
    model: bytes
    """The model file of the matcher in use, whether trained or shipped. It names its own encoder."""

    @classmethod
    def of(cls, classifier: Classifier) -> Self:
        classifier = classifier.frozen()
        encoder = classifier.encoder
        model = classifier.trained_model or shipped_model(encoder.name).to_bytes()
        if isinstance(encoder, SentenceEncoder):
            return cls(encoder.source, model)
        return cls("bilstm" if isinstance(encoder, BiLSTM) else encoder.name, model)
