"""A file's labels that are none of the classes, and the class that each nearly is."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from owl_core.utils.text import folded

_JOINT = re.compile(r"(?<=[^\W_])(?: [-\u2013/] |[-\u2013/.]|[ _]+)(?=[^\W_])")
_POINT_ZERO = re.compile(r"^(-?\d+)\.0+$")
_FINAL_STOP = re.compile(r"(?<=[^\W\d_])[.?!]$")


@dataclass(frozen=True, slots=True)
class UnknownLabel:
    label: str
    rows: tuple[int, ...]
    """Positions among the evaluated texts, from zero."""
    near: str | None
    """The class that it is a near miss of."""


def unknown_labels(labels: Iterable[Iterable[str]], classes: Iterable[str]) -> tuple[UnknownLabel, ...]:
    """Near misses come first, then the commonest. A label that is equally near to two classes is a miss of neither."""
    seen, rows, spelled = set(classes), defaultdict[str, list[int]](list), defaultdict[str, list[str]](list)
    for row, some in enumerate(labels):
        for label in some:
            if label not in seen:
                rows[label].append(row)
    for name in seen:
        spelled[_bare(name)].append(name)

    def near(label: str) -> str | None:
        alike = spelled.get(_bare(label), [])
        alike = [name for name in alike if folded(name) == folded(label)] or alike
        return alike[0] if len(alike) == 1 else None

    found = (UnknownLabel(label, tuple(its), near(label)) for label, its in rows.items())
    return tuple(sorted(found, key=lambda each: (each.near is None, -len(each.rows))))


def _bare(label: str) -> str:
    """Drop letter case, what joins words, and a whole number's `.0`.

    Other marks matter: `C++` and `C#`, `1.1` and `11`, `-1` and `1`.
    """

    def joint(found: re.Match[str]) -> str:
        in_a_number = found.string[found.start() - 1].isdigit() and found.string[found.end()].isdigit()
        return found[0].replace("_", " ") if in_a_number else ""

    return _JOINT.sub(joint, _FINAL_STOP.sub("", _POINT_ZERO.sub(r"\1", folded(label))))
