"""Find the courtesies, signatures and notices in one mail.

The sentences are read in order, because it takes less evidence to continue a signature or a notice than to begin one.
"""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from owl_core.preparation import courtesies, footers
from owl_core.preparation.splitting import Span, sentence_spans
from owl_core.preparation.vocabulary import rough_words_of, words_of

_CUES = courtesies.CUES | footers.NOTICE_CUES | footers.SIGNATURE_CUES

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
    DASHES = auto()  # A line of "--", which may precede a signature or underline a heading.
    THANKS = auto()  # A sign-off that may be followed by a name, or by more of the message.
    SIGN_OFF = auto()
    SIGNATURE = auto()
    NOTICE = auto()


@dataclass(slots=True)
class Boilerplate:
    """The spans of a mail that are not its message."""

    courtesies: list[Span] = field(default_factory=list)
    footers: list[Span] = field(default_factory=list)  # Signatures, disclaimers and banners.


def may_have_boilerplate(text: str) -> bool:
    """Tell quickly whether a text needs to be read sentence by sentence."""
    if "\n" in text or "Best," in text or " -- " in text or " | " in text:
        return True
    words = rough_words_of(text)
    return _CUES.occurs_in(words) or ("," in text and courtesies.LONE_CUES.opens(words))


def boilerplate(text: str) -> Boilerplate:
    reader = _Reader(text)
    if may_have_boilerplate(text):
        reader.read()
    return reader.found


def _is_ordinary(sentence: str) -> bool:
    """Tell quickly whether a sentence is plain prose, which needs no closer look. Most sentences are."""
    if not sentence[0].isalpha() or sentence[-1] == "," or " ".join(sentence.split(maxsplit=2)[:2]).istitle():
        return False
    words = rough_words_of(sentence)
    return not (_CUES.occurs_in(words) or courtesies.LONE_CUES.opens(words))


def _begins_list(lines: list[str]) -> bool:
    """Tell whether "Parking," is the first of some short items, rather than the name of the addressee."""
    if len(lines) < 2 or not lines[0].endswith(",") or len(lines[1].split()) > 2:
        return False
    words = words_of(" ".join(lines[:2]))
    return not (_CUES.occurs_in(words) or courtesies.LONE_CUES.occurs_in(words))


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.found = Boilerplate()
        self.begun = False  # Whether the message has begun.
        self.last = _Part.MESSAGE

    def read(self) -> None:
        spans = sentence_spans(self.text, (match.start() for match in _LOST_BREAK.finditer(self.text)))
        sentences = [self.text[start:end] for start, end in spans]
        for position, (start, end) in enumerate(spans):
            breaks = self.text.count("\n", spans[position - 1][1], start) if position else 2
            self._read_sentence(start, end, breaks, sentences[position : position + 4])

    def _read_sentence(self, start: int, end: int, breaks: int, ahead: list[str]) -> None:
        """Classify one sentence. `breaks` counts the line breaks before it, and `ahead` holds it and the next few."""
        sentence = ahead[0]
        if self.last is _Part.MESSAGE and (_is_ordinary(sentence) or (not self.begun and _begins_list(ahead))):
            self.begun = True
            return None
        words = words_of(sentence)
        if self._is_notice(sentence, words, breaks, end):
            return self._ignore(start, end, _Part.SIGNATURE if self.last is _Part.SIGNATURE else _Part.NOTICE)
        if breaks and len(sentence) > 1 and not sentence.strip("-_=*~ "):
            dashes = _Part.SIGN_OFF if self.text.startswith("-- \n", start) else _Part.DASHES  # See RFC 3676.
            return self._ignore(start, end, dashes if self.begun and sentence == "--" else self.last)
        first, last = courtesies.without_courtesies(sentence, words, bool(breaks), self.begun)
        if first < last and self._is_signature(ahead, words, breaks, start):
            return self._ignore(start, end, _Part.SIGNATURE)
        self.found.courtesies += [span for span in ((start, start + first), (start + last, end)) if span[0] < span[1]]
        if first < last:
            self.begun, self.last, words = True, _Part.MESSAGE, words_of(sentence[last:])
        if words and courtesies.signs_off(words):
            sign_off = _Part.SIGN_OFF if courtesies.expects_name(sentence, words) else _Part.THANKS
            self.last = _Part.SIGNATURE if self.begun and courtesies.holds_name(words) else sign_off
        elif words and self.last is not _Part.SIGNATURE:
            self.last = _Part.MESSAGE if courtesies.greets(words) else _Part.PLEASANTRY
        return None

    def _is_notice(self, sentence: str, words: list[str], breaks: int, end: int) -> bool:
        continued = self.last not in (_Part.MESSAGE, _Part.PLEASANTRY)
        if footers.is_notice(sentence, words, continued, self.begun):
            return True
        rest_of_line = self.text[end : end + 400].partition("\n")[0].strip() if self.begun and breaks > 1 else ""
        return footers.opens_notice(sentence, words, rest_of_line)

    def _is_signature(self, ahead: list[str], words: list[str], breaks: int, start: int) -> bool:
        line = ahead[0]
        if self.last is _Part.SIGNATURE and footers.is_signature(line, words):
            return breaks < 2 or footers.has_details(line, words)
        signed_off = self.last in (_Part.SIGN_OFF, _Part.THANKS) and (self.begun or breaks > 0)
        is_name = (
            signed_off
            and footers.is_name(line, words)
            and (self.last is _Part.SIGN_OFF or (breaks > 0 and len(words) == 1))
        )
        if is_name or footers.is_device_note(words):
            return True
        if self.begun and breaks and len(ahead) == 1 and footers.is_dash_and_name(line, words):
            return "\n-" not in self.text[: start - 1] and not self.text[:start].rstrip().endswith(":")
        if not (self.begun and footers.begins_signature(ahead, signed_off or self.last is _Part.DASHES)):
            return False
        return self.last is not _Part.MESSAGE or not _ANNOUNCES.search(self.text, max(start - 40, 0), start)

    def _ignore(self, start: int, end: int, part: _Part) -> None:
        self.found.footers.append((start, end))
        self.last = part
