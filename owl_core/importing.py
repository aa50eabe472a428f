"""Bringing files into a workspace: importing examples, and keeping a file. The command and the pages both call this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from owl_core.classifier import Classifier, store_of
from owl_core.results import AddReport, Conflict
from owl_core.review.kept_file import KeptFile
from owl_core.review.unkept_file import DistinctTexts
from owl_core.tables.choosing import Choice
from owl_core.tables.columns import listed
from owl_core.tables.examples import LabelledTexts
from owl_core.utils.text import class_as_text
from owl_core.utils.types import Floats, Labels, Progress
from owl_core.workspace import adding
from owl_core.workspace.decisions import present_names
from owl_core.workspace.labels import Rows

NOT_ENGLISH = "Many of these texts don't look English"


def encoder_switch(classifier: Classifier, texts: Sequence[str], labels: Sequence[Labels] | None = None) -> str | None:
    """Name the preset to which these texts would switch the workspace, or return None if its encoder would stay.

    Leave out `labels` for a file that is to be kept.
    """
    wanted = classifier.encoder_for(texts, ["any"] * len(texts) if labels is None else labels)
    return None if wanted == classifier.encoder.name else wanted


def switch_in_words(preset: str, *, done: bool = True) -> str:
    """Explain why a workspace took another encoder or, unless `done`, why it will."""
    return f"{NOT_ENGLISH}, so the workspace {'took' if done else 'will take'} the {preset} encoder."


def not_in_frame_in_words(labels: Sequence[str]) -> str:
    return f"{listed(labels)} won't be a class, since OWL itself finds the texts that fit no class."


def no_class_in_words(labels: Sequence[str]) -> str:
    """Explain what becomes of the rows whose labels the user has said are not classes."""
    return f"Rows labelled only {listed(labels)} are counter-examples: they show OWL what a text of no class is like."


def votes_in_words(report: AddReport) -> list[tuple[str, str]]:
    """Return each repeated text whose rows disagree, with what the vote gave it. Ties come first."""
    return [
        *((each.text, f"The rows are tied, so it gets {listed(each.labels)}.") for each in report.ties),
        *((each.text, f"Most rows give it {listed(each.labels) or 'no class'}.") for each in report.outvoted),
    ]


@dataclass(frozen=True, eq=False)
class Import:
    """An import of examples that is planned but not yet made. `run` makes it."""

    rows: LabelledTexts
    move: bool
    relabelled: Sequence[Conflict]
    """The stored texts to which the file gives another class."""
    report: AddReport
    """What `run` is expected to report."""

    @classmethod
    def plan(cls, classifier: Classifier, rows: LabelledTexts, move: bool = False) -> "Import":
        """Work out what importing `rows` would do, without changing or encoding anything.

        With `move`, a stored text takes the class that the file gives it. Otherwise it keeps its own.
        """
        if any(rows.proposed):  # OWL wrote this file, perhaps before a class was renamed or merged.
            rows = rows.renamed(present_names(store_of(classifier)))
        if rows.multi_label and not classifier.multi_label:  # `run` will switch it, so the preview uses a copy.
            classifier = Classifier.from_bytes(classifier.to_bytes())
            classifier.multi_label = True
        state = store_of(classifier).snapshot()
        _, report = _to_store(rows, move=False).plan(state)
        if relabelled := report.relabelled:
            rows = rows if move else rows.keeping(relabelled)
        if relabelled or (move and report.contradicted_sentiments):
            _, report = _to_store(rows, move).plan(state)
        return cls(rows, move, relabelled, report)

    @property
    def wording(self) -> list[str]:
        """The texts that show what language the import is in: its examples, or else its classes' descriptions."""
        return self.rows.texts or [class_as_text(*each) for each in self.rows.descriptions.items()]

    def run(self, classifier: Classifier, vectors: Floats | None = None, progress: Progress | None = None) -> AddReport:
        """Add the rows, and remember which columns the user chose. Multi-label rows make the workspace multi-label."""
        store, rows = store_of(classifier), _to_store(self.rows, self.move)
        if self.rows.multi_label and not classifier.multi_label:
            classifier.multi_label = True
        report = adding.encode_and_add(store, lambda: classifier.encoder, rows, vectors, progress)
        for choice in self.rows.choices:
            choice.remember(store)
        return report


def _to_store(found: LabelledTexts, move: bool) -> Rows:
    """Return the rows as a workspace takes them. A picked label is a person's, so that estimates leave it out."""
    rows = Rows.validated(
        found.texts,
        found.label_lists,
        found.multi_label,
        descriptions=found.descriptions,
        move=move,
        unchecked=found.unchecked,
        proposed=found.proposed,
        sentiments=found.sentiments,
    )
    pairs = zip(rows.sources, found.picked, strict=True)
    return replace(rows, sources=["person" if is_picked else source for source, is_picked in pairs], frame=found.frame)


def keep_file(
    classifier: Classifier,
    table: pd.DataFrame,
    name: str,
    choice: Choice,
    texts: DistinctTexts,
    *,
    multi_label: bool = False,
    progress: Progress | None = None,
) -> KeptFile:
    """Keep a table, and remember which columns the user chose. `multi_label` makes the workspace multi-label.

    `texts` are those of the chosen columns. If they were encoded already, their vectors are used again.
    """
    classifier.files.validated(table, name, choice.columns)  # A bad name is refused before the slow encoding.
    vectors = None
    if not encoder_switch(classifier, texts.texts):
        vectors = texts.vectors(classifier.encoder, progress)[texts.positions]
    file = classifier.keep(table, name, choice.columns, vectors, progress=progress)
    choice.remember(store_of(classifier))
    if multi_label:
        classifier.multi_label = True
    return file
