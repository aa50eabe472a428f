"""The parts that the paper's networks share: word embeddings, dropout, the BiLSTM and convolutions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, cast

import numpy as np
import torch
from torch import Tensor, nn

from owl_core.encoders import Transformer, load_encoder
from owl_core.encoders.bilstm import WINDOW, Vocabulary
from owl_core.errors import OwlError
from owl_core.training.fit import DEVICE
from owl_core.utils.text import canonical
from owl_core.utils.types import Floats

_GLOVE_SPREAD = 0.4  # Of one coordinate. The token table's is a tenth of that, too faint for an LSTM to learn from.


@dataclass(frozen=True)
class Lexicon:
    """A vocabulary with a vector for each word."""

    vocabulary: Vocabulary
    embedding: Floats
    """The word vectors, as `(1 + words) × width`. They are never trained. The first row, for unknown words, is zero."""

    @classmethod
    def of(cls, texts: Sequence[str], glove: Path | None = None) -> Self:
        vocabulary = Vocabulary.of(map(canonical, texts))
        if not vocabulary.words:
            raise OwlError("No word appears twice in these texts, so a BiLSTM can't learn from them. Add more texts.")
        if glove:
            vectors = _read_glove(glove, vocabulary.words)
        else:
            vectors = cast(Transformer, load_encoder("fast")).word_vectors(vocabulary.words)
            vectors *= _GLOVE_SPREAD / vectors.std()
        return cls(vocabulary, np.pad(vectors, [(1, 0), (0, 0)]))


class Sequences:
    """Texts, cut at 120 tokens as in the paper, ready to be drawn in batches."""

    def __init__(self, lexicon: Lexicon, texts: Sequence[str]) -> None:
        rows = [torch.tensor(lexicon.vocabulary.numbers(canonical(text))[:WINDOW]) for text in texts]
        self.lengths = torch.tensor([len(row) for row in rows])
        self._numbers = nn.utils.rnn.pad_sequence(rows, batch_first=True).to(DEVICE)
        self._embedding = torch.from_numpy(lexicon.embedding).to(DEVICE)

    def __getitem__(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Return `rows × steps × width`, padded with zeros, and the lengths."""
        lengths = self.lengths[rows]
        numbers = self._numbers[rows, : int(lengths.max())]
        return nn.functional.embedding(numbers, self._embedding), lengths.to(DEVICE)


def _read_glove(path: Path, words: Sequence[str]) -> Floats:
    """Read lines of a word and its numbers. A word that the file lacks gets zeros."""
    wanted, found, width, number = set(words), {}, 0, 0
    remedy = "Use an unpacked GloVe text file, such as glove.840B.300d.txt."
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(file, start=1):  # noqa: B007 (the message below names the line)
                width = width or line.rstrip().count(" ")
                word, *values = line.rstrip().rsplit(" ", width)  # A few of GloVe's words hold spaces.
                if word in wanted:
                    found[word] = np.array(values, dtype=np.float32).reshape(width)
    except OSError as error:
        raise OwlError(f"{path} can't be read: {error.strerror}. {remedy}") from error
    except ValueError as error:
        raise OwlError(f"Line {number} of {path} is not a word and {width} numbers. {remedy}") from error
    if not found or width < 2:
        raise OwlError(f"{path} has a vector for none of the words in these texts. {remedy}")
    return np.stack([found.get(word, np.zeros(width, dtype=np.float32)) for word in words])


_COIN_TOSSES = 2.0 * (torch.arange(256)[:, None] >> torch.arange(8) & 1)


class HalfDropout(nn.Module):
    """Dropout of 0.5 that draws one random bit a unit. On a CPU, torch's own costs as much as the layer before it."""

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training:
            return inputs
        tosses = torch.randint(256, (-(-inputs.numel() // 8),), device=inputs.device)
        mask = nn.functional.embedding(tosses, _COIN_TOSSES.to(inputs.device))
        return inputs * mask.flatten()[: inputs.numel()].view_as(inputs)


class BiLSTM(nn.Module):
    """A BiLSTM that returns the final states of both directions. `utils.arrays.bilstm` does the same in numpy.

    Two plain LSTMs on padded input give what one bidirectional LSTM gives on packed input, and on a CPU much sooner.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(inputs, outputs // 2, batch_first=True)
        self.backwards = nn.LSTM(inputs, outputs // 2, batch_first=True)

    def forward(self, sequences: Tensor, lengths: Tensor | None = None) -> Tensor:
        """Turn `sequences × steps × inputs`, padded at the end, into `sequences × outputs`."""
        count, steps, _ = sequences.shape
        rows = torch.arange(count, device=sequences.device)
        last = torch.full_like(rows, steps - 1) if lengths is None else lengths - 1
        mirrored = sequences[rows[:, None], (last[:, None] - torch.arange(steps, device=last.device)).clamp(min=0)]
        return torch.cat([self.forwards(sequences)[0][rows, last], self.backwards(mirrored)[0][rows, last]], dim=1)


class Recurrent(nn.Module):
    """The paper's Table 1: dropout → BiLSTM → ReLU."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.dropout, self.lstm = HalfDropout(), BiLSTM(inputs, outputs)

    def forward(self, embedded: Tensor, lengths: Tensor) -> Tensor:
        return torch.relu(self.lstm(self.dropout(embedded), lengths))


class Convolutional(nn.Module):
    """DOC's features: filters of widths 3, 4 and 5, each pooled by its maximum over the text."""

    def __init__(self, inputs: int, filters: int) -> None:
        super().__init__()
        self.filters = nn.ModuleList(nn.Conv1d(inputs, filters, width) for width in (3, 4, 5))

    def forward(self, embedded: Tensor, lengths: Tensor) -> Tensor:
        # A window starts at each word, and none in the padding, so a text's features don't depend on its batch.
        padded, steps = nn.functional.pad(embedded.transpose(1, 2), (0, 4)), embedded.shape[1]
        features = torch.cat([convolve(padded)[..., :steps] for convolve in self.filters], dim=1).relu()
        return (features * (torch.arange(steps, device=lengths.device) < lengths[:, None, None])).amax(dim=2)
