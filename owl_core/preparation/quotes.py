"""Find the earlier mail that a text quotes or forwards, and decide whether it is part of the message.

Only a header that a mail program wrote begins a quote. Lines behind `>` with no such header are as likely to be a
pasted log or an indented paragraph, so they are read. Every repetition in the patterns is bounded or possessive, which
keeps the time linear in the length of the text.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto
from itertools import zip_longest

from owl_core.preparation.splitting import Span, blanked
from owl_core.preparation.vocabulary import Vocabulary, words_of

_DIVIDER = re.compile(
    r"""(?imx)
      (?:(?<!-)-{2,40}|(?<!_)_{2,40}) \ ?
      (?: (?P<forward> forwarded\ message | weitergeleitete\ nachricht | message\ transféré | mensaje\ reenviado
                     | doorgestuurd\ bericht )
        | (?:original|reply)\ (?:message|appointment) | (?:ursprüngliche|original)[ -]nachricht
        | message\ (?:d['’]origine|original) | mensaje\ original ) \ ? [-_]{2,40}
    | (?P<apple> begin\ forwarded\ message: )
    | (?<!_)_{20,80} (?=\s{1,9}\*?(?:from|von|de|van|da)\*?\s?:)
    | (?P<desk> (?<![-\#=])[-\#=]{2,40} [^\n\#=]{0,40}? (?:reply|write|respond)\ above\ this\ line
                (?:\ ?[-\#=]{2,40})? )"""
)
_FIELD = re.compile(
    r"""(?ix) (?<![^\s>]) \*?
    (?: (?P<sender>from|von|de|van|da)
      | (?P<subject>subject|betreff|objet|asunto|onderwerp|oggetto|assunto)
      | (?P<sent>sent|gesendet|envoyé|enviado(?:\ el)?|enviada(?:\ em)?|verzonden|inviato)
      | (?P<date>date|datum|fecha)
      | to|cc|an|a|à|pour|para|aan|importance|reply-to ) \*?\s?:\*?"""
)
_MOST_FIELDS, _LONGEST_FIELD = 7, 1000

# An attribution is the line "On 3 March 2025 at 09:12, Ann <ann@example.com> wrote:", in any language.
_ON = r"\b(?:On|Am|Le|El|Em|Op|Il|Den|Dne|Dnia|W\ dniu)\ "
_DATE = r"(?: \d\d? [\ ./,-]{1,2} (?:\w{1,10}[\ ./,-]{1,2}){0,3} \d{4} | \d{4}[年년./-] | \d\d?[./]\d\d?[./]\d\d )"
_WROTE = r"(?:wrote|a\ écrit|escribió|escreveu|ha\ scritto|napisał(?:\(a\)|a)?|napsal(?:\(a\)|a)?|pisze|写道|寫道|작성)"
_WROTE_BEFORE_NAME = r"(?:schrieb|schreef|skrev|wrote\ on)"
_ATTRIBUTION = re.compile(
    rf"""(?mx)
    (?: (?:(?<!-)-{{3,9}}\ )? {_ON} (?=[^\n]{{0,20}}\d)
      | ^ [> ]{{0,9}}+ (?= (?:(?:on|am|le|el|op)\ )? (?:[^\s\d]{{1,12}}+\ ){{0,2}} {_DATE}
                         | (?:[^\s<.!?]{{1,30}}+\ ?){{1,4}} (?:<|wrote\ on) ) )  # A date or a name comes first.
    (?: (?!{_ON}) (?: [^\n] | (?<=[<>])\ ?\n(?![>\n]) | \n(?=<) ) ){{1,200}}?  # It may be wrapped beside the address.
    (?: {_WROTE} | {_WROTE_BEFORE_NAME} [^\n]{{1,100}}? | > ) \ ? (?:[:\uff1a]|-{{3,9}})
    (?= [ \t]{{0,20}} $ | \ >\  )"""
)
_MAY_END_ATTRIBUTION = re.compile(r"(?m)(?:[:\uff1a]|---)(?:[ \t]{0,20}$| > )")
_YEAR = re.compile(r"\d{4}|\d[./-]\d\d?[./-]\d\d")
_DATE_AND_TIME = re.compile(rf"(?:{_YEAR.pattern}).{{0,30}}\d[:h.]\d\d")
# No mail program puts a pronoun or the end of a sentence into an attribution.
_RETOLD = re.compile(r" (?:your|my|I|he|she|they) |[!?] |[a-z]{5}\. ")
_MARK_FOLLOWS = re.compile(r"\s{1,20}>")
_MARKED_LINE = re.compile(r"(?m)^[ \t]{0,8}>.*")
_MARKS = re.compile(r"(?m)^[ \t]{0,8}>[> ]*|(?<=\s)>(?= )")
_BLANK_LINE_ABOVE = re.compile(r"\n[ \t\xa0]*\n\s*\Z")

_FORWARDING, _REFERRING = Vocabulary.of("forwarding"), Vocabulary.of("forwarding", "referring")
_HANDING_ON, _OWN_VOICE = Vocabulary.of("forwarding", "handing_on", "grammar"), Vocabulary.of("first_person")
_THIRD_PARTY = Vocabulary.of("forwarding", "third_party")
_FORWARD_PREFIX = re.compile(r"(?i)\b(?:fwd?|wg) ?:")
_SHORTEST_REPLY = 5  # words


class Kind(Enum):
    """What a header shows about the mail under it."""

    REPLY = auto()
    FORWARD = auto()  # Also a contact form, or a mail that was pasted in.
    EITHER = auto()  # Outlook writes the same header for a reply and for a forward.


@dataclass(frozen=True, slots=True)
class Quote:
    """An earlier mail inside a text. `spans` cover all of it, and `header` the parts that a program wrote."""

    kind: Kind
    header: list[Span]
    spans: list[Span]

    def is_history(self, text: str, note: str) -> bool:
        """Tell whether the writer's own words, `note`, are the whole message, so that the quote can be ignored."""
        words = words_of(note)
        if self.kind is Kind.FORWARD or note.rstrip().endswith(":") or not _HANDING_ON.lacks(words):
            return False
        if self.kind is Kind.REPLY:  # A note about a third person, or to a colleague, hands the mail on.
            return not _THIRD_PARTY.occurs_in(words) or _OWN_VOICE.occurs_in(words)
        if note.strip().lower() in text[self.spans[0][0] :].lower():  # A help desk made the subject the ticket's title.
            return False
        return len(words) >= _SHORTEST_REPLY and _OWN_VOICE.occurs_in(words) and not _REFERRING.occurs_in(words)

    def body(self, text: str) -> str:
        """Return the text with spaces in place of everything but the earlier mail's subject and body."""
        edges = [0, *(edge for span in self.spans for edge in span), len(text)]
        outside = [span for span in zip(edges[::2], edges[1::2], strict=True) if text[slice(*span)].strip()]
        return blanked(text, [*outside, *self.header, *(mark.span() for mark in _MARKS.finditer(text))])


def first_quote(text: str) -> Quote | None:
    """Return the first earlier mail in a text. It includes any older mails that it quotes in turn."""
    found = filter(None, (_under_divider(text), _under_fields(text), _under_attribution(text)))
    return min(found, key=lambda quote: quote.spans[0], default=None)


def only_hands_on(note: str) -> bool:
    """Tell whether a note says no more than "FYI, see below"."""
    words = words_of(note)
    return _FORWARDING.occurs_in(words) and not _HANDING_ON.lacks(words)


def _under_divider(text: str) -> Quote | None:
    """Find a mail under a line such as "-----Original Message-----"."""
    divider = _DIVIDER.search(text)
    if not divider:
        return None
    fields = _header_fields(text, divider.end())
    if fields and text[divider.end() : fields[0].start()].strip("> \n\t"):
        fields = []
    if divider["desk"]:
        kind = Kind.REPLY
    elif divider["forward"] or divider["apple"] or _FORWARD_PREFIX.search(text):
        kind = Kind.FORWARD
    else:
        kind = Kind.EITHER
    return Quote(kind, [divider.span(), *_field_spans(text, fields)], [(divider.start(), len(text))])


def _under_fields(text: str) -> Quote | None:
    """Find a mail under a block of "From:", "Sent:" and "To:"."""
    fields = _header_fields(text, 0)
    if not fields:
        return None
    start = fields[0].start()
    may_be_reply = fields[1]["sent"] and _follows_blank_line(text, start) and not _FORWARD_PREFIX.search(text)
    return Quote(Kind.EITHER if may_be_reply else Kind.FORWARD, _field_spans(text, fields), [(start, len(text))])


def _under_attribution(text: str) -> Quote | None:
    """Find a mail under a line such as "On 3 March 2025 at 09:12, Ann wrote:"."""
    for line in _ATTRIBUTION.finditer(text) if _MAY_END_ATTRIBUTION.search(text) else ():
        (start, end), addressed = line.span(), "@" in line[0]
        mark = _MARK_FOLLOWS.match(text, end)
        marked_below = mark and "\n" in mark[0]
        dated = (_YEAR if marked_below else _DATE_AND_TIME).search(line[0])
        if _RETOLD.search(line[0]) or not (dated or (addressed and "Quoting" in line[0])):
            continue
        if marked_below:  # The writer may have answered between the marked lines, or under them.
            marked = [quoted.span() for quoted in _MARKED_LINE.finditer(text, end)]
            return Quote(Kind.REPLY, [(start, end)], [(start, end), *marked])
        if addressed:
            kind = Kind.REPLY if mark or _follows_blank_line(text, start) else Kind.FORWARD
            return Quote(kind, [(start, end)], [(start, len(text))])
    return None


def _header_fields(text: str, start: int) -> list[re.Match[str]]:
    """Return the field names of the first mail header from `start` on."""
    for first in _FIELD.finditer(text, start) if text.count(":") > 1 else ():
        if not first["sender"]:
            continue
        block = [first]
        while len(block) < _MOST_FIELDS:
            end = block[-1].end()
            field = _FIELD.search(text, end, end + _LONGEST_FIELD)
            if not field or field["sender"] or text[end : field.start()].strip().count("\n") > 1:
                break
            block.append(field)
        if len(block) > 1 and _begins_line(text, block[1].start()):  # Then "to:" inside a line is part of a value.
            block = [field for field in block if field is first or _begins_line(text, field.start())]
        if _is_header(text, block):
            return block
    return []


def _is_header(text: str, block: list[re.Match[str]]) -> bool:
    """Tell a mail's header from a journey ("From: Oslo", "To: Rome") and from a line of a log."""
    names = {field.lastgroup for field in block}
    dated = not names.isdisjoint(("sent", "date"))
    if not all(_begins_line(text, field.start()) for field in block):
        return "subject" in names and dated
    addressed = "@" in text[block[0].end() : block[-1].start()]
    return (addressed and (dated or "subject" in names)) or {"sent", "subject"} <= names


def _field_spans(text: str, fields: list[re.Match[str]]) -> list[Span]:
    """Return each field's name and value, except the subject's value, which a person wrote."""
    spans = []
    for field, following in zip_longest(fields, fields[1:]):
        end = text.find("\n", field.end(), following.start() if following else field.end() + _LONGEST_FIELD)
        if end < 0 and following:
            end = following.start()
        spans.append((field.start(), field.end() if field["subject"] or end < 0 else end))
        if field["subject"] and not _begins_line(text, field.start()):
            break  # Where an export has joined the lines, nothing shows where the subject ends and the body begins.
    return spans


def _begins_line(text: str, position: int) -> bool:
    return not text[max(position - 12, 0) : position].rpartition("\n")[2].strip("> \t")


def _follows_blank_line(text: str, position: int) -> bool:
    return _BLANK_LINE_ABOVE.search(text, max(position - 40, 0), position) is not None
