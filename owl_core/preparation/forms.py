"""Find what a contact form puts around its message: the names of its fields, and the sender's details."""

import re
from itertools import zip_longest

from owl_core.preparation.footers import is_prose
from owl_core.preparation.splitting import Span
from owl_core.preparation.vocabulary import words_of

# Where an export has joined the lines, a capital shows where a field begins.
_FIELD = re.compile(
    r"""(?imx) (?: ^[ \t]{0,8} | (?<=\s) (?<!error\s) (?<!warning\s) (?=(?-i:[A-Z])) ) \*{0,2} (?:your\ )?
    (?: (?P<name> (?:(?:first|last|full|company)\ )?name | surname | company | vorname | nachname | nom | nombre )
      | (?P<contact> e-?mail(?:\ address)? | (?:tele)?phone(?:\ number)? | mobile | tel(?:[eé]fono?)? | téléphone )
      | (?P<message> message | comments? | [ei]nquiry | question | feedback | description | nachricht | mensaje )
      | (?P<header> from | subject ) ) \*{0,2} \ ?: \*{0,2}"""
)
_VALUES = {
    "name": re.compile(r"(?:[^\W\d][\w'’.-]*+(?:,? [\w'’.&-]++){0,3})?[\s,;|]*+"),
    "contact": re.compile(r"(?:[^\s@]++@\S++|[\d +()./-]++|(?i:n/a))?[\s,;|]*+"),
}


def form_spans(text: str) -> list[Span]:
    """Return the spans to ignore if the text is like "Name: Eva Roth, Email: eva@example.org, Message: It leaks".

    A field stays if its value is not what its name promises, as in "Phone: Galaxy S24". So does any unknown field.
    """
    fields = list(_FIELD.finditer(text)) if text.count(":") > 1 else []
    kinds = [field.lastgroup for field in fields]
    if "message" not in kinds or kinds[0] == "message":
        return []
    spans = [fields[kinds.index("message")].span()]
    has_contact = "contact" in kinds  # Otherwise "Name:" is as likely to name a file or an error.
    for field, following in zip_longest(fields, fields[1:]):
        if has_contact and field.lastgroup in _VALUES:
            rest = text[field.end() : following.start() if following else None]
            value = rest.lstrip().partition("\n")[0]
            is_detail = field["contact"] or not is_prose(words_of(value))
            if is_detail and _VALUES[field.lastgroup].fullmatch(value):
                spans.append((field.start(), field.end() + rest.index(value) + len(value)))
    return spans
