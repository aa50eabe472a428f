"""Find the names that their place gives away, and tell which texts may hold others."""

import re
from collections.abc import Iterator
from itertools import chain, takewhile

from owl_core.preparation.masking.details import ANY_WORD, CAPITAL, COMMON, PROPER, START, Detail, plain
from owl_core.preparation.vocabulary import Vocabulary

# These are ordinary words, and parts of names too.
_ALSO_NAMES = {"will", "may", "don", "der", "la", "du"}
_NO_NAMES = (COMMON | Vocabulary.of("titles", "companies", "addressees", "no_names").singles) - _ALSO_NAMES
_INITIALS = rf"(?:{CAPITAL}\.[ ]?){{0,3}}"
_PARTICLES = r"(?:(?:van|von|de[nrl]?|d[aiu]|la|bin|al)[ ]){0,2}"
_NAME = rf"{_INITIALS}{_PARTICLES}{PROPER}(?:[ ]{_INITIALS}{_PARTICLES}{PROPER}){{0,2}}"
_FULL_NAME = rf"{PROPER}(?:[ ]{_INITIALS}{_PARTICLES}{PROPER}){{1,2}}"
_CONTACT = r"\[(?:email|phone|card|account|address|date[ ]of[ ]birth)\]"

_TITLE = r"(?:Mr|Mrs|Ms|Mx|Miss|Dr|Prof|Professor|Doctor|Herrn?|Frau|Mme|Madame|Monsieur|Sra|Senora?|MRS?)"
_TITLE_BEFORE = rf"(?:{_TITLE}(?:\.[ ]?|[ ]))"
_INTRODUCTION = r"(?i:my[ ](?:full[ ])?name(?:[ ]is|'s)|mein[ ]name[ ]ist|ich[ ]heiss?e|je[ ]m'appelle|me[ ]llamo)"
_AFTER_CUE = re.compile(
    rf"""(?x) {START} (?:
        (?: {_TITLE_BEFORE} | (?:{_INTRODUCTION}|Dear)[ ]
          | (?i:(?:first|last|full|customer|patient)[ ]name|surname|^name):[ ]{{0,3}}
          | (?i:regards|sincerely|faithfully|gruss?en?|cordialement),?\s{{1,4}} ) {_TITLE_BEFORE}{{0,3}} ({_NAME})
      | (?:mrs?\.?[ ]({ANY_WORD})) | (?:{_INTRODUCTION}[ ]|(?i:^name):[ ]?) ({ANY_WORD}(?:[ ]{ANY_WORD})?) )""",
    re.MULTILINE,
)
# Any word may follow "hello" or "thanks", so the name must also end its line or phrase.
_IN_GREETING_OR_THANKS = re.compile(
    rf"""(?xm) ^(?i:hi|hello|hey|hallo|bonjour|hola)[ ] ({_NAME}) (?=[ ]?(?:[,!\r\n]|$))
    | {START} (?i:thanks|thank[ ]you|cheers|^best|best[ ]wishes|danke|merci|gracias|saludos)
      (?: [,.!]?[ ]{{0,2}}[\r\n]\s{{0,4}} ({_NAME}) | ,[ ] ({_FULL_NAME}) ) (?=[ .]{{0,2}}\r?$)"""
)
_BESIDE_CONTACT = re.compile(
    rf"""(?xm) (?:^|(?<=[.!?,:;][ ])) ({_FULL_NAME})
      (?=[\s,(<-]{{1,3}} (?:(?i:date[ ]of[ ]birth|dob|born):?[ ])? {_CONTACT})
    | {_CONTACT} [\s.,-]{{1,3}} ({_FULL_NAME}) (?=[ ]?(?:[.,\r\n]|$))"""
)
_MAIL_HEADERS = re.compile(r"(?im)^(?:sent|subject):")
_CORRESPONDENTS = re.compile(r"(?im)^(?:from|to|cc):[ ]?([a-z][a-z ,;.'-]*[a-z])")
_WORDS = re.compile(ANY_WORD)
# A capital that no sentence's start explains.
_CAPITALISED = re.compile(rf"(?:(?<=[\w,][ ])|(?<=[(\"])|(?<=\b[DM]r\.[ ])){PROPER}|(?<=[.!?][ ]){PROPER}\W?\Z")

_WRITERS = r"""request[eo]r|caller|sender|author|respondent|reporter|(?:contact|client)(?=\W?name)
    |(?:opened|created|submitted|reported|requested|raised)\W?by"""
# Reports compare by these columns, which may also hold teams or kinds of customer.
_OTHER_PEOPLE = r"customer|client|contact|patient|employee|user|member|agent|assignee|assigned\W?to|owner|manager"
_WORDS_OF_NAME = re.compile(rf"{ANY_WORD}\.?(?:,?[ ]{ANY_WORD}\.?){{1,3}}")


def is_name_cell(cell: str, column: str, *, any_role: bool = False) -> bool:
    """Tell whether a cell is the full name of whoever wrote, or with `any_role`, of anyone such as an agent."""
    roles = f"{_WRITERS}|{_OTHER_PEOPLE}" if any_role else _WRITERS
    is_role = re.fullmatch(rf"(?ix)(?:{roles})(?:\W?name)?", column.replace("_", " ").strip())
    return bool(is_role and _WORDS_OF_NAME.fullmatch(plain(cell).strip()))


def names(text: str) -> Iterator[Detail]:
    """Yield the names after a title, greeting, introduction, sign-off or mail header, and those beside a mask."""
    for match in chain(_AFTER_CUE.finditer(text), _IN_GREETING_OR_THANKS.finditer(text)):
        words = list(takewhile(_may_be_name, _WORDS.finditer(text, *match.span(match.lastindex or 0))))
        if words:
            yield Detail(words[0].start(), words[-1].end(), "name")
    for match in _CORRESPONDENTS.finditer(text) if _MAIL_HEADERS.search(text) else ():
        yield Detail(*match.span(1), "name")
    for match in _BESIDE_CONTACT.finditer(text) if "[" in text else ():
        span = match.span(match.lastindex or 0)
        if all(map(_may_be_name, _WORDS.finditer(text, *span))):
            yield Detail(*span, "name")


def may_name_someone(text: str) -> bool:
    """Tell whether a text, masked or not, may name a person.

    This is a cheap way to choose among quotes. It also counts places and products, and misses names in lower case.
    """
    text = plain(text)
    if "[name]" in text or any(names(text)):
        return True
    return any(_may_be_name(word) and not word[0].isupper() for word in _CAPITALISED.finditer(text))


def _may_be_name(word: re.Match[str]) -> bool:
    if len(word[0]) == 1:
        return word.string.startswith(".", word.end())
    lower = word[0].lower().strip(".!?")
    return lower not in _NO_NAMES and not lower.startswith("i'")
