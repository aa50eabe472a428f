"""The L2AC paper's Table 2 (§4.4 and §4.6), and the shipped matcher on the same trials."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from owl_core._types import Floats
from owl_core.evaluation.metrics import F1, decide
from owl_core.evaluation.trial import Trial
from owl_core.experiments._bench import Bench
from owl_core.experiments._dataset import Dataset
from owl_core.experiments._settings import ReproduceSettings
from owl_core.matchers import PaperMatcher
from owl_core.model import shipped_model
from owl_core.training import doc
from owl_core.training.corpus import Corpus
from owl_core.training.monitor import Monitor
from owl_core.training.paper import Variant

SHIPPED = "OWL-default"
NO_VOTE, VOTE_3 = "L2AC-n9-NoVote", "L2AC-n9-Vote3"
L2AC = {
    NO_VOTE: Variant(k=1),
    "L2AC-k5-n9-AbsSub": Variant(sum=False),
    "L2AC-k5-n9-Sum": Variant(abssub=False),
    "L2AC-k5-n9": Variant(),
    "L2AC-k5-n14": Variant(n=14),
    "L2AC-k5-n19": Variant(n=19),
}
DOC: dict[str, doc.Kind] = {"DOC-CNN": "cnn", "DOC-LSTM": "lstm", "DOC-Enc": "encoded"}

Row = tuple[str, int, float, float]
"""A method, the number of seen classes, and the weighted and macro F1."""


def run(dataset: Dataset, settings: ReproduceSettings, folder: Path, monitor: Monitor) -> pd.DataFrame:
    costs: dict[str, float] = {"DOC-CNN": 100, "DOC-LSTM": 150, "DOC-Enc": 10}
    costs |= {name: 5 * v.k * (v.abssub + v.sum) for name, v in L2AC.items()} | {SHIPPED: 10}
    tasks = [(method, number) for number in range(settings.runs) for method in costs]
    named = {f"{method}, run {number + 1}": costs[method] for method, number in tasks}
    preparing, *stages = monitor.stages({"Preparing": 150} | named)
    bench = Bench(dataset, settings, "bilstm", Variant(n=19), folder, preparing)
    table = _Table(bench)

    rows: list[tuple[object, ...]] = []
    results = bench.publish(rows, ["method", "seen", "run"])
    for (method, number), stage in zip(tasks, stages, strict=True):
        found = table.rows(method, number, stage)
        rows += [(name, seen, number + 1, *scores) for name, seen, *scores in found]
        results = bench.publish(rows, ["method", "seen", "run"])
        stage.progress(1, 1)
    return results


class _Table:
    """Each run has one trial, which every method meets: a third of each test class is held out."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._seen = [len(bench.split.test) * quarters // 4 for quarters in (1, 2, 3)]

    def rows(self, method: str, number: int, monitor: Monitor) -> list[Row]:
        name = f"{method}-run{number}"
        if method == SHIPPED:
            return self._bench.once(name, lambda: list(self._shipped(number)))
        if method in L2AC:
            return self._bench.once(name, lambda: list(self._l2ac(name, method, number, monitor)))
        stages = monitor.stages({f"{seen} seen": seen for seen in self._seen})
        return [
            row
            for seen, stage in zip(self._seen, stages, strict=True)
            for row in self._bench.once(
                f"{name}-{seen}", partial(self._doc, f"{name}-{seen}", method, seen, number, stage)
            )
        ]

    @cached_property
    def _test(self) -> Corpus:
        return self._bench.test(self._bench.encoder)

    @cached_property
    def _test_for_shipped(self) -> Corpus:
        return self._bench.test(shipped_model().encoder)

    def _shipped(self, number: int) -> Iterator[Row]:
        named = self._test_for_shipped
        trial, unnamed = Trial.of(named, 1 / 3, number), replace(named, name_vectors=np.zeros_like(named.name_vectors))
        for method, corpus in ((SHIPPED, named), (f"{SHIPPED}-NoNames", unnamed)):
            for seen in self._seen:
                yield _row(method, seen, trial.score_matcher(shipped_model().matcher, corpus, seen))

    def _l2ac(self, name: str, method: str, number: int, monitor: Monitor) -> Iterator[Row]:
        trained = self._bench.paper_matcher(name, L2AC[method], number, monitor)
        matchers: dict[str, PaperMatcher] = {method: trained} | (
            {VOTE_3: replace(trained, k=3)} if method == NO_VOTE else {}
        )
        trial = Trial.of(self._test, 1 / 3, number)
        memory, numbers = trial.memory(self._test, self._seen[-1])
        for each, matcher in matchers.items():
            # A class's probability doesn't depend on the other classes, so one table serves the nested seen sets.
            table = matcher.table(memory, self._test.vectors[trial.queries])[:, np.argsort(numbers)]
            yield from (_row(each, seen, trial.score(decide(table[:, :seen]), seen)) for seen in self._seen)

    def _doc(self, name: str, method: str, seen: int, number: int, monitor: Monitor) -> list[Row]:
        bench, trial = self._bench, Trial.of(self._test, 1 / 3, number)
        labels = np.repeat(np.arange(seen), [len(rows) for rows in trial.stored[:seen]])
        rows = np.concatenate([*trial.stored[:seen], trial.queries])
        texts, _ = bench.dataset.rows(bench.split.test)
        inputs = doc.Inputs(
            bench.lexicon, [texts[row] for row in rows], bench.encoder.full_scale(self._test.vectors[rows])
        )
        run = bench.run(name, bench.pace.text_networks, number, monitor)
        stored, queries = np.split(doc.probabilities(DOC[method], inputs, labels, bench.pace.width, run), [len(labels)])
        thresholds: dict[str, Floats | float] = {method: 0.5, f"{method}-Gaus": doc.gaussian_thresholds(stored, labels)}
        return [_row(each, seen, trial.score(decide(queries, at), seen)) for each, at in thresholds.items()]


def _row(method: str, seen: int, score: F1) -> Row:
    return method, seen, score.weighted, score.macro
