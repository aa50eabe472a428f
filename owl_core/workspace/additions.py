"""Working out what an addition would change, before anything is encoded or written."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from owl_core.errors import OwlError
from owl_core.memory.memory import Memory
from owl_core.results import AddReport, Conflict
from owl_core.utils.limits import CLASS_NAME_CHARACTERS, CLASSES
from owl_core.utils.text import as_strings, as_texts, counted, digests, is_blank
from owl_core.workspace.reader import Snapshot


@dataclass(frozen=True)
class Addition:
    rows: list[int]
    """The positions of the texts to store."""
    leaving: dict[str, list[int]]
    """For each class that loses examples, their digests."""
    report: AddReport


@dataclass(frozen=True)
class Rows:
    """What a user asks to add."""

    texts: Sequence[str]
    labels: Sequence[str | None]
    """None makes a counter-example."""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    move: bool = False

    @classmethod
    def checked(
        cls, texts: Iterable[str], labels: Iterable[str], descriptions: Mapping[str, str] | None, move: bool
    ) -> Self:
        texts, labels, descriptions = as_texts(texts), as_strings(labels, "labels"), descriptions or {}
        if len(texts) != len(labels):
            got = f"Got {counted(len(texts), 'text')} but {counted(len(labels), 'label')}"
            raise OwlError(f"{got}. Give one label a text.")
        described = zip(as_strings(descriptions, "classes"), as_texts(descriptions.values()), strict=True)
        return cls(texts, labels, {name: "" if is_blank(words) else words for name, words in described}, move)

    def plan(self, state: Snapshot) -> Addition:
        memory, hashes = state.memory, digests(self.texts)
        holders = memory.holders(hashes)
        asked: dict[int, dict[str | None, int]] = defaultdict(dict)  # A text's first row with each label.
        blank = 0
        for row, (text, label, digest) in enumerate(zip(self.texts, self.labels, hashes.tolist(), strict=True)):
            if is_blank(text) or (label is not None and is_blank(label)):
                blank += 1
            else:
                asked[digest].setdefault(label, row)

        rows, conflicts, relabelled, leaving = list[int](), [], [], defaultdict(list)
        without_class = set(state.counter_examples.digests.tolist())
        for digest, first_rows in asked.items():
            first = min(first_rows.values())
            given = {label: row for label, row in first_rows.items() if label is not None}
            held = {memory.classes[at].name for at in holders.get(first, ())}
            rows += (row for label, row in given.items() if label not in held)
            if not given and digest not in without_class and (self.move or not held):
                rows.append(first)
            if others := sorted(held - given.keys()):
                relabelled.append(Conflict(self.texts[first], tuple(others)))
            for label in others if self.move else ():
                leaving[label].append(digest)
            if len(after := given.keys() if self.move else held | given.keys()) > 1:
                conflicts.append(Conflict(self.texts[first], tuple(sorted(after))))
        rows.sort()

        added = Counter(label for row in rows if (label := self.labels[row]) is not None)
        report = AddReport(
            added=dict(added),
            new_classes=tuple(label for label in {**added, **self.descriptions} if label not in memory),
            duplicates=len(self.texts) - len(rows) - blank,
            blank=blank,
            counter_examples=len(rows) - added.total(),
            conflicts=tuple(conflicts),
            relabelled=tuple(relabelled),
            moved=len(relabelled) if self.move else 0,
            described=tuple(
                label
                for label, words in self.descriptions.items()
                if words and (label not in memory or words != memory[label].description)
            ),
        )
        check_new_classes(memory, report.new_classes)
        return Addition(rows, leaving, report)


def check_new_classes(memory: Memory, names: Sequence[str]) -> None:
    for name in names:
        check_name(name)
    if (total := len(memory.classes) + len(names)) > CLASSES:
        raise OwlError(
            f"That would make {total:,} classes, and the limit is {CLASSES:,}. Check that the labels are classes "
            "and not IDs, or spread the classes over several workspaces."
        )


def check_name(name: str) -> None:
    if is_blank(name):
        raise OwlError("A class needs a name. Type one.")
    if len(name) > CLASS_NAME_CHARACTERS:
        raise OwlError(
            f"The class name “{name[:40]}…” has {len(name):,} characters, and the limit is {CLASS_NAME_CHARACTERS}. "
            "Shorten it, or check that texts and labels aren't swapped."
        )
