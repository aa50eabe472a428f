"""From a matcher's probabilities to answers. Some texts need no matcher: empty ones, bare numbers, stored ones."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from owl_core._arrays import group_positions, sigmoid, top_indices
from owl_core._cores import equal_loads, spread
from owl_core._text import digests, has_letter, is_blank
from owl_core._types import Floats, Ints, Progress
from owl_core.errors import OwlError
from owl_core.explanation import ClassScore, Explanation, Neighbour, Standing
from owl_core.memory import Memory, Pile, SeenClass
from owl_core.model import Model
from owl_core.results import Prediction

_QUERIES_AT_ONCE = 512
_MATCHING_IN_CHARACTERS = 25  # Matching a text takes about as long as encoding this much more of it.

# A counter-example halves a probability when it is this much nearer than the class's nearest example, in cosine.
_VETO_MARGIN, _VETO_SOFTNESS = 0.02, 0.02

_USUAL_NEARNESS = 0.7  # Between an example and its nearest fellow, assumed where no class has two to measure it on.


@dataclass(frozen=True)
class Judge:
    """Everything that decides an answer, at one moment. `queries` are always the encoder's vectors of `texts`."""

    memory: Memory
    model: Model
    counter_examples: Pile
    threshold: float

    def with_memory(self, memory: Memory) -> Self:
        return replace(self, memory=memory)

    def require_classes(self) -> None:
        if not self.memory.classes:
            raise OwlError("The workspace has no classes yet. Add example texts with their labels first.")

    def predict(
        self, texts: Sequence[str], queries: Floats | None = None, progress: Progress | None = None
    ) -> list[Prediction]:
        """Without `queries`, each core encodes and matches texts of its own, and a repeated text is answered once."""
        self.require_classes()
        if queries is not None:
            return _gathered(lambda rows: self._predict(texts[rows], queries[rows]), _blocks(len(texts)), progress)

        def answer(rows: slice) -> list[Prediction]:
            return self._predict(distinct[rows], self.model.encoder.encode(distinct[rows]))

        distinct = sorted(dict.fromkeys(texts), key=len, reverse=True)  # Texts of one length make full batches.
        blocks = equal_loads([len(text) + _MATCHING_IN_CHARACTERS for text in distinct], _QUERIES_AT_ONCE)
        return list(map(dict(zip(distinct, _gathered(answer, blocks, progress), strict=True)).__getitem__, texts))

    def probabilities(self, texts: Sequence[str], queries: Floats) -> Floats:
        table = np.zeros((len(texts), len(self.memory.classes)))
        for rows in _blocks(len(texts)):
            candidates, chances, holders = self._weigh(texts[rows], queries[rows])
            np.put_along_axis(table[rows], candidates, chances, axis=1)
            for row, holding in holders.items():
                table[rows][row, holding] = 1 / len(holding)
        table[[is_blank(text) for text in texts]] = 0
        return table

    def _predict(self, texts: Sequence[str], queries: Floats) -> list[Prediction]:
        candidates, chances, holders = self._weigh(texts, queries)
        best, probabilities = candidates[:, 0], chances[:, 0]
        for row, holding in holders.items():
            best[row], probabilities[row] = holding[0], 1 / len(holding)
        classes, threshold = self.memory.classes, self.threshold
        return [
            Prediction(None, 0.0, threshold) if is_blank(text) else Prediction(classes[at].name, chance, threshold)
            for text, at, chance in zip(texts, best.tolist(), probabilities.tolist(), strict=True)
        ]

    def _weigh(self, texts: Sequence[str], queries: Floats) -> tuple[Ints, Floats, dict[int, list[int]]]:
        """Return candidates and probabilities, likeliest first. A stored text gets zeros, and its holders."""
        candidates, chances = self.model.matcher.likeliest(self.memory, texts, queries)
        order, hashes = np.argsort(-_numbers(chances), axis=1, kind="stable"), digests(texts)
        rows = np.arange(len(texts))[:, None]
        candidates, chances = candidates[rows, order], chances[rows, order]
        holders, allowance = self.memory.holders(hashes), self._allowance(texts, hashes, queries, candidates[:, 0])
        allowance[list(holders)] = 0
        return candidates, chances * allowance[:, None], holders

    def explain(self, text: str, query: Floats, top: int | None = None, including: Iterable[str] = ()) -> Explanation:
        self.require_classes()
        if is_blank(text):
            return Explanation(text, Prediction(None, 0.0, self.threshold), ())
        classes, k, hashes = self.memory.classes, self.model.matcher.k, digests([text])
        order, probabilities = self.model.matcher.ranking(self.memory, text, query, self._wanted(query, top, including))
        [allowance] = self._allowance([text], hashes, query[None], order[:1])
        ranked = list(zip(order.tolist(), (_numbers(probabilities) * allowance).tolist(), strict=True))
        if holders := self.memory.holders(hashes).get(0, []):
            ranked = [(at, 1 / len(holders)) for at in holders] + [(at, 0.0) for at, _ in ranked if at not in holders]
        scores = tuple(
            ClassScore(classes[at].name, chance, _neighbours(classes[at], query, k)) for at, chance in ranked
        )
        vetoed = self.counter_examples.texts and allowance < 0.9 and not holders and not self._is_out_of_place(text)
        return Explanation(
            text,
            Prediction(scores[0].label, scores[0].probability, self.threshold),
            scores,
            held_by=tuple(classes[at].name for at in holders),
            standing=self._standing(classes[ranked[0][0]], query, stored=bool(holders)),
            counter_example=_neighbours(self.counter_examples, query, 1)[0] if vetoed else None,
        )

    def _wanted(self, query: Floats, top: int | None, including: Iterable[str]) -> Ints:
        memory = self.memory
        if top is not None and top < 1:
            raise OwlError(f"`top` can't be {top}. Ask for one class or more, or for all with None.")
        nearest = top_indices(memory.plain.named_centres @ query, top or len(memory.classes))
        return np.array([*nearest, *(memory.position[memory[label].name] for label in including)])

    def _allowance(self, texts: Sequence[str], hashes: Ints, queries: Floats, best: Ints) -> Floats:
        """Return what to multiply each text's probabilities by. One factor for all its classes keeps their order."""
        allowance = np.array([not self._is_out_of_place(text) for text in texts], dtype=np.float64)
        if self.counter_examples.texts:
            for at, rows in group_positions(best).items():
                to_class = self.memory.classes[at].cloud.top_cosines(queries[rows], 1)[:, 0]
                to_counter_example = self.counter_examples.cloud.top_cosines(queries[rows], 1)[:, 0]
                allowance[rows] *= sigmoid((to_class - to_counter_example + _VETO_MARGIN) / _VETO_SOFTNESS)
            allowance[np.isin(hashes, self.counter_examples.digests)] = 0
        return allowance

    def _is_out_of_place(self, text: str) -> bool:
        """A text without a letter can't be an example's paraphrase, unless there are examples of that kind too."""
        return not has_letter(text) and not self.memory.holds_wordless

    def _standing(self, seen: SeenClass, query: Floats, *, stored: bool) -> Standing:
        k, itself = self.model.matcher.k, int(stored)
        nearness = seen.cloud.top_cosines(query[None], k + itself)[0, itself:].mean()
        members = tuple(sorted(seen.cloud.tightness(k).to_neighbours.tolist()))
        return Standing(
            float(nearness), members, seen.examples, float(self.memory.mean_tightness[-1]) or _USUAL_NEARNESS
        )


def _numbers(probabilities: Floats) -> Floats:
    """Damage can leave statistics that look whole and make no sense."""
    if np.isnan(probabilities).any():
        raise OwlError("This workspace is damaged: its probabilities are not numbers. Restore it from a copy.")
    return probabilities


def _gathered(
    answer: Callable[[slice], list[Prediction]], blocks: list[slice], progress: Progress | None
) -> list[Prediction]:
    answers: list[Prediction] = []
    for some in spread(answer, blocks):
        answers += some
        if progress:
            progress(len(answers), blocks[-1].stop)
    return answers


def _blocks(count: int) -> list[slice]:
    return equal_loads([1] * count, _QUERIES_AT_ONCE)


def _neighbours(among: SeenClass | Pile, query: Floats, k: int) -> tuple[Neighbour, ...]:
    if isinstance(among, SeenClass) and among.provisional:
        return (Neighbour(0, f"{among.texts[0]} (its name; no examples yet)", float(among.vectors[0] @ query)),)
    [rows] = among.cloud.nearest(query[None], k)
    cosines = np.clip(among.vectors[rows] @ query, -1, 1)
    return tuple(
        Neighbour(int(among.ids[row]), among.texts[row], cosine)
        for row, cosine in zip(rows.tolist(), cosines.tolist(), strict=True)
    )
