"""Saying where in a file something is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

_RUNS_QUOTED = 20


@dataclass(frozen=True, slots=True)
class Origin:
    """What messages call a file, and what its rows are counted in, from 1."""

    name: str
    unit: Literal["line", "row", "item"] = "line"

    def at(self, number: int) -> str:
        """Return `line 7 of a.csv`."""
        return f"{self.unit} {number} of {self.name}"


class Places:
    """A count of rows, with enough of their numbers for a message. They are added in rising order."""

    def __init__(self, numbers: Iterable[int] = ()) -> None:
        self.count = self._unquoted = 0
        self._runs: list[list[int]] = []
        for number in numbers:
            self.add(number)

    def add(self, number: int) -> None:
        self.count += 1
        if self._runs and number - self._runs[-1][1] <= 1:
            self._runs[-1][1] = number
        elif len(self._runs) < _RUNS_QUOTED:
            self._runs.append([number, number])
        else:
            self._unquoted += 1

    def spelled(self, unit: str) -> str:
        """Return `line 2`, or `lines 2, 5-9 and 40 more`."""
        runs = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in self._runs)
        more = f" and {self._unquoted:,} more" if self._unquoted else ""
        return f"{unit}{'' if runs.isdigit() else 's'} {runs}{more}"
