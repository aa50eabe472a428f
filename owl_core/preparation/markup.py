"""Handle what is not prose in a text: HTML, links, addresses, ticket tags, a contact form's fields, and emoji."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING

from owl_core.preparation.boilerplate import is_prose
from owl_core.preparation.splitting import Span
from owl_core.preparation.vocabulary import words_of

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_BLOCKS = "address article blockquote body br center dd div dt footer h1 h2 h3 h4 h5 h6 header hr li ol p pre section"
_BLOCK_TAGS = frozenset([*_BLOCKS.split(), "table", "tr", "ul"])
_HIDDEN_TAGS = frozenset(["head", "script", "style", "template", "title", "xml", "-comment"])
_TAG_NAMES = "|".join([*sorted(_BLOCK_TAGS), "a|b|em|font|head|html|i|img|meta|span|strong|style|td|u"])
_TAG = rf"<(?:{_TAG_NAMES})(?:\s[^<>]*)?/?>"

# People write about tags too, so one tag in a sentence does not make it HTML. Only programs write these patterns.
_HTML = rf"""(?ix)
      \A\s* (?: <!doctype\s+html[^<>]*> \s* < | <\?xml[^<>]*> \s* <(?:!doctype\s+)?html | <!--[^<>]*--> \s* <
              | {_TAG} (?: \s* < | [^<>]* </ | [^\s<>] ) )
    | [^\s"'`(] <br\s?/?> | <br\s?/?> (?: \w | \s* (?: <br | \n ) )
    | </(?:p|div|li|td|tr)> \s* </?(?:p|div|li|td|tr|ul|ol|table|br|body)\b
    | <(a|b|i|u|em|strong|span|font)(?:\s[^<>]*)?> [^<>]+ </\1>
    | \S </(?:p|div)> \s* \Z
"""
_OPENING = re.compile(r"<(?:(?P<name>[A-Za-z][\w:-]*+)(?P<attributes>\s[^<>]*+)?/?>|!--|(?![/!?]))")
_CLOSING = re.compile(r"</([\w:-]++)")
# These tags need no closing tag, and hide nothing that follows them.
_MAY_STAY_OPEN = frozenset([*_TAG_NAMES.split("|"), "col", "link", "tbody", "th", "wbr"]) - _HIDDEN_TAGS
_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_HIDDEN_STYLE = re.compile(r"display:\s*none", re.IGNORECASE)

# An HTML parser is quadratic in the depth of nesting, so a huge text is read in pieces of this many tags.
_PIECE = re.compile(r"(?=.)[^<]*(?:<[^<]*){0,3000}", re.DOTALL)

PICTURES = "\u231a-\u23ff\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"  # Not © or ™, though listed as emoji.
# The emoji library takes quadratic time on a run of joined emoji, so it is given short runs.
_PICTURE_RUN = re.compile(f"[{PICTURES}][{PICTURES}\u200d\ufe0f\U000e0020-\U000e007f]{{0,60}}")
_SKIN_TONE = re.compile(r"_(?:medium-)?(?:light|medium|dark)_skin_tone")


_ADDRESS = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,6}"
_TICKET = r"(?:ticket|case|request|ref|reference|incident|issue)(?:\ (?:id|no\.?|number))?"
_NUMBER = r"[ :#]{1,3}[a-z-]{0,8}\d[\w/-]{0,30}"
# For speed, each pattern is tried only on a text that holds one of the strings beside it.
_REFERENCES = (
    ((">",), r"(?m)^[ \t]{0,8}(?:> )++(?!\d)"),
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

# Where an export has joined the lines, a capital shows where a field begins.
_FORM_FIELD = re.compile(
    r"""(?imx) (?: ^[ \t]{0,8} | (?<=\s) (?<!error\s) (?<!warning\s) (?=(?-i:[A-Z])) ) \*{0,2} (?:your\ )?
    (?: (?P<name> (?:(?:first|last|full|company)\ )?name | surname | company | vorname | nachname | nom | nombre )
      | (?P<contact> e-?mail(?:\ address)? | (?:tele)?phone(?:\ number)? | mobile | tel(?:[eé]fono?)? | téléphone )
      | (?P<message> message | comments? | [ei]nquiry | question | feedback | description | nachricht | mensaje )
      | (?P<header> from | subject ) ) \*{0,2} \ ?: \*{0,2}"""
)
_FORM_VALUES = {
    "name": re.compile(r"(?:[^\W\d][\w'’.-]*+(?:,? [\w'’.&-]++){0,3})?[\s,;|]*+"),
    "contact": re.compile(r"(?:[^\s@]++@\S++|[\d +()./-]++|(?i:n/a))?[\s,;|]*+"),
}


def visible(text: str) -> str:
    """Return the text without markup. As in plain mail, quoted lines begin with `>` and a signature follows `-- `."""
    if "&" in text and not _is_html(text):
        from html import unescape

        text = _ENTITY.sub(lambda entity: unescape(entity[0]), text)  # Some exports escape the tags as well.
    if not _is_html(text):
        return text
    from selectolax.lexbor import LexborHTMLParser

    roots = (LexborHTMLParser(piece).root for piece in _PIECE.findall(_with_mentions_escaped(text)))
    return "\n".join(line for root in roots if root is not None for line in _lines(root)).strip()


def references(text: str) -> list[Span]:
    """Return the spans of links, addresses, handles, ticket tags, quote marks and prefixes such as `Re:`."""
    patterns = [pattern for signs, pattern in _REFERENCES if any(map(text.__contains__, signs))]
    if ":" in text:
        patterns.append(_PREFIX)
    return [match.span() for pattern in patterns for match in re.finditer(pattern, text)]


def form_spans(text: str) -> list[Span]:
    """Return the spans to ignore if the text is like "Name: Eva Roth, Email: eva@example.org, Message: It leaks".

    A field stays if its value is not what its name promises, as in "Phone: Galaxy S24". So does any unknown field.
    """
    fields = list(_FORM_FIELD.finditer(text)) if text.count(":") > 1 else []
    kinds = [field.lastgroup for field in fields]
    if "message" not in kinds or kinds[0] == "message":
        return []
    spans = [fields[kinds.index("message")].span()]
    has_contact = "contact" in kinds  # Otherwise "Name:" is as likely to name a file or an error.
    for field, following in zip_longest(fields, fields[1:]):
        if has_contact and field.lastgroup in _FORM_VALUES:
            rest = text[field.end() : following.start() if following else None]
            value = rest.lstrip().partition("\n")[0]
            is_detail = field["contact"] or not is_prose(words_of(value))
            if is_detail and _FORM_VALUES[field.lastgroup].fullmatch(value):
                spans.append((field.start(), field.end() + rest.index(value) + len(value)))
    return spans


def with_emoji_spelled(text: str) -> str:
    """Replace each emoji with its name, and drop its repeats."""
    if text.isascii() or not _PICTURE_RUN.search(text):
        return text
    import emoji

    seen = set()

    def spell(picture: str, data: dict[str, str]) -> str:
        name = _SKIN_TONE.sub("", data["en"]).strip(":").replace("_", " ")
        if name in seen:
            return " "
        seen.add(name)
        return f" {name} "

    return _PICTURE_RUN.sub(lambda run: emoji.replace_emoji(run[0], spell), text)


def _is_html(text: str) -> bool:
    return "<" in text and re.search(_HTML, text) is not None


def _with_mentions_escaped(html: str) -> str:
    """Escape each `<` that a person typed, as in "the <style> block", after which a parser would hide the text."""
    closed = {name.lower() for name in _CLOSING.findall(html)}
    last_comment_end = html.rfind("-->")

    def escape(opening: re.Match[str]) -> str:
        name, attributes = (opening["name"] or "").lower(), opening["attributes"] or ""
        if opening[0] == "<!--":
            is_markup = opening.start() < last_comment_end
        else:
            known = name in closed or name in _MAY_STAY_OPEN or ":" in name
            is_markup = known and ("=" in attributes or len(attributes.split()) <= 1)
        return opening[0] if is_markup else "&lt;" + opening[0][1:]

    return _OPENING.sub(escape, html)


def _lines(root: "LexborNode") -> Iterator[str]:
    parts: list[str] = []
    stack: list[tuple[LexborNode | None, bool]] = [(None, False), (root, False)]  # None ends a block.
    in_quote = False
    while stack:
        node, quoted = stack.pop()
        if node is None or node.tag in _BLOCK_TAGS:
            if line := " ".join("".join(parts).split()):
                yield f"> {line}" if in_quote else line
            parts = []
        if node is None or node.tag in _HIDDEN_TAGS:
            continue
        if node.is_text_node:
            parts.append(node.text_content or "")
            in_quote = quoted
        elif node.is_element_node and not _HIDDEN_STYLE.search(node.attributes.get("style") or ""):
            role = f"{node.attributes.get('class')} {node.attributes.get('id')}".lower()
            quoted = quoted or node.tag == "blockquote" or "gmail_quote" in role or "yahoo_quoted" in role
            if node.tag == "hr":
                yield ""
            if "signature" in role and not quoted:
                yield "-- "
            if node.tag in _BLOCK_TAGS:
                stack.append((None, quoted))
            elif node.tag in ("td", "th"):
                parts.append(" ")
            stack += [(child, quoted) for child in reversed(list(node.iter(include_text=True)))]
