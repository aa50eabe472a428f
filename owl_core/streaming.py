"""Classifying a file of any length, a chunk at a time."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import pandas as pd

from owl_core import tables
from owl_core.classifier import Classifier, store_of
from owl_core.results import Outcome, Prediction, Sentiment, lacks_sentiment
from owl_core.tables.choosing import Choice, choose_texts
from owl_core.tables.columns import check_lengths, joined
from owl_core.tables.writing import with_assistant_labels
from owl_core.utils.levels import has_levels
from owl_core.utils.types import Progress

Predictor = Callable[[Classifier, Iterable[list[str]]], Iterator[list[Prediction]]]
"""A function that classifies batches of texts in order. To bound memory, it may read only a few batches ahead."""


def predict(classifier: Classifier, batches: Iterable[list[str]]) -> Iterator[list[Prediction]]:
    """Classify each batch in this process. This is the default `Predictor`."""
    return (classifier.predict(batch) for batch in batches)


@dataclass
class Run:
    """One pass that classifies a file, with counts of the outcomes so far."""

    file: tables.TableFile
    text_column: str | Sequence[str] = ()
    """The column of texts, or several to join. By default it is detected from the first chunk."""
    keep_rejected: bool = False
    workspace: Classifier | None = None
    """If this workspace remembers a column of texts for such a file, that column is the default."""
    class_columns: bool = False
    """Whether each class gets a column of 0 and 1, in place of `prediction`."""
    fill_unsure: bool = False
    """Whether unsure rows get their likeliest class, marked under `outcome`."""
    choice: Choice = field(init=False)
    outcomes: Counter[Outcome] = field(default_factory=Counter, init=False)
    needs_encoder: Counter[str] = field(default_factory=Counter, init=False)
    """The number of texts that were rejected for their language, by the preset that would read them."""
    without_sentiment: int = field(default=0, init=False)
    """The number of texts that got a class, but no sentiment because of their language."""
    rejected_texts: dict[str, None] = field(default_factory=dict, init=False)
    """Each rejected text once, in order, if `keep_rejected`."""
    revision: int | None = field(default=None, init=False)
    """The revision of the workspace that gives the answers. It is set when the pass begins."""

    def __post_init__(self) -> None:
        store = store_of(self.workspace) if self.workspace else None
        self.choice = choose_texts(tables.as_text(next(self.file.chunks())), self.text_column, store)
        self.text_column = self.choice.columns

    @property
    def done(self) -> int:
        return self.outcomes.total()

    @property
    def rejected(self) -> int:
        return self.done - self.outcomes["accepted"]

    def results(
        self, classifier: Classifier, predictor: Predictor = predict, progress: Progress | None = None
    ) -> Iterator[pd.DataFrame]:
        """Yield each chunk with its result columns. A change to the workspace meanwhile affects none of them."""
        waiting: deque[tuple[pd.DataFrame, list[str]]] = deque()  # `itertools.tee` would hold on to dozens of chunks.

        def batches() -> Iterator[list[str]]:
            for chunk in self.file.chunks():
                texts = self._texts(chunk)
                waiting.append((chunk, texts))
                yield texts

        view = classifier.frozen()
        self.revision, parents = view.revision, has_levels(view.classes)
        for predictions in predictor(view, batches()):
            chunk, texts = waiting.popleft()
            self._count(texts, predictions)
            if progress:
                progress(self.done, self.file.rows)
            results = tables.with_predictions(chunk, predictions, parents=parents, multi_label=view.multi_label)
            results = with_assistant_labels(results, store_of(view).snapshot(), texts.copy)
            if self.fill_unsure:
                results = tables.with_unsure_filled(results, view.multi_label)
            if self.class_columns:
                results = tables.with_class_columns(results, view.classes)
            if view.sentiment:
                sentiments = self._sentiments(view, texts, predictions)
                results = tables.with_sentiments(results, sentiments, view.classes if view.multi_label else None)
            yield results

    def collect(self, classifier: Classifier, progress: Progress | None = None) -> int:
        """Put `rejected_texts` in the inbox, as one change, and return how many were new to it."""
        texts = list(self.rejected_texts)
        return classifier.collect(texts, classifier.encoder.encode(texts, progress))

    def _texts(self, chunk: pd.DataFrame) -> list[str]:
        columns = list(self.text_column)
        texts = joined(tables.as_text(chunk[columns]), columns)
        check_lengths(texts, self.file.origin)
        return texts.tolist()

    def _sentiments(
        self, view: Classifier, texts: list[str], predictions: list[Prediction]
    ) -> list[dict[str, Sentiment]]:
        """Return the sentiments of the classes that the results show, which include those that are filled in."""
        labels = [
            [each.best_label] if self.fill_unsure and each.outcome == "unsure" and each.best_label else each.labels
            for each in predictions
        ]
        found = view.sentiments(texts, labels)
        self.without_sentiment += sum(map(lacks_sentiment, found))
        return found

    def _count(self, texts: list[str], predictions: list[Prediction]) -> None:
        self.outcomes.update(prediction.outcome for prediction in predictions)
        self.needs_encoder.update(prediction.needs_encoder for prediction in predictions if prediction.needs_encoder)
        if self.keep_rejected:
            answered = zip(texts, predictions, strict=True)
            self.rejected_texts |= dict.fromkeys(text for text, prediction in answered if prediction.rejected)
