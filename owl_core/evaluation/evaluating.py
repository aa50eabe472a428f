"""The two ways to evaluate a workspace: on labelled texts, or on its own examples with some classes hidden."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from owl_core.decision.explanation import Explanation, explain
from owl_core.decision.judge import Judge
from owl_core.errors import OwlError
from owl_core.evaluation.evaluation import Evaluation
from owl_core.evaluation.held_out import hold_out, never_stored, sampled_share, without
from owl_core.results import Prediction
from owl_core.tables.annotations import LabelledRows, labelled_rows
from owl_core.tables.labels import as_cell, class_lists, class_names, names_in
from owl_core.tables.reading import Document
from owl_core.utils.text import as_label_lists, counted, digests, is_blank
from owl_core.utils.types import Floats, Labels, Progress

_CLASSES_EXPLAINED = 50

_Row = tuple[str, tuple[str, ...], Prediction]


def in_file(evaluation: Evaluation, document: Document) -> Evaluation:
    """Give an evaluation the file's own row or line numbers, so that messages point to the right place."""
    return replace(evaluation, lines=document.table.index.tolist(), line_unit=document.file.origin.unit)


def rows_to_evaluate(document: Document, text_columns: Sequence[str], column: str) -> LabelledRows:
    """Return a file's labelled rows. Those that an annotator rejected or skipped are left out."""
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
    """Evaluate on texts whose right labels are given.

    In a multi-label workspace a text has a list of labels, or a string that lists them as a file's cell would.
    """
    multi_label = judge.multi_label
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
    if stored := int(judge.is_checked(digests(texts)).sum()):
        notes.append(f"The workspace has {stored:,} of these texts as examples, which flatters the figures.")
    answers = judge.predict(texts, queries, progress)
    return Evaluation(
        list(memory.position), texts, labels, answers, judge.threshold, tuple(notes), multi_label=multi_label
    )


def hiding(judge: Judge, labels: Sequence[str], progress: Progress | None) -> Evaluation:
    """Evaluate on the workspace's own examples, with some classes hidden to play the part of unknown ones.

    The hidden classes' examples should be rejected. The others are held out, and should get their own classes.
    """
    judge.require_classes()
    hidden = [judge.memory[label] for label in dict.fromkeys(labels)]
    if len(hidden) == len(judge.memory.classes):
        raise OwlError("Every class is hidden, so there is nothing to classify into. Leave at least one.")
    rest = judge.with_memory(judge.memory.only(name for name in judge.memory.position if name not in labels))
    share = sampled_share(judge.memory.classes)
    most = math.ceil(share * sum(seen.examples for seen in rest.memory.classes)) if share < 1 else None
    tested = hold_out(rest, most=most, progress=progress)
    found = tested.unselected
    rows = [
        (text, tuple(example.label for example in examples), answer)
        for text, examples, answer in zip(found.texts, found.examples, found.predictions(judge.threshold), strict=True)
        if examples
    ]
    for seen in hidden:
        sample = seen.digests[: math.ceil(share * seen.examples)]
        shared = rest.memory.holders(sample)  # These were held out with their other classes.
        is_guess = judge.guesses.among(seen)
        new = [row for row in range(len(sample)) if row not in shared and not is_guess[row]]
        unseen = never_stored(rest, [seen.texts[row] for row in new], seen.vectors[new])
        rows += zip(unseen.texts, [(seen.name,)] * len(new), unseen.predictions(judge.threshold), strict=True)
    if not rows:
        raise OwlError(
            "No class has two examples that are checked, so none can be left out. Add more, or evaluate on a "
            "labelled file."
        )
    texts, truth, predictions = zip(*(_by_text(rows, rest) if found.multi_label else _by_label(rows)), strict=True)
    notes = []
    if alone := sum(len(seen) == 1 for seen in rest.memory.classes):
        notes.append(f"Not tested, for having one example or none: {counted(alone, 'class')}.")
    if picked := len(tested) - len(found):
        notes.append(f"Not counted, because they were picked for labelling: {counted(picked, 'text')}.")
    if share < 1:
        notes.append(f"Of {counted(int(judge.memory.sizes.sum()), 'example')}, a sample of {len(texts):,} was tested.")
    classes, as_new = list(rest.memory.position), partial(_explain_as_new, rest)
    return Evaluation(
        classes, texts, truth, predictions, judge.threshold, tuple(notes), as_new, multi_label=found.multi_label
    )


def _by_label(rows: list[_Row]) -> list[tuple[str, Labels, Prediction]]:
    """Give a text that conflicting classes hold one row for each of them."""
    return [(text, label, answer) for text, labels, answer in rows for label in labels]


def _by_text(rows: list[_Row], rest: Judge) -> list[tuple[str, Labels, Prediction]]:
    """Give each text one row, with those of its classes that aren't hidden."""
    return list({text: (text, tuple(filter(rest.memory.__contains__, its)), to) for text, its, to in rows}.values())


def _explain_as_new(judge: Judge, text: str) -> Explanation:
    """Explain a stored text as it was tested, by a judge that lacks it."""
    rest = without(judge, [text])
    return explain(rest if rest.memory.classes else judge, text, top=_CLASSES_EXPLAINED)
