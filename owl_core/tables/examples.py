"""The labelled rows that were read from files, with an account of every row that won't be added."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from owl_core.results import Conflict, Example
from owl_core.tables.choosing import Choice
from owl_core.tables.labels import NO_CLASS, likely_not_classes, likely_not_coded
from owl_core.tables.source import Origin
from owl_core.utils.text import alike_names, canonical, counted, digests, is_blank
from owl_core.utils.types import Labels
from owl_core.workspace.labels import Proposed
from owl_core.workspace.sentiments import SentimentLabel

_NOT_A_CLASS = "not a class"
_FLAGS = ["guess", "by_assistant", "picked", "is_none", "has_lists", "from_frame", "may_be_catch_all"]


class FileExamples(NamedTuple):
    """The examples that were read from one file."""

    rows: pd.DataFrame
    """One row for each text and class, indexed by line. It has the columns `text` and `label`, and may have these:

    - `aside`: why the row is left out.
    - `description`: the class's description, in an export or a frame.
    - `unchecked`: the classes that a multi-label row says nothing about.
    - `guess`, `by_assistant`: nobody has checked the label, and the assistant gave it.
    - `picked`: a person chose to check this row after seeing OWL's answer.
    - `is_none`: the row is a counter-example in a single-label file.
    - `has_lists`: the file gives all of a text's classes in one row.
    - `from_frame`: the row is from a code frame, or an export says that its class is.
    - `may_be_catch_all`: the row is from a frame that isn't marked as OWL's own export.
    """
    how: str
    notes: Sequence[str]
    choices: tuple[Choice, ...] = ()
    sentiments: Sequence[SentimentLabel] = ()


@dataclass(frozen=True, eq=False)
class LabelledTexts:
    """Texts with their labels, ready for `Classifier.add`. Each knows the line that it came from."""

    _rows: pd.DataFrame = field(repr=False)
    """The rows of all the `FileExamples`, with two more columns: `line`, and `file`, a position in `_origins`."""
    _origins: Sequence[Origin]
    how: tuple[str, ...]
    """Sentences that say where the texts and the labels were found."""
    notes: tuple[str, ...]
    """What reading left out or assumed."""
    choices: tuple[Choice, ...]
    multi_label: bool
    """Whether a text may have several classes. If so, a text with an empty label is a counter-example."""
    sentiments: Sequence[SentimentLabel] = field(default=(), repr=False)
    """The sentiments that the files bring, each as a text, a class and a polarity, for `Classifier.add`."""

    @classmethod
    def of(cls, files: Sequence[FileExamples], origins: Sequence[Origin], multi_label: bool) -> Self:
        rows = pd.concat(each.rows.assign(file=place) for place, each in enumerate(files))
        rows = rows.reindex(columns=["text", "label", "description", "file", "aside", "unchecked", *_FLAGS])
        rows[_FLAGS] = rows[_FLAGS].eq(True)
        rows["aside"] = rows["aside"].astype(str).fillna("")
        if multi_label:
            rows["unchecked"] = [names if isinstance(names, list) else [] for names in rows["unchecked"]]
        choices = tuple(choice for each in files for choice in each.choices)
        how = dict.fromkeys([*(each.how for each in files), *(note for each in choices for note in each.notes)])
        if (rows["guess"] & (rows["label"] != "")).any():
            how["OWL's own labels count as guesses. To confirm a row, put an x in a column “checked”."] = None
        notes = tuple(note for each in files for note in each.notes)
        if sentiments := [label for each in files for label in each.sentiments]:
            how[f"Read {counted(len(sentiments), 'sentiment')}, each for one class of a text."] = None
        return cls(rows.reset_index(names="line"), origins, tuple(how), notes, choices, multi_label, sentiments)

    @cached_property
    def texts(self) -> list[str]:
        return self._kept["text"].tolist()

    @cached_property
    def labels(self) -> list[str]:
        return self._kept["label"].tolist()

    @cached_property
    def label_lists(self) -> Sequence[Labels]:
        """The labels in the form that `Classifier.add` takes, with `[]` for a counter-example."""
        none = {NO_CLASS}.difference(self._exported["label"]) | ({""} if self.multi_label else set())
        return [
            [] if is_none or label in none else [label] if self.multi_label else label
            for label, is_none in zip(self.labels, self._kept["is_none"], strict=True)
        ]

    @cached_property
    def unchecked(self) -> list[list[str]] | None:
        """For each entry of `texts`, the classes that it says nothing about.

        An answer with several classes has an entry for each, and `add` lets entries vote. So that the answer has one
        vote on every class, its first entry leaves out the others' classes, and the others speak only of their own.
        """
        if not self.multi_label:
            return None
        found: list[list[str]] = self._kept["unchecked"].tolist()
        classes = [label for label in dict.fromkeys(self.labels) if label]
        for first, *others in self._answers():
            found[first] = [*found[first], *(self.labels[entry] for entry in others)]
            for entry in others:
                found[entry] = [*found[entry], *(label for label in classes if label != self.labels[entry])]
        return found

    @cached_property
    def proposed(self) -> list[Proposed]:
        """For each text, whether its label is one of OWL's own guesses, which nobody has ticked or corrected.

        A guess that the assistant made has the value "assistant".
        """
        flags = zip(self._kept["guess"].tolist(), self._kept["by_assistant"].tolist(), strict=True)
        return ["assistant" if is_guess and by_assistant else is_guess for is_guess, by_assistant in flags]

    @property
    def picked(self) -> list[bool]:
        """For each text, whether a person chose to correct or tick it, so that it is no fair sample of the file."""
        return self._kept["picked"].tolist()

    @cached_property
    def descriptions(self) -> dict[str, str]:
        """The class descriptions in an export or a frame. A class with no examples is listed even if it has none."""
        rows = self._exported[self._exported["aside"] == ""]
        described = rows[rows["description"] != ""]
        bare = rows.loc[(rows["text"] == "") & (rows["description"] == ""), "label"]
        return dict.fromkeys(bare, "") | dict(zip(described["label"], described["description"], strict=True))

    @property
    def frame(self) -> dict[str, str]:
        """The classes that come from a code frame, with their descriptions, as `Classifier.add_frame` takes them."""
        labels = self._rows.loc[self._rows["from_frame"] & (self._rows["aside"] == ""), "label"]
        return {label: self.descriptions.get(label, "") for label in labels if label}

    @property
    def names(self) -> list[str]:
        """Every label that the files give, commonest first, with the classes that have no examples."""
        return [label for label, _ in Counter([*self.labels, *self.descriptions]).most_common()]

    @property
    def catch_alls(self) -> list[str]:
        """The labels, such as "other", that may mean no class. A workspace's export has none, as all are classes."""
        return likely_not_classes(self._open_to_doubt)

    @property
    def frame_catch_alls(self) -> list[str]:
        """The lines of a code frame that aren't meant as classes: "Other", or "Unlabelled" with no examples."""
        elsewhere = set(self._rows.loc[~self._rows["may_be_catch_all"], "label"])
        with_examples = set(self.labels)
        doubtful = [*self.catch_alls, *(label for label in self.placeholders if label not in with_examples)]
        return [label for label in doubtful if label not in elsewhere]

    @property
    def placeholders(self) -> list[str]:
        """The labels, such as "unlabelled", that may mean that nobody has given the row a class yet."""
        return likely_not_coded(self._open_to_doubt)

    @property
    def set_aside(self) -> int:
        """The number of rows that `without` has left out."""
        return int((self._rows["aside"] == _NOT_A_CLASS).sum())

    def without(self, labels: Iterable[str]) -> Self:
        """Leave out the rows with these labels."""
        return self._aside(self._has_label(labels), _NOT_A_CLASS)

    def as_no_class(self, labels: Iterable[str]) -> Self:
        """Read these labels, such as "other", as no class, so that their rows become counter-examples.

        A multi-label answer that also has a real class only loses the label.
        """
        rows = self._rows
        is_none = self._has_label(labels) & (rows["aside"] == "")
        if not is_none.any():
            return self
        is_spare = is_none & ~rows.index.isin(self._examples.index)
        if self.multi_label:
            entries = self._kept.index
            for answer in (entries[positions] for positions in self._answers()):
                spare = answer[is_none[answer]]
                is_spare[spare[1:] if len(spare) == len(answer) else spare] = True
        rows = rows.assign(label=rows["label"].mask(is_none, ""), is_none=rows["is_none"] | is_none)
        return replace(self, _rows=rows[~is_spare])

    def keeping(self, relabelled: Iterable[Conflict]) -> Self:
        """Set aside the rows of these stored texts, so that they keep their classes.

        Multi-label rows stay, because they add to a text's classes and take none away.
        """
        if self.multi_label:
            return self
        texts = [canonical(conflict.text) for conflict in relabelled]
        return self._aside(self._rows["text"].map(canonical).isin(texts), "stored under another class")

    def alike_labels(self, classes: Iterable[str] = ()) -> dict[str, str]:
        """Map each label that differs from another only in letter case, spacing or a `.0` to the name to keep.

        That is the one among the workspace's `classes`, or else the commonest here.
        """
        classes, labels = list(classes), self.names
        return alike_names([*classes, *labels], new=set(labels) - set(classes))

    def merged(self, classes: Iterable[str] = ()) -> Self:
        """Replace each of the `alike_labels` with the spelling that is kept."""
        return self.renamed(self.alike_labels(classes))

    def renamed(self, new_names: dict[str, str]) -> Self:
        labels = self._rows["label"]
        rows = self._rows.assign(label=labels.map(new_names).astype(str).fillna(labels))
        if self.multi_label:  # A row that was checked for a class under one name is checked for the merged class.
            rows["unchecked"] = [
                [new_names.get(name, name) for name in names if name not in new_names.values()]
                for names in rows["unchecked"]
            ]
        sentiments = [each._replace(label=new_names.get(each.label, each.label)) for each in self.sentiments]
        return replace(self, _rows=rows, sentiments=sentiments)

    def skipped(self, stored: Iterable[Example] = ()) -> pd.DataFrame:
        """Return the rows that add nothing to the `stored` examples: `file`, `line`, `reason`, `text` and `label`."""
        rows = self._skipped(stored)
        names = pd.array([self._origins[place].name for place in rows["file"]], dtype="str")
        return rows.assign(file=names)[["file", "line", "reason", "text", "label"]].reset_index(drop=True)

    def report(self, stored: Iterable[Example] = ()) -> list[str]:
        """Say what is `skipped`, in a sentence for each file and reason."""
        groups = (rows for _, rows in self._skipped(stored).groupby(["file", "reason"]))
        return [self._origins[rows["file"].iloc[0]].left_out(rows["line"], rows["reason"].iloc[0]) for rows in groups]

    @property
    def _kept(self) -> pd.DataFrame:
        return self._examples[self._examples["aside"] == ""]

    @property
    def _examples(self) -> pd.DataFrame:
        """All rows but those in which an export only names a class."""
        return self._rows[~self._rows.index.isin(self._exported.index[self._exported["text"] == ""])]

    @property
    def _exported(self) -> pd.DataFrame:
        return self._rows[self._rows["description"].notna() & (self._rows["label"] != "")]

    @property
    def _open_to_doubt(self) -> set[str]:
        return set(self.names) - set(self._exported.loc[~self._exported["may_be_catch_all"], "label"])

    def _answers(self) -> list[list[int]]:
        """Group the positions in `texts` into answers, each of which gives a text all its classes once.

        In a file with lists, an answer is a row. Otherwise a text's rows are joined, and a class that comes again
        belongs to a further answer with the same words. So a class that 3 of 32 such answers have is outvoted.
        """
        rows = self._kept.assign(digest=digests(self.texts)).reset_index(drop=True)
        stands_alone = rows["has_lists"] | rows["label"].isin(["", NO_CLASS])
        repeat = rows[~stands_alone].groupby(["digest", "guess", "label"]).cumcount().reindex(rows.index, fill_value=-1)
        keys = [
            rows["digest"],
            rows["guess"],
            repeat,
            *(rows[name].where(stands_alone, -1) for name in ("file", "line")),
        ]
        return [np.asarray(entries).tolist() for entries in rows.groupby(keys).indices.values() if len(entries) > 1]

    def _has_label(self, labels: Iterable[str]) -> "pd.Series[bool]":
        return self._rows["label"].isin([label.strip() for label in labels])

    def _aside(self, rows: "pd.Series[bool]", reason: str) -> Self:
        aside = self._rows["aside"]
        return replace(self, _rows=self._rows.assign(aside=aside.mask(rows & (aside == ""), reason)))

    def _skipped(self, stored: Iterable[Example]) -> pd.DataFrame:
        rows, stored = self._examples, list(stored)
        held = zip(digests(each.text for each in stored).tolist(), (each.label for each in stored), strict=True)
        is_checked, met = dict(zip(held, (each.checked for each in stored), strict=True)), set[tuple[int, str]]()

        def reason(text: str, digest: int, label: str, aside: str, is_guess: bool, is_none: bool) -> str:
            if aside:
                return aside
            if is_blank(text) or (is_blank(label) and not (self.multi_label or is_none)):
                return "no text" if is_blank(text) else "no label"
            pair = digest, label
            if pair in is_checked and (is_checked[pair] or is_guess):
                return "already in the workspace"
            is_repeat = pair in met
            met.add(pair)
            return "a repeat of an earlier row" if is_repeat else ""

        details = rows["label"], rows["aside"], rows["guess"], rows["is_none"]
        reasons = map(reason, rows["text"], digests(rows["text"]).tolist(), *details)
        rows = rows.assign(reason=list(reasons))
        return rows[rows["reason"] != ""]
