"""Nearest neighbours: a class scores the mean cosine of its nearest examples."""

import numpy as np
from sentence_transformers import SentenceTransformer

from benchmarks.peers.protocol import MODEL, Answer, Task

NEIGHBOURS = 5


class Adapter:
    def __init__(self, task: Task) -> None:
        self._encoder = SentenceTransformer(MODEL, device="cpu")

    def fit(self, texts: list[str], labels: list[str]) -> None:
        vectors = np.asarray(self._encoder.encode(texts, normalize_embeddings=True))
        self._classes, numbers = np.unique(labels, return_inverse=True)
        self._examples = [vectors[numbers == number] for number in range(len(self._classes))]

    def answer(self, texts: list[str]) -> list[Answer]:
        queries = np.asarray(self._encoder.encode(texts, normalize_embeddings=True))
        nearest = (np.sort(queries @ examples.T)[:, -NEIGHBOURS:] for examples in self._examples)
        scores = np.column_stack([cosines.mean(axis=1) for cosines in nearest])
        return [Answer(str(self._classes[row.argmax()]), [float(row.max())]) for row in scores]

    def decide(self, text: str) -> object:
        return self.answer([text])
