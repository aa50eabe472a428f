"""Turn HTML into the text that a reader sees, and emoji into words."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_BLOCKS = "address article blockquote body br center dd div dt footer h1 h2 h3 h4 h5 h6 header hr li ol p pre section"
_BLOCK_TAGS = frozenset([*_BLOCKS.split(), "table", "tr", "ul"])
_HIDDEN_TAGS = frozenset(["head", "script", "style", "template", "title", "xml", "-comment"])
_TAG_NAMES = "|".join([*sorted(_BLOCK_TAGS), "a|b|em|font|head|html|i|img|meta|span|strong|style|td|u"])
_TAG = rf"<(?:{_TAG_NAMES})(?:\s[^<>]*)?/?>"

# People write about tags too, so one tag in a sentence is not enough. Each line is a thing that programs write.
_HTML = rf"""(?ix)
      \A\s* (?: <!doctype\s+html[^<>]*> \s* < | <\?xml[^<>]*> \s* <(?:!doctype\s+)?html | <!--[^<>]*--> \s* <
              | {_TAG} (?: \s* < | [^<>]* </ | [^\s<>] ) )
    | [^\s"'`(] <br\s?/?> | <br\s?/?> (?: \w | \s* (?: <br | \n ) )
    | </(?:p|div|li|td|tr)> \s* </?(?:p|div|li|td|tr|ul|ol|table|br|body)\b
    | <(a|b|i|u|em|strong|span|font)(?:\s[^<>]*)?> [^<>]+ </\1>
    | \S </(?:p|div)> \s* \Z
"""
_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_HIDDEN_STYLE = re.compile(r"display:\s*none", re.IGNORECASE)

# An HTML parser is quadratic in the depth of nesting, so a huge text is read in pieces of this many tags.
_PIECE = re.compile(r"(?=.)[^<]*(?:<[^<]*){0,3000}", re.DOTALL)

PICTURES = "\u231a-\u23ff\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"  # Not © or ™, though listed as emoji.
# The library is quadratic in the length of a joined run, so it gets short ones.
_PICTURE_RUN = re.compile(f"[{PICTURES}][{PICTURES}\u200d\ufe0f\U000e0020-\U000e007f]{{0,60}}")
_SKIN_TONE = re.compile(r"_(?:medium-)?(?:light|medium|dark)_skin_tone")


def visible(text: str) -> str:
    """Return the text without markup. Quotes come back behind `>`, and signatures under `--`, as in plain mail."""
    if "&" in text and not _is_html(text):
        from html import unescape

        text = _ENTITY.sub(lambda entity: unescape(entity[0]), text)  # Some exports escape the tags as well.
    if not _is_html(text):
        return text
    from selectolax.lexbor import LexborHTMLParser

    roots = (LexborHTMLParser(piece).root for piece in _PIECE.findall(text))
    return "\n".join(line for root in roots if root is not None for line in _lines(root)).strip()


def with_emoji_spelled(text: str) -> str:
    """Put each emoji's name in its place, the first time only."""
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
            if "signature" in role and not quoted:
                yield "--"
            if node.tag in _BLOCK_TAGS:
                stack.append((None, quoted))
            elif node.tag in ("td", "th"):
                parts.append(" ")
            stack += [(child, quoted) for child in reversed(list(node.iter(include_text=True)))]
