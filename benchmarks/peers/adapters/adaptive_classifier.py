"""adaptive-classifier: prototypes blended with a small trained head, rejecting by `abstain_ood=True`.

Its README gives two ways to abstain, by distance and by confidence, so both scores are offered for tuning.
"""

from adaptive_classifier import AdaptiveClassifier

from benchmarks.peers.protocol import MODEL, Answer, Task


class Adapter:
    def __init__(self, task: Task) -> None:
        self._classifier = AdaptiveClassifier(MODEL, device="cpu", seed=task.seed)

    def fit(self, texts: list[str], labels: list[str]) -> None:
        self._classifier.add_examples(texts, labels)

    def answer(self, texts: list[str]) -> list[Answer]:
        return [self._answer(text) for text in texts]

    def decide(self, text: str) -> object:
        return self._classifier.predict(text, k=1, abstain_ood=True)

    def _answer(self, text: str) -> Answer:
        # `abstain_ood=True` makes this same comparison, but hides the distance and a rejected text's best class.
        [(label, confidence)] = self._classifier.predict(text, k=1)
        distance = float(self._classifier.ood_score(text))
        return Answer(label, [-distance, float(confidence)], distance > self._classifier.config.ood_threshold)
