"""semantic-router's `IndexedRouter`: a route scores the mean cosine of its utterances among the nearest five.

It rejects nothing until it is given a threshold. Its own `fit` calibrates the best score by a rising curve, which
amounts to one threshold on that score, so tuning the threshold covers it.
"""

from semantic_router import IndexedRouter, Route
from semantic_router.encoders import HuggingFaceEncoder

from benchmarks.peers.protocol import MODEL, Answer, Task


class Adapter:
    def __init__(self, task: Task) -> None:
        self._encoder = HuggingFaceEncoder(name=MODEL, device="cpu")

    def fit(self, texts: list[str], labels: list[str]) -> None:
        utterances: dict[str, list[str]] = {}
        for text, label in zip(texts, labels, strict=True):
            utterances.setdefault(label, []).append(text)
        routes = [Route(name=label, utterances=examples) for label, examples in utterances.items()]
        self._router = IndexedRouter(encoder=self._encoder, routes=routes)

    def answer(self, texts: list[str]) -> list[Answer]:
        return [Answer(choice.name, [choice.confidence]) for choice in map(self._router, texts)]

    def decide(self, text: str) -> object:
        return self._router(text)
