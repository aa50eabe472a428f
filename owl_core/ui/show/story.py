"""What happens in the open-world demo. All of it is computed on classifiers of its own, in memory."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from time import perf_counter
from typing import Any

from owl_core.classifier import Classifier
from owl_core.errors import OwlError
from owl_core.results import Prediction
from owl_core.review.discovery import Proposal
from owl_core.tables import read_table
from owl_core.ui.shell import demo


@dataclass(frozen=True, slots=True)
class Answer:
    """What OWL says of a text, and what a classifier that can't reject says."""

    text: str
    open_world: Prediction
    closed_world: Prediction


@dataclass(frozen=True, slots=True)
class Opening:
    """The story up to the click."""

    class_sizes: dict[str, int]
    stream: list[Answer]
    rejected: list[Answer]
    proposals: list[Proposal]
    """Their indices are positions in `rejected`."""
    chosen: Proposal
    fresh_texts: list[str]
    """Of the chosen group's kind, but neither in the stream nor ever stored."""

    @property
    def group(self) -> list[str]:
        return list(self.chosen.texts)


@dataclass(frozen=True, slots=True)
class Ending:
    """The story after the click."""

    seconds: float
    """To encode the group and add it as a class."""
    same: list[Answer]
    fresh: list[Answer]


def begin() -> Opening:
    """Classify the incoming texts, and choose the best proposal for which the demo has fresh texts."""
    incoming, held_back = read_table(demo.INCOMING), read_table(demo.HELD_BACK)
    kind_of = dict(zip(incoming["text"], incoming["expected"], strict=True))
    with demo.new_classifier() as classifier:
        stream = _answers(classifier, incoming["text"].tolist())
        rejected = [answer for answer in stream if answer.open_world.rejected]
        proposals = classifier.discover(answer.text for answer in rejected)
        class_sizes = classifier.class_sizes

    for proposal in proposals:
        [(kind, _)] = Counter(kind_of[text] for text in proposal.texts).most_common(1)
        if fresh := [text for text in held_back["text"][held_back["label"] == kind] if text not in kind_of]:
            return Opening(class_sizes, stream, rejected, proposals, proposal, fresh)
    raise OwlError("The demo's rejected texts form no group. Reinstall OWL to restore its demo files.")


def accept(opening: Opening) -> Ending:
    """Add the chosen group as a class, against the clock, and classify again."""
    group = opening.group
    with demo.new_classifier() as classifier:
        start = perf_counter()
        classifier.add(group, [opening.chosen.name] * len(group))
        seconds = perf_counter() - start
        return Ending(seconds, _answers(classifier, group), _answers(classifier, opening.fresh_texts))


def _answers(classifier: Classifier, texts: list[str]) -> list[Answer]:
    vectors, rival = classifier.encoder.encode(texts), _closed_world()
    labels, chances = rival.predict(vectors).tolist(), rival.predict_proba(vectors).max(axis=1).tolist()
    closed = [Prediction(label, chance, threshold=0) for label, chance in zip(labels, chances, strict=True)]
    return [Answer(*parts) for parts in zip(texts, classifier.predict(texts, vectors), closed, strict=True)]


@cache
def _closed_world() -> Any:
    """Fit a logistic regression on OWL's own vectors. Cross-validation, not we, settles how sure of itself it is."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV

    _, labels, vectors = demo.encoded_examples()
    search = GridSearchCV(LogisticRegression(max_iter=1000), {"C": [1, 10, 100, 1000]}, scoring="neg_log_loss", cv=3)
    return search.fit(vectors, labels)
