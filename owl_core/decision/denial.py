"""The guard against accepting a text as its opposite. Encoders put "not helpful" right beside "helpful".

A text denies a class if one of its clauses takes the other side of a claim on which the class's examples agree, and
if that claim is what makes the text resemble the class. Words decide the first, so few texts need the encoder for the
second.
"""

from collections import defaultdict
from typing import NamedTuple, get_args
from weakref import WeakKeyDictionary

from owl_core.decision.negation import PRAISE, Claim, Clause, Mood, clauses_of
from owl_core.encoders import Encoder
from owl_core.memory import SAMPLE, SeenClass
from owl_core.utils.text import name_as_text
from owl_core.utils.types import Floats

_AGREEMENT = 5  # Examples agree on a claim if those on one side are more than this many times those on the other.
_AGREEMENT_ON_TOPIC = 50  # A class that is named for a topic and nearly always praised still takes criticism.
_TYPICAL = 0.3  # A claim is typical of a class if this share of its examples make it.
_CLOSE = 0.65  # At this cosine to the text, an example's claim counts although it isn't typical.
_PARAPHRASE = 0.85  # At this cosine, one example on the text's side outweighs all the others.
_CLEARLY_NEARER = 0.05  # An opposite example must be this much nearer than any that negates as the text does.
_RELATED = 0.25  # This cosine is enough for a typical claim, and in a class that rarely negates.
_RARE_CLAIM = 0.05  # A claim that less than this share of the examples make says nothing about the class.
_RARELY = 0.2  # Below this share of examples with a negation, any negated claim is foreign to the class.
_SYNONYM = 0.55  # The cosine between two words that say much the same.
_SYNONYMS_FROM = 0.5  # A synonym costs a pass of the encoder, so some example must be this near to the text.
_COMMON_WORDS = 40  # Synonyms are looked for among this many of a class's words.
_NEIGHBOURS = 3  # A clause's nearness to a class is its mean cosine to this many examples.
_TOPIC = 0.3  # The cosine between a class's name and a clause's subject from which the class may be that subject.
_TOPIC_MARGIN = 0.03  # The subject alone must also be this much nearer to the name than it is with the claim.

_ANY_MOOD = get_args(Mood)
# By a claim's mood and whether it is a denial, the moods of the examples that it can contradict. "It hasn't come"
# agrees with "Please send it", and "I can't cancel" with "I want to cancel", but "I don't want it" agrees with neither.
_CONTRADICTS: dict[tuple[Mood, bool], tuple[Mood, ...]] = {
    ("fact", True): ("fact",),
    ("fact", False): ("fact", "inability"),
    ("wish", True): _ANY_MOOD,
    ("wish", False): ("wish", "intention"),
    ("intention", True): _ANY_MOOD,
    ("intention", False): ("wish", "intention"),
    ("inability", True): ("intention",),
}


class Denial(NamedTuple):
    """A class that a text denies, by its position in the memory, and an example that says the opposite of the text."""

    position: int
    example: str


class _Side(NamedTuple):
    key: str
    denied: bool


class _ClassClaims:
    """The claims of a random sample of a class's examples."""

    def __init__(self, seen: SeenClass) -> None:
        sample = seen.first(SAMPLE)
        self.texts, self.vectors = sample.texts, sample.vectors
        self.rows: dict[_Side, dict[int, Clause]] = defaultdict(dict)
        """The examples that take each side, by row, each with the clause that does so."""
        self.words: dict[str, str] = {}
        self.negating: dict[Mood, set[int]] = defaultdict(set)
        """The rows of the examples that have a negation, by the mood of its clause."""
        for row, text in enumerate(sample.prepared):
            for clause in clauses_of(text):
                for claim in clause.claims:
                    self.rows[_Side(claim.key, claim.denied)][row] = clause
                    self.words.setdefault(claim.key, claim.word)
                    if claim.negated:
                        self.negating[clause.mood].add(row)
        self.rarely_negates = len(set[int]().union(*self.negating.values())) < _RARELY * len(self.texts)
        in_name = [claim for clause in clauses_of(name_as_text(seen.name)) for claim in clause.claims]
        self.name_keys, self.name_denies = {claim.key for claim in in_name}, any(claim.negated for claim in in_name)
        self.may_be_topic = PRAISE not in self.name_keys and bool(seen.name_vector.any())
        self._common: tuple[list[str], Floats] | None = None

    def taking(self, key: str, *, denied: bool) -> dict[int, Clause]:
        return self.rows.get(_Side(key, denied), {})

    def synonym(self, word: str, encoder: Encoder) -> str | None:
        """Return the key of the class's common word that is nearest to this one, if it is near enough."""
        if self._common is None:
            keys = sorted(self.words.keys() - {PRAISE}, key=lambda key: (-len(self.taking(key, denied=False)), key))
            keys = keys[:_COMMON_WORDS]
            self._common = keys, encoder.encode_prepared([self.words[key] for key in keys])
        keys, vectors = self._common
        cosines = vectors @ encoder.encode_prepared([word])[0]
        return keys[cosines.argmax()] if cosines.max(initial=0) >= _SYNONYM else None


_known: WeakKeyDictionary[SeenClass, _ClassClaims] = WeakKeyDictionary()


def _claims_of(seen: SeenClass) -> _ClassClaims:
    return _known.get(seen) or _known.setdefault(seen, _ClassClaims(seen))


def opposite_example(clauses: list[Clause], query: Floats, seen: SeenClass, encoder: Encoder) -> str | None:
    """Return an example of the class that says the opposite of a text, if the class rests on what the text denies."""
    said = _claims_of(seen)
    cosines, claims = said.vectors @ query, [(clause, claim) for clause in clauses for claim in clause.claims]
    # A text with a denial of its own doesn't contradict a class's denials by its other words.
    for clause, claim in [(clause, claim) for clause, claim in claims if claim.denied or claim.negated] or claims:
        rows = _contradicted(claim, clause, cosines, said, encoder)
        if rows and _carries_class(claim, clause, clauses, seen, encoder):
            return said.texts[max(rows, key=cosines.__getitem__)]
    return None


def _contradicted(claim: Claim, clause: Clause, cosines: Floats, said: _ClassClaims, encoder: Encoder) -> list[int]:
    """Return the examples that take the other side of a claim, if they speak for their class."""
    if not (claim.negated or said.taking(claim.key, denied=not claim.denied)):
        return []
    key, mood = claim.key, clause.mood
    moods = _CONTRADICTS.get((mood, claim.denied), ())
    if key == PRAISE and mood != "question":
        moods = _ANY_MOOD
    elif claim.denied and mood == "fact" and said.name_denies:
        return []  # A class such as "Card not working" is about whatever fails to happen.
    is_foreign = claim.negated and said.rarely_negates and key != PRAISE
    if is_foreign and moods and key not in said.words and cosines.max() >= _SYNONYMS_FROM:
        key = said.synonym(claim.word, encoder) or key
    agreeing, opposed = (said.taking(key, denied=denied) for denied in (claim.denied, not claim.denied))
    agreement = _AGREEMENT_ON_TOPIC if key == PRAISE and said.may_be_topic else _AGREEMENT
    if len(opposed) <= agreement * len(agreeing) or any(cosines[row] >= _PARAPHRASE for row in agreeing):
        return []
    rows = [row for row, its_clause in opposed.items() if its_clause.mood in moods]
    if key == PRAISE and len(rows) >= max(2, _TYPICAL * len(cosines)):
        return rows
    least = _RELATED if is_foreign or len(rows) >= max(2, _TYPICAL * len(cosines)) else _CLOSE
    if claim.negated and key != PRAISE:  # "It won't open" agrees with "It won't start", though others say "I open it".
        least = max([least, *(cosines[row] + _CLEARLY_NEARER for row in said.negating.get(mood, ()))])
    return [row for row in rows if cosines[row] >= least and len(opposed) >= _RARE_CLAIM * len(cosines)]


def _carries_class(claim: Claim, clause: Clause, clauses: list[Clause], seen: SeenClass, encoder: Encoder) -> bool:
    """Tell whether a text resembles a class by this claim, and not by the claim's subject or by its other clauses."""
    if clause.is_run_on:
        return False
    others = [other for other in clauses if other is not clause]
    if any(each.key == claim.key and each.denied != claim.denied for other in others for each in other.claims):
        return False  # The text takes the class's side too.
    if _is_topic(seen, claim, clause, encoder):
        return False
    if not others:
        return True
    vectors = encoder.encode_prepared([clause.affirmative, " ".join(other.text for other in others)])
    own, rest = seen.neighbour_index.top_cosines(vectors, _NEIGHBOURS).mean(axis=1)
    return bool(own > rest)


def _is_topic(seen: SeenClass, claim: Claim, clause: Clause, encoder: Encoder) -> bool:
    """Tell whether a class is named for what a claim is about, as "Staff" is for "The nurses weren't kind"."""
    in_name = _claims_of(seen).name_keys
    subject = {each.key: each.word for each in clause.claims if not each.negated and each.key != claim.key}
    if not subject or claim.key in in_name:
        return False
    if claim.key == PRAISE and not in_name.isdisjoint(subject):
        return True
    words = " ".join(subject.values())
    alone, with_claim = encoder.encode_prepared([words, f"{words} {claim.word}"]) @ seen.name_vector
    return bool(alone > max(with_claim + _TOPIC_MARGIN, _TOPIC))
