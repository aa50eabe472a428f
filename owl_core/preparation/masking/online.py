"""Find e-mail addresses, links, handles and passwords."""

import re
from collections.abc import Iterator

from owl_core.preparation.masking.details import COMMON, START, Detail, matches
from owl_core.preparation.vocabulary import Vocabulary, words_of

_LOCAL = r"[a-zA-Z\d_.+%'&=#$!*~^-]"
_LABEL = r"[a-zA-Z\d_-]++"
_DOT = r"(?:\.|[ ]?[(\[{]dot[)\]}][ ]?|[ ]dot[ ])"
_ESCAPED_AT = r"%40|&\#0?64;|&\#x40;"  # As links and HTML write it.
_EMAIL = re.compile(
    rf"""(?ix) (?<!{_LOCAL}) ['*]*+ (?P<detail> (?:(?!{_ESCAPED_AT}){_LOCAL})++ (?:
        (?:(?<![.!])@|@(?={_LABEL}\.[a-z])|{_ESCAPED_AT}) (?=[\d_.-]*+[a-zA-Z]) {_LABEL}
        (?:(?:{_DOT}|{_LOCAL}{{0,64}}+@){_LABEL})*+
      | (?:[ ]?@[ ]|[ ]?[(\[{{](?:at|@)[)\]}}][ ]?) (?:{_LABEL}{_DOT}){{1,5}} [a-z]{{2,}}+
      | [ ]at[ ] (?:{_LABEL}\.){{0,3}} {_LABEL} (?:[ ]dot[ ]{_LABEL}){{1,4}}
      | (?:[ ]at[ ]|[ ]@) (?:gmail|hotmail|yahoo|icloud) (?:\.[a-z]++){{1,2}} ))"""
)
# Addresses in other scripts, with a quoted name, or at a host that has only a number.
_RARE_EMAIL = re.compile(
    rf"""(?x) (?:(?<![\w.])[\w.]++(?<![a-zA-Z\d_.])|"[^"\n]{{1,64}}") @ [\w-]++ (?:\.[\w-]++)++
    | (?<!{_LOCAL}) {_LOCAL}++ @ (?:\[?\d++(?:\.\d++){{3}}\]? | [^\Wa-zA-Z\d]++ (?:\.\w++)++)"""
)
_SIGN_OF_EMAIL = re.compile(r"(?i)@|%40|&#|[(\[{]at[)\]}]| dot | at (?:gmail|hotmail|yahoo|icloud)\.")

_LINK = re.compile(
    r"""(?ix) (?<![a-z\d@.-]) (?: (?:https?|ftp)://[\w.:@-]++ | www\.[a-z\d.-]++
      | (?:[a-z\d-]{1,63}+\.){1,5} (?:com|org|net|edu|gov|info|io|app|social|[a-z]{2}(?=/))\b )
    (?P<path> [/?\#] [^\s<>"\[\]、。]* [^\s<>"\[\]、。.,;:!?)'] )?"""
)
_PERSONAL_HOST = re.compile(
    r"(?i)@|(?<!www)\.(?:github\.io|blogspot\.|wordpress\.com|substack\.com|tumblr\.com|medium\.com|bsky\.social)"
)
_PLAIN_PATH = re.compile(r"(?i)[a-z/_-]*+(?:\.(?:html?|php|aspx?|pdf))?")
_PUBLIC_PAGES, _PERSONAL_PAGES = Vocabulary.of("public_pages"), Vocabulary.of("personal_pages")

_USER = r"[a-zA-Z\d_]++(?:[.-][a-zA-Z\d_]++)*+"
_HANDLE = re.compile(rf"(?i){START}(?:@(?!\d++(?:[ap]m|[a-z])?\b){_USER})++|(?<![\w/])/?u/[\w-]{{3,}}+")
_HOME_FOLDER = re.compile(rf"(?i)(?::\\users\\|(?<![\w\]])/(?:home|users)/)(?P<detail>{_USER})")
_AFTER_LABEL = re.compile(
    rf"""(?imx) \b (?: (?P<sure> user[ _-]?(?:name|id) | login[ ](?:name|id) | handle | benutzername | gamertag
      | ^user )
      | user | login | skype | instagram | insta | twitter | telegram | discord | snapchat | tiktok | wechat )
    (?:[ ](?:id|name))? (?P<link> [ ]{{0,3}}[:=-][ ]{{0,3}} | [ ]is[ ] | [ ] ) (?P<detail> {_USER}(?:\#\d{{4}})? )"""
)
_NO_WORD = re.compile(r"[^\W\d][\d_#]|[a-z]\.[a-z]{2}")
_PASSWORD = re.compile(
    r"(?i)\b(?:password|passwort|kennwort|passcode|pwd?|pin|cvv|cvc)(?: is | ist | ?[:=] {0,3}|(?<=[nvcw]) )"
    r"(?P<detail>(?=[^\s\d]{0,30}\d)[^\s\[\]]{2,63}[^\s\[\].,;)])"
)


def online_details(text: str) -> Iterator[Detail]:
    if "." in text:
        yield from (Detail(*link.span(), "link") for link in _LINK.finditer(text) if _may_identify(link))
    yield from matches(_PASSWORD, text, "password")
    if _SIGN_OF_EMAIL.search(text):
        yield from matches(_EMAIL, text, "email")
        yield from matches(_RARE_EMAIL, text, "email")
    if any(sign in text for sign in "@/\\"):
        yield from matches(_HANDLE, text, "handle")
        yield from matches(_HOME_FOLDER, text, "handle")
    yield from (Detail(*user.span("detail"), "handle") for user in _AFTER_LABEL.finditer(text) if _is_handle(user))


def _may_identify(link: re.Match[str]) -> bool:
    """Tell whether a link may lead to a person. Only a site's front page and its public pages are known not to."""
    path = link["path"] or ""
    if _PERSONAL_HOST.search(link[0]) or not _PLAIN_PATH.fullmatch(path):
        return True
    words = words_of(path.replace("-", " "))
    return bool(words) and (_PERSONAL_PAGES.occurs_in(words) or not _PUBLIC_PAGES.occurs_in(words[:3]))


def _is_handle(match: re.Match[str]) -> bool:
    """Tell "username: kim" and "user kim42" from "username is wrong" and "Skype: crashes"."""
    if match["sure"] and match["link"].strip() not in ("", "is"):
        return match["detail"].lower() not in COMMON
    return bool(_NO_WORD.search(match["detail"]))
