"""Meta-training on a user's classes, and the comparison that says whether it was worth it."""

from dataclasses import replace
from pathlib import Path

from owl_core.experiments.cells import Resources
from owl_core.experiments.dataset import Dataset, mean_score
from owl_core.experiments.folder import MODEL_FILE, Training
from owl_core.experiments.settings import TrainSettings
from owl_core.model import Model
from owl_core.training.monitor import Epoch, Monitor, Report
from owl_core.training.paper import Variant
from owl_core.utils.files import write_whole

_WITH_ENCODER = {"fast": "", "bilstm": " with its own BiLSTM encoder"}


def run(dataset: Dataset, settings: TrainSettings, folder: Path, monitor: Monitor, current: bytes | None) -> Training:
    rival = settings.rival(current)
    curve: list[Epoch] = []

    def keep_curve(report: Report) -> None:
        curve[:] = report.curve
        monitor.listener(report)

    costs = {"Preparing": 10 if settings.encoder == "bilstm" else 1, "Matcher": 4, "Comparing": 1}
    preparing, training, comparing = monitor.stages(costs)
    k, n, kind = settings.k, settings.n, settings.matcher
    resources = Resources(dataset, settings, settings.encoder, Variant(k, n), folder, preparing)
    matcher = resources.matcher(kind, f"{kind}-k{k}-n{n}-kept", k, n, 0, replace(training, listener=keep_curve))
    encoder = _WITH_ENCODER.get(settings.encoder, f" with the encoder {Path(settings.encoder).name}")
    description = f"The {kind} matcher{encoder}, k = {k}, n = {n}, trained on {dataset.name}"
    model = Model(resources.encoder, matcher, description)

    comparing.progress(0, 1, curve)
    test = resources.test(model.encoder)
    new = mean_score(matcher, test)
    old = mean_score(rival.matcher, resources.test(rival.encoder))
    write_whole(folder / MODEL_FILE, model.to_bytes())
    comparing.progress(1, 1, curve)
    return Training(description, tuple(curve), len(test.names), new, old)
