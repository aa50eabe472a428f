"""OWL through its public API, with its defaults."""

from benchmarks.peers.protocol import Answer, Task
from owl_core import Classifier


class Adapter:
    def __init__(self, task: Task) -> None:
        self._classifier = Classifier()
        # The peers load their models before the stopwatch starts, so anything that OWL loads lazily must too.
        self._classifier.encoder.encode(["ready"])

    def fit(self, texts: list[str], labels: list[str]) -> None:
        self._classifier.add(texts, labels)

    def answer(self, texts: list[str]) -> list[Answer]:
        return [Answer(p.best_label, [p.probability], p.label is None) for p in self._classifier.predict(texts)]

    def decide(self, text: str) -> object:
        return self._classifier.predict([text])
