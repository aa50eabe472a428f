"""Find the courtesies, signatures and notices in one mail.

A clause is a courtesy if it holds a cue, such as "hello" or "regards", and otherwise only polite words or a name.
Thanks that name a person or a service are no courtesy, because in a survey they are what the writer came to say.

A signature is made of names, titles and numbers, or is a note such as "Sent from my iPhone". A notice is a disclaimer
or a banner that a mail server adds, and is known by its vocabulary.

The sentences are read in order, because it takes less evidence to continue a signature or a notice than to begin one.
"""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice, pairwise, takewhile

from owl_core.preparation.splitting import Span, sentence_spans
from owl_core.preparation.vocabulary import WORD, Vocabulary, rough_words_of, words_of

_COURTESY_CUES = Vocabulary.of("greetings", "sign_offs", "pleasantries")
_LONE_CUES = Vocabulary.of("lone_greetings", "lone_sign_offs")

_POLITE = _COURTESY_CUES | Vocabulary.of("pleasant", "occasions", "polite", "addressees", "grammar")
_GREETINGS, _LONE_GREETINGS = Vocabulary.of("greetings"), Vocabulary.of("lone_greetings")
_SIGN_OFFS, _LONE_SIGN_OFFS = Vocabulary.of("sign_offs"), Vocabulary.of("lone_sign_offs")
_SALUTATION, _OPENERS = Vocabulary.of("greetings", "addressees"), Vocabulary.of("openers")
_WISHES, _PLEASANT, _OCCASIONS = Vocabulary.of("wishes"), Vocabulary.of("pleasant"), Vocabulary.of("occasions")
_REQUESTS, _STATEMENTS, _LINKING = Vocabulary.of("requests"), Vocabulary.of("statements"), Vocabulary.of("linking")
_GRATITUDE, _BEFOREHAND = Vocabulary.of("gratitude"), Vocabulary.of("beforehand")
_SUBSTANCE = Vocabulary.of("substance")
_FORMAL_THANKS = Vocabulary.of("gratitude", "sign_offs", "formal_thanks")

_CLAUSE_END = re.compile(r"[,;:](?!\d)(?: but\b)?|[–—]| -{1,3} | but\b")
_THE_BEST = re.compile(r"(?i)(?<!all )\bthe best")
_DIGIT = re.compile(r"\d")
_LONGEST = 250

_SIGNATURE_CUES = Vocabulary.of("sent", "brevity", "companies")

_TITLES = Vocabulary.of("titles", "companies")
_BETWEEN_NAMES = _TITLES | Vocabulary.of("particles")
_NO_NAMES = _TITLES | Vocabulary.of("linking")
_SPEECH = Vocabulary.of("speech")
_SENT, _DEVICES, _BREVITY = Vocabulary.of("sent"), Vocabulary.of("devices"), Vocabulary.of("brevity")

_NOTICE_CUES = Vocabulary.of("marks")
_GRAMMAR = Vocabulary.of("grammar")
_ABOUT_MAIL, _POINTING = Vocabulary.of("about_mail"), Vocabulary.of("pointing")
_SMALL_PRINT, _HEADINGS = Vocabulary.of("small_print"), Vocabulary.of("headings")
_NOTICE_WORDS = _NOTICE_CUES | _GRAMMAR | _ABOUT_MAIL | _POINTING | _SMALL_PRINT | _HEADINGS | Vocabulary.of("notices")
_OWN_VOICE = Vocabulary.of("own_voice")

_PHONE = re.compile(r"\d[\d ()./-]{5,18}\d")
# Few names end as adjectives and participles do.
_DESCRIBES = re.compile(r"\w{3}(?:ing|ed|ful|less|ble|ous|ive)$")
_DASHES = "-–—~ "

_CUES = _COURTESY_CUES | _NOTICE_CUES | _SIGNATURE_CUES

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
    return _CUES.occurs_in(words) or ("," in text and _LONE_CUES.opens(words))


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
    return not (_CUES.occurs_in(words) or _LONE_CUES.opens(words))


def _begins_list(lines: list[str]) -> bool:
    """Tell whether "Parking," is the first of some short items, rather than the name of the addressee."""
    if len(lines) < 2 or not lines[0].endswith(",") or len(lines[1].split()) > 2:
        return False
    words = words_of(" ".join(lines[:2]))
    return not (_CUES.occurs_in(words) or _LONE_CUES.occurs_in(words))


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
        if self._is_in_notice(sentence, words, breaks, end):
            return self._ignore(start, end, _Part.SIGNATURE if self.last is _Part.SIGNATURE else _Part.NOTICE)
        if breaks and len(sentence) > 1 and not sentence.strip("-_=*~ "):
            dashes = _Part.SIGN_OFF if self.text.startswith("-- \n", start) else _Part.DASHES  # See RFC 3676.
            return self._ignore(start, end, dashes if self.begun and sentence == "--" else self.last)
        first, last = _without_courtesies(sentence, words, bool(breaks), self.begun)
        if first < last and self._is_in_signature(ahead, words, breaks, start):
            return self._ignore(start, end, _Part.SIGNATURE)
        self.found.courtesies += [span for span in ((start, start + first), (start + last, end)) if span[0] < span[1]]
        if first < last:
            self.begun, self.last, words = True, _Part.MESSAGE, words_of(sentence[last:])
        if words and _signs_off(words):
            sign_off = _Part.SIGN_OFF if _expects_name(sentence, words) else _Part.THANKS
            self.last = _Part.SIGNATURE if self.begun and _holds_name(words) else sign_off
        elif words and self.last is not _Part.SIGNATURE:
            self.last = _Part.MESSAGE if _greets(words) else _Part.PLEASANTRY
        return None

    def _is_in_notice(self, sentence: str, words: list[str], breaks: int, end: int) -> bool:
        continued = self.last not in (_Part.MESSAGE, _Part.PLEASANTRY)
        if _is_notice(sentence, words, continued, self.begun):
            return True
        rest_of_line = self.text[end : end + 400].partition("\n")[0].strip() if self.begun and breaks > 1 else ""
        return _opens_notice(sentence, words, rest_of_line)

    def _is_in_signature(self, ahead: list[str], words: list[str], breaks: int, start: int) -> bool:
        line = ahead[0]
        if self.last is _Part.SIGNATURE and _is_signature(line, words):
            return breaks < 2 or _has_details(line, words)
        signed_off = self.last in (_Part.SIGN_OFF, _Part.THANKS) and (self.begun or breaks > 0)
        is_name = (
            signed_off and _is_name(line, words) and (self.last is _Part.SIGN_OFF or (breaks > 0 and len(words) == 1))
        )
        if is_name or _is_device_note(words):
            return True
        if self.begun and breaks and len(ahead) == 1 and _is_dash_and_name(line, words):
            return "\n-" not in self.text[: start - 1] and not self.text[:start].rstrip().endswith(":")
        if not (self.begun and _begins_signature(ahead, signed_off or self.last is _Part.DASHES)):
            return False
        return self.last is not _Part.MESSAGE or not _ANNOUNCES.search(self.text, max(start - 40, 0), start)

    def _ignore(self, start: int, end: int, part: _Part) -> None:
        self.found.footers.append((start, end))
        self.last = part


# Courtesies


def _without_courtesies(sentence: str, words: list[str], begins_line: bool, begun: bool) -> tuple[int, int]:
    """Return the span between a sentence's opening and closing courtesies. `begun` is whether the message has begun."""
    end = len(sentence)
    if begins_line and _is_salutation_or_sign_off(sentence, words, begun):
        return end, end
    if not (_COURTESY_CUES.occurs_in(words) or _LONE_CUES.opens(words)):
        return 0, end
    if _is_courtesy(sentence, words) and not _POLITE.lacks(words):
        return end, end
    bounds = [0, *(match.end() for match in _CLAUSE_END.finditer(sentence) if match.end() < end), end]
    polite = _polite_clauses([sentence[start:stop] for start, stop in pairwise(bounds)], begun)
    if all(polite):
        return end, end
    start, stop = bounds[polite.index(False)], bounds[-1 - polite[::-1].index(False)]
    return start or _end_of_bare_greeting(sentence), stop


def _greets(words: list[str]) -> bool:
    return _GREETINGS.opens(words)


def _signs_off(words: list[str]) -> bool:
    return _SIGN_OFFS.occurs_in(words) or _LONE_SIGN_OFFS.opens(words)


def _holds_name(courtesy: list[str]) -> bool:
    return bool(_POLITE.lacks(courtesy))


def _expects_name(sign_off: str, words: list[str]) -> bool:
    """Tell whether a name is sure to come next, as after "Regards" or "Thanks,". Anything may follow "Thanks"."""
    return sign_off.endswith(",") or not _GRATITUDE.opens(words)


def _is_praise(clause: str, words: list[str]) -> bool:
    """Tell whether a clause calls something the best, or gives thanks for what was done in more than a formula."""
    if _THE_BEST.search(clause):
        return True
    return _GRATITUDE.occurs_in(words) and not _BEFOREHAND.occurs_in(words) and bool(_FORMAL_THANKS.lacks(words))


def _is_salutation_or_sign_off(line: str, words: list[str], begun: bool) -> bool:
    """Tell by its place and shape whether a line is like "Priya,", "dear ms okafor," or "Best"."""
    if line.endswith("!") and len(words) == 1:
        return not begun and words[0] in _OCCASIONS.singles and _LONE_GREETINGS.opens(words)
    if not line.endswith(","):
        return begun and len(words) == 1 and _LONE_SIGN_OFFS.opens(words) and line.isalpha()
    if _GREETINGS.opens(words):
        return _addresses_someone(line, words)
    return not begun and len(words) <= 2 and line.istitle() and not is_prose(words)


def _polite_clauses(clauses: list[str], begun: bool) -> list[bool]:
    """Tell for each clause whether it is a courtesy, or the name of the addressee or the writer."""
    polite: list[bool] = []
    greeted = signed_off = named = False
    for clause in clauses:
        words = words_of(clause.removesuffix(" but"))
        lone = not polite and clause.endswith(",") and 0 < len(words) <= 2
        lone = lone and not (_LONE_SIGN_OFFS if begun else _LONE_GREETINGS).lacks(words)
        if lone or _is_courtesy(clause, words):
            greeted, signed_off = _GREETINGS.occurs_in(words), _signs_off(words)
            named = signed_off and _holds_name(words)
            polite.append(True)
            continue
        addressee = greeted and (not _SALUTATION.lacks(words) or (len(words) == 1 and clause.istitle()))
        named = _is_signature(clause, words) if named else signed_off and _is_name(clause, words)
        polite.append(named or (addressee and not is_prose(words)))
        greeted = signed_off = False
    return polite


def _is_courtesy(clause: str, words: list[str]) -> bool:
    if len(clause) > _LONGEST or not _COURTESY_CUES.occurs_in(words) or _STATEMENTS.opens(words) or clause[0] in '"“':
        return False
    if _is_praise(clause, words) or (_SUBSTANCE.occurs_in(words) and not _is_wish(words) and "wondering" not in words):
        return False
    unlisted = _POLITE.lacks(words)
    if not unlisted or (len(unlisted) == 1 and _is_wish(words)):
        return not _DIGIT.search(clause)
    before, after = words[: unlisted[0]], words[unlisted[0] :]
    rest = next((clause[word.start() :] for word in islice(WORD.finditer(clause), unlisted[0], None)), clause)
    if _GREETINGS.occurs_in(before[:2]) and not _SALUTATION.lacks(before):
        capitals = not _POLITE.lacks([word for word in WORD.findall(rest) if word.islower()])
        return (capitals or (len(unlisted) == 1 and clause.endswith(","))) and _addresses_someone(clause, words)
    if before[-1:] == ["from"] and (_greets(before) or _signs_off(before)):  # "Greetings from Lisbon"
        return rest.istitle() and len(after) <= 2
    if not _SIGN_OFFS.occurs_in(before) or _LINKING.opens(before[-1:]):
        return False
    return rest[0].isupper() and _is_signature(rest, after)


def _is_wish(words: list[str]) -> bool:
    signs = _PLEASANT.occurs_in(words) + _OCCASIONS.occurs_in(words) + ("you" in words or "your" in words)
    if words[:2] == ["have", "a"]:
        return len(words) <= 5 and _OCCASIONS.opens(words[-1:])
    return signs >= 2 and _WISHES.occurs_in(words) and not _REQUESTS.occurs_in(words)


def _addresses_someone(greeting: str, words: list[str]) -> bool:
    names = [words[position] for position in _SALUTATION.lacks(words)]
    return len(names) <= 3 and not (is_prose(names) or _DIGIT.search(greeting) or _STATEMENTS.opens(words))


def _end_of_bare_greeting(sentence: str) -> int:
    """Return the end of a greeting that has no comma, as in "hi there my card is lost". Return 0 if there is none."""
    found = list(WORD.finditer(sentence, 0, 60))
    words = [word[0].lower() for word in found]
    others = _SALUTATION.lacks(words)
    if not (others and _GREETINGS.opens(words)):
        return 0
    greeting = list(takewhile(lambda word: not _OPENERS.opens([word]), words[: others[0]]))
    begun = _OPENERS.opens(words[len(greeting) :]) or _LONE_GREETINGS.opens(greeting[-1:]) or "there" in greeting
    return found[len(greeting)].start() if begun else 0


# Signatures and notices


def is_prose(words: list[str]) -> bool:
    """Tell whether some words belong to a statement or an opinion, and so are not a name or a title."""
    return _SPEECH.occurs_in(words)


def _is_signature(line: str, words: list[str]) -> bool:
    """Tell whether a line is mostly names, titles and numbers."""
    if len(words) > 30 or "?" in line or is_prose(words):
        return False
    return 3 * len(_ordinary_words(line)) <= len(words) or (len(words) <= 4 and _TITLES.opens(words[-1:]))


def _is_name(line: str, words: list[str]) -> bool:
    """Tell whether a line under a sign-off begins with the writer's name."""
    if any(_DESCRIBES.search(word) and word not in _TITLES.singles for word in words[:3]):
        return False
    if line.strip().isalpha():
        return len(line) < 20 and not is_prose(words)
    return bool(words) and _is_signature(line, words) and not any(map(str.isdigit, "".join(line.split()[:2])))


def _begins_signature(lines: list[str], signed_off: bool) -> bool:
    """Tell whether some lines begin with a name, and go on with titles or a telephone number."""
    *name, rest = [*lines[0].lstrip(_DASHES).replace(",", " ").split(maxsplit=2), ""][:3]
    if len(name) < 2 or not (signed_off or " ".join(name).istitle()):
        return False
    words = words_of(" ".join(name))
    if len(words) < 2 or is_prose(words) or _NO_NAMES.occurs_in(words):
        return False
    details = " ".join(takewhile(lambda line: _is_signature(line, words_of(line)), [rest, *lines[1:]]))
    if not signed_off and len(_ordinary_words(details)) > 1:
        return False
    return _TITLES.count(words_of(details)) + bool(_PHONE.search(details)) + signed_off >= 2


def _has_details(line: str, words: list[str]) -> bool:
    """Tell whether a line holds a job title, a company, a part of an address or a telephone number."""
    return _TITLES.occurs_in(words) or _PHONE.search(line) is not None


def _is_dash_and_name(line: str, words: list[str]) -> bool:
    """Tell whether a line is like "- Sam"."""
    return line[0] in _DASHES and len(words) == 1 and line.istitle() and _is_name(line.lstrip(_DASHES), words)


def _is_device_note(words: list[str]) -> bool:
    """Tell whether a sentence is like "Sent from my iPhone" or "Please excuse typos"."""
    if len(words) > 14 or not _SIGNATURE_CUES.occurs_in(words):
        return False
    if _BREVITY.occurs_in(words) and not {"excuse", "forgive", "pardon", "apologies"}.isdisjoint(words):
        return True
    others = [word for word in words if word != "my"]
    return (_SENT.opens(words) or _SENT.opens(words[-1:])) and _DEVICES.occurs_in(words) and not is_prose(others)


def _is_notice(sentence: str, words: list[str], continued: bool, begun: bool) -> bool:
    """Tell whether a sentence is a disclaimer or a banner.

    `continued` is whether it follows a notice or a signature, and `begun` whether the message has begun. Where both
    hold, weaker evidence is enough.
    """
    if not (continued or _NOTICE_CUES.occurs_in(words) or sentence[0] == "©") or _OWN_VOICE.occurs_in(words):
        return False
    if sentence.endswith("?") and not ("print" in words and "need" in words):
        return False
    marks, content = _NOTICE_CUES.count(words), len(_GRAMMAR.lacks(words))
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


def _opens_notice(sentence: str, words: list[str], rest_of_line: str) -> bool:
    """Tell whether a sentence that is not clearly a notice by itself is one together with the rest of its line."""
    if not (rest_of_line and _NOTICE_CUES.occurs_in(words) and _is_notice(sentence, words, continued=True, begun=True)):
        return False
    return _is_notice(sentence + rest_of_line, words + words_of(rest_of_line), continued=False, begun=True)


def _ordinary_words(line: str) -> list[int]:
    return _BETWEEN_NAMES.lacks([word for word in WORD.findall(line) if word[0].islower()])
