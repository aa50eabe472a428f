"""Meta-training on a user's classes, and the comparison that says whether it was worth it."""

from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from owl_core.encoders import PRESETS
from owl_core.experiments.dataset import Dataset
from owl_core.experiments.folder import MODEL_FILE, Training
from owl_core.experiments.resources import Resources
from owl_core.experiments.settings import TrainSettings
from owl_core.experiments.trial import Trial
from owl_core.matchers import Matcher
from owl_core.model import Model, read_model, shipped_model
from owl_core.review.metrics import F1
from owl_core.training.corpus import Corpus
from owl_core.training.monitor import Epoch, Monitor, Report
from owl_core.training.paper import Variant
from owl_core.utils.files import write_whole

_TRIALS = 3
_WITH_ENCODER = {"fast": "", "bilstm": " with its own BiLSTM encoder"}


def run(dataset: Dataset, settings: TrainSettings, folder: Path, monitor: Monitor, current: bytes | None) -> Training:
    preset = settings.encoder if settings.encoder in PRESETS else "fast"
    rival = shipped_model(preset) if current is None else read_model(current)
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
    model = Model(
        resources.encoder, matcher, f"The {kind} matcher{encoder}, k = {k}, n = {n}, trained on {dataset.name}"
    )

    comparing.progress(0, 1, curve)
    test = resources.test(model.encoder)
    new = _score(matcher, test)
    old = _score(rival.matcher, resources.test(rival.encoder))
    write_whole(folder / MODEL_FILE, model.to_bytes())
    comparing.progress(1, 1, curve)
    return Training(model.description, tuple(curve), len(test.names), new, old)


def _score(matcher: Matcher, test: Corpus) -> F1:
    trials = (Trial.of(test, 1 / 3, number) for number in range(_TRIALS))
    scores = [astuple(trial.score_matcher(matcher, test, len(test.names) // 2)) for trial in trials]
    return F1(*np.mean(scores, axis=0).tolist())
