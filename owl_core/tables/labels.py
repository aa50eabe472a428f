"""Parse the cells of a label column into class names. A cell may hold one name, a list, or separated names."""

import ast
import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import pairwise

import pandas as pd

from owl_core.errors import Option, OwlError
from owl_core.tables.columns import listed, words
from owl_core.tables.source import Origin
from owl_core.utils import levels
from owl_core.utils.text import counted, has_letter

NO_CLASS = "(no class)"
"""The label of a counter-example, in a file that isn't an export."""

YES = {
    *("true", "yes", "y", "x", "1", "1.0", "ok", "✓", "✔", "✔️", "✅", "☑", "√"),
    *("wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro", "prawda", "pravda", "sant", "sann", "tosi"),
    *("igaz", "doğru", "истина", "ja", "oui", "sí", "sì", "si", "sim", "tak", "ano", "igen", "da", "evet", "kyllä"),
    *("да", "так", "はい", "是", "对", "예", "네"),
}
"""What people type for yes, and what spreadsheets in several languages write for TRUE."""
NO = {
    *("false", "no", "n", "0", "0.0"),
    *("falsch", "faux", "falso", "onwaar", "fałsz", "nepravda", "falskt", "falsk", "usann", "epätosi", "hamis"),
    *("ложь", "nein", "nee", "non", "não", "nej", "nei", "nie", "ne", "nem", "нет", "ні", "いいえ", "否", "아니요"),
}
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", ".", "-"}

_SEPARATORS = "|#;\n,/+"
_ROWS_TOGETHER = 3
"""The fewest rows in which two names must always occur together before they are taken for one name with a comma."""
_END_OF_LIST = re.compile(r" (and|or|&) ", re.IGNORECASE)
_ONE_CLASS = "A text has one class, so keep one in each cell."
_CATCH_ALLS = {
    *("oos", "ood", "out of scope", "out of domain", "other", "others", "unknown", "none", "none of these"),
    *("none of the above", "n a", "misc", "miscellaneous", "rejected", "other please specify", "other specify"),
}
_PLACEHOLDERS = {"unclassified", "unlabeled", "unlabelled"}


class SeveralClassesError(OwlError):
    """Raised when cells seem to hold several classes with separators between them, although one was expected."""


def lowered(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Return cells in the form in which `YES`, `NO` and `MISSING` list them."""
    return cells.str.strip().str.lower()


def says_yes(table: pd.DataFrame, column: str) -> "pd.Series[bool]":
    """Tell which rows are ticked in a column. If the table lacks the column, none is."""
    return lowered(table.get(column, pd.Series("", table.index))).isin(YES)


def class_names(
    cells: "pd.Series[str]", origin: Origin, classes: Collection[str], single: bool, remedy: str = _ONE_CLASS
) -> "pd.Series[str]":
    """Return each cell's class, or refuse the column. `cells` are indexed by line, and `classes` are known names."""
    cells = cells.str.strip()
    lists = _lists(cells, origin, classes)
    if several := [cell for cell, items in lists.items() if _are_several(items)]:
        raise OwlError(f"Cells hold several classes in {_where(cells, several, origin)}. ", remedy)
    names = {cell: str(items[0]).strip() if items else "" for cell, items in lists.items()}
    cells = cells.map(lambda cell: names.get(cell, cell))
    if not single and (split := split_labels(cells.unique(), classes)):
        cause = f"Cells seem to hold several classes in {_where(cells, split, origin)}. "
        raise SeveralClassesError(cause, remedy, " If each is one class's name, use ", Option.SINGLE_LABELS, ".")
    return cells.astype(str)


def as_cell(names: Iterable[str]) -> str:
    """Join a text's classes with `|`, or write them as a JSON list if a name would make that ambiguous."""
    names = list(names)
    can_join = not any("|" in name or name.startswith(("[", "{")) for name in names)
    return "|".join(names) if can_join else json.dumps(names, ensure_ascii=False)


def names_in(cell: str, classes: Collection[str] = (), separator: str = "|") -> list[str]:
    """Split one cell into class names. Any usual separator is accepted if all the parts are known `classes`."""
    cell = cell.strip()
    marks = (mark for mark in _SEPARATORS if mark in cell)
    known = [mark for mark in marks if all(part in classes for part in _distinct(_parts(cell, mark, classes)))]
    if cell in classes and "|" not in known:
        return [cell]
    if (items := _nested(cell)) is not None and _are_names(items):
        return _distinct(items)
    return _distinct(_parts(cell, known[0] if known else separator, classes))


def class_lists(
    cells: "pd.Series[str]", origin: Origin, classes: Collection[str], single: bool = False
) -> list[list[str]]:
    """Split each cell into class names, at the separator that the column uses.

    With `single`, a cell is one name unless it is written as a list.
    """
    cells = cells.str.strip()
    lists = _lists(cells, origin, classes)
    unlisted = [cell for cell in cells.unique() if cell not in lists]
    present = [mark for mark in "|;\n" if any(mark in cell for cell in unlisted if cell not in classes)]
    if not present and _split(unlisted, classes)[0] in ("", ","):
        classes = {*classes, *_names_with_commas(cells[cells.isin(unlisted)], classes)}
    separator = "|" if "|" in present else _split(unlisted, classes)[0] or [*present, "|"][0]
    names = {cell: _distinct([cell]) if single else names_in(cell, classes, separator) for cell in unlisted}
    if separator == "|" and not single:  # Whoever corrects such a column may type another separator.
        joined = {name for each in names.values() if len(each) > 1 for name in each}
        typed, parts = _split([cell for cell in unlisted if "|" not in cell], {*classes, *joined})
        names |= {cell: _distinct(each) for cell, each in parts.items() if typed in ";,\n"}
    names |= {cell: _distinct(items) for cell, items in lists.items()}
    return [names[cell] for cell in cells]


def _parts(cell: str, separator: str, classes: Collection[str]) -> list[str]:
    """Split a cell, but not at a comma within the name of one of the known `classes`."""
    pieces, parts, start = cell.split(separator), [], 0
    longest = 1 + max((name.count(",") for name in classes), default=0) if separator == "," else 1
    while start < len(pieces):
        ends = range(min(start + longest, len(pieces)), start + 1, -1)
        end = next((end for end in ends if separator.join(pieces[start:end]).strip() in classes), start + 1)
        parts.append(separator.join(pieces[start:end]).strip())
        start = end
    return parts


def _names_with_commas(cells: Iterable[str], classes: Collection[str]) -> set[str]:
    """Find options such as "Food, drink and snacks" in cells whose options are joined by commas too.

    A comma is within a name if it is in brackets. It also is if the part after it never occurs without the part before
    it, provided that it continues in lower case after a capital, or that the two are always together in several rows.
    Parts that each start with a capital look like classes of their own, so being together joins them only if the column
    has another name with a comma, or if the last part ends a list, as in "Food, Drink and Snacks".
    """
    rows = Counter(cells)
    before, after = defaultdict[str, Counter[str]](Counter), defaultdict[str, set[str]](set)
    for cell, count in rows.items():
        for first, second in pairwise(["", *(part.strip().casefold() for part in cell.split(",")), ""]):
            before[second][first] += count
            after[first].add(second)

    def continues(name: str, piece: str, joins_capitals: bool) -> bool:
        if name.count("(") > name.count(")"):
            return True
        first, second = name.rpartition(",")[2].strip().casefold(), piece.strip().casefold()
        if not second or piece.strip() in classes or before[second].keys() != {first}:
            return False
        is_lower_case = name.lstrip()[:1].isupper() and piece.lstrip()[0].islower()
        are_inseparable = after[first] == {second} and before[second][first] >= _ROWS_TOGETHER
        looks_apart = piece.lstrip()[0].isupper() and not (joins_capitals or _END_OF_LIST.search(piece))
        return is_lower_case or (are_inseparable and not looks_apart and name.strip() not in classes)

    def found(joins_capitals: bool) -> set[str]:
        names = []
        for cell in rows:
            first, *pieces = cell.split(",")
            names.append(first)
            for piece in pieces:
                names.append(f"{names.pop()},{piece}" if continues(names[-1], piece, joins_capitals) else piece)
        return {name.strip() for name in names if "," in name}

    has_such_names = any("," in name for name in classes) or found(joins_capitals=False)
    return found(joins_capitals=True) if has_such_names else set()


def _distinct(names: Iterable[object]) -> list[str]:
    return list(dict.fromkeys(name for each in names if (name := str(each).strip())))


def lists_of_several(cells: "pd.Series[str]", classes: Collection[str]) -> "pd.Series[bool]":
    return cells.isin([cell for cell in cells.unique() if cell not in classes and _are_several(_nested(cell) or [])])


def split_labels(labels: Iterable[str], classes: Collection[str] = ()) -> dict[str, list[str]]:
    """Return the parts of each label that seems to hold several classes. Known `classes` are never split."""
    return _split(labels, classes)[1]


def _split(labels: Iterable[str], classes: Collection[str]) -> tuple[str, dict[str, list[str]]]:
    """Detect the separator between classes, and return it with the parts of each label that contains it.

    A character counts as a separator only if the parts also occur in other labels. One that is common inside names,
    such as `/`, needs more evidence.
    """
    new = [label for label in dict.fromkeys(labels) if label not in classes]
    alone = {*new, *classes}
    for separator in _SEPARATORS:
        split = {label: _parts(label, separator, classes) for label in new if separator in label}
        split = {label: parts for label, parts in split.items() if all(parts) and len(set(parts)) > 1}
        uses = Counter(part for parts in split.values() for part in set(parts))
        for parts in split.values():
            stand_alone = [part in alone for part in parts]
            recur = all(part in alone or uses[part] > 1 for part in parts)
            likely = separator in "|#;\n" and any(stand_alone) and all(map(has_letter, parts))
            if all(stand_alone) or likely or (recur and separator not in "/+"):
                return separator, split
    return "", {}


def likely_not_classes(labels: Iterable[str]) -> list[str]:
    """Return the labels that sound like "none of these". This is a suggestion for the user, who may mean them."""
    return _worded_as(labels, _CATCH_ALLS)


def likely_not_coded(labels: Iterable[str]) -> list[str]:
    """Return the labels that sound like "nobody has looked at this row yet". This too is only a suggestion."""
    return _worded_as(labels, _PLACEHOLDERS)


def _worded_as(labels: Iterable[str], wordings: Collection[str]) -> list[str]:
    return sorted(label for label in {label.strip() for label in labels} if " ".join(words(label)) in wordings)


def are_unambiguous(labels: Collection[str]) -> bool:
    """Tell whether a file with these labels gives these classes, with no question asked."""
    is_odd = any(each == NO_CLASS or _nested(each) is not None for each in labels)
    return not (is_odd or _worded_as(labels, _CATCH_ALLS | _PLACEHOLDERS) or split_labels(labels))


def _lists(cells: "pd.Series[str]", origin: Origin, classes: Collection[str]) -> dict[str, list[object]]:
    """Return the items of each cell that is a list of names, and refuse any other nested value."""
    lists = {cell: value for cell in cells.unique() if cell not in classes and (value := _nested(cell)) is not None}
    if nested := [cell for cell, items in lists.items() if not _are_names(items)]:
        cause = f"The label is a nested value in {_where(cells, nested, origin)}."
        raise OwlError(cause, " Put the class's name there, or name another column with ", Option.LABEL_COLUMN, ".")
    return lists


def _where(cells: "pd.Series[str]", found: Collection[str], origin: Origin) -> str:
    rows = cells[cells.isin(found)]
    return f"{counted(len(rows), 'row')}, such as {listed(rows.iloc[:1])} at {origin.at(rows.index[0])}"


def _are_names(items: list[object]) -> bool:
    return all(isinstance(item, str | int) for item in items)


def _are_several(items: list[object]) -> bool:
    return _are_names(items) and len(set(items)) > 1


def chosen_in(answer: object) -> list[object] | None:
    """Return the classes in one of Label Studio's answers, or None for any other value.

    A path through a taxonomy becomes one name with levels, such as `Order > Delivery`.
    """
    match answer:
        case {"choices": [*choices]}:
            return choices
        case {"taxonomy": [*paths]} | [{"taxonomy": [*paths]}] if all(isinstance(path, list) for path in paths):
            return [levels.SEPARATOR.join(map(str, path)) for path in paths]
    return None


def _nested(cell: str) -> list[object] | None:
    """Parse a cell that is written as a JSON or Python list, or return None. A mapping gives a list of one item."""
    if cell.startswith(("[", "{")):
        for parse in (lambda text: json.loads(text, parse_float=str), ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                value = parse(cell)
                if (names := chosen_in(value)) is not None:
                    return names
                return [item for item in value if item is not None] if isinstance(value, list | set) else [value]
    return None
