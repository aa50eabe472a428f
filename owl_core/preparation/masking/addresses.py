"""Find postal addresses: a street with its house number, the town and postcode that follow, or a postcode alone."""

import re
from collections.abc import Iterator

from owl_core.preparation.masking.details import ANY_WORD, CAPITAL, END, PROPER, START, Detail, has_digit, matches

_GAP = r"(?:[ ]?,\s{0,3}|[ ]-[ ]|\s{1,3})"
# Without these, "2 hours down the road" would be an address.
_NO_PLACE = """a[nst]?|and|the|this|i[nst]?|o[fnr]|to|for|from|with|by|my|our|your|was|were|are|has|not|but|down|up
    |(?:hour|minute|day|mile|year|time|car)s?"""
_WORD = rf"(?:(?!(?:{_NO_PLACE})(?![a-z-])){ANY_WORD}|\d{{1,3}}(?:st|nd|rd|th))"
_PLACE = rf"(?:(?:st|[nsew])\.|{_WORD})"
_HOUSE = rf"\d{{1,5}}[a-z]?(?:[/-]\d{{1,4}}[a-z]?)?{END}"
_UNIT = rf"(?:(?:flat|apartment|apt|unit|suite|ste|floor|fl)\.?[ ]\#?|\#)(?:\d{{1,4}}[a-z]?|[a-z]\d{{0,3}}){END}"

_STATES = """AL|AK|AZ|AR|CA|CO|CT|DC|DE|FL|GA|HI|ID|IL|IN|IA|KS|KY|LA|ME|MD|MA|MI|MN|MS|MO|MT|NE|NV|NH|NJ|NM|NY|NC|ND
    |OH|OK|OR|PA|PR|RI|SC|SD|TN|TX|UT|VT|VA|WA|WV|WI|WY"""
_BRITISH = r"[a-pr-uwyz][a-hk-y]?\d[a-z\d]?[ ]{0,2}\d[abd-hjlnp-uw-z]{2}"
_CANADIAN = r"(?:(?:AB|BC|MB|NB|NL|NS|ON|PE|QC|SK),?[ ]{1,2})?[a-z]\d[a-z][ -]?\d[a-z]\d"
_IRISH = r"[a-z]\d[\dw][ ](?=[a-z]{0,3}\d)[a-z][a-z\d]{3}"
_WITH_STATE = rf"(?:(?:{_STATES}),?[ ]{{1,2}}\d{{5}}(?:-\d{{4}})?|(?:NSW|VIC|QLD|WA|SA|TAS|ACT|NT)[ ]\d{{4}})"
_DISTINCT_CODE = rf"(?:{_BRITISH}|{_CANADIAN}|{_IRISH}|{_WITH_STATE}){END}"
_NUMERIC_CODE = rf"""(?:[a-z]{{1,2}}-)?
    (?:\d{{4,5}}-\d{{3,4}}|\d\d-\d{{3}}|\d{{3}}[ ]\d{{2,3}}|\d{{4}}[ ]?(?-i:[A-Z]{{2}})|\d{{4,6}}){END}(?![ -]?\d)"""
_TOWN = rf"(?:{PROPER}|{_WORD})(?:[ ](?={CAPITAL}){_WORD}){{0,2}}"
_CODE_AND_TOWN = rf"{_GAP}(?:in[ ])?{_NUMERIC_CODE}(?:[ ](?=[a-z]{{2}}[ ]){_WORD})?[ ]{{1,2}}{_TOWN}"
_TO_POSTCODE = rf"""(?:{_CODE_AND_TOWN} | (?:{_GAP}{_UNIT})? (?:{_GAP}(?:in[ ]|upon[ ]|on[ ])?{_PLACE}){{0,6}}?
    (?:[ ]\d\d?,)?? {_GAP}    (?:{_DISTINCT_CODE}|{_NUMERIC_CODE}(?:[ ](?={CAPITAL}){_WORD})?))"""
_REST = rf"(?:\.?{_TO_POSTCODE}|{_GAP}{_UNIT})?"

_SURE_STREET = rf"(?:street|road|avenue|lane|boulevard|crescent|terrace|rd|ave|blvd){END}"
_STREET = rf"""(?:{_SURE_STREET}|(?:st|drive|dr|way|close|court|ct|place|pl|square|gardens|grove|hill|row|mews|ln|walk
    |parade|circle|parkway|pkwy|highway|hwy|trail|marg){END})"""
_SURE_OPENER = r"(?:rue|impasse|chemin|quai|allee|calle|avenida|avda\.|paseo|viale|piazza|rua|travessa|ulica|ul\.|c/)"
_OPENER = rf"(?:{_SURE_OPENER}|avenue|av\.?|boulevard|bd|place|route|plaza|carrer|via|corso|praca|al\.)"
_OPENED = rf"(?:[ ]{_WORD}){{1,5}}"
_ENDING = r"""(?:strass?e|str\.?|weg|platz|allee|gasse|damm|ufer|straat|laan|gracht|plein|kade|gatan|vagen|vej
    |gade|veien|katu)"""

_NUMBER_FIRST = rf"""(?:{_UNIT}{_GAP})? {_HOUSE} (?:[ ](?:bis|ter))? ,?[ ]{{1,2}} (?:
      {_OPENER} {_OPENED} {_CODE_AND_TOWN}
    | {_OPENER} (?:[ ](?:de|du|des|la)){{0,2}} (?:[ ](?:[dl]')?{PROPER}){{1,3}}
    | (?:rue|impasse|chemin|quai) (?:[ ](?:de|du|des|la)){{0,2}} [ ]{ANY_WORD}
    | (?:{_PLACE}[ ]{{1,2}}){{1,4}} (?:{_STREET} \.?{_TO_POSTCODE} | {_SURE_STREET} {_REST})
    | (?:(?=\d|{CAPITAL}){_PLACE}[ ]){{1,3}} (?={CAPITAL}){_STREET} {_REST}
    | (?:(?:the[ ])?(?:{_PLACE}|{PROPER}){_GAP}){{1,6}} {_DISTINCT_CODE} )"""
_STREET_FIRST = rf"""
      {_OPENER} {_OPENED} ,?[ ](?:n[o.°]{{1,2}}[ ]?)?{_HOUSE} (?:{_GAP}\d\d?[oa°]?[ ]?[a-z]?)?? {_TO_POSTCODE}
    | (?={CAPITAL}){_OPENER} (?:[ ][a-z]{{2,5}}){{0,2}} (?:[ ]{PROPER}){{1,3}} ,?[ ]{_HOUSE}
    | {_SURE_OPENER} {_OPENED} ,?[ ]{_HOUSE}
    | (?:{PROPER}[ ](?={_ENDING}) | [a-z-]{{3,30}}?) {_ENDING} [ ]{{0,2}}{_HOUSE} (?:{_CODE_AND_TOWN})?
    | {_WORD}[ ]{_ENDING} [ ]{{0,2}}{_HOUSE} {_CODE_AND_TOWN}
    | {PROPER} (?:[ ]de[nrm])? (?:[ ]{PROPER})? [ ]\d{{1,3}}[a-z]? ,[ ]{_NUMERIC_CODE} [ ](?={CAPITAL}){_TOWN}
    | (?:{_PLACE}[ ]){{1,2}} {_STREET} (?:{_GAP}{_PLACE}){{0,3}}? {_GAP} {_DISTINCT_CODE}
    | (?:p\.?[ ]?o\.?[ ]box|postfach) [ ]\d{{1,6}} {_REST}"""
# "Q3 2nd" and "PS5 1TB" have the shape of a British postcode too.
_POSTCODE_ALONE = rf"""(?:{_BRITISH}(?<!\d(?:st|nd|rd|th|gb|tb|pm|hr))|{_CANADIAN}){END}
    | (?:{PROPER}[ ]){{0,2}}{PROPER},[ ](?-i:{_WITH_STATE}){END}"""
_AFTER_LABEL = rf"""(?ix) \b(?:post(?:al)?[ ]?code|zip(?:[ ]?code)?|eircode|plz|postleitzahl|code[ ]postal|cep)
    \W{{1,3}} (?:is[ ])? (?P<detail>{_DISTINCT_CODE}|{_NUMERIC_CODE})"""
# A character of a script that has no case, such as Chinese.
_SIGN = r"[^\W0-9a-zA-Z_]"
_EAST_ASIAN = rf"""(?x) 〒[ ]?\d{{3}}-?\d{{4}} (?:[ ]?{_SIGN}{{1,20}}(?:\d{{1,4}}(?:-|丁目|番地?|号)?){{0,3}})?
    | (?:\d{{3}}-\d{{4}}[ ]?)? {_SIGN}{{2,3}}[都府県] {_SIGN}{{2,20}} (?:\d{{1,4}}(?:-|丁目|番地?|号)?){{1,3}}
    | {_SIGN}{{2,16}}[路街道巷] \d{{1,5}}[号號] (?:[ ,]{{0,2}}\d{{6}})?"""
_PATTERNS = (
    re.compile(rf"(?ix) {START} {_NUMBER_FIRST}"),
    re.compile(rf"(?ix) {START} (?=\D{{1,70}}+\d) (?:{_STREET_FIRST} | {_POSTCODE_ALONE})"),
    re.compile(_AFTER_LABEL),
    re.compile(_EAST_ASIAN),
)


def addresses(text: str) -> Iterator[Detail]:
    for pattern in _PATTERNS if has_digit(text) else ():
        yield from matches(pattern, text, "address")
