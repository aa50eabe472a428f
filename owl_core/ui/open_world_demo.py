"""The figures of the page *Open-world demo*. They are computed on classifiers of its own, in memory."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from time import perf_counter
from typing import Any

from owl_core.accepting_proposals import accept
from owl_core.classifier import Classifier
from owl_core.discovery.proposals import Proposal
from owl_core.errors import OwlError
from owl_core.results import Prediction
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
    """The demo's results before the presenter accepts a proposed class."""

    class_sizes: dict[str, int]
    stream: list[Answer]
    rejected: list[Answer]
    proposals: list[Proposal]
    """Their indices are positions in `rejected`."""
    chosen: Proposal
    fresh_texts: list[str]
    """Texts on the chosen group's subject that are neither in the stream nor ever stored."""


@dataclass(frozen=True, slots=True)
class Ending:
    """The demo's results after the proposed class has been accepted."""

    seconds: float
    """The time that it took to encode the group and add it as a class."""
    same: list[Answer]
    fresh: list[Answer]


@dataclass(frozen=True, slots=True)
class Week:
    texts: list[str]
    new: list[Proposal] | None
    """The subjects that the weeks before it lack, or None for the first week."""


@dataclass(frozen=True, slots=True)
class Weeks:
    """The demo's last step, in which a new subject appears after some ordinary weeks."""

    weeks: list[Week]
    subject: Proposal
    """The surest of the subjects that are new in the last week."""
    misfiled: int
    """How many of its texts an existing class accepted."""
    accepted: int
    """How many of the last week's texts go to it once it is a class."""


def begin() -> Opening:
    """Classify the incoming texts, and choose the best proposal for which the demo has fresh texts."""
    incoming, held_back = read_table(demo.INCOMING), read_table(demo.HELD_BACK)
    kind_of = dict(zip(incoming["text"], incoming["expected"], strict=True))
    with demo.TICKETS.new_classifier() as classifier:
        stream = _answers(classifier, incoming["text"].tolist())
        rejected = [answer for answer in stream if answer.open_world.rejected]
        proposals = classifier.discover(answer.text for answer in rejected)
        class_sizes = classifier.class_sizes

    for proposal in proposals:
        [(kind, _)] = Counter(kind_of[text] for text in proposal.texts).most_common(1)
        if fresh := [text for text in held_back["text"][held_back["label"] == kind] if text not in kind_of]:
            return Opening(class_sizes, stream, rejected, proposals, proposal, fresh)
    raise OwlError("The demo's rejected texts form no group. Reinstall OWL to restore its demo files.")


def add_the_class(opening: Opening) -> Ending:
    """Add the chosen group as a class, time that, and classify again."""
    group = list(opening.chosen.texts)
    with demo.TICKETS.new_classifier() as classifier:
        start = perf_counter()
        accept(classifier, [(opening.chosen.name, group)])
        seconds = perf_counter() - start
        return Ending(seconds, _answers(classifier, group), _answers(classifier, opening.fresh_texts))


def weeks_go_by() -> Weeks:
    """Compare each week's tickets with all before them, and make a class of what is new in the last."""
    table = read_table(demo.WEEKS)
    mondays = [day - timedelta(day.weekday()) for day in map(date.fromisoformat, table["date"])]
    weeks: list[Week] = []
    with demo.TICKETS.new_classifier() as classifier:
        for monday in sorted(set(mondays)):
            texts = [text for text, its in zip(table["text"], mondays, strict=True) if its == monday]
            earlier = [text for week in weeks for text in week.texts]
            weeks.append(Week(texts, classifier.emerging(texts, earlier) if earlier else None))
        if not (new := weeks[-1].new):
            raise OwlError("Nothing is new in the demo's last week. Reinstall OWL to restore its demo files.")
        subject = new[0]
        misfiled = sum(not answer.rejected for answer in classifier.predict(subject.texts))
        accept(classifier, [(subject.name, subject.texts)])
        accepted = sum(answer.label == subject.name for answer in classifier.predict(weeks[-1].texts))
    return Weeks(weeks, subject, misfiled, accepted)


def _answers(classifier: Classifier, texts: list[str]) -> list[Answer]:
    vectors, rival = classifier.encoder.encode(texts), _closed_world()
    labels, chances = rival.predict(vectors).tolist(), rival.predict_proba(vectors).max(axis=1).tolist()
    closed = [Prediction(label, chance, threshold=0) for label, chance in zip(labels, chances, strict=True)]
    return [Answer(*parts) for parts in zip(texts, classifier.predict(texts, vectors), closed, strict=True)]


@cache
def _closed_world() -> Any:
    """Fit a logistic regression on OWL's own vectors. Cross-validation chooses its regularisation, to be fair to it."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV

    _, labels, vectors = demo.TICKETS.encoded_examples
    search = GridSearchCV(LogisticRegression(max_iter=1000), {"C": [1, 10, 100, 1000]}, scoring="neg_log_loss", cv=3)
    return search.fit(vectors, labels)
