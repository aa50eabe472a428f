"""Recognise signatures and notices.

A signature is made of names, titles and numbers, or is a note such as "Sent from my iPhone". A notice is a disclaimer
or a banner that a mail server adds, and is known by its vocabulary.
"""

import re
from itertools import takewhile

from owl_core.preparation.vocabulary import WORD, Vocabulary, words_of

SIGNATURE_CUES = Vocabulary.of("sent", "brevity", "companies")

_TITLES = Vocabulary.of("titles", "companies")
_BETWEEN_NAMES = _TITLES | Vocabulary.of("particles")
_NO_NAMES = _TITLES | Vocabulary.of("linking")
_SPEECH = Vocabulary.of("speech")
_SENT, _DEVICES, _BREVITY = Vocabulary.of("sent"), Vocabulary.of("devices"), Vocabulary.of("brevity")

NOTICE_CUES = Vocabulary.of("marks")
_GRAMMAR = Vocabulary.of("grammar")
_ABOUT_MAIL, _POINTING = Vocabulary.of("about_mail"), Vocabulary.of("pointing")
_SMALL_PRINT, _HEADINGS = Vocabulary.of("small_print"), Vocabulary.of("headings")
_NOTICE_WORDS = NOTICE_CUES | _GRAMMAR | _ABOUT_MAIL | _POINTING | _SMALL_PRINT | _HEADINGS | Vocabulary.of("notices")
_OWN_VOICE = Vocabulary.of("own_voice")

_PHONE = re.compile(r"\d[\d ()./-]{5,18}\d")
# Few names end as adjectives and participles do.
_DESCRIBES = re.compile(r"\w{3}(?:ing|ed|ful|less|ble|ous|ive)$")
_DASHES = "-–—~ "


def is_prose(words: list[str]) -> bool:
    """Tell whether some words belong to a statement or an opinion, and so are not a name or a title."""
    return _SPEECH.occurs_in(words)


def is_signature(line: str, words: list[str]) -> bool:
    """Tell whether a line is mostly names, titles and numbers."""
    if len(words) > 30 or "?" in line or is_prose(words):
        return False
    return 3 * len(_ordinary_words(line)) <= len(words) or (len(words) <= 4 and _TITLES.opens(words[-1:]))


def is_name(line: str, words: list[str]) -> bool:
    """Tell whether a line under a sign-off begins with the writer's name."""
    if any(_DESCRIBES.search(word) and word not in _TITLES.singles for word in words[:3]):
        return False
    if line.strip().isalpha():
        return len(line) < 20 and not is_prose(words)
    return bool(words) and is_signature(line, words) and not any(map(str.isdigit, "".join(line.split()[:2])))


def begins_signature(lines: list[str], signed_off: bool) -> bool:
    """Tell whether some lines begin with a name, and go on with titles or a telephone number."""
    *name, rest = [*lines[0].lstrip(_DASHES).replace(",", " ").split(maxsplit=2), ""][:3]
    if len(name) < 2 or not (signed_off or " ".join(name).istitle()):
        return False
    words = words_of(" ".join(name))
    if len(words) < 2 or is_prose(words) or _NO_NAMES.occurs_in(words):
        return False
    details = " ".join(takewhile(lambda line: is_signature(line, words_of(line)), [rest, *lines[1:]]))
    if not signed_off and len(_ordinary_words(details)) > 1:
        return False
    return _TITLES.count(words_of(details)) + bool(_PHONE.search(details)) + signed_off >= 2


def has_details(line: str, words: list[str]) -> bool:
    """Tell whether a line holds a job title, a company, a part of an address or a telephone number."""
    return _TITLES.occurs_in(words) or _PHONE.search(line) is not None


def is_dash_and_name(line: str, words: list[str]) -> bool:
    """Tell whether a line is like "- Sam"."""
    return line[0] in _DASHES and len(words) == 1 and line.istitle() and is_name(line.lstrip(_DASHES), words)


def is_device_note(words: list[str]) -> bool:
    """Tell whether a sentence is like "Sent from my iPhone" or "Please excuse typos"."""
    if len(words) > 14 or not SIGNATURE_CUES.occurs_in(words):
        return False
    if _BREVITY.occurs_in(words) and not {"excuse", "forgive", "pardon", "apologies"}.isdisjoint(words):
        return True
    others = [word for word in words if word != "my"]
    return (_SENT.opens(words) or _SENT.opens(words[-1:])) and _DEVICES.occurs_in(words) and not is_prose(others)


def is_notice(sentence: str, words: list[str], continued: bool, begun: bool) -> bool:
    """Tell whether a sentence is a disclaimer or a banner.

    `continued` is whether it follows a notice or a signature, and `begun` whether the message has begun. Where both
    hold, weaker evidence is enough.
    """
    if not (continued or NOTICE_CUES.occurs_in(words) or sentence[0] == "©") or _OWN_VOICE.occurs_in(words):
        return False
    if sentence.endswith("?") and not ("print" in words and "need" in words):
        return False
    marks, content = NOTICE_CUES.count(words), len(_GRAMMAR.lacks(words))
    known = content - len(_NOTICE_WORDS.lacks(words))
    if content <= 4 and (sentence[0] == "©" or (_HEADINGS.opens(words) and known == content)):
        return True
    if continued and begun:
        return known >= (0.4 * content if marks else max(3, 0.75 * content))
    if continued and marks and known >= max(3, 0.75 * content):
        return True
    points = marks >= 4 or _POINTING.occurs_in(words)
    about_itself = _SMALL_PRINT.occurs_in(words) or (points and _ABOUT_MAIL.occurs_in(words))
    return about_itself and marks >= 2 and known >= (0.6 if marks == 2 else 0.5) * content


def opens_notice(sentence: str, words: list[str], rest_of_line: str) -> bool:
    """Tell whether a sentence that is not clearly a notice by itself is one together with the rest of its line."""
    if not (rest_of_line and NOTICE_CUES.occurs_in(words) and is_notice(sentence, words, continued=True, begun=True)):
        return False
    return is_notice(sentence + rest_of_line, words + words_of(rest_of_line), continued=False, begun=True)


def _ordinary_words(line: str) -> list[int]:
    return _BETWEEN_NAMES.lacks([word for word in WORD.findall(line) if word[0].islower()])
