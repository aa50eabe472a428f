"""Find card, account, phone and reference numbers, and dates of birth.

A long number is masked whether or not it is valid, because a mistyped one still points to its owner. Checksums,
numbering plans and the words before it decide what the mask is called.
"""

import re
from collections.abc import Iterator

from owl_core.preparation.masking.details import END, START, Detail, has_digit, matches

_CARD_DIGITS = range(13, 20)
_PHONE_DIGITS = range(7, 16)
# Almost any shorter number is a valid phone number somewhere.
_NATIONAL_DIGITS = range(9, 13)
# Shorter numbers are mostly quantities, flights and error codes.
_FEWEST_DIGITS = 7
# The numbering plans by which a number with no country code is read.
_REGIONS = ("US", "GB", "DE", "FR", "ES", "NL", "AU", "IN", "CN", "JP")
_IBAN_COUNTRIES = {
    15: "NO", 16: "BE", 18: "DK FI FK FO GL NL SD", 19: "MK SI", 20: "AT BA EE KZ LT LU MN XK", 21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA", 23: "AE GI IL IQ OM SO TL", 24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST", 26: "IS TR", 27: "BI DJ FR GR IT MC MR SM", 28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA", 30: "JO KW MU YE", 31: "MT SC", 32: "LC", 33: "RU",
}  # fmt: skip
_IBAN_LENGTHS = {country: length for length, countries in _IBAN_COUNTRIES.items() for country in countries.split()}

_IBAN_START = re.compile(r"(?ai)(?=([a-z]{2})[\s.-]{0,2}\d ?\d)")
_IBAN_CHARACTER = re.compile(r"(?ai)[\s._-]{0,3}([a-z\d])")
_LIKE_IBAN = re.compile(
    rf"{START}[A-Z]{{2}}\d\d(?:[A-Z]{{0,4}}\d{{11,26}}|(?: [A-Z\d]{{4}})(?: \d{{4}}){{2,6}}(?: \d{{1,3}})?){END}"
)
_LOOSE_RUN = re.compile(r"\d++(?:[\s.,_/*·-]{1,3}+\d++)*+")
_PART_OF_CARD = re.compile(
    r"(?i)(?:\bcard(?: number)?,? (?:that )?end(?:s|ing)(?: in| with)? |[x*•]{4}[ -]?)(?P<detail>\d{4})(?!\d)"
)
_DIGITS = re.compile(r"\d+")

_YEAR, _DAY = r"(?:19|20)\d\d", r"[0-3]?\d"
_DATES = "|".join(
    rf"(?<!\d{gap})(?:{_DAY}{gap}{_DAY}{gap}(?:{_YEAR}|\d\d)|{_YEAR}{gap}{_DAY}{gap}{_DAY})(?!{gap}\d)"
    for gap in ("/", "-", r"\.")
)
_YEARS = re.compile(rf"{_YEAR}(?:[ ,/-]{{1,3}}{_YEAR})+")
_AMOUNT = r"(?:\d{1,3}(?:[ ,.]\d{3}){1,4}|\d{1,10})(?:[.,]\d\d?)?"
_NOT_PERSONAL = re.compile(
    rf"""(?ix) (?<![\d+]) (?: (?:{_DATES})(?![ ]\d{{8}}\b) | [012]?\d:[0-5]\d(?::\d\d(?:\.\d{{1,9}})?)?
      | (?<=[$€£¥₹]) [ ]?{_AMOUNT}
      | (?<!\d[ .-]) {_AMOUNT} (?=[ ]?(?:[$€£%](?!\d)|(?:eur|euros|usd|gbp|dollars|pounds|bytes|miles)\b))
      | (?<![\d)][ .-]) (?: {_YEAR}(?:[ /-]{{1,3}}{_YEAR}){{1,9}} | [1-9]\d{{0,2}}0[ ]?-[ ]?[1-9]\d{{0,2}}00
          | [1-9]?\d(?:[ .]?000){{2,3}} | \d{{1,6}}\.\d\d? | \d\.\d{{1,20}} ) (?![ .-]?\d)
      | (?<=version[ ]) \d{{1,4}}(?:\.\d{{1,5}}){{1,4}} ) (?!\d)"""
)
_RUN = re.compile(
    r"(?i)(?:\(?\+ ?|\((?=\d{1,5}\)))?\d++(?:(?:\) ?[.-]? ?\(?| ?\(\+?(?=\d{1,5}\))| ?[/-] ?| \. |\.|[ \t]{1,2})"
    r"\d++)*+(?P<extension> ?(?:x|ext\.?) ?\d{1,5}(?!\d))?"
)
_LIKE_PHONE = re.compile(r"\(?\+.*|\(\d{2,5}\).*|0\d{1,4}\D.{6,}|07\d{9}|(?:1\D)?(?:\d{3}\D{1,3}){1,2}\d{4}")
_CUES = {
    "account": r"account|acct|a/c|sort[ ]?code|routing|bsb|iban|konto(?:nummer)?|compte|cuenta",
    "card": r"card|visa|mastercard|amex|(?:kredit)?karte|carte|tarjeta",
    "phone": r"(?:tele)?phone|tel(?:efono?)?|ph|mob(?:ile?)?|cell|fax|call|ring|text|whatsapp|handy",
    "reference": r"ref(?:erence)?|order|delivery|booking|confirmation|ticket|case|claim|policy|invoice|tracking"
    r"|customer|member(?:ship)?|patient|employee|passport|licen[cs]e|serial|id|ssn|nhs|pnr",
}
_CUE = re.compile(
    rf"""(?ix) \b (?:{"|".join(f"(?P<{kind}>{cues})" for kind, cues in _CUES.items())})
    (?: [\s:.\#_-]{{0,3}} (?:number|num|no|nr|code|id|is|me|us|back|on|at) ){{0,4}} [\s:.\#_-]{{0,4}} \Z"""
)
_CUE_REACH = 40
_CODE = re.compile(r"(?ai)[a-z\d]++(?:-[a-z\d]++)*+")
_SCRAMBLED = re.compile(r"(?i)(?:\d[a-z]{1,5}+\d{0,5}){2}\d|(?:\d[a-z]{1,5}+\d{0,5}){3}")
_SORT_CODE = re.compile(r"(?i)\b(?:sort ?code|bsb)\W{0,3}(?:is )?(?P<detail>\d(?:[ -]?\d){5})(?!\d)")
# British national insurance numbers, American social security numbers, and numbers with a prefix such as "ORD-".
_KNOWN_REFERENCE = re.compile(
    rf"""(?ix){START}(?: (?-i:[A-Z]{{2}}(?:[ ]\d\d){{3}}[ ][A-D]) | (?<!-)\d{{3}}-\d\d-\d{{4}}(?!-)
    | (?!tel|fax)[a-z]{{2,4}}-\d{{4}}-\d{{5,12}} ){END}"""
)

_BORN = rf"""(?: {START} (?: d[./]?o[./]?b | birth(?:[ _-]?(?:date|day))?(?!\]) | b-?day | born
    | geb(?:oren|urtsdatum|urtstag)? | geboortedatum | naissance
    | nee?(?:\(e\))?[ ]le | nacimiento | nacid[oa] | naci | nascimento | nasci
    | nascid[oa] | nascita | nat[oa][ ]il | fodd | urodzenia ) {END} | 生年月日 | 出生 | 生日 | 생년월일 )"""
_MONTH = r"""(?:jan|ene|gen|fe[bv]|mar|maa|apr|a[bv]r|ma[iyg]|mei|ju[nli]|giu|lug|aug|aou|ago|se[pt]|o[ckut]t
    |nov|d[ei][czs])[^\W\d]{0,7}+\.?"""
_ORDINAL = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_ANY_YEAR = r"(?:\d{4}|'?\d\d)"
_BIRTHDAY = rf"""(?<!\d) (?: \d{{1,4}} (?:[ ]?[/.年月년월-][ ]?|[ ]) \d\d? (?:[ ]?[/.月월-][ ]?|[ ]) \d{{1,4}} [日일]?
    | {_ORDINAL} (?:[ ]of|[ ]de)? [ /-]{{0,2}} {_MONTH} (?:,? (?:[ ]de)? [ /-]{{0,2}} {_ANY_YEAR})?
    | {START} {_MONTH} [ /-]{{1,2}} (?:the[ ])? (?:{_ORDINAL} (?:[, /-]{{1,3}} {_ANY_YEAR})? | \d{{4}})
    | \d\d?/\d\d(?:\d\d)? | \d{{8}} | \d{{6}} ) (?!\d)"""
_ANY_BORN = re.compile(rf"(?ix){_BORN}")
_AFTER_BORN = re.compile(rf"(?ix) {_BORN} \.? [^\d.!?\[]{{0,24}}? (?P<detail>{_BIRTHDAY})")
_BEFORE_BORN = re.compile(rf"(?ix) (?P<detail>{_BIRTHDAY}) (?: [ ]?\( | [ ]is[ ]my[ ] ) (?:date[ ]of[ ])? {_BORN}")


def dates_of_birth(text: str) -> Iterator[Detail]:
    """Yield the dates that the words beside them call a date of birth."""
    if has_digit(text) and _ANY_BORN.search(text):
        yield from matches(_AFTER_BORN, text, "date of birth")
        yield from matches(_BEFORE_BORN, text, "date of birth")


def payment_numbers(text: str) -> Iterator[Detail]:
    if has_digit(text):
        yield from _ibans(text)
        yield from matches(_LIKE_IBAN, text, "account")
        yield from matches(_SORT_CODE, text, "account")
        yield from _cards(text)
        yield from matches(_PART_OF_CARD, text, "card")


def other_numbers(text: str) -> Iterator[Detail]:
    """Yield the long numbers and codes that are not dates, times, amounts or versions."""
    if not has_digit(text):
        return
    yield from matches(_KNOWN_REFERENCE, text, "reference")
    text = _NOT_PERSONAL.sub(lambda match: "|" * len(match[0]), text)
    for run in _RUN.finditer(text):
        number = run[0].removesuffix(run["extension"] or "")
        digits = _digits_of(number)
        if len(digits) >= _FEWEST_DIGITS:
            yield Detail(*run.span(), _kind_of_number(number, digits, _cue(text, run.start())))
    for code in _CODE.finditer(text):
        if len(code[0]) >= 6 and has_digit(code[0]):
            cue = _cue(text, code.start())
            if _is_reference(code[0], cue):
                yield Detail(*code.span(), cue or "reference")


def _ibans(text: str) -> Iterator[Detail]:
    for start in _IBAN_START.finditer(text):
        length, iban, end = _IBAN_LENGTHS.get(start[1].upper(), 0), "", start.start()
        while len(iban) < length and (character := _IBAN_CHARACTER.match(text, end)):
            iban, end = iban + character[1], character.end()
        # By chance, one in 97 phrases such as "at 10 we left for home" has the right checksum, but few digits.
        if len(iban) == length and len(_digits_of(iban)) > length / 3 and _has_iban_checksum(iban):
            yield Detail(start.start(), end, "account")


def _has_iban_checksum(iban: str) -> bool:
    return int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4])) % 97 == 1


def _cards(text: str) -> Iterator[Detail]:
    """Yield each stretch of groups of digits that is a valid card number, whatever numbers stand beside it."""
    for run in _LOOSE_RUN.finditer(text):
        groups = list(_DIGITS.finditer(text, *run.span()))
        for position, first in enumerate(groups):
            if len(first[0]) < 4 or first[0][0] not in "23456":
                continue
            digits = ""
            for last in groups[position : position + 5]:
                digits += last[0]
                if len(digits) in _CARD_DIGITS and _has_luhn_checksum(digits):
                    if not _YEARS.match(text, first.start(), last.end()):
                        yield Detail(first.start(), last.end(), "card")
                elif len(last[0]) < 3:
                    break


def _has_luhn_checksum(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


def _digits_of(text: str) -> str:
    return "".join(_DIGITS.findall(text))


def _cue(text: str, position: int) -> str | None:
    """Return the kind of number that the words before a position announce, as "order no." does."""
    cue = _CUE.search(text, max(0, position - _CUE_REACH), position)
    return cue.lastgroup if cue else None


def _kind_of_number(number: str, digits: str, cue: str | None) -> str:
    if cue:
        return cue
    if len(digits) in _PHONE_DIGITS and _LIKE_PHONE.fullmatch(number):
        return "phone"
    return "phone" if len(digits) in _NATIONAL_DIGITS and _is_national_phone(digits) else "reference"


def _is_national_phone(digits: str) -> bool:
    """Tell whether some digits are a valid phone number, written as it is within its country."""
    import phonenumbers

    for region in _REGIONS:
        try:
            number = phonenumbers.parse(digits, region)
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_valid_number(number):
            national = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)
            if _digits_of(national) == digits:
                return True
    return False


def _is_reference(code: str, cue: str | None) -> bool:
    """Tell "INC001234", "X7K9P2M4" and "booking QX4T7B" from "Office365", "order 2-for-1" and a bare "250000"."""
    digits = len(_digits_of(code))
    if cue and (digits >= 5 or code.isupper()):
        return True
    has_letter = code.upper() != code.lower()
    return has_letter and (digits >= 6 or (len(code) >= 8 and bool(_SCRAMBLED.search(code))))
