"""Recognising the stock answers of surveys: ways to give no answer, and English ways to say "good".

An encoder keeps "Excellent", "All good" and "Very happy" apart, but to an analyst they are one class.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from owl_core.discovery.phrases import stems
from owl_core.preparation import prepare
from owl_core.utils.text import folded
from owl_core.utils.types import Ints

_LONGEST = 200  # characters, markup and signature included
_NOTHING = (
    r"n ?a|nil|nill|null|nan|none|no+|non|nope|nothing|nowt|not applicable|not sure|unsure|not really|idk|x+|blank"
    r"|(?:i )?(?:do not|don ?t) know|(?:i )?(?:can ?not|can ?t) think of any(?:thing)?"
    r"|(?:i have )?no (?:further |other |more |additional )?(?:comment|answer|idea|opinion|suggestion|remark)s?"
    r"|(?:see|as|same as) above"
    r"|k a|keine?|keine angabe|kein kommentar|nichts|nein|rien|aucune?|r ?a ?s|sans commentaire|nada|ningun[oa]"
    r"|sin comentarios|niente|nessuno|geen|n ?v ?t|нет|无|没有|暂无|不知道|無|沒有|なし|特になし|없음"
)
_PADDING = (
    r"really|else|more|further|at all|to (?:add|say|report)|(?:that )?i can think of|comes to mind|in particular"
    r"|at (?:the moment|this time|present)|thanks|thank you|sorry"
)
_NON_ANSWER = re.compile(f"(?:{_NOTHING})(?: (?:{_PADDING}))*")

_GOOD = (
    "amazing|awesome|best|brilliant|delighted|excellent|exceptional|fab|fabulous|fantastic|fine|good|great|happy"
    "|love|loved|lovely|marvellous|nice|ok|okay|outstanding|perfect|pleased|satisfied|super|superb|terrific|wonderful"
)
_PRAISE = re.compile(rf"\b(?:{_GOOD})\b", re.IGNORECASE)
_DENIED = re.compile(rf"(?:\b(?:not|no|never|hardly|far from)|n['’]?t) (?:\w+ ){{0,2}}(?:{_GOOD})\b", re.IGNORECASE)
_NO_SUBJECT = "absolutely experience extremely job overall service services simply totally truly"
_SAMPLE = 100  # texts of a group
_SUBJECT = 1 / 3  # A word that this share of a group's texts have is part of its subject.
_OTHER_WORDS = 3  # A text with more words than these, beside the praise and the subject, says something else too.
_PRAISING, _ONLY_PRAISING = 0.5, 0.35  # The least shares of a group that praise, and that say nothing else.


def is_non_answer(text: str) -> bool:
    """Tell whether the whole text is punctuation, or a way to give no answer. An emoji or a number is an answer."""
    if len(text) > _LONGEST:
        return False
    words = " ".join(re.sub(r"[!-/:-@\[-`{-~–—…’·\u3002\uff1f\uff01\uff0c]", " ", folded(prepare(text))).split())
    return not words or bool(_NON_ANSWER.fullmatch(words))


def with_praise_merged(groups: Sequence[Ints], texts: Sequence[str]) -> list[Ints]:
    """Merge the groups of positions that praise the same thing. A merged group takes the place of its first part."""
    parts: dict[frozenset[str] | int, list[Ints]] = {}
    for number, rows in enumerate(groups):
        subject = _praised([prepare(texts[row]) for row in rows[:_SAMPLE]])
        parts.setdefault(number if subject is None else subject, []).append(rows)
    return [np.concatenate(each) for each in parts.values()]


def is_general_praise(texts: Sequence[str]) -> bool:
    """Tell whether the texts praise nothing in particular."""
    return _praised(texts) == frozenset()


def _praised(texts: Sequence[str]) -> frozenset[str] | None:
    """Return the stems of what the texts praise, or `None` if too few of them praise, or too many say more.

    The set is empty if they praise nothing in particular.
    """
    empty = set(stems(_NO_SUBJECT))
    words = [set(stems(_PRAISE.sub(".", text))) - empty for text in texts]
    uses = Counter(chain.from_iterable(words))
    subject = frozenset(word for word, number in uses.items() if number >= max(2, _SUBJECT * len(texts)))
    praising = [
        each for text, each in zip(texts, words, strict=True) if _PRAISE.search(text) and not _DENIED.search(text)
    ]
    brief = sum(len(each - subject) <= _OTHER_WORDS for each in praising)
    return subject if len(praising) >= _PRAISING * len(texts) and brief >= _ONLY_PRAISING * len(texts) else None
