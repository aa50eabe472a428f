"""The two ways to evaluate a workspace: on labelled texts, or on its own examples with some classes hidden."""

from collections.abc import Sequence

from owl_core._text import canonical, counted, digests
from owl_core._types import Floats, Progress
from owl_core.errors import OwlError
from owl_core.evaluation.report import Evaluation
from owl_core.judge import Judge
from owl_core.review.leave_out import MOST_PER_CLASS, leave_out


def on_labelled(judge: Judge, texts: Sequence[str], labels: Sequence[str], queries: Floats) -> Evaluation:
    if len(texts) != len(labels) or not texts:
        raise OwlError(
            f"Got {counted(len(texts), 'text')} and {counted(len(labels), 'label')}. Give texts, each with a label."
        )
    memory, notes = judge.memory, []
    if stored := len(memory.holders(digests(texts))):
        notes.append(f"The workspace has {stored:,} of these texts as examples, which flatters the figures.")
    spelled = {canonical(name).casefold() for name in memory.position}
    if near := sorted(label for label in set(labels) if label not in memory and canonical(label).casefold() in spelled):
        notes.append(f"“{near[0]}” differs from a class only in letter case or spacing, and so counts as unknown.")
    if not any(label in memory for label in labels):
        notes.append("No label is the name of one of your classes, so every text counts as unknown. Check the column.")
    return Evaluation(
        list(memory.position), texts, labels, judge.predict(texts, queries), judge.threshold, tuple(notes)
    )


def hiding(judge: Judge, labels: Sequence[str], progress: Progress | None) -> Evaluation:
    """The hidden classes' examples should be rejected. Each of the others is left out in turn, and should be found."""
    judge.require_classes()
    hidden = [judge.memory[label] for label in dict.fromkeys(labels)]
    rest = judge.with_memory(judge.memory.only(name for name in judge.memory.position if name not in labels))
    rows = [(each.example.text, each.example.label, each.prediction) for each in leave_out(rest, progress=progress)]
    for seen in hidden:
        texts = seen.texts[:MOST_PER_CLASS]
        rows += zip(texts, [seen.name] * len(texts), rest.predict(texts, seen.vectors[:MOST_PER_CLASS]), strict=True)
    if not rows:
        raise OwlError("Every class has one example, so none can be left out. Add more, or hide a class.")
    texts, truth, predictions = zip(*rows, strict=True)
    return Evaluation(list(rest.memory.position), texts, truth, predictions, judge.threshold)
