"""The least data and training with which an experiment runs, for tests of everything but its scores."""

from dataclasses import replace

from owl_core.experiments import Dataset, datasets
from owl_core.experiments.settings import PACES
from owl_core.training.run import Schedule

_BRIEF = Schedule(5e-3, 32, epochs=3, patience=3, steps=3)
BRIEF_PACE = replace(PACES["quick"], width=16, meta_classifier=_BRIEF, text_networks=_BRIEF)


def few_intents(classes=20, examples=5):
    chosen = list(datasets.BUILTIN.dataset().classes.items())[:classes]
    texts, labels = zip(*((text, label) for label, its in chosen for text in its[:examples]), strict=True)
    return Dataset("intents.csv", texts, labels)
