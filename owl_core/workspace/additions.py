"""Working out what an addition would change, before anything is encoded or written."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Self

from owl_core.errors import OwlError
from owl_core.memory.memory import Memory
from owl_core.results import AddReport, Conflict
from owl_core.utils.limits import CLASS_NAME_CHARACTERS, CLASSES
from owl_core.utils.text import as_label_lists, as_strings, as_texts, counted, digests, is_blank
from owl_core.utils.types import Labels
from owl_core.workspace.reader import Snapshot


@dataclass(frozen=True)
class Addition:
    rows: list[int]
    """The positions of the texts to store."""
    leaving: dict[str, list[int]]
    """For each class that loses examples, their digests."""
    checked: dict[int, frozenset[str]]
    """For each text whose checks grow, all the classes that it is then checked for."""
    report: AddReport


@dataclass(frozen=True)
class Rows:
    """What a user asks to add. A text with several classes has a row for each."""

    texts: Sequence[str]
    labels: Sequence[str | None]
    """None makes a counter-example."""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    move: bool = False
    unchecked: Sequence[Collection[str]] | None = None
    """For each row, the classes that its text is not to count as checked for."""
    origins: Sequence[int] | None = None
    """Where rows were made from lists of labels, the position of each one's text among those given."""
    proposed: bool = False
    """Whether the labels come from a proposal that nobody has checked."""

    @classmethod
    def validated(
        cls,
        texts: Iterable[str],
        labels: Iterable[Labels],
        descriptions: Mapping[str, str] | None,
        move: bool,
        unchecked: Iterable[Iterable[str]] | None,
        multi_label: bool,
    ) -> Self:
        texts, descriptions = as_texts(texts), descriptions or {}
        lists = as_label_lists(labels, multi_label, or_none=True)
        left_open = [()] * len(texts) if unchecked is None else [as_strings(each, "classes") for each in unchecked]
        if not len(texts) == len(lists) == len(left_open):
            got = f"Got {counted(len(texts), 'text')} but {counted(len(lists), 'label')}"
            raise OwlError(f"{got}. Give one label a text{', and one list of unchecked classes' if unchecked else ''}.")
        described = zip(as_strings(descriptions, "classes"), as_texts(descriptions.values()), strict=True)
        words_of = {name: "" if is_blank(words) else words for name, words in described}
        if not multi_label:
            return cls(texts, [names[0] if names else None for names in lists], words_of, move)
        pairs: list[tuple[int, str | None]] = [(row, label) for row, names in enumerate(lists) for label in names]
        pairs += [(row, None) for row, names in enumerate(lists) if not names]
        origins, flat = [row for row, _ in pairs], [label for _, label in pairs]
        return cls([texts[at] for at in origins], flat, words_of, move, [left_open[at] for at in origins], origins)

    def plan(self, state: Snapshot) -> Addition:
        memory, hashes = state.memory, digests(self.texts)
        holders = memory.holders(hashes)
        asked: dict[int, dict[str | None, int]] = defaultdict(dict)  # A text's first row with each label.
        unchecked: dict[int, Collection[str]] = {}  # What none of a text's rows was checked for.
        blank = 0
        for row, (text, label, digest) in enumerate(zip(self.texts, self.labels, hashes.tolist(), strict=True)):
            if is_blank(text) or (label is not None and is_blank(label)):
                blank += 1
            else:
                asked[digest].setdefault(label, row)
                if self.unchecked:
                    own = self.unchecked[row]
                    unchecked[digest] = {*own}.intersection(unchecked[digest]) if digest in unchecked else own

        rows, conflicts, relabelled, leaving = list[int](), [], [], defaultdict(list)
        without_class = set(state.counter_examples.digests.tolist())
        checked: dict[int, frozenset[str]] = {}
        every_class = frozenset(filter(None, chain(memory.position, self.descriptions, *asked.values())))
        names = {seen.id: seen.name for seen in memory.classes}
        for digest, first_rows in asked.items():
            first = min(first_rows.values())
            given = {label: row for label, row in first_rows.items() if label is not None}
            held = {memory.classes[at].name for at in holders.get(first, ())}
            left_open = unchecked.get(digest, ())
            rows += (row for label, row in given.items() if label not in held)
            if not given and digest not in without_class and not (held.intersection(left_open) if self.move else held):
                rows.append(first)
            if others := sorted(held.difference(given, left_open)):
                relabelled.append(Conflict(self.texts[first], tuple(others)))
            for label in others if self.move else ():
                leaving[label].append(digest)
            if state.checks:
                known = state.checks.of(digest) if held or digest in without_class else ()
                before = {names[id] for id in known if id in names}
                asked_about = every_class.difference(left_open)
                if not asked_about <= before:
                    checked[digest] = asked_about | before
            elif len(after := given.keys() if self.move else held | given.keys()) > 1:
                conflicts.append(Conflict(self.texts[first], tuple(sorted(after))))
        rows.sort()

        added = Counter(label for row in rows if (label := self.labels[row]) is not None)
        report = AddReport(
            added=dict(added),
            new_classes=tuple(label for label in {**added, **self.descriptions} if label not in memory),
            duplicates=len(self.texts) - len(rows) - blank,
            blank=blank,
            checked=len(checked),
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
        return Addition(rows, leaving, checked, report)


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
