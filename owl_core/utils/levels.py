"""Classes in two levels, which are named as in ``Staff > Attitude``."""

from collections.abc import Iterable

SEPARATOR = " > "


def parent_of(name: str) -> str | None:
    """Return the parent in a class's name (`Staff` for `Staff > Attitude`), or None if the name has only one level."""
    parent, _, child = name.partition(SEPARATOR)
    return parent.strip() if parent.strip() and child.strip() else None


def has_levels(names: Iterable[str]) -> bool:
    return any(map(parent_of, names))


def family_of(name: str) -> str:
    """Return the top-level name that a class is counted under: its parent's, or else its own."""
    return parent_of(name) or name


def families(names: Iterable[str]) -> dict[str, list[str]]:
    """Group classes by their top-level name, in the order given."""
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(family_of(name), []).append(name)
    return found
