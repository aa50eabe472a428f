"""Logistic regression on the frozen encoder's vectors, scored by the likeliest class's probability."""

from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression

from benchmarks.peers.protocol import MODEL, Answer, Task

# On vectors of unit length the default, 1, keeps nearly every probability far below a threshold of 0.5.
INVERSE_REGULARISATION = 100


class Adapter:
    def __init__(self, task: Task) -> None:
        self._encoder = SentenceTransformer(MODEL, device="cpu")
        self._head = LogisticRegression(C=INVERSE_REGULARISATION, max_iter=1000)

    def fit(self, texts: list[str], labels: list[str]) -> None:
        self._head.fit(self._encoder.encode(texts, normalize_embeddings=True), labels)

    def answer(self, texts: list[str]) -> list[Answer]:
        probabilities = self._head.predict_proba(self._encoder.encode(texts, normalize_embeddings=True))
        return [Answer(str(self._head.classes_[row.argmax()]), [float(row.max())]) for row in probabilities]

    def decide(self, text: str) -> object:
        return self.answer([text])
