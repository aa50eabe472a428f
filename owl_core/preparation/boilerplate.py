"""Read a message's sentences in order, since less is needed to continue a signature or a notice than to begin one."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from owl_core.preparation import courtesies, disclaimers, signatures
from owl_core.preparation.splitting import Span, sentence_spans
from owl_core.preparation.vocabulary import rough_words_of, words_of

_SIGNS = courtesies.CUES | disclaimers.MARKS | signatures.SIGNS

# Where an export has flattened the lines, a capital in the middle of a sentence shows where one began.
_LOST_BREAK = re.compile(
    r"""(?x) \ (?<!:\ ) (?:
        (?= (?:This|The|Thank|If|Please|Many|Sincerely|Yours|Sent|Hope|Have|Any|Hi|Hello|Dear|Best(?=,)|Follow|My)
          (?:\ [a-z]|,)
          | (?:Kind|Best|Warm|Warmest|With|Many)\ (?:[Rr]egards|[Ww]ishes|[Tt]hanks|kind|best)
          | (?<!Kind\ )(?<!Best\ )(?<!Warm\ )(?<!Many\ )(?<!&\ )(?:Thanks|Regards|Cheers)\b
          | Get\ Outlook | CONFIDENTIAL | DISCLAIMER | Disclaimer: | P\.?S\b | --\ )
      | (?<=[*=_-]{3}\ )(?=[A-Za-z]) | (?<=this\ is\ important\ ) )"""
)

# After "Please make an account for" or "New starter:", a name and a title are the message.
_ANNOUNCES = re.compile(r"(?::|\bfor)\s*\Z")


class _Part(Enum):
    MESSAGE = auto()
    PLEASANTRY = auto()
    SIGN_OFF = auto()
    SIGNATURE = auto()
    NOTICE = auto()


@dataclass(slots=True)
class Boilerplate:
    courtesies: list[Span] = field(default_factory=list)
    footers: list[Span] = field(default_factory=list)  # Signatures, disclaimers and banners.


def may_have_boilerplate(text: str) -> bool:
    if "\n" in text or "Best," in text or " -- " in text or " | " in text:
        return True
    words = rough_words_of(text)
    return _SIGNS.occurs_in(words) or ("," in text and courtesies.LONE_CUES.opens(words))


def boilerplate(text: str) -> Boilerplate:
    reader = _Reader(text)
    if may_have_boilerplate(text):
        reader.read()
    return reader.found


def _is_ordinary(sentence: str) -> bool:
    """Tell quickly that a sentence can begin nothing to ignore, as most can't."""
    if not sentence[0].isalpha() or sentence[-1] == "," or " ".join(sentence.split(maxsplit=2)[:2]).istitle():
        return False
    words = rough_words_of(sentence)
    return not (_SIGNS.occurs_in(words) or courtesies.LONE_CUES.opens(words))


def _begins_list(lines: list[str]) -> bool:
    """Tell whether "Parking," is the first of some short items, rather than the name of who is addressed."""
    if len(lines) < 2 or not lines[0].endswith(",") or len(lines[1].split()) > 2:
        return False
    words = words_of(" ".join(lines[:2]))
    return not (_SIGNS.occurs_in(words) or courtesies.LONE_CUES.occurs_in(words))


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.found = Boilerplate()
        self.said = False  # Whether the message has begun.
        self.last = _Part.MESSAGE

    def read(self) -> None:
        spans = sentence_spans(self.text, (match.start() for match in _LOST_BREAK.finditer(self.text)))
        sentences = [self.text[start:end] for start, end in spans]
        for position, (start, end) in enumerate(spans):
            breaks = self.text.count("\n", spans[position - 1][1], start) if position else 2
            self._read_sentence(start, end, breaks, sentences[position : position + 4])

    def _read_sentence(self, start: int, end: int, breaks: int, ahead: list[str]) -> None:
        """`breaks` counts the line breaks before the sentence, and `ahead` holds it and the next few."""
        sentence = ahead[0]
        if self.last is _Part.MESSAGE and (_is_ordinary(sentence) or (not self.said and _begins_list(ahead))):
            self.said = True
            return None
        words = words_of(sentence)
        if self._is_notice(sentence, words, breaks, end):
            return self._ignore(start, end, _Part.SIGNATURE if self.last is _Part.SIGNATURE else _Part.NOTICE)
        if breaks and len(sentence) > 1 and not sentence.strip("-_=*~ "):
            return self._ignore(start, end, _Part.SIGN_OFF if self.said and sentence == "--" else self.last)
        first, last = courtesies.without_courtesies(sentence, words, bool(breaks), self.said)
        if first < last and self._is_signature(ahead, words, breaks, start):
            return self._ignore(start, end, _Part.SIGNATURE)
        self.found.courtesies += [span for span in ((start, start + first), (start + last, end)) if span[0] < span[1]]
        if first < last:
            self.said, self.last, words = True, _Part.MESSAGE, words_of(sentence[last:])
        if words and courtesies.signs_off(words):
            self.last = _Part.SIGNATURE if self.said and courtesies.holds_name(words) else _Part.SIGN_OFF
        elif words and self.last is not _Part.SIGNATURE:
            self.last = _Part.MESSAGE if courtesies.greets(words) else _Part.PLEASANTRY
        return None

    def _is_notice(self, sentence: str, words: list[str], breaks: int, end: int) -> bool:
        continued = self.last in (_Part.SIGN_OFF, _Part.SIGNATURE, _Part.NOTICE)
        if disclaimers.is_disclaimer(sentence, words, continued, self.said):
            return True
        rest_of_line = self.text[end : end + 400].partition("\n")[0].strip() if self.said and breaks > 1 else ""
        return disclaimers.opens_disclaimer(sentence, words, rest_of_line)

    def _is_signature(self, ahead: list[str], words: list[str], breaks: int, start: int) -> bool:
        line = ahead[0]
        if self.last is _Part.SIGNATURE and signatures.is_signature(line, words):
            return True
        if self.last is _Part.SIGNATURE and breaks == 1 and signatures.is_motto(line, words):
            return True
        name_may_follow = (self.last is _Part.SIGN_OFF and (self.said or breaks > 0)) or (
            self.last is _Part.PLEASANTRY and self.said and breaks > 0
        )
        if (name_may_follow and signatures.is_name(line, words)) or signatures.is_device_note(words):
            return True
        if self.said and breaks and len(ahead) == 1 and signatures.is_dash_and_name(line, words):
            return "\n-" not in self.text[: start - 1] and not self.text[:start].rstrip().endswith(":")  # Or a list.
        if not (self.said and signatures.begins_signature(ahead, name_may_follow)):
            return False
        return self.last is not _Part.MESSAGE or not _ANNOUNCES.search(self.text, max(start - 40, 0), start)

    def _ignore(self, start: int, end: int, part: _Part) -> None:
        self.found.footers.append((start, end))
        self.last = part
