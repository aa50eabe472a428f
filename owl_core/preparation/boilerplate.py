"""Find courtesies, signatures and footers by the kinds of words that they are made of."""

import re
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from owl_core.preparation.splitting import Span, sentence_spans
from owl_core.preparation.vocabulary import WORD, Vocabulary, words_of

_CUE_LISTS = ("greetings", "sign_offs", "pleasantries")
_POLITE_LISTS = (*_CUE_LISTS, "pleasant", "occasions", "polite", "addressees", "grammar")
_CUES, _POLITE = Vocabulary.of(*_CUE_LISTS), Vocabulary.of(*_POLITE_LISTS)
_GREETINGS, _LONE_GREETINGS = Vocabulary.of("greetings"), Vocabulary.of("lone_greetings")
_SIGN_OFFS, _LONE_SIGN_OFFS = Vocabulary.of("sign_offs"), Vocabulary.of("lone_sign_offs")
_WISHES, _PLEASANT, _OCCASIONS = Vocabulary.of("wishes"), Vocabulary.of("pleasant"), Vocabulary.of("occasions")
_SALUTATION, _ADDRESSEES = Vocabulary.of("greetings", "addressees"), Vocabulary.of("addressees")
_GRAMMAR, _LINKING, _OPENERS = Vocabulary.of("grammar"), Vocabulary.of("linking"), Vocabulary.of("openers")
_SPEECH, _TITLES, _FIRST_PERSON = Vocabulary.of("speech"), Vocabulary.of("titles"), Vocabulary.of("first_person")
_SENT, _DEVICES, _BREVITY = Vocabulary.of("sent"), Vocabulary.of("devices"), Vocabulary.of("brevity")
_MARKS, _ABOUT_MAIL = Vocabulary.of("marks"), Vocabulary.of("about_mail")
_FOOTER = Vocabulary.of("marks", "about_mail", "footer", "grammar")
_FORWARDING, _HANDING_ON = Vocabulary.of("forwarding"), Vocabulary.of("forwarding", "handing_on", *_POLITE_LISTS)
_LONE = Vocabulary.of("lone_greetings", "lone_sign_offs")
_SIGNS = Vocabulary.of(*_CUE_LISTS, "marks", "sent", "brevity")

# Where an export has flattened the lines, a capital in the middle of a sentence shows where one began.
_LOST_BREAK = re.compile(
    r" (?=(?:Th(?:is|e|anks?)|If|Please|Many|Cheers|Regards|Sincerely|Yours|Sent|Hope|Have|Any|Hi|Hello|Dear)(?: [a-z]|,)"
    r"|(?:Kind|Best|Warm|Warmest|With|Many) (?:[Rr]egards|[Ww]ishes|[Tt]hanks|kind|best)|(?:Thanks|Regards|Cheers)\b"
    r"|Best,|Get Outlook|CONFIDENTIAL|DISCLAIMER|Disclaimer:|P\.?S\b|-- )"
)
_CLAUSE_END = re.compile(r"[,;:](?!\d)|[–—]| -+ | (?=but )")
_PHONE = re.compile(r"\d[\d ()./-]{5,18}\d")
_CLOSING_THANKS = re.compile(r"(?<!\bsay)(?<!\bno)(?<!\bof) (?:many )?(?:thanks|thx)(?: in advance| a lot)?\W{0,3}$")
_LONGEST_COURTESY = 250


@dataclass
class Boilerplate:
    courtesies: list[Span] = field(default_factory=list)
    footers: list[Span] = field(default_factory=list)
    """Signatures, disclaimers and banners."""


def may_have_boilerplate(text: str) -> bool:
    words = words_of(text)
    return "\n" in text or _SIGNS.occurs_in(words) or "Best," in text or ("," in text and _LONE.occurs_in(words[:1]))


def boilerplate(text: str) -> Boilerplate:
    """Read the sentences in order, since less is needed to continue a signature or a footer than to begin one."""
    found = Boilerplate()
    spans = sentence_spans(text, (match.start() for match in _LOST_BREAK.finditer(text)))
    said = signed_off = in_signature = in_footer = False
    for position, (start, end) in enumerate(spans):
        sentence = text[start:end]
        words = words_of(sentence)
        own_line = "\n" in text[spans[position - 1][1] : start] if position else True
        if _is_footer(sentence, words, continued=in_footer or in_signature, said=said):
            found.footers.append((start, end))
            signed_off, in_footer = False, True
            continue
        in_footer = False
        if _is_rule(sentence):
            found.footers.append((start, end))
            signed_off = signed_off or (said and sentence == "--")
            continue
        opening, closing = _courtesies(sentence, words, is_line=own_line and text[end : end + 1] in "\n ", said=said)
        if opening < len(sentence) and (
            (in_signature and _is_signature(sentence, words))
            or (signed_off and _is_name(sentence, words))
            or _is_device_note(words)
            or (said and _begins_signature(text, spans[position : position + 4], own_line))
        ):
            found.footers.append((start, end))
            signed_off, in_signature = False, True
            continue
        if opening:
            found.courtesies.append((start, start + opening))
        if closing < len(sentence):
            found.courtesies.append((start + closing, end))
        if opening < len(sentence):
            said, in_signature = True, False
        last = words if opening == len(sentence) else words_of(sentence[closing:])
        signed_off = bool(last) and _signs_off(last, said)
        in_signature = in_signature or (signed_off and said and bool(_POLITE.lacks(last)))
    return found


def only_hands_on(note: str) -> bool:
    """Tell whether a note says no more than "FYI, see below"."""
    words = words_of(note)
    return _FORWARDING.occurs_in(words) and not _HANDING_ON.lacks(words)


def _courtesies(sentence: str, words: list[str], is_line: bool, said: bool) -> tuple[int, int]:
    """Return where a sentence's opening courtesies end, and where its closing ones begin."""
    whole = len(sentence)
    if not said and is_line and sentence.endswith(",") and len(words) <= 2 and sentence.istitle():
        return (0 if _SPEECH.occurs_in(words) else whole), whole
    if not (_CUES.occurs_in(words) or _LONE.occurs_in(words[:1])):
        return 0, whole
    if is_line and sentence.endswith(",") and _GREETINGS.occurs_in(words[:2]) and _is_addressee(sentence, words):
        return whole, whole
    if whole < _LONGEST_COURTESY and _CUES.occurs_in(words) and not _POLITE.lacks(words):
        return whole, whole
    bounds = [0, *(match.end() for match in _CLAUSE_END.finditer(sentence) if match.end() < whole), whole]
    polite, signed_off, named, greeted = [], False, False, False
    for start, end in pairwise(bounds):
        clause = sentence[start:end]
        words = words_of(clause)
        if _is_courtesy(clause, words, may_be_lone=start == 0 and (is_line or clause.endswith(","))):
            polite.append(True)
            signed_off, greeted = _signs_off(words, said or start > 0), _GREETINGS.occurs_in(words)
            named = signed_off and bool(_POLITE.lacks(words))
        elif greeted and (not _ADDRESSEES.lacks(words) or (len(words) == 1 and clause.istitle() and end < whole)):
            polite.append(True)
            greeted = False
        else:
            named = _is_signature(clause, words) if named else signed_off and _is_name(clause, words)
            polite.append(named)
            signed_off = greeted = False
    if all(polite):
        return whole, whole
    opening = bounds[len(list(takewhile(bool, polite)))]
    closing = bounds[-1 - len(list(takewhile(bool, reversed(polite))))]
    if closing == whole and (thanks := _CLOSING_THANKS.search(sentence, max(opening, whole - 30))):
        closing = thanks.start()
    if opening and sentence[opening : opening + 5].lstrip().startswith("but "):
        opening = sentence.index("but ", opening) + 4
    return opening or _bare_greeting(sentence), closing


def _is_courtesy(clause: str, words: list[str], may_be_lone: bool) -> bool:
    if may_be_lone and len(words) == 1 and _LONE.occurs_in(words):
        return True
    if (
        may_be_lone
        and len(words) == 2
        and _LONE_GREETINGS.occurs_in(words[:1])
        and _LONE_GREETINGS.occurs_in(words[1:])
    ):
        return True
    if len(clause) > _LONGEST_COURTESY or not _CUES.occurs_in(words):
        return False
    if not (strange := _POLITE.lacks(words)):
        return not any(map(str.isdigit, clause))
    if len(strange) == 1 and _is_wish(words):
        return True
    before, rest = words[: strange[0]], clause[_start_of_word(clause, strange[0]) :]
    if _GREETINGS.occurs_in(before[:2]) and not _SALUTATION.lacks(before):
        capitals = all(word[0].isupper() or word in _POLITE.singles for word in WORD.findall(rest))
        return (capitals or (len(strange) == 1 and clause.endswith(","))) and _is_addressee(clause, words)
    return (
        _SIGN_OFFS.occurs_in(before)
        and before[-1] not in _LINKING.singles
        and rest[0].isupper()
        and _is_signature(rest, words[strange[0] :])
    )


def _start_of_word(text: str, position: int) -> int:
    starts = [word.start() for word in WORD.finditer(text)]
    return starts[min(position, len(starts) - 1)]  # Lower case may split a word, as it does at İ.


def _is_wish(words: list[str]) -> bool:
    pleasant, occasion = _PLEASANT.occurs_in(words), _OCCASIONS.occurs_in(words)
    to_you = "you" in words or "your" in words
    if _WISHES.singles.isdisjoint(words):
        return words[:2] == ["have", "a"] and words[-1] in _OCCASIONS.singles and len(words) < 5
    return pleasant + occasion + to_you >= 2 and not {"my", "me", "can", "will", "not", "t"}.intersection(words)


def _is_addressee(greeting: str, words: list[str]) -> bool:
    names = [words[position] for position in _SALUTATION.lacks(words)]
    return len(names) <= 3 and not _SPEECH.occurs_in(names) and not any(map(str.isdigit, greeting))


def _bare_greeting(sentence: str) -> int:
    """Return where a greeting ends that no comma closes: "hi there my card is lost"."""
    found = list(WORD.finditer(sentence, 0, 60))
    words = [word[0].lower() for word in found]
    if _GREETINGS.occurs_in(words[:2]) and (others := _SALUTATION.lacks(words)) and others[0]:
        first = others[0] - (words[others[0] - 1] in _OPENERS.singles)
        if words[first] in _OPENERS.singles or words[first - 1] in ("there", "team", "all"):
            return found[first].start()
    return 0


def _signs_off(words: list[str], said: bool) -> bool:
    """Tell whether a name may follow a courtesy. After the message, any courtesy but a greeting may be the last."""
    return (
        _SIGN_OFFS.occurs_in(words)
        or _LONE_SIGN_OFFS.occurs_in(words[:1])
        or (said and not _SALUTATION.occurs_in(words[:2]))
    )


def _is_name(line: str, words: list[str]) -> bool:
    """Tell whether what follows a sign-off begins with who signs."""
    if not _is_signature(line, words):
        return len(words) == 1 and line.strip().isalpha() and not _SPEECH.occurs_in(words)
    return bool(words) and not any(map(str.isdigit, "".join(line.split()[:2])))


def _is_signature(line: str, words: list[str]) -> bool:
    """Tell whether a line is mostly names, titles and numbers."""
    if len(words) > 25 or "?" in line or (_SPEECH.occurs_in(words) and not _is_contact(line, words)):
        return False
    plain = [word for word in WORD.findall(line) if word.islower() and word not in _TITLES.singles]
    return 3 * len(_GRAMMAR.lacks(plain)) <= len(words) or (len(words) <= 4 and _TITLES.occurs_in(words[-1:]))


def _is_contact(line: str, words: list[str]) -> bool:
    """Tell whether a line's only words of speech are the `T:` of a telephone or the `No.` of a company."""
    return not _SPEECH.occurs_in([word for word in words if word not in ("t", "no")]) and bool(_PHONE.search(line))


def _begins_signature(text: str, spans: list[Span], own_line: bool) -> bool:
    """Tell whether a signature begins with no sign-off: a dash and a name, or a name and then a title."""
    first = text[slice(*spans[0])]
    if first[0] in "-–—~" and first.lstrip("-–—~ ").istitle():
        alone = len(spans) == 1 and len(first.split()) <= 3 and "\n-" not in text[: spans[0][0] - 1]
        return (alone or first.startswith("-- ")) and _is_name(first.lstrip("-–—~ "), words_of(first))
    name = first.replace("|", ",").partition(",")[0]
    if not (own_line and name.istitle() and 2 <= len(name.split()) <= 4 and _is_name(first, words_of(first))):
        return False
    lines = takewhile(lambda line: _is_signature(line, words_of(line)), (text[start:end] for start, end in spans))
    rest = " ".join(lines)[len(name) :]
    return _TITLES.count(words_of(rest)) + bool(_PHONE.search(rest)) >= 2


def _is_rule(line: str) -> bool:
    return len(line) > 1 and not line.strip("-_=*~ ")


def _is_device_note(words: list[str]) -> bool:
    if len(words) > 12:
        return False
    if _BREVITY.occurs_in(words) and _CUES.occurs_in(words):
        return True
    return (
        (_SENT.occurs_in(words[:2]) or words[-1:] == ["gesendet"])
        and _DEVICES.occurs_in(words)
        and not _SPEECH.occurs_in([word for word in words if word not in ("my", "t")])
    )


def _is_footer(sentence: str, words: list[str], continued: bool, said: bool) -> bool:
    """Tell whether a sentence is of a disclaimer or a banner. Under a banner the message begins, so more is asked."""
    marks = _MARKS.count(words)
    if not (marks or continued) or _FIRST_PERSON.occurs_in(words) or (sentence.endswith("?") and "print" not in words):
        return False
    telling = len(_GRAMMAR.lacks(words))
    known = telling - len(_FOOTER.lacks(words))
    if continued and said:
        return known >= telling * (0.4 if marks else 0.75) and known >= (1 if marks else 3)
    if continued:
        return marks >= 1 and known >= max(3, 0.75 * telling)
    if telling <= 3 and words[0] in ("disclaimer", "confidentiality", "caution", "external"):
        return known == telling
    return marks >= 2 and known >= max(2, 0.65 * telling) and _ABOUT_MAIL.occurs_in(words)
