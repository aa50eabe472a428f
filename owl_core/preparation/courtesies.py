"""Greetings, sign-offs and pleasantries: clauses with a cue, whose other words are all polite, or a name."""

import re
from itertools import islice, pairwise, takewhile

from owl_core.preparation.signatures import is_name, is_signature, says_something
from owl_core.preparation.vocabulary import WORD, Vocabulary, words_of

CUES = Vocabulary.of("greetings", "sign_offs", "pleasantries")
LONE_CUES = Vocabulary.of("lone_greetings", "lone_sign_offs")

_POLITE = CUES | Vocabulary.of("pleasant", "occasions", "polite", "addressees", "grammar")
_GREETINGS, _LONE_GREETINGS = Vocabulary.of("greetings"), Vocabulary.of("lone_greetings")
_SIGN_OFFS, _LONE_SIGN_OFFS = Vocabulary.of("sign_offs"), Vocabulary.of("lone_sign_offs")
_SALUTATION, _OPENERS = Vocabulary.of("greetings", "addressees"), Vocabulary.of("openers")
_WISHES, _PLEASANT, _OCCASIONS = Vocabulary.of("wishes"), Vocabulary.of("pleasant"), Vocabulary.of("occasions")
_REQUESTS, _STATEMENTS, _LINKING = Vocabulary.of("requests"), Vocabulary.of("statements"), Vocabulary.of("linking")
_FORWARDING, _HANDING_ON = Vocabulary.of("forwarding"), _POLITE | Vocabulary.of("forwarding", "handing_on")

_CLAUSE_END = re.compile(r"[,;:](?!\d)(?: but\b)?|[–—]| -{1,3} | but\b")
_LAST_THANKS = re.compile(r"(?<!\bsay)(?<!\bno)(?<!\bof) (?:many )?(?:thanks|thx)(?: in advance| a lot)?\W{0,3}$")
_DIGIT = re.compile(r"\d")
_LONGEST = 250


def without_courtesies(sentence: str, words: list[str], begins_line: bool, said: bool) -> tuple[int, int]:
    """Return the span between a sentence's opening and closing courtesies. `said` is whether the message has begun."""
    end = len(sentence)
    if begins_line and _is_salutation_or_sign_off(sentence, words, said):
        return end, end
    if not (CUES.occurs_in(words) or LONE_CUES.opens(words)):
        return 0, end
    if _is_courtesy(sentence, words) and not _POLITE.lacks(words):
        return end, end
    bounds = [0, *(match.end() for match in _CLAUSE_END.finditer(sentence) if match.end() < end), end]
    polite = _polite_clauses([sentence[start:stop] for start, stop in pairwise(bounds)], said)
    if all(polite):
        return end, end
    start, stop = bounds[polite.index(False)], bounds[-1 - polite[::-1].index(False)]
    if stop == end and (thanks := _LAST_THANKS.search(sentence, max(start + 1, end - 30))):
        stop = thanks.start()
    return start or _end_of_bare_greeting(sentence), stop


def greets(words: list[str]) -> bool:
    return _GREETINGS.opens(words)


def signs_off(words: list[str]) -> bool:
    return _SIGN_OFFS.occurs_in(words) or _LONE_SIGN_OFFS.opens(words)


def holds_name(courtesy: list[str]) -> bool:
    return bool(_POLITE.lacks(courtesy))


def only_hands_on(note: str) -> bool:
    """Tell whether a note says no more than "FYI, see below"."""
    words = words_of(note)
    return _FORWARDING.occurs_in(words) and not _HANDING_ON.lacks(words)


def _is_salutation_or_sign_off(line: str, words: list[str], said: bool) -> bool:
    """Tell whether a line is one by its place and shape: "Priya,", "dear ms okafor," or "Best"."""
    if line.endswith("!") and len(words) == 1:
        return not said and words[0] in _OCCASIONS.singles and _LONE_GREETINGS.opens(words)
    if not line.endswith(","):
        return said and len(words) == 1 and _LONE_SIGN_OFFS.opens(words) and line.isalpha()
    if _GREETINGS.opens(words):
        return _addresses_someone(line, words)
    return not said and len(words) <= 2 and line.istitle() and not says_something(words)


def _polite_clauses(clauses: list[str], said: bool) -> list[bool]:
    """Tell for each clause whether it is a courtesy, the name of who is greeted, or of who signs."""
    polite: list[bool] = []
    greeted = signed_off = named = False
    for clause in clauses:
        words = words_of(clause.removesuffix(" but"))
        lone = not polite and clause.endswith(",") and 0 < len(words) <= 2
        lone = lone and not (_LONE_SIGN_OFFS if said else _LONE_GREETINGS).lacks(words)
        if lone or _is_courtesy(clause, words):
            greeted, signed_off = _GREETINGS.occurs_in(words), signs_off(words)
            named = signed_off and holds_name(words)
            polite.append(True)
            continue
        addressee = greeted and (not _SALUTATION.lacks(words) or (len(words) == 1 and clause.istitle()))
        named = is_signature(clause, words) if named else signed_off and is_name(clause, words)
        polite.append(named or (addressee and not says_something(words)))
        greeted = signed_off = False
    return polite


def _is_courtesy(clause: str, words: list[str]) -> bool:
    if len(clause) > _LONGEST or not CUES.occurs_in(words) or _STATEMENTS.opens(words) or clause[0] in '"“':
        return False
    strange = _POLITE.lacks(words)
    if not strange or (len(strange) == 1 and _is_wish(words)):
        return not _DIGIT.search(clause)
    before, after = words[: strange[0]], words[strange[0] :]
    rest = next((clause[word.start() :] for word in islice(WORD.finditer(clause), strange[0], None)), clause)
    if _GREETINGS.occurs_in(before[:2]) and not _SALUTATION.lacks(before):
        capitals = not _POLITE.lacks([word for word in WORD.findall(rest) if word.islower()])
        return (capitals or (len(strange) == 1 and clause.endswith(","))) and _addresses_someone(clause, words)
    if before[-1:] == ["from"] and (greets(before) or signs_off(before)):  # "Greetings from Lisbon"
        return rest.istitle() and len(after) <= 2
    if not _SIGN_OFFS.occurs_in(before) or _LINKING.opens(before[-1:]):
        return False
    return rest[0].isupper() and is_signature(rest, after)


def _is_wish(words: list[str]) -> bool:
    signs = _PLEASANT.occurs_in(words) + _OCCASIONS.occurs_in(words) + ("you" in words or "your" in words)
    if words[:2] == ["have", "a"]:
        return len(words) <= 5 and _OCCASIONS.opens(words[-1:])
    return signs >= 2 and _WISHES.occurs_in(words) and not _REQUESTS.occurs_in(words)


def _addresses_someone(greeting: str, words: list[str]) -> bool:
    names = [words[position] for position in _SALUTATION.lacks(words)]
    return len(names) <= 3 and not (says_something(names) or _DIGIT.search(greeting) or _STATEMENTS.opens(words))


def _end_of_bare_greeting(sentence: str) -> int:
    """Return where a greeting ends that no comma closes, as in "hi there my card is lost", or 0."""
    found = list(WORD.finditer(sentence, 0, 60))
    words = [word[0].lower() for word in found]
    others = _SALUTATION.lacks(words)
    if not (others and _GREETINGS.opens(words)):
        return 0
    greeting = list(takewhile(lambda word: not _OPENERS.opens([word]), words[: others[0]]))
    begun = _OPENERS.opens(words[len(greeting) :]) or _LONE_GREETINGS.opens(greeting[-1:]) or "there" in greeting
    return found[len(greeting)].start() if begun else 0
