"""A file's texts, of which each distinct one is encoded once, and matched once for each state of the workspace."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from owl_core.classifier import Classifier
from owl_core.results import OUTCOMES, Prediction
from owl_core.ui.components.feedback import progress_bar
from owl_core.utils.types import Floats

_TEXTS_PER_REPORT = 1024


class Batch:
    """`texts` are the distinct ones, and `positions` has each row's place among them."""

    def __init__(self, column: "pd.Series[str]") -> None:
        self.positions, distinct = pd.factorize(column)
        self.texts: list[str] = distinct.tolist()
        self._column = column
        self._encoded: tuple[str, Floats] | None = None
        self._matched_at: tuple[Classifier, int] | None = None
        self._predictions: list[Prediction] = []
        self.answers = pd.DataFrame()
        """Each row's `Text`, `Closest class` and `Probability`, as of the last `match`. No threshold is in it."""
        self.needs_encoder: Counter[str] = Counter()
        """The number of rows that were rejected for their language, by the preset that would read them."""
        self._if_rejected = np.empty(0, np.int8)

    def vectors(self, classifier: Classifier) -> Floats:
        encoder = classifier.encoder
        if self._encoded is None or self._encoded[0] != encoder.name:
            with progress_bar("Reading the texts") as progress:
                self._encoded = encoder.name, encoder.encode(self.texts, progress)
        return self._encoded[1]

    def match(self, classifier: Classifier) -> None:
        """Bring `answers` up to date."""
        view = classifier.frozen()
        if self._matched_at == (classifier, view.revision):
            return
        vectors, predictions = self.vectors(view), list[Prediction]()
        with progress_bar("Matching the texts to your classes") as progress:
            for start in range(0, len(self.texts), _TEXTS_PER_REPORT):
                progress(start, len(self.texts))
                rows = slice(start, start + _TEXTS_PER_REPORT)
                predictions += view.predict(self.texts[rows], vectors[rows])
        closest = pd.Categorical([each.best_label or "" for each in predictions])[self.positions]
        chances = np.array([each.probability for each in predictions])[self.positions]
        self.answers = pd.DataFrame({"Text": self._column, "Closest class": closest, "Probability": chances})
        if_rejected = [OUTCOMES.index(each.outcome_if_rejected) for each in predictions]
        self._if_rejected = np.array(if_rejected, np.int8)[self.positions]
        self.needs_encoder = Counter(filter(None, (predictions[at].needs_encoder for at in self.positions.tolist())))
        self._predictions, self._matched_at = predictions, (classifier, view.revision)

    def outcomes(self, threshold: float) -> "pd.Series[str]":
        """Return each row's, without making a `Prediction` for any."""
        codes = np.where(self.answers["Probability"] > threshold, OUTCOMES.index("accepted"), self._if_rejected)
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(OUTCOMES)), self.answers.index)

    def predictions(self, threshold: float) -> Sequence[Prediction]:
        """Return one for each row."""
        decided = [each.at(threshold) for each in self._predictions]
        return [decided[position] for position in self.positions.tolist()]

    def collect(self, classifier: Classifier) -> int:
        """Put the texts that `match` rejected in the inbox, and return how many were new to it."""
        rows = [row for row, each in enumerate(self._predictions) if each.rejected]
        with st.spinner("Putting the rejected texts in the inbox…", show_time=True):
            count = classifier.collect([self.texts[row] for row in rows], self.vectors(classifier)[rows])
            revision = classifier.revision
            if count and self._matched_at == (classifier, revision - 1):  # The inbox has no say in an answer.
                self._matched_at = classifier, revision
        return count
