"""The two ways to evaluate a workspace: on labelled texts, or on its own examples with some classes hidden."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from owl_core.decision.explaining import explain
from owl_core.decision.explanation import Explanation
from owl_core.decision.judge import Judge
from owl_core.errors import OwlError
from owl_core.evaluation.evaluation import Evaluation
from owl_core.evaluation.held_out import as_checked, leave_out, sampled_share
from owl_core.results import Prediction
from owl_core.tables.labelled_rows import LabelledRows, labelled_rows
from owl_core.tables.labels import as_cell, class_lists, class_names, names_in
from owl_core.tables.reading import Document
from owl_core.utils.text import as_label_lists, counted, digests, is_blank
from owl_core.utils.types import Floats, Labels, Progress

_CLASSES_EXPLAINED = 50


def in_file(evaluation: Evaluation, document: Document) -> Evaluation:
    """Have an evaluation of a file's rows name them as the file does."""
    return replace(evaluation, lines=document.table.index.tolist(), line_unit=document.file.origin.unit)


def rows_to_evaluate(document: Document, text_columns: Sequence[str], column: str) -> LabelledRows:
    """Leave out the rows that an annotator rejected or skipped, which would otherwise count as right answers."""
    rows = labelled_rows(document, text_columns, [column])
    if rows.document.table.empty:
        cause = f"No row of {document.file.origin.name} can be evaluated."
        raise OwlError(" ".join([cause, *rows.report(), "Label some rows, or choose another file."]))
    return rows


def label_cells(
    document: Document,
    text_columns: Sequence[str],
    column: str,
    classes: Sequence[str],
    *,
    single: bool,
    multi_label: bool,
) -> "pd.Series[str]":
    """Return each row's labels as one cell. Where a file has a row for each class, a text has those of all its rows."""
    if not multi_label:
        return class_names(document.table[column], document.file.origin, set(classes), single)
    lists = class_lists(document.table[column], document.file.origin, set(classes), single)
    if all(len(names) <= 1 for names in lists):
        texts, of_text = document.texts(text_columns).tolist(), defaultdict[str, set[str]](set)
        for text, names in zip(texts, lists, strict=True):
            of_text[text].update(names)
        lists = [sorted(of_text[text]) for text in texts]
    return pd.Series(list(map(as_cell, lists)), document.table.index, dtype=str)


def on_labelled(
    judge: Judge, texts: Sequence[str], given: Iterable[Labels], queries: Floats | None, progress: Progress | None
) -> Evaluation:
    """In a multi-label workspace a text has a list of labels, or a string that lists them as a file's cell would."""
    multi_label = judge.checks is not None
    lists = (names_in(each, judge.memory.position) if multi_label and isinstance(each, str) else each for each in given)
    labels: list[Labels] = [
        [label for label in some if not is_blank(label)] if multi_label else some[0]
        for some in as_label_lists(lists, multi_label)
    ]
    if len(texts) != len(labels) or not texts:
        raise OwlError(
            f"Got {counted(len(texts), 'text')} and {counted(len(labels), 'label')}. Give texts, each with a label."
        )
    memory, notes = judge.memory, []
    if stored := len(memory.holders(digests(texts))):
        notes.append(f"The workspace has {stored:,} of these texts as examples, which flatters the figures.")
    answers = judge.predict(texts, queries, progress)
    return Evaluation(
        list(memory.position), texts, labels, answers, judge.threshold, tuple(notes), multi_label=multi_label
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
    rows: list[tuple[str, Labels, Prediction]] = [(example.text, example.label, answer) for example, answer in left_out]
    for seen in hidden:
        sample = seen.digests[: math.ceil(share * seen.examples)]
        kept = rest.memory.holders(sample) if judge.checks else {}  # These were left out with their other classes.
        new = [row for row in range(len(sample)) if row not in kept]
        unseen = [seen.texts[row] for row in new]
        rows += zip(unseen, [seen.name] * len(new), rest.predict(unseen, seen.vectors[new]), strict=True)
    if judge.checks:
        tested = as_checked(rest, {text: answer for text, _, answer in rows})
        rows = [(each.text, each.labels, each.answer) for each in tested]
    if not rows:
        raise OwlError("No class has two examples, so none can be left out. Add more, or evaluate on a labelled file.")
    texts, truth, predictions = zip(*rows, strict=True)
    notes = []
    if alone := sum(len(seen) == 1 for seen in rest.memory.classes):
        notes.append(f"Not tested, for having one example or none: {counted(alone, 'class')}.")
    if share < 1:
        notes.append(f"Of {counted(int(judge.memory.sizes.sum()), 'example')}, a sample of {len(rows):,} was tested.")
    classes, as_new = list(rest.memory.position), partial(_explain_as_new, rest)
    return Evaluation(
        classes, texts, truth, predictions, judge.threshold, tuple(notes), as_new, multi_label=bool(judge.checks)
    )


def _explain_as_new(judge: Judge, text: str) -> Explanation:
    """Explain a text with its stored copy left out. Conflicting copies stay, being the reason for a mistake."""
    hashes, classes = digests([text]), list(judge.memory.classes)
    holders = judge.memory.holders(hashes).get(0, [])
    for at in holders if judge.checks or len(holders) == 1 else ():
        if len(classes[at]) > 1:
            classes[at] = classes[at].without(np.flatnonzero(classes[at].digests == hashes))
    if judge.checks:  # A class of one would still recognise the text.
        classes = [seen for seen in classes if hashes[0] not in seen.digests] or classes
    return explain(judge.with_memory(judge.memory.with_classes(classes)), text, top=_CLASSES_EXPLAINED)
