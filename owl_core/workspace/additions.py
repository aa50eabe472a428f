"""Working out what an addition would change, before anything is encoded or written."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from owl_core.errors import OwlError
from owl_core.memory.memory import Memory
from owl_core.results import AddReport, Conflict
from owl_core.utils.limits import CLASS_NAME_CHARACTERS, CLASSES
from owl_core.utils.text import counted, digests, is_blank


@dataclass(frozen=True)
class Addition:
    rows: list[int]
    """The positions of the texts to store."""
    report: AddReport


def plan_addition(memory: Memory, texts: Sequence[str], labels: Sequence[str]) -> Addition:
    if len(texts) != len(labels):
        raise OwlError(f"Got {counted(len(texts), 'text')} but {counted(len(labels), 'label')}. Give one label a text.")
    hashes = digests(texts)
    stored = memory.holders(hashes)
    holders: dict[int, tuple[str, set[str]]] = {}
    rows, blank = [], 0
    for row, (text, label, digest) in enumerate(zip(texts, labels, hashes.tolist(), strict=True)):
        if is_blank(text) or is_blank(label):
            blank += 1
            continue
        _, held_by = holders.setdefault(digest, (text, {memory.classes[at].name for at in stored.get(row, ())}))
        if label not in held_by:
            held_by.add(label)
            rows.append(row)
    added = Counter(labels[row] for row in rows)
    report = AddReport(
        added=dict(added),
        new_classes=tuple(label for label in added if label not in memory),
        duplicates=len(texts) - len(rows) - blank,
        blank=blank,
        conflicts=tuple(
            Conflict(text, tuple(sorted(held_by))) for text, held_by in holders.values() if len(held_by) > 1
        ),
    )
    check_new_classes(memory, report.new_classes)
    return Addition(rows, report)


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
