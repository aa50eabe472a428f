"""The inbox as the analyst sees it, and what accepting some of it as a class would change."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from owl_core.decision.judge import Judge
from owl_core.encoders import encode_names
from owl_core.errors import OwlError
from owl_core.memory import SeenClass, Unlabelled
from owl_core.review.leave_out import leave_out, sampled_share
from owl_core.utils.arrays import top_indices
from owl_core.utils.text import counted, digests
from owl_core.utils.types import Floats
from owl_core.workspace import Rows

_RIVALS, _ROUNDS, _MOST_TESTED = 8, 5, 2000


@dataclass(frozen=True, slots=True)
class Impact:
    """What adding some texts to a class would change."""

    inbox_taken: int
    """The inbox items that the class would accept, the added texts among them."""
    taken_from: dict[str, int]
    """For each nearby class, how many more of its examples would go to this class if they arrived as new texts."""
    inbox_texts: tuple[str, ...] = field(default=(), repr=False)
    """The items that `inbox_taken` counts."""

    @property
    def summary(self) -> str:
        losses = ", ".join(f"{count:,} from “{label}”" for label, count in self.taken_from.items())
        taken = counted(sum(self.taken_from.values()), "text")
        others = f"{taken} from other classes: {losses}" if losses else "no text from other classes"
        return f"It would take {counted(self.inbox_taken, 'inbox item')}, and {others}."


@lru_cache(maxsize=1)
def waiting(judge: Judge, inbox: Unlabelled) -> tuple[Sequence[str], Floats]:
    """Return the items that are still rejected, and their vectors. One that a class now accepts waits no longer."""
    if not inbox.texts:
        return [], np.empty((0, judge.model.encoder.dimension), dtype=np.float32)
    if not judge.memory.classes:
        return inbox.texts, inbox.vectors
    rows = [row for row, answer in enumerate(judge.predict(inbox.texts, inbox.vectors)) if answer.rejected]
    return [inbox.texts[row] for row in rows], inbox.vectors[rows]


def impact(judge: Judge, inbox: Unlabelled, texts: Sequence[str], label: str) -> Impact:
    after = _with_examples(judge, texts, label)
    items, vectors = waiting(judge, inbox)
    taken = [item for item, answer in zip(items, after.predict(items, vectors), strict=True) if answer.label == label]
    centres = after.memory.unwhitened.centres
    nearby = top_indices(centres @ centres[after.memory.position[label]], 1 + _RIVALS)
    rivals = [name for at in nearby.tolist() if (name := after.memory.classes[at].name) != label]

    def losses(of: Judge) -> Counter[str]:
        share = sampled_share(map(of.memory.__getitem__, rivals), _MOST_TESTED)
        found = leave_out(of, rivals, share=share, rounds=_ROUNDS).examples
        return Counter(example.label for example, answer in found if answer.label == label)

    lost = losses(after) - (losses(judge) if label in judge.memory else Counter())
    return Impact(len(taken), dict(lost.most_common()), tuple(taken))


def _with_examples(judge: Judge, texts: Sequence[str], label: str) -> Judge:
    memory, encoder = judge.memory, judge.model.encoder
    new = [texts[row] for row in Rows(texts, [label] * len(texts)).plan(memory).rows]
    old = [memory[label]] if label in memory else []
    if not new and not old:
        raise OwlError("A new class needs a name, and at least one text that isn't empty.")
    if not new:
        return judge
    members = [*(text for seen in old for text in seen.texts[: seen.examples]), *new]
    vectors = np.concatenate([*(seen.vectors[: seen.examples] for seen in old), encoder.encode(new)])
    hashes = digests(members)
    order = np.argsort(hashes)
    name_vector = old[0].name_vector if old else encode_names(encoder, [label])[0]
    grown = SeenClass(0, label, name_vector, order, [members[row] for row in order], hashes[order], vectors[order])
    return judge.with_memory(memory.with_classes([grown, *(seen for seen in memory.classes if seen not in old)]))
