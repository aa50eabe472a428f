"""The two ways to evaluate a workspace: on labelled texts, or on its own examples with some classes hidden."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from owl_core.decision.explanation import Explanation, explain
from owl_core.decision.judge import Judge
from owl_core.errors import OwlError
from owl_core.evaluation.evaluation import Evaluation, MultiLabelEvaluation
from owl_core.evaluation.held_out import hold_out, never_stored, sampled_share, without
from owl_core.results import Prediction
from owl_core.tables.annotations import labelled_rows
from owl_core.tables.labels import as_cell, class_lists, class_names, names_in
from owl_core.tables.reading import Document
from owl_core.utils.text import as_label_lists, counted, digests, is_blank
from owl_core.utils.types import Floats, Labels, Progress
from owl_core.workspace import Snapshot

_CLASSES_EXPLAINED = 50

_Row = tuple[str, tuple[str, ...], Prediction]


class LabelledFile:
    """A file's texts and their right labels, without the rows that an annotator rejected or skipped."""

    def __init__(self, document: Document, text_columns: Sequence[str], label_column: str) -> None:
        rows, self.origin = labelled_rows(document, text_columns, [label_column]), document.file.origin
        self.notes = rows.report()
        if rows.document.table.empty:
            cause = f"No row of {self.origin.name} can be evaluated."
            raise OwlError(" ".join([cause, *self.notes, "Label some rows, or choose another file."]))
        self.texts, self.cells = rows.document.texts(text_columns), rows.document.table[label_column]
        self.left_out = rows.left_out.index.tolist()

    def labels(self, state: Snapshot, single: bool) -> list[str]:
        """Return each row's labels as one cell. `single` says that a cell is one class, whatever marks it has.

        In a multi-label workspace, a file may have a row for each class. A text then has those of all its rows.
        """
        classes = set(state.memory.position)
        if not state.settings.multi_label:
            return class_names(self.cells, self.origin, classes, single).tolist()
        lists = class_lists(self.cells, self.origin, classes, single)
        if all(len(names) <= 1 for names in lists):
            of_text = defaultdict[str, set[str]](set)
            for text, names in zip(self.texts, lists, strict=True):
                of_text[text].update(names)
            lists = [sorted(of_text[text]) for text in self.texts]
        return list(map(as_cell, lists))

    def evaluate(
        self, state: Snapshot, labels: list[str], vectors: Floats | None = None, progress: Progress | None = None
    ) -> Evaluation:
        """Classify each text once, and count it for every row that has it. `vectors` are those of `texts.unique()`."""
        judge, texts, distinct = Judge.of(state), self.texts.tolist(), self.texts.unique().tolist()
        answers = dict(zip(distinct, judge.predict(distinct, vectors, progress), strict=True))
        found = _compared(judge, texts, _right_labels(judge, labels), [answers[text] for text in texts])
        return replace(found, revision=state.revision, lines=self.cells.index.tolist(), line_unit=self.origin.unit)


def on_labelled(
    state: Snapshot, texts: Sequence[str], given: Iterable[Labels], queries: Floats | None, progress: Progress | None
) -> Evaluation:
    """Evaluate on texts whose right labels are given."""
    judge = Judge.of(state)
    judge.require_classes()
    labels = _right_labels(judge, given)
    if len(texts) != len(labels) or not texts:
        raise OwlError(
            f"Got {counted(len(texts), 'text')} and {counted(len(labels), 'label')}. Give texts, each with a label."
        )
    return replace(_compared(judge, texts, labels, judge.predict(texts, queries, progress)), revision=state.revision)


def _right_labels(judge: Judge, given: Iterable[Labels]) -> list[Labels]:
    """Validate labels. In a multi-label workspace a text has a list, or a string that lists them as a cell would."""
    if not judge.multi_label:
        return [some[0] for some in as_label_lists(given, False)]
    lists = (names_in(each, judge.memory.position) if isinstance(each, str) else each for each in given)
    return [[label for label in some if not is_blank(label)] for some in as_label_lists(lists, True)]


def _compared(judge: Judge, texts: Sequence[str], labels: list[Labels], answers: list[Prediction]) -> Evaluation:
    notes = []
    if stored := int(judge.is_checked(digests(texts)).sum()):
        notes.append(f"The workspace has {stored:,} of these texts as examples, which flatters the figures.")
    kind = MultiLabelEvaluation if judge.multi_label else Evaluation
    return kind(list(judge.memory.position), texts, labels, answers, judge.threshold, tuple(notes))


def hiding(state: Snapshot, labels: Sequence[str], progress: Progress | None) -> Evaluation:
    """Evaluate on the workspace's own examples, with some classes hidden to play the part of unknown ones.

    The hidden classes' examples should be rejected. The others are held out, and should get their own classes.
    """
    judge = Judge.of(state)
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
    kind, listed = (MultiLabelEvaluation, _by_text(rows, rest)) if judge.multi_label else (Evaluation, _by_label(rows))
    texts, truth, predictions = zip(*listed, strict=True)
    notes = []
    if alone := sum(len(seen) == 1 for seen in rest.memory.classes):
        notes.append(f"Not tested, for having one example or none: {counted(alone, 'class')}.")
    if picked := len(tested) - len(found):
        notes.append(f"Not counted, because they were picked for labelling: {counted(picked, 'text')}.")
    if share < 1:
        notes.append(f"Of {counted(int(judge.memory.sizes.sum()), 'example')}, a sample of {len(texts):,} was tested.")
    classes, as_new = list(rest.memory.position), partial(_explain_as_new, rest)
    return kind(classes, texts, truth, predictions, judge.threshold, tuple(notes), as_new, revision=state.revision)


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
