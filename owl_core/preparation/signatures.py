"""Signatures: lines of names, titles and numbers, and notes such as "Sent from my iPhone"."""

import re
from itertools import takewhile

from owl_core.preparation.vocabulary import WORD, Vocabulary, words_of

SIGNS = Vocabulary.of("sent", "brevity", "companies")

_TITLES = Vocabulary.of("titles", "companies")
_BETWEEN_NAMES = _TITLES | Vocabulary.of("particles")
_NO_NAMES = _TITLES | Vocabulary.of("linking")
_SPEECH = Vocabulary.of("speech")
_SENT, _DEVICES, _BREVITY = Vocabulary.of("sent"), Vocabulary.of("devices"), Vocabulary.of("brevity")
_PHONE = re.compile(r"\d[\d ()./-]{5,18}\d")
_DASHES = "-–—~ "


def says_something(words: list[str]) -> bool:
    return _SPEECH.occurs_in(words)


def is_signature(line: str, words: list[str]) -> bool:
    """Tell whether a line is mostly names, titles and numbers."""
    if len(words) > 30 or "?" in line or says_something(words):
        return False
    return 3 * len(_ordinary_words(line)) <= len(words) or (len(words) <= 4 and _TITLES.opens(words[-1:]))


def is_name(line: str, words: list[str]) -> bool:
    """Tell whether what follows a sign-off begins with who signs."""
    if line.strip().isalpha():
        return len(line) < 20 and not says_something(words)
    return bool(words) and is_signature(line, words) and not any(map(str.isdigit, "".join(line.split()[:2])))


def begins_signature(lines: list[str], signed_off: bool) -> bool:
    """Tell whether some lines begin with a name, and go on with titles or a telephone number."""
    *name, rest = [*lines[0].lstrip(_DASHES).replace(",", " ").split(maxsplit=2), ""][:3]
    if len(name) < 2 or not (signed_off or " ".join(name).istitle()):
        return False
    words = words_of(" ".join(name))
    if len(words) < 2 or says_something(words) or _NO_NAMES.occurs_in(words):
        return False
    details = " ".join(takewhile(lambda line: is_signature(line, words_of(line)), [rest, *lines[1:]]))
    if not signed_off and len(_ordinary_words(details)) > 1:
        return False
    return _TITLES.count(words_of(details)) + bool(_PHONE.search(details)) + signed_off >= 2


def is_motto(line: str, words: list[str]) -> bool:
    """Tell whether a line that touches a signature is short of a sentence, and so belongs to it."""
    return len(words) <= 10 and line[-1] not in ".?" and not says_something(words)


def is_dash_and_name(line: str, words: list[str]) -> bool:
    return line[0] in _DASHES and len(words) <= 2 and line.istitle() and is_name(line.lstrip(_DASHES), words)


def is_device_note(words: list[str]) -> bool:
    if len(words) > 14 or not SIGNS.occurs_in(words):
        return False
    if _BREVITY.occurs_in(words) and not {"excuse", "forgive", "pardon", "apologies"}.isdisjoint(words):
        return True
    others = [word for word in words if word != "my"]
    return (_SENT.opens(words) or _SENT.opens(words[-1:])) and _DEVICES.occurs_in(words) and not says_something(others)


def _ordinary_words(line: str) -> list[int]:
    return _BETWEEN_NAMES.lacks([word for word in WORD.findall(line) if word[0].islower()])
