"""The two ways to evaluate a workspace: on labelled texts, or on its own examples with some classes hidden."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from owl_core.decision.explaining import explain
from owl_core.decision.explanation import Explanation
from owl_core.decision.judge import Judge
from owl_core.errors import OwlError
from owl_core.review.evaluation import Evaluation
from owl_core.review.leave_out import leave_out, sampled_share
from owl_core.tables.reading import Document
from owl_core.utils.text import counted, digests
from owl_core.utils.types import Floats, Progress

_CLASSES_EXPLAINED = 50


def in_file(evaluation: Evaluation, document: Document) -> Evaluation:
    """Have an evaluation of a file's rows name them as the file does."""
    return replace(evaluation, lines=document.table.index.tolist(), line_unit=document.file.origin.unit)


def on_labelled(
    judge: Judge, texts: Sequence[str], labels: Sequence[str], queries: Floats | None, progress: Progress | None
) -> Evaluation:
    if len(texts) != len(labels) or not texts:
        raise OwlError(
            f"Got {counted(len(texts), 'text')} and {counted(len(labels), 'label')}. Give texts, each with a label."
        )
    memory, notes = judge.memory, []
    if stored := len(memory.holders(digests(texts))):
        notes.append(f"The workspace has {stored:,} of these texts as examples, which flatters the figures.")
    return Evaluation(
        list(memory.position), texts, labels, judge.predict(texts, queries, progress), judge.threshold, tuple(notes)
    )


def hiding(judge: Judge, labels: Sequence[str], progress: Progress | None) -> Evaluation:
    """The hidden classes' examples should be rejected. Each of the others is left out in turn, and should be found."""
    judge.require_classes()
    hidden = [judge.memory[label] for label in dict.fromkeys(labels)]
    if len(hidden) == len(judge.memory.classes):
        raise OwlError("Every class is hidden, so there is nothing to classify into. Leave at least one.")
    rest = judge.with_memory(judge.memory.only(name for name in judge.memory.position if name not in labels))
    share = sampled_share(judge.memory.classes)
    left_out = leave_out(rest, share=share, progress=progress).examples
    rows = [(example.text, example.label, answer) for example, answer in left_out]
    for seen in hidden:
        texts = seen.texts[: math.ceil(share * seen.examples)]
        rows += zip(texts, [seen.name] * len(texts), rest.predict(texts, seen.vectors[: len(texts)]), strict=True)
    if not rows:
        raise OwlError("No class has two examples, so none can be left out. Add more, or evaluate on a labelled file.")
    texts, truth, predictions = zip(*rows, strict=True)
    notes = []
    if alone := sum(len(seen) == 1 for seen in rest.memory.classes):
        notes.append(f"Not tested, for having one example or none: {counted(alone, 'class')}.")
    if share < 1:
        notes.append(f"Of {counted(int(judge.memory.sizes.sum()), 'example')}, a sample of {len(rows):,} was tested.")
    classes, as_new = list(rest.memory.position), partial(_explain_as_new, rest)
    return Evaluation(classes, texts, truth, predictions, judge.threshold, tuple(notes), as_new)


def _explain_as_new(judge: Judge, text: str) -> Explanation:
    """Explain a text with its stored copy left out. Conflicting copies stay, being the reason for a mistake."""
    hashes, classes = digests([text]), list(judge.memory.classes)
    match judge.memory.holders(hashes).get(0):
        case [at] if len(classes[at]) > 1:
            classes[at] = classes[at].without(np.flatnonzero(classes[at].digests == hashes))
    return explain(judge.with_memory(judge.memory.with_classes(classes)), text, top=_CLASSES_EXPLAINED)
