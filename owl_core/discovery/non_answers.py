"""Telling the texts that say nothing, such as "n/a" and "no comment", which surveys are full of."""

import re

from owl_core.preparation import prepare
from owl_core.utils.text import folded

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


def is_non_answer(text: str) -> bool:
    """Tell whether the whole text is punctuation, or a way to give no answer. An emoji or a number is an answer."""
    if len(text) > _LONGEST:
        return False
    words = " ".join(re.sub(r"[!-/:-@\[-`{-~–—…’·\u3002\uff1f\uff01\uff0c]", " ", folded(prepare(text))).split())
    return not words or bool(_NON_ANSWER.fullmatch(words))
