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
from owl_core.utils.types import Floats

_AGREEMENT = 5  # Examples agree on a claim if those on one side are more than this many times those on the other.
_TYPICAL = 0.3  # A claim is typical of a class if this share of its examples make it.
_CLOSE = 0.65  # At this cosine to the text, an example's claim counts although it isn't typical.
_RARE_CLAIM = 0.03  # Not so if less than this share of the class makes it.
_RARELY = 0.2  # Below this share of examples with a negation, any negated claim is foreign to the class.
_SYNONYM = 0.55  # The cosine between two words that say much the same.
_COMMON_WORDS = 40  # Synonyms are looked for among this many of a class's words.
_NEIGHBOURS = 3  # A clause's nearness to a class is its mean cosine to this many examples.
_TOPIC = 0.3  # The cosine between a class's name and a clause's subject from which the class may be that subject.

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
        self.rows: dict[_Side, dict[int, Mood]] = defaultdict(dict)
        """The examples that take each side, by row, and the mood in which they do."""
        self.words: dict[str, str] = {}
        negated = set()
        for row, text in enumerate(sample.prepared):
            for clause in clauses_of(text):
                for claim in clause.claims:
                    self.rows[_Side(claim.key, claim.denied)][row] = clause.mood
                    self.words.setdefault(claim.key, claim.word)
                    if claim.negated:
                        negated.add(row)
        self.rarely_negates = len(negated) < _RARELY * len(self.texts)
        self._common: tuple[list[str], Floats] | None = None

    def taking(self, key: str, *, denied: bool) -> dict[int, Mood]:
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


def opposite_example(clauses: list[Clause], query: Floats, seen: SeenClass, encoder: Encoder) -> str | None:
    """Return an example of the class that says the opposite of a text, if the class rests on what the text denies."""
    said = _known.get(seen) or _known.setdefault(seen, _ClassClaims(seen))
    cosines, claims = said.vectors @ query, [(clause, claim) for clause in clauses for claim in clause.claims]
    # A text with a denial of its own doesn't contradict a class's denials by its other words.
    for clause, claim in [(clause, claim) for clause, claim in claims if claim.denied or claim.negated] or claims:
        rows = _contradicted(claim, clause.mood, cosines, said, encoder)
        if rows and _carries_class(claim, clause, clauses, seen, encoder):
            return said.texts[max(rows, key=cosines.__getitem__)]
    return None


def _contradicted(claim: Claim, mood: Mood, cosines: Floats, said: _ClassClaims, encoder: Encoder) -> list[int]:
    """Return the examples that take the other side of a claim, if they speak for their class."""
    key, moods = claim.key, _CONTRADICTS.get((mood, claim.denied), ())
    if key == PRAISE and mood != "question":
        moods = _ANY_MOOD
    is_foreign = claim.negated and said.rarely_negates and key != PRAISE
    if is_foreign and moods and key not in said.words:
        key = said.synonym(claim.word, encoder) or key
    opposed = said.taking(key, denied=not claim.denied)
    if len(opposed) <= _AGREEMENT * len(said.taking(key, denied=claim.denied)):
        return []
    rows = [row for row, its_mood in opposed.items() if its_mood in moods]
    if is_foreign or len(rows) >= max(2, _TYPICAL * len(cosines)):
        return rows
    return [row for row in rows if cosines[row] >= _CLOSE and len(opposed) >= _RARE_CLAIM * len(cosines)]


def _carries_class(claim: Claim, clause: Clause, clauses: list[Clause], seen: SeenClass, encoder: Encoder) -> bool:
    """Tell whether a text resembles a class by this claim, and not by the claim's subject or by its other clauses."""
    others = [other for other in clauses if other is not clause]
    if any(each.key == claim.key and each.denied != claim.denied for other in others for each in other.claims):
        return False  # The text takes the class's side too.
    subject = " ".join(each.word for each in clause.claims if not each.negated and each.key != claim.key)
    is_in_name = any(each.key == claim.key for part in clauses_of(seen.name) for each in part.claims)
    if subject and not is_in_name:
        alone, with_claim = encoder.encode_prepared([subject, f"{subject} {claim.word}"]) @ seen.name_vector
        if alone > max(with_claim, _TOPIC):
            return False  # "The staff weren't kind" belongs to a class called Staff, however kind its examples are.
    if not others:
        return True
    vectors = encoder.encode_prepared([clause.affirmative, " ".join(other.text for other in others)])
    own, rest = seen.neighbour_index.top_cosines(vectors, _NEIGHBOURS).mean(axis=1)
    return bool(own > rest)
