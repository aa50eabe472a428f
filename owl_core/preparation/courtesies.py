"""Recognise greetings, sign-offs and pleasantries.

A clause is a courtesy if it holds a cue, such as "hello" or "regards", and otherwise only polite words or a name.
Thanks that name a person or a service are no courtesy, because in a survey they are what the writer came to say.
"""

import re
from itertools import islice, pairwise, takewhile

from owl_core.preparation.footers import is_name, is_prose, is_signature
from owl_core.preparation.vocabulary import WORD, Vocabulary, words_of

CUES = Vocabulary.of("greetings", "sign_offs", "pleasantries")
LONE_CUES = Vocabulary.of("lone_greetings", "lone_sign_offs")

_POLITE = CUES | Vocabulary.of("pleasant", "occasions", "polite", "addressees", "grammar")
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


def without_courtesies(sentence: str, words: list[str], begins_line: bool, begun: bool) -> tuple[int, int]:
    """Return the span between a sentence's opening and closing courtesies. `begun` is whether the message has begun."""
    end = len(sentence)
    if begins_line and _is_salutation_or_sign_off(sentence, words, begun):
        return end, end
    if not (CUES.occurs_in(words) or LONE_CUES.opens(words)):
        return 0, end
    if _is_courtesy(sentence, words) and not _POLITE.lacks(words):
        return end, end
    bounds = [0, *(match.end() for match in _CLAUSE_END.finditer(sentence) if match.end() < end), end]
    polite = _polite_clauses([sentence[start:stop] for start, stop in pairwise(bounds)], begun)
    if all(polite):
        return end, end
    start, stop = bounds[polite.index(False)], bounds[-1 - polite[::-1].index(False)]
    return start or _end_of_bare_greeting(sentence), stop


def greets(words: list[str]) -> bool:
    return _GREETINGS.opens(words)


def signs_off(words: list[str]) -> bool:
    return _SIGN_OFFS.occurs_in(words) or _LONE_SIGN_OFFS.opens(words)


def holds_name(courtesy: list[str]) -> bool:
    return bool(_POLITE.lacks(courtesy))


def expects_name(sign_off: str, words: list[str]) -> bool:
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
            greeted, signed_off = _GREETINGS.occurs_in(words), signs_off(words)
            named = signed_off and holds_name(words)
            polite.append(True)
            continue
        addressee = greeted and (not _SALUTATION.lacks(words) or (len(words) == 1 and clause.istitle()))
        named = is_signature(clause, words) if named else signed_off and is_name(clause, words)
        polite.append(named or (addressee and not is_prose(words)))
        greeted = signed_off = False
    return polite


def _is_courtesy(clause: str, words: list[str]) -> bool:
    if len(clause) > _LONGEST or not CUES.occurs_in(words) or _STATEMENTS.opens(words) or clause[0] in '"“':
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
