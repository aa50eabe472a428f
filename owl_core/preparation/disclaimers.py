"""Disclaimers, banners and other notices that a mail server adds: sentences made mostly of their own vocabulary."""

from owl_core.preparation.vocabulary import Vocabulary, words_of

MARKS = Vocabulary.of("marks")

_GRAMMAR = Vocabulary.of("grammar")
_ABOUT_MAIL, _POINTING = Vocabulary.of("about_mail"), Vocabulary.of("pointing")
_SMALL_PRINT, _HEADINGS = Vocabulary.of("small_print"), Vocabulary.of("headings")
_VOCABULARY = MARKS | _GRAMMAR | _ABOUT_MAIL | _POINTING | _SMALL_PRINT | _HEADINGS | Vocabulary.of("notices")
_OWN_VOICE = Vocabulary.of("own_voice")


def is_disclaimer(sentence: str, words: list[str], continued: bool, said: bool) -> bool:
    """Tell whether a sentence is such a notice.

    Less is asked of one that continues a notice or a signature, unless the message is still to come.
    """
    if not (continued or MARKS.occurs_in(words) or sentence[0] == "©") or _OWN_VOICE.occurs_in(words):
        return False
    if sentence.endswith("?") and not ("print" in words and "need" in words):
        return False
    marks, telling = MARKS.count(words), len(_GRAMMAR.lacks(words))
    known = telling - len(_VOCABULARY.lacks(words))
    if telling <= 4 and (sentence[0] == "©" or (_HEADINGS.opens(words) and known == telling)):
        return True
    if continued and said:
        return known >= (0.4 * telling if marks else max(3, 0.75 * telling))
    if continued and marks and known >= max(3, 0.75 * telling):
        return True
    points = marks >= 4 or _POINTING.occurs_in(words)
    about_itself = _SMALL_PRINT.occurs_in(words) or (points and _ABOUT_MAIL.occurs_in(words))
    return about_itself and marks >= 2 and known >= (0.6 if marks == 2 else 0.5) * telling


def opens_disclaimer(sentence: str, words: list[str], rest_of_line: str) -> bool:
    """Tell whether a sentence under the message, too weak by itself, is a notice together with what follows it."""
    if not (rest_of_line and MARKS.occurs_in(words) and is_disclaimer(sentence, words, continued=True, said=True)):
        return False
    return is_disclaimer(sentence + rest_of_line, words + words_of(rest_of_line), continued=False, said=True)
