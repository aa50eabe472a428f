"""The words and phrases of a text, and which of them are noun phrases."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import budoux

_CHARACTERS = 600  # of a text. A long one states its subject early.
_LONGEST_PHRASE, _LONGEST_WORD, _STEM = 4, 24, 6
_NEGATIONS = {"no", "not"}

_UNSPACED = "\u3005\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0971-\u0eff])"  # `\w` lacks Indic vowel signs.
_WORD = rf"{_LETTER}+(?:['-]{_LETTER}+)*"
_RUN = re.compile(rf"[{_UNSPACED}]+|{_WORD}(?: {_WORD})*")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_HAS_KANA = re.compile("[\u3040-\u30ff]").search
# BudouX cuts Japanese into words with their endings. A noun has a particle, a form of "to do" or "to be", or no ending.
_JAPANESE_NOUN = re.compile(
    "(?P<noun>.*?[^\u3040-\u309f][いきしちみりえけせれ]?(?=[がをはのも]$|に(?:は|ついて)?$)|[おご]?[^\u3040-\u309f]{2,}(?=$|し[てたまなよ]|す[るれ]|さ[れせ]|[でだとへ]|から))"
    "(?P<ending>.*)"
)
# What the later bytes of a UTF-8 character become when they are read as Windows-1252, except the no-break space.
_GARBLED = bytes(range(0x80, 0xC0)).decode("cp1252", "ignore").replace("\xa0", "")
_NO_WORD = re.compile(
    r"https?://\S+|www\.\S+|&\w+;"
    r"|\[\w+(?:[ -]\w+){0,2}\]|<\w+>|\{\{?\w+\}|(?<![a-z])xx+(?![a-z])"  # masks
    rf"|(?<!\S)\S*(?-i:[ÃÂ][^\x00-\x7f]|[¹³¼½¾]|[ä-é][{_GARBLED}]{{2}})\S*"  # words in the wrong encoding
    r"|(?<![a-z0-9])[a-z0-9.]*[@#_0-9][a-z0-9_@]*(?:\.[a-z]+)*",  # handles, addresses, numbers and codes
    re.IGNORECASE,
)

# scikit-learn's list of English stop words has some subjects in it, and lacks the words of letters and chats.
_SUBJECTS = "amount back bill call detail empty fill fire front full interest mill move name system top"
_STOP_WORDS = """
    able actually approximately cant dear did didnt does doesnt doing dont getting going got guys having hello hey hi
    im including ive just know let like lot need needs occurred ok pls really regards said say tell thank thanks thing
    things told trying ur ve want wont yes
    aber auf bei bitte das dem den der ein eine einen es für habe ich ist kann mein meine meinen mir mit nicht sie
    und von wie wird wurde zu
    au avec ce dans de des du en est et je la le les ma mes mon ne pas pour que qui sur un une vous
    al como del el las lo los mi para por se una che di il non da em meu minha não um uma een het ik mijn niet
    на не что как мне по это
    的 了 吗 呢 吧 啊 很 太 是 在 我 你 他 她 们 这 那 有 和 也 都 就 请 想 怎 么 什 哪 不 没 把 被
    の は が を に で と も か す ま し た て
"""
# These say too little to be a name on their own.
_VAGUE_NOUNS = """
    bit case day days fact hours item kind minutes night opinion point reason sort steps stuff time today tomorrow way
    weeks
"""
# "I was well looked after" yields the noun phrase "being looked after".
_PASSIVE = re.compile(
    r"\b(?:i|we) (?:was|were|felt)(?: \w+ly| very| well)* (?!pleased|delighted|satisfied|impressed|supposed)"
    r"([a-z]+ed(?: after| to\b(?! \w))?)\b"
)

# A letter for each Penn Treebank tag, or word, that a name may have: noun, adjective or participle, preposition,
# determiner, "my" and the like, a form of "be", negation, gerund, verb and conjunction. A word gets its commonest tag,
# so "wait" is a verb even in "long wait".
_ROLES = {
    **dict.fromkeys(["NN", "NNS", "NNP", "NNPS"], "n"),
    **dict.fromkeys(["JJ", "JJR", "JJS", "VBN", "VBD"], "a"),
    **dict.fromkeys(["about", "at", "for", "from", "in", "of", "on", "with"], "p"),
    **dict.fromkeys(["da", "de", "del", "des", "di", "du", "für", "mit", "von"], "p"),
    **dict.fromkeys(["a", "an", "the", "no"], "d"),
    **dict.fromkeys(["hour", "hr", "min", "minute"], "-"),  # "Hour delay" has lost its number.
    **dict.fromkeys(["tried", "unable", "wanted"], "-"),  # These take a verb, as in "tried calling".
    **dict.fromkeys(["my", "our", "some", "two", "your"], "m"),
    **dict.fromkeys(["are", "got", "is", "was", "were"], "b"),
    **{"not": "x", "VBG": "g", "VB": "v", "and": "c"},
}
_NOUN_PHRASE = re.compile("(?:d?[an]*[ag]*n+g?|[ad]+[vg]|g(?=.))(?:p[ang]*[ngv]|ca?[ng]+)?|acan")
# These may name a class too: "helpful and informative", "card not working", "ticket update", "cash from an ATM".
_DESCRIPTION = re.compile("x?a(?:ca)?|n+x[ag]|n+v|(?:n+|[ag])p[dm]?[an]*n")
_STATE, _EVENT, _REQUEST = re.compile("n+ba"), re.compile("am[an]*n"), re.compile("(?:[vna][dm]|gm|v)[an]*n|va")

_chinese, _japanese = cache(budoux.load_default_simplified_chinese_parser), cache(budoux.load_default_japanese_parser)


@cache
def _stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset({*ENGLISH_STOP_WORDS, *_STOP_WORDS.split()} - {*_SUBJECTS.split()})


def phrases(text: str) -> dict[str, str]:
    """Return the text's phrases of up to four words, as a map from lower case to their spelling in the text.

    A phrase neither starts nor ends with a stop word, except that it may start with a negation or "being".
    """
    found: dict[str, str] = {}
    for words, gap in _words(text):
        lowered = [word.lower() for word in words]
        found |= {f"being {verb}": f"being {verb}" for verb in _PASSIVE.findall(gap.join(lowered))}
        meaningful = [_is_meaningful(word) for word in lowered]
        for start, first in enumerate(lowered):
            # "Helpful" would misname the texts that say "not helpful".
            if (meaningful[start] or first in _NEGATIONS) and not (start and lowered[start - 1] in _NEGATIONS):
                for last in range(start, min(start + _LONGEST_PHRASE, len(words))):
                    if meaningful[last] and not (gap and lowered[last] in lowered[start:last]):
                        found[gap.join(lowered[start : last + 1])] = gap.join(words[start : last + 1])
    return {phrase: written for phrase, written in found.items() if len(phrase) > 1}


def stems(text: str) -> list[str]:
    """Return the start of each word that carries meaning, or each pair of characters where there are no spaces."""
    found: list[str] = []
    for words, gap in _runs(text.lower()):
        kept = list(filter(_is_meaningful, words))
        found += [word[:_STEM] for word in kept] if gap else map("".join, pairwise(kept))
    return found


def length(phrase: str) -> int:
    """Count a phrase's words. In Chinese, two characters count as one word."""
    if not _IS_UNSPACED(phrase):
        return phrase.count(" ") + 1
    return phrase.count("の") + 1 if _HAS_KANA(phrase) else min((len(phrase) + 1) // 2, _LONGEST_PHRASE)


def is_noun_phrase(phrase: str) -> bool:
    """Tell whether a phrase in lower case is like "cancelled flight", "no response" or "hours on hold".

    The tagger knows English, and takes most words of other languages for nouns.
    """
    if phrase in _VAGUE_NOUNS.split():
        return False
    return phrase.startswith("being ") or bool(_NOUN_PHRASE.fullmatch(_roles(phrase)))


def as_heading(phrase: str) -> str | None:
    """Return a phrase in a form that can name a class, or None if it is a piece of a sentence, like "make a new".

    "Phone was stolen" becomes "stolen phone", "lost my wallet" "lost wallet", and "book a room" "booking a room".
    """
    (first, *rest), roles = phrase.split(), _roles(phrase.lower())
    if not rest or is_noun_phrase(phrase.lower()) or _DESCRIPTION.fullmatch(roles):
        return phrase
    if _STATE.fullmatch(roles):
        return " ".join([rest[-1], first, *rest[:-2]])
    if _REQUEST.fullmatch(roles) and (gerund := first if roles[0] == "g" else _gerund(first.lower())):
        return " ".join([gerund, *rest])
    return " ".join([first, *rest[1:]]) if _EVENT.fullmatch(roles) else None


def _roles(phrase: str) -> str:
    from textblob.taggers import PatternTagger

    return "".join(
        _ROLES.get(word) or _ROLES.get(tag, "-") for word, tag in PatternTagger().tag(phrase, tokenize=False)
    )


def _gerund(verb: str) -> str | None:
    """Return the form in -ing that the tagger's lexicon has, or None if the word is no verb in its base form."""
    from textblob.en import lexicon

    forms = (f"{stem}ing" for stem in (verb + verb[-1], verb, verb.removesuffix("e")))
    return next((form for form in forms if form in lexicon), None)


def _words(text: str) -> Iterator[tuple[list[str], str]]:
    """Yield the same as `_runs`, but with Chinese and Japanese in whole words."""
    for words, gap in _runs(text):
        if gap:
            yield words, gap
        elif _HAS_KANA(text):
            yield from ((nouns, gap) for nouns in _japanese_nouns("".join(words)))
        else:
            yield _chinese().parse("".join(words)), gap


def _japanese_nouns(run: str) -> Iterator[list[str]]:
    """Yield each noun, after the noun and the particle の that qualify it, if there are such."""
    qualifier: list[str] = []
    for found in map(_JAPANESE_NOUN.fullmatch, _japanese().parse(run)):
        if found:
            yield [*qualifier, found["noun"]]
        qualifier = [found["noun"], "の"] if found and found["ending"] == "の" else []


def _runs(text: str) -> Iterator[tuple[list[str], str]]:
    """Split a text at punctuation, numbers, handles and masks. Yield each part's words, and their separator.

    In Chinese and Japanese, each character is taken as a word.
    """
    start = text if len(text) <= _CHARACTERS else text[:_CHARACTERS].rsplit(" ", 1)[0]
    for run in _RUN.findall(_NO_WORD.sub(".", start.replace("’", "'"))):
        yield (list(run), "") if _IS_UNSPACED(run) else (run.split(), " ")


def _is_meaningful(word: str) -> bool:
    is_word = 1 < len(word) <= _LONGEST_WORD or bool(_IS_UNSPACED(word))
    return is_word and word not in _stop_words() and "'" not in word
