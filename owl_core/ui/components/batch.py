"""A file's texts, of which each distinct one is encoded once, and matched once for each state of the workspace."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from owl_core.classifier import Classifier
from owl_core.reporting.census import Census
from owl_core.results import OUTCOMES, Prediction
from owl_core.tables.labels import as_cell
from owl_core.ui.components.feedback import progress_bar
from owl_core.utils.levels import has_levels
from owl_core.utils.text import folded
from owl_core.utils.types import Floats, Ints

_TEXTS_PER_REPORT = 1024


class Batch:
    """`texts` are the distinct ones, and `positions` has each row's place among them."""

    def __init__(self, column: "pd.Series[str]") -> None:
        self.positions, distinct = pd.factorize(column)
        self.texts: list[str] = distinct.tolist()
        self._encoded: tuple[str, Floats] | None = None
        self._matched_at: tuple[Classifier, int] | None = None
        self._predictions: list[Prediction] = []
        self.probabilities = pd.Series(dtype=float)
        """Each row's, as of the last `match`."""
        self._closest = pd.Categorical([])
        self.needs_encoder: Counter[str] = Counter()
        """The number of rows that were rejected for their language, by the preset that would read them."""
        self._if_rejected = np.empty(0, np.int8)
        self.has_levels = self.multi_label = False

    def vectors(self, classifier: Classifier) -> Floats:
        encoder = classifier.encoder
        if self._encoded is None or self._encoded[0] != encoder.name:
            with progress_bar("Reading the texts") as progress:
                self._encoded = encoder.name, encoder.encode(self.texts, progress)
        return self._encoded[1]

    def match(self, classifier: Classifier) -> None:
        """Bring the answers up to date."""
        view = classifier.frozen()
        if self._matched_at == (classifier, view.revision):
            return
        vectors, predictions = self.vectors(view), list[Prediction]()
        with progress_bar("Matching the texts to your classes") as progress:
            for start in range(0, len(self.texts), _TEXTS_PER_REPORT):
                progress(start, len(self.texts))
                rows = slice(start, start + _TEXTS_PER_REPORT)
                predictions += view.predict(self.texts[rows], vectors[rows])
        self._closest = pd.Categorical([each.best_label for each in predictions])[self.positions]
        self.probabilities = pd.Series(np.array([each.probability for each in predictions])[self.positions])
        if_rejected = [OUTCOMES.index(each.outcome_if_rejected) for each in predictions]
        self._if_rejected = np.array(if_rejected, np.int8)[self.positions]
        self.needs_encoder = Counter(filter(None, (predictions[at].needs_encoder for at in self.positions.tolist())))
        self.has_levels, self.multi_label = has_levels(view.classes), view.multi_label
        self._predictions, self._matched_at = predictions, (classifier, view.revision)

    def answers(self, threshold: float) -> pd.DataFrame:
        """Return the table that `KeptFile.answers` would, without making a `Prediction` for any row."""
        closest, rejected = pd.Series(self._closest), self.probabilities <= threshold
        outcomes = np.where(rejected, self._if_rejected, OUTCOMES.index("accepted"))
        columns = {
            "prediction": closest.mask(rejected),
            "best_class": closest,
            "probability": self.probabilities,
            "rejected": rejected,
            "outcome": pd.Categorical.from_codes(outcomes, pd.Index(OUTCOMES)),
            "checked": False,
        }
        table = pd.DataFrame(columns)
        if self.multi_label:
            cells = pd.array([as_cell(each.at(threshold).labels) or None for each in self._predictions], dtype="str")
            table["prediction"] = pd.Categorical(cells)[self.positions]
        if self.has_levels:
            parents = pd.Categorical(pd.array([each.at(threshold).parent for each in self._predictions], dtype="str"))
            table.insert(len(columns) - 1, "parent_class", pd.Series(parents[self.positions]))
        return table

    def census(self, classifier: Classifier) -> Census:
        return classifier.census(self.texts, self.vectors(classifier)).part(self.positions)

    def predictions(self, threshold: float) -> Sequence[Prediction]:
        """Return one for each row."""
        decided = [each.at(threshold) for each in self._predictions]
        return [decided[position] for position in self.positions.tolist()]

    def containing(self, words: str) -> Ints:
        """Return the rows whose text has these words, in any letter case."""
        wanted = folded(words)
        return np.flatnonzero(np.array([wanted in folded(text) for text in self.texts])[self.positions])
