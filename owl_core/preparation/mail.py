"""Find what programs put into a message: quoted replies, their headers, links, handles and tags."""

import re
from functools import cache

from owl_core.preparation.splitting import Span
from owl_core.utils.text import folded

# Patterns are compiled when a text first needs them, for a quick import. Their bounds keep the time linear.
_compiled = cache(re.compile)

_QUOTED_LINE = r"(?m)^[ \t]{0,8}>(?![=:<._]|>> \w+[.(]|\d).*"
_MARK_FOLLOWS = r"[ \t]{0,20}\n\s{0,20}>"
_DIVIDER = r"""(?ix)
      (?:(?<!-)-{2,40}|(?<!_)_{2,40}) \ ?
      (?: (?:original|forwarded|reply)\ (?:message|appointment)
        | (?:ursprüngliche|weitergeleitete|original)[ -]nachricht
        | message\ (?:d['’]origine|original|transféré) | mensaje\ (?:original|reenviado) ) \ ? [-_]{2,40}
    | begin\ forwarded\ message:
    | (?<!_)_{20,80} (?=\s{1,9}\*?(?:from|von|de)\b)
    | (?<![-\#=])[-\#=]{2,40} [^\n\#=]{0,40}? (?:reply|write|respond)\ above\ this\ line (?:\ ?[-\#=]{2,40})?
"""
_FIELD = r"""(?ix) (?<![^\s>]) \*?
    (?: (?P<sender>from|von|de|van|da)
      | (?P<subject>subject|betreff|objet|asunto|onderwerp|oggetto|assunto)
      | (?P<sent>sent|gesendet|envoyé|enviado(?:\ el)?|enviada(?:\ em)?|verzonden|inviato)
      | to|cc|date|an|datum|à|pour|para|fecha|aan|importance|reply-to ) \*?\s?:\*?
"""
# The library knows these only on a line of their own, and not in Spanish or Portuguese.
_WROTE = r"""(?x)
    (?: (?:>\ |-{3,9}\ )?\b(?:On|Am|Le|El|Em) | (?<![^\n])(?:on|am|le|el) ) \ (?=[^\n]{0,20}\d)
    (?:(?!\b(?:On|Am|Le|El)\ )[^\n]){0,60}?
    (?:\d[:h]\d\d|@|\d{4},) [\s\S]{0,140}? (?:wrote|a\ écrit|escribió|escreveu|schrieb[^:\n]{0,100}) \s?(?::|-{3,9})
"""
_FLATTENED_INTRODUCTION = r"(?<=[.?!] )(?:(?![.?!] ).){0,100}?(?:@|\d:\d\d)(?:(?![.?!] ).){0,80}?:(?= > )"
_TOLD_BY_THE_WRITER = r" (?:your|my|I|he|she|they) "
_VERBS = ("wrote", "schrieb", "écrit", "escribió", "escreveu")
_SENDERS = ("from:", "from*:", "von:", "van:", "da:", "de:", "de :", "de\xa0:")
_INTRODUCTION = r"(?m)^(?=[^\n]{0,200}(?:\d[:.]\d\d|@|\d{4}|wrote:))[^\n]{8,200}[:\uff1a][ \t]*$"
_LANGUAGES = ["en", "de", "fr", "it", "nl", "da", "sv", "pl", "cs", "ja", "ko", "zh"]

_ADDRESS = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,6}"
_TICKET = r"(?:ticket|case|request|ref|reference|incident|issue)(?:\ (?:id|no\.?|number))?"
_NUMBER = r"[ :#]{1,3}[a-z-]{0,8}\d[\w/-]{0,30}"
# Each pattern is tried only on a text that holds one of its signs.
_REFERENCES = (
    (
        ("://", "www.", "mailto:", "pic."),
        r"""(?i)[<(\[]?\b(?:https?://|www\.(?=[\w-]{1,63}\.)|mailto:|pic\.(?=\w+\.com/))[^\s<>"”]*[^\s<>"”.,;:!?]>?""",
    ),
    (("@",), rf"(?im)(?:^(?:received from|from|e-?mail):[ \t]?)?<?{_ADDRESS}>?"),
    (("@",), r"(?im)(?:^\.|(?<![\w@]))@[a-z_]\w{0,30}+(?![(\w]):?"),
    (
        ("[",),
        rf"""(?ix) \[ (?: (?:cid|image|ref):[^\[\]\n]{{1,200}} | ext(?:ernal|ern)?(?:\ (?:e-?mail|sender))?
                        | jira | (?!err|ora|cve|http|iso|sku)(?-i:[A-Z]{{3,10}})-[1-9]\d{{1,6}}
                        | (?:[a-z]{{1,20}}\ ){{0,2}}\#\ ?[\w-]{{1,30}}
                        | (?:{_TICKET}|inc|req|ritm|tkt)[ :\#-]{{0,3}}[a-z-]{{0,8}}\d[\w-]{{0,30}} ) \]:?""",
    ),
    (("[image0", "<image0"), r"[\[<]image\d{3}\.(?:png|jpe?g|gif)[\]>]"),
    (("automatically generated]",), r"\[[^\[\]]{0,200}Description automatically generated\]"),
    (("may be incorrect.]",), r"\[[^\[\]]{0,200}AI-generated content may be incorrect\.\]"),
    (("#", "Ref:"), rf"(?imx) ^{_TICKET}{_NUMBER}\ ?[:–-](?=\s) | \({_TICKET}{_NUMBER}\)"),
    (("ref:_",), r"(?:\[ ?)?\bref:_[\w.]{1,60}:ref\b(?: ?\])?"),
)
_PREFIX = r"(?im)(?:^|(?<=\]\ ))[ \t]*+(?:(?:re|fwd?|aw|wg|tr|rv|subject|external)(?:\[\d\])? ?:(?!:)[ \t]*+)++"


def quotes(text: str) -> list[Span]:
    """Return the earlier messages that a text quotes, with their headers."""
    spans = [match.span() for match in _compiled(_QUOTED_LINE).finditer(text)] if ">" in text else []
    for start, end in headers(text):
        # Where each quoted line is marked, the writer may have answered between the lines, or under them.
        if _compiled(_MARK_FOLLOWS).match(text, end) or _is_behind_mark(text, start):
            spans.append((start, end))
        else:
            return [*spans, (start, len(text))]
    return spans


def headers(text: str) -> list[Span]:
    """Return the lines by which a mail program brings in an earlier message, in order."""
    lowered, spans = text.lower(), []
    if any(sign in lowered for sign in ("--", "__", "forwarded message", "this line")):
        spans += [match.span() for match in _compiled(_DIVIDER).finditer(text)]
    if text.count(":") > 1 and any(sign in lowered for sign in _SENDERS):
        spans += _field_blocks(text)
    matches = _compiled(_WROTE).finditer(text) if any(verb in lowered for verb in _VERBS) else ()
    wrote = [match.span() for match in matches if not _compiled(_TOLD_BY_THE_WRITER).search(match[0])]
    if not wrote and (":\n" in text or ": \n" in text or "\uff1a" in text):
        wrote = [line.span() for line in _compiled(_INTRODUCTION).finditer(text) if _introduces_a_quote(line)]
    if not wrote and ": > " in text:
        wrote = [match.span() for match in _compiled(_FLATTENED_INTRODUCTION).finditer(text)]
    return sorted(spans + wrote)


def repeats_subject(line: str, quote: str) -> bool:
    """Tell whether a line is the subject of a quoted mail, as where a help desk makes a ticket of that mail."""
    field = next((field for field in _compiled(_FIELD).finditer(quote) if field["subject"]), None)
    return field is not None and folded(_rest_of_line(quote, field)).endswith(folded(line))


def quote_marks(text: str) -> list[Span]:
    return [match.span() for match in _compiled(r"(?m)^[ \t]{0,8}>[> ]*|(?<=: )>|(?<=\s)>(?= )").finditer(text)]


def references(text: str) -> list[Span]:
    """Return the links, addresses, handles, ticket tags and prefixes such as `Re:`."""
    patterns = [pattern for signs, pattern in _REFERENCES if any(map(text.__contains__, signs))]
    if ":" in text:
        patterns.append(_PREFIX)
    return [match.span() for pattern in patterns for match in _compiled(pattern).finditer(text)]


def _field_blocks(text: str) -> list[Span]:
    """Return each run of `From:`, `Sent:` and `To:`, up to the subject's words. `From: Oslo To: Rome` is a journey."""
    spans, fields = [], list(_compiled(_FIELD).finditer(text))
    for position, first in enumerate(fields):
        if not first["sender"]:
            continue
        block = [first]
        for field in fields[position + 1 : position + 7]:
            between = text[block[-1].end() : field.start()]
            if field["sender"] or len(between) > 300 or between.strip().count("\n") > 1:
                break
            block.append(field)
        subject = next((field for field in block if field["subject"]), None)
        addressed = len(block) > 2 and "@" in text[first.end() : block[-1].end()]
        if subject or addressed or any(field["sent"] for field in block):
            last = (subject or block[-1]).end()
            line_end = text.find("\n", last, last + 100)
            spans.append((first.start(), last if subject or line_end < 0 else line_end))
            spans += [
                (field.start(), field.end() + len(_rest_of_line(text, field)))
                for field in block
                if field.start() > last
            ]
    return spans


def _rest_of_line(text: str, field: re.Match[str]) -> str:
    line, found, _ = text[field.end() : field.end() + 200].partition("\n")
    return line if found else ""


def _is_behind_mark(text: str, position: int) -> bool:
    before = text[max(position - 12, 0) : position].rpartition("\n")[2]
    return ">" in before and not before.strip("> *")


def _introduces_a_quote(line: re.Match[str]) -> bool:
    if _compiled(_MARK_FOLLOWS).match(line.string, line.end()) and _compiled(r"@|\d:\d\d|wrote:").search(line[0]):
        return True
    return bool(_compiled(r"\d").search(line[0]) and _known_headers().match(line[0].strip()))


@cache
def _known_headers() -> re.Pattern[str]:
    """Return the library's pattern, to be tried on single short lines: its time is quadratic in their length."""
    from mailparser_reply import EmailReplyParser

    pattern: re.Pattern[str] = EmailReplyParser(languages=_LANGUAGES).read("").HEADER_REGEX
    return pattern
