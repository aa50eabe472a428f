"""Classes in two levels, which are named as in ``Staff > Attitude``."""

from collections.abc import Iterable

SEPARATOR = " > "


def parent_of(name: str) -> str | None:
    """The upper level of a class's name, or None where the name has only one level."""
    parent, _, child = name.partition(SEPARATOR)
    return parent.strip() if parent.strip() and child.strip() else None


def has_levels(names: Iterable[str]) -> bool:
    return any(map(parent_of, names))


def family_of(name: str) -> str:
    """The name under which a class rolls up: its parent, or else its own."""
    return parent_of(name) or name


def families(names: Iterable[str]) -> dict[str, list[str]]:
    """Each top-level name with its classes, in the order given."""
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(family_of(name), []).append(name)
    return found
