"""Read a message's sentences in order, since less is needed to continue a signature or a notice than to begin one."""

import re
from dataclasses import dataclass, field

from owl_core.preparation import courtesies, disclaimers, signatures
from owl_core.preparation.splitting import Span, sentence_spans
from owl_core.preparation.vocabulary import rough_words_of, words_of

_SIGNS = courtesies.CUES | disclaimers.MARKS | signatures.SIGNS

# Where an export has flattened the lines, a capital in the middle of a sentence shows where one began.
_LOST_BREAK = re.compile(
    r"""(?x) \ (?<!:\ ) (?:
        (?= (?:This|The|Thank|If|Please|Many|Sincerely|Yours|Sent|Hope|Have|Any|Hi|Hello|Dear|Best(?=,)) (?:\ [a-z]|,)
          | (?:Kind|Best|Warm|Warmest|With|Many)\ (?:[Rr]egards|[Ww]ishes|[Tt]hanks|kind|best)
          | (?<!Kind\ )(?<!Best\ )(?<!Warm\ )(?<!Many\ )(?<!&\ )(?:Thanks|Regards|Cheers)\b
          | Get\ Outlook | CONFIDENTIAL | DISCLAIMER | Disclaimer: | P\.?S\b | --\ )
      | (?<=[*=_-]{3}\ )(?=[A-Za-z]) | (?<=this\ is\ important\ ) )"""
)


@dataclass(slots=True)
class Boilerplate:
    courtesies: list[Span] = field(default_factory=list)
    footers: list[Span] = field(default_factory=list)  # Signatures, disclaimers and banners.


def may_have_boilerplate(text: str) -> bool:
    if "\n" in text or "Best," in text or " -- " in text or " | " in text:
        return True
    words = rough_words_of(text)
    return _SIGNS.occurs_in(words) or ("," in text and courtesies.LONE_CUES.opens(words))


def boilerplate(text: str) -> Boilerplate:
    found = Boilerplate()
    if not may_have_boilerplate(text):
        return found
    spans = sentence_spans(text, (match.start() for match in _LOST_BREAK.finditer(text)))
    sentences = [text[start:end] for start, end in spans]
    said = name_may_follow = in_signature = in_notice = after_courtesy = False
    for position, ((start, end), sentence) in enumerate(zip(spans, sentences, strict=True)):
        words = words_of(sentence)
        begins_line = not position or "\n" in text[spans[position - 1][1] : start]
        if disclaimers.is_disclaimer(sentence, words, in_notice or in_signature or name_may_follow, said):
            found.footers.append((start, end))
            name_may_follow, after_courtesy, in_notice = False, False, True
            continue
        if begins_line and len(sentence) > 1 and not sentence.strip("-_=*~ "):
            found.footers.append((start, end))
            name_may_follow = name_may_follow or (said and sentence == "--")
            continue
        first, last = courtesies.without_courtesies(sentence, words, begins_line, said)
        signed_off = (name_may_follow and (said or begins_line)) or (after_courtesy and said and begins_line)
        in_notice = False
        if first < last and (
            (in_signature and signatures.is_signature(sentence, words))
            or (signed_off and signatures.is_name(sentence, words))
            or signatures.is_device_note(words)
            or (said and signatures.begins_signature(sentences[position : position + 4], signed_off))
            or (said and begins_line and _is_last_and_no_item(sentences, position, words))
        ):
            found.footers.append((start, end))
            name_may_follow, after_courtesy, in_signature = False, False, True
            continue
        found.courtesies += [span for span in ((start, start + first), (start + last, end)) if span[0] < span[1]]
        if first < last:
            said, in_signature = True, False
            words = words_of(sentence[last:])
        name_may_follow = bool(words) and courtesies.signs_off(words)
        after_courtesy = name_may_follow or (bool(words) and not courtesies.greets(words))
        in_signature = in_signature or (said and name_may_follow and courtesies.holds_name(words))
    return found


def _is_last_and_no_item(sentences: list[str], position: int, words: list[str]) -> bool:
    """Tell "- Sam" under a message from the last item of a list."""
    if position + 1 < len(sentences) or sentences[position - 1].endswith(":") or sentences[position - 1][0] == "-":
        return False
    return signatures.is_dash_and_name(sentences[position], words)
