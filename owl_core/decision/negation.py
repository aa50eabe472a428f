"""Finding what each clause of an English text affirms or denies, by negation cues and their scope, as NegEx does."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from owl_core.memory.ngrams import words_of

Mood = Literal["fact", "question", "inability", "intention", "wish"]

PRAISE = "+"
"""The key that all words of praise share. A word of criticism denies it."""

_BEGINNING = 2000  # Only this many characters of a text are searched.
_REMEMBERED_WORDS = 10_000  # Enough for the vocabulary of a typical export.
_SCOPE = 3  # A negation reaches this many content words at most.
_RUN_ON = 12  # A clause with more content words is several sentences that lack their punctuation.


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PRAISING = _words(
    "good great excellent fantastic brilliant amazing wonderful superb outstanding perfect lovely nice pleasant best "
    "awesome fabulous exceptional positive happy pleased satisfied satisfactory delighted impressed impressive love "
    "loved liked enjoy enjoyed enjoyable recommend recommended friendly helpful caring polite courteous attentive "
    "professional respectful welcoming supportive efficient reliable comfortable comfy spotless tasty delicious useful "
    "kind interesting fun beautiful acceptable worth ideal decent praise compliment compliments gratitude"
)
_CRITICAL = _words(
    "bad poor poorly terrible awful horrible dreadful appalling disgusting disgraceful worst worse rubbish useless "
    "rude dirty filthy nasty boring disappointed disappointing disappointment hate hated annoying frustrating "
    "wrong negative complaint complaints criticism"
)
_FUNCTION_WORDS = _words(
    "a an the this that these those it it's its i i'm i've i'd i'll me my we we're we've us our you your they them "
    "their he she his her there am is are was were be been being do does did have has had will would shall should can "
    "could may might must to of in on at for with from by as about or so too very really quite all any some much more "
    "even ever just exactly particularly especially entirely always actually anything anyone one what how why when "
    "where which who please yet still now again here up out into feel felt seem seems seemed look looks find found "
    "think believe say said call consider want wanted wish need ask asked asking request requested requesting going "
    "intend plan planning mean meant trying looking like"
)

_CLAUSE_END = re.compile(
    r"(?<=[.!?;:,])\s+|\n|\s[-–—]\s|\s(?:(?<!anything )but|and|however|because|although|though|whereas)\s|\s(?=if\s)"
)
# These have a cue and deny nothing. The first kind is praise.
_PRAISING_IDIOM = re.compile(
    r"\b(?:(?:can|could)(?: ?not|n?'?t) (?:\w+ ){0,4}(?:better|nicer|kinder|happier|more|enough|fault)|second to none"
    r"|no (?:complaints?|faults?)|nothing (?:\w+ ){0,2}(?:too much|to complain|to improve|better)"
    r"|never (?:\w+ ){1,3}better)\b"
)
_OTHER_IDIOM = re.compile(
    r"\b(?:not (?:for me(?= \w)|only|just|to mention|sure|least)|no (?:doubt|wonder|matter|idea)"
    r"|nothing (?:but|short of)|or not|why not|never fail\w*|not so much|never (?:\w+ ){1,3}(?:so|such)"
    r"|should(?: not|n'?t) (?:have|be t?here)"
    r"|(?:can ?not|can'?t) (?:wait|believe)|(?:do not|don'?t) (?:know|understand|mind|forget|hesitate))\b"
)
_CUE = re.compile(
    r"\b(?:no longer|not?|never|nothing|nobody|none|neither|nor|hardly|barely|scarcely|rarely|seldom|cannot|unable"
    r"|\w+n't|(?:do|does|did|is|was|are|were|has|have|wo|would|ca|could)nt|anything but|(?:fail(?:s|ed)?|refused?) to"
    r"|far from(?! the\b)|less than(?! (?:\d|an?\b))|nowhere near|by no means|lack(?:s|ed|ing)?|stopped(?= \w+ing)"
    r"|yet to|(?:could|should) (?:be|have been)(?= (?:\w+ ){0,2}(?:better|more)))\b"
    r"|\bun(?=\w{3,}(?:ful|ly|ble|ing|ed|ive|ant|al|ic)\b|happy|kind|fair|safe|clean|clear|tidy|true)(?!der)"
    r"|\bdis(?=satisf|pleas|like|honest|respect|organi|agree|courteous|interest)"
    r"|\bi[mn](?=polite|patient\b|efficien|attentive|competent|accurate|adequate|convenient|correct|considerate)"
)
# In "Nothing, they were lovely" without its comma, the first word answers a survey's question.
_ANSWER = re.compile(
    r"^(?:no|none|nothing|not a thing)(?: at all| really)? +(?=(?:the|they|i|we|you|it|all|every\w+|so)\b)"
)
# These words are praise after a negation, and often something else without one.
_DENIED_PRAISE = re.compile(r"^(?: very| at all)? ?(?:like|better|special)\b(?! (?:to|of)\b)")
_SCOPE_END = re.compile(r" (?:is|are|was|were|as|i|we|they|for|in|on|at|with|from|since|after|until|due|when|while)\b")
_MOODS: dict[Mood, re.Pattern[str]] = {
    "question": re.compile(
        r"^(?:if|how|wh(?:at|en|ere|ich|o|y)|let (?:me|us) know|(?:can|could|do|does|did|is|are|will) (?!not))\b|\?$"
    ),
    "inability": re.compile(r"\b(?:can ?not|can'?t|could not|couldn'?t|unable|not able)\b"),
    "intention": re.compile(
        r"\b(?:i|we)(?:'ll| will| won'?t|(?:'m| am|'re| are) (?:not |no longer )?(?!getting|receiving|seeing)\w+ing)\b"
    ),
    "wish": re.compile(
        r"\b(?:please|want|wish|need|ask\w*|request\w*|intend|(?:plan|mean) to|decided|rather|interested|not about)\b"
        r"|\b(?:supposed|expected) to|\b(?:i|we)(?:'d| would)"
        r"|^(?:do not|don'?t)\b|^(?!\w+ed\b)\w+ (?:my|our|me|us|it)\b"
    ),
}
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ing|ed|al|es|ly|s|e)$")


@dataclass(frozen=True, slots=True)
class Claim:
    """One word that a clause affirms or denies."""

    word: str
    key: str
    """The word's stem, or `PRAISE`."""
    denied: bool
    negated: bool
    """Whether the word is in the scope of a negation. "Rude" denies praise without one, and "not rude" affirms it."""


@dataclass(frozen=True, slots=True)
class Clause:
    text: str
    claims: tuple[Claim, ...]
    affirmative: str
    """The clause without its negation."""

    @property
    def mood(self) -> Mood:
        return _mood(self.text)

    @property
    def is_run_on(self) -> bool:
        """Whether it is too long to be one clause, so that neither its mood nor a negation applies to all of it."""
        return len(_content(self.text)) > _RUN_ON


def clauses_of(text: str) -> list[Clause]:
    """Split a prepared text into clauses, in lower case, and find the claims of each."""
    parts = _CLAUSE_END.split(text[:_BEGINNING].lower().replace("’", "'"))
    return [_clause(part.strip()) for part in parts if part.strip()]


def _clause(text: str) -> Clause:
    if cue := _CUE.search(text):
        text = _ANSWER.sub("", _OTHER_IDIOM.sub("", _PRAISING_IDIOM.sub("good", text)))
        cue = _CUE.search(text)
    before, after = (text[: cue.start()], text[cue.end() :]) if cue else (text, "")
    scope = _scope(after)
    # "Don't send offers" denies the offers too, but "It doesn't show my deposit" denies no deposit.
    # A prefix never reaches further either: "Cancel the incorrect payment" denies no payment.
    if scope[1:] and (after[0].isalpha() or _mood(text) not in ("wish", "intention")):
        scope[1:] = [word for word in scope[1:2] if word in _PRAISING]
    claims = [_claim(word, negated=False) for word in _content(before)] + [_claim(word, negated=True) for word in scope]
    return Clause(text, tuple(claims), before + after.lstrip())


def _mood(text: str) -> Mood:
    return next((mood for mood, pattern in _MOODS.items() if pattern.search(text)), "fact")


def _scope(after_cue: str) -> list[str]:
    """Return the words that a negation denies: the first content words after it, within one phrase."""
    if not after_cue or _CUE.match(after_cue.lstrip()):  # The second is a double negation, as in "not unhappy".
        return []
    phrases = _SCOPE_END.split(_CUE.sub("", _DENIED_PRAISE.sub(" good", after_cue)))
    return next(filter(None, map(_content, phrases)), [])[:_SCOPE]


def _content(text: str) -> list[str]:
    return [word for word in words_of(text.replace("kind of", "")) if word not in _FUNCTION_WORDS]


@lru_cache(maxsize=_REMEMBERED_WORDS)
def _claim(word: str, *, negated: bool) -> Claim:
    key = PRAISE if word in _PRAISING or word in _CRITICAL else _stem(word)
    return Claim(word, key, denied=negated != (word in _CRITICAL), negated=negated)


def _stem(word: str) -> str:
    """Strip a common ending and a doubled last letter, so that "cancelled" meets "cancel"."""
    stem = _ENDING.sub("", word)
    return stem[:-1] if stem[-2:-1] == stem[-1] else stem
