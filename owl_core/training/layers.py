"""The parts that the paper's networks share: word embeddings, dropout, the BiLSTM and convolutions."""

import torch
from torch import Tensor, nn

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
