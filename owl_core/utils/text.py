"""Validate, normalise and hash texts and class names."""

import hashlib
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import compress
from typing import cast

import numpy as np

from owl_core.errors import OwlError
from owl_core.utils.limits import TEXT_CHARACTERS
from owl_core.utils.types import Ints, Labels

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_CHARACTERS_AT_ONCE = 500_000
_INVISIBLE_CATEGORIES = {"Cc", "Cf", "Zl", "Zp", "Zs"}


def as_strings(values: Iterable[str], what: str = "texts") -> list[str]:
    """Validate a caller's texts or labels. Lone surrogates, which no encoding can hold, become U+FFFD."""
    if (
        isinstance(values, str | bytes | set | frozenset)
        or not isinstance(values, Iterable)
        or getattr(values, "ndim", 1) != 1
    ):
        raise OwlError(f"The {what} must be a list of strings, not one {type(values).__name__}. Pass a list.")
    strings = []
    for position, value in enumerate(values):
        if not isinstance(value, str):
            raise OwlError(
                f"The {what} must be strings, but the one at position {position} is {value!r}. "
                'Convert numbers with str(), and replace missing values by "".'
            )
        strings.append(_LONE_SURROGATE.sub("\ufffd", str(value)))
    return strings


def as_label_lists(labels: Iterable[Labels], multi_label: bool, *, or_none: bool = False) -> list[list[str]]:
    """Validate a caller's labels, and return a list of them for each text.

    With `or_none`, an empty list is allowed even if the workspace isn't multi-label.
    """
    if isinstance(labels, str | bytes | set | frozenset) or not isinstance(labels, Iterable):
        raise OwlError(f"The labels must be a list of strings, not one {type(labels).__name__}. Pass a list.")
    given = list(labels)
    are_lists = [isinstance(each, list | tuple | set | frozenset | np.ndarray) for each in given]
    if not any(are_lists):
        return [[label] for label in as_strings(cast(list[str], given), "labels")]
    if not multi_label and (not or_none or any(map(len, compress(given, are_lists)))):
        raise OwlError(
            "The labels must be strings, but some are lists. For several classes a text, set `multi_label = True`."
        )
    lists = (list(each) if is_list else [each] for each, is_list in zip(given, are_lists, strict=True))
    return [sorted(set(as_strings(cast(list[str], each), "labels"))) for each in lists]


def as_texts(values: Iterable[str]) -> list[str]:
    """Validate texts that are to be encoded, and refuse one that is too long."""
    texts = as_strings(values)
    for position, text in enumerate(texts):
        if len(text) > TEXT_CHARACTERS:
            raise OwlError(
                f"The text at position {position} has {len(text):,} characters, and the limit is {TEXT_CHARACTERS:,}. "
                "Split it into several texts, or keep the part that matters."
            )
    return texts


def is_blank(text: str) -> bool:
    """Tell whether a text has nothing visible in it."""
    return all(unicodedata.category(character) in _INVISIBLE_CATEGORIES for character in text)


def has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


def canonical(text: str) -> str:
    """Normalise spacing and Unicode composition, so that texts that differ only in these compare as equal."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def folded(text: str) -> str:
    """Normalise a text as `canonical` does, and fold its letter case too."""
    return canonical(text).casefold()


def spelling(label: str) -> str:
    """Return a key that is equal for labels that differ only in case, spacing or Unicode form.

    `1.0` gets the key of `1`, since programs write whole numbers that way. `1.10` and `1.1` stay different.
    """
    return re.sub(r"^(-?\d+)\.0+$", r"\1", "".join(unicodedata.normalize("NFKC", label).split()).casefold())


def alike_names(names: Iterable[str], new: Container[str]) -> dict[str, str]:
    """Map each `new` name to another name with the same `spelling`, if there is one. An old name is preferred."""
    ordered = sorted(names, key=lambda name: name in new)
    first = {spelling(name): name for name in reversed(ordered)}
    return {name: twin for name in ordered if name in new and (twin := first[spelling(name)]) != name}


def digests(texts: Iterable[str]) -> Ints:
    """Return a 64-bit hash of each text's canonical form, the same in every process and on every machine."""
    hashes = b"".join(hashlib.blake2b(canonical(text).encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(hashes, dtype="<i8")


def in_portions(texts: Sequence[str], most: int = 1024) -> Iterator[slice]:
    """Yield slices of at most `most` texts and about 500,000 characters, to limit the memory used at once."""
    start = characters = 0
    for end, text in enumerate(texts, start=1):
        characters += len(text)
        if end - start == most or characters >= _CHARACTERS_AT_ONCE or end == len(texts):
            yield slice(start, end)
            start, characters = end, 0


def name_as_text(name: str) -> str:
    """Spell a class name as words (`lostCard_fee` → `lost card fee`), or as nothing if it has no letter."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", name)
    return canonical(words).lower() if has_letter(name) else ""


def class_as_text(name: str, description: str) -> str:
    """Join a class's name and description into one text for the encoder."""
    return ": ".join(filter(None, [name_as_text(name), canonical(description)]))


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def in_series(parts: Sequence[str]) -> str:
    """Join one or more parts as in `a, b and c`."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def quoted(names: Iterable[str]) -> str:
    """Quote one or more names as in `“a”, “b” and “c”`."""
    return in_series([f"“{name}”" for name in names])


def counted(number: int, noun: str) -> str:
    """Return a number with its noun in the singular or plural, such as `1 class` or `1,200 examples`."""
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{number:,} {noun if number == 1 else plural}"
