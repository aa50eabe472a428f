"""The one training loop: Adam, early stopping on validation loss, and a checkpoint after every epoch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from owl_core.errors import OwlError
from owl_core.training.run import Epoch, Run
from owl_core.utils.files import write_whole
from owl_core.utils.types import Tensors

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_VALIDATION_BATCH = 512


@dataclass(frozen=True)
class Objective:
    """A training objective: the number of cases, and a function that gives the mean loss of a batch of them."""

    size: int
    loss: Callable[[Tensor], Tensor]
    lengths: Tensor | None = None
    """The length of each case, if they are sequences, so that a batch can be drawn from those of similar length."""

    def split(self, share: float) -> tuple["Objective", "Objective"]:
        """Hold out a share of the cases at random, and return the training part and the held-out part."""

        def part(rows: Tensor) -> Objective:
            lengths = None if self.lengths is None else self.lengths[rows]
            return Objective(len(rows), lambda some: self.loss(rows[some]), lengths)

        rows, held = torch.randperm(self.size), max(1, round(self.size * share))
        return part(rows[held:]), part(rows[:held])

    def batches(self, batch: int) -> list[Tensor]:
        rows = torch.randperm(self.size)
        if self.lengths is not None:
            rows = torch.cat([pool[self.lengths[pool].argsort(stable=True)] for pool in torch.split(rows, 16 * batch)])
        batches = torch.split(rows, batch)
        return [batches[number] for number in torch.randperm(len(batches))]


def fit(
    network: nn.Module, training: Objective, validation: Objective, run: Run, rates: Mapping[str, float] | None = None
) -> list[Epoch]:
    """Train `network`, leave it as it was after its best epoch, and return the curve.

    `rates` gives some of its layers, by name, a learning rate of their own.
    """
    schedule = run.schedule
    groups = [
        {"params": [parameter], "lr": (rates or {}).get(name.split(".")[0], schedule.learning_rate)}
        for name, parameter in network.named_parameters()
    ]
    optimiser = torch.optim.Adam(groups, fused=True)
    curve, best = _resume(run.checkpoint, network, optimiser)
    while len(curve) < schedule.epochs and _epochs_since_best(curve) < schedule.patience:
        torch.manual_seed(run.seed * 1000 + len(curve))
        network.train()
        total, batches = 0.0, training.batches(schedule.batch)
        if schedule.steps:
            while len(batches) < schedule.steps:
                batches += training.batches(schedule.batch)
            del batches[schedule.steps :]
        for number, rows in enumerate(batches):
            loss = training.loss(rows)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            total += loss.item() * len(rows)
            run.monitor.progress(len(curve) + number / len(batches), schedule.epochs, curve)
        network.eval()
        curve.append(Epoch(total / sum(map(len, batches)), _mean_loss(validation)))
        if not curve[-1].validation_loss < torch.inf:
            raise OwlError("Training broke down: its loss is no longer a number. Try another seed or pace.")
        if _epochs_since_best(curve) == 0:
            best = {name: tensor.clone() for name, tensor in network.state_dict().items()}
        if run.checkpoint:
            _save(run.checkpoint, network, optimiser, curve, best)
    network.load_state_dict(best)
    network.eval()
    run.monitor.progress(1, 1, curve)
    return curve


def as_numpy(network: nn.Module) -> Tensors:
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


@torch.no_grad()
def _mean_loss(objective: Objective) -> float:
    batches = objective.batches(_VALIDATION_BATCH)
    return sum(objective.loss(rows).item() * len(rows) for rows in batches) / objective.size


def _epochs_since_best(curve: Sequence[Epoch]) -> int:
    losses = [epoch.validation_loss for epoch in curve]
    return len(losses) - 1 - losses.index(min(losses)) if losses else 0


def _save(
    path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, curve: list[Epoch], best: dict[str, Tensor]
) -> None:
    parts = {"now": network.state_dict(), "best": best, **optimiser.state_dict()["state"]}
    tensors = {f"{part}/{name}": tensor for part, named in parts.items() for name, tensor in named.items()}
    tensors["curve/losses"] = torch.tensor([astuple(epoch) for epoch in curve], dtype=torch.float64)
    write_whole(path, safetensors.torch.save(tensors))


def _resume(
    path: Path | None, network: nn.Module, optimiser: torch.optim.Optimizer
) -> tuple[list[Epoch], dict[str, Tensor]]:
    if not path or not path.exists():
        return [], {}
    parts: dict[str, dict[str, Tensor]] = {}
    for key, tensor in safetensors.torch.load(path.read_bytes()).items():
        part, name = key.split("/")
        parts.setdefault(part, {})[name] = tensor
    network.load_state_dict(parts["now"])
    moments = {int(part): named for part, named in parts.items() if part.isdigit()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return [Epoch(*losses) for losses in parts["curve"]["losses"].tolist()], parts["best"]
