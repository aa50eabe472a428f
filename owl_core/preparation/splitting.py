"""Cut a text into sentences, and blank parts of it so that the rest keeps its positions."""

import re
from collections.abc import Iterable

Span = tuple[int, int]

_NO_ABBREVIATION = (
    r"(?<!\b[A-Z]\.)(?<!\b[MD]r\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\b[Nn]o\.(?=\ [A-Z]{0,3}\ ?\d))(?<!\b[ei]\.[ge]\.)"
)
# A long line that stops on a word or a comma, before a small letter, was wrapped by a mail program.
_UNWRAPPED = r"(?!(?<=[^\n]{59}[a-z,]\n)[a-z])"
_END = re.compile(
    rf"""(?x) [.!?…\n\u3002\uff01\uff1f]
    (?: (?<=[.!?…]) {_NO_ABBREVIATION} ["'”’)]? (?=\s) | (?<=\n) {_UNWRAPPED} | (?<=[\u3002\uff01\uff1f]) )"""
)
_JOINT = re.compile(
    r"[,;]\s+(?:(?:but|and|also)\s+)*|\s+(?:but|and|although|however)\s+(?:also\s+)?|[\uff0c\uff1b]", re.I
)
_TURN = re.compile(
    r"""(?xi) (?<=;) \s | (?<=[a-z]{2}[.!?]) (?-i:(?=[A-Z][a-z])) | \s (?=[-\u2013\u2014]+\s)
    | (?<!\bnothing) (?<!\banything) (?<!\beverything)
      \s (?=(?:but|although|though|however|whereas|except|despite),?\s\w)
    | \s (?=(?:and|yet|while)\s(?:(?:the|our|my|their)\s(?:\w+\s){0,2})?\w+\s(?:is|are|was|were)(?:n['’]t)?\s)
    | (?:^|(?<=[.!?]\s)) (?!not\b|no\b) \w+\s\w+\s (?=and\s\w+\s\w+(?:[.!,]|$))  # "Great food and rude staff"
    | (?P<condition> \b(?:if|unless)\s[^,.!?;\n]{1,80},\s(?!but\b) )  # "If you want good food, go elsewhere"
    | (?<=,) \s (?=[\w'’]+\s\w)"""
)


def sentences(prepared: str) -> list[str]:
    """Return a text's sentences. A line ends one too, unless it was only wrapped."""
    return [" ".join(prepared[start:end].split()) for start, end in sentence_spans(prepared)]


def clauses(prepared: str) -> list[str]:
    """Return the parts of a text that could each have a subject of their own. One word alone has none."""
    parts = (part.strip() for sentence in sentences(prepared) for part in _JOINT.split(sentence))
    return [part for part in parts if " " in part or (len(part) > 3 and not part.isascii())]


def opinion_spans(prepared: str) -> list[Span]:
    """Return where the parts are that could each hold an opinion: sentences, cut again where the opinion may turn."""
    return sentence_spans(prepared, (turn.end() for turn in _TURN.finditer(prepared) if not turn.lastgroup))


def sentence_spans(text: str, cuts: Iterable[int] = ()) -> list[Span]:
    """Return where the sentences are, without the space around them. `cuts` are further places where one ends."""
    spans, start = [], 0
    for end in sorted([*(match.end() for match in _END.finditer(text)), *cuts, len(text)]):
        if part := text[start:end].lstrip():
            start = end - len(part)
            spans.append((start, start + len(part.rstrip())))
        start = end
    return spans


def blanked(text: str, spans: Iterable[Span]) -> str:
    """Return the text with spaces in place of the spans, which may overlap."""
    parts, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            start = max(start, done)
            parts += [text[done:start], " " * (end - start)]
            done = end
    return "".join([*parts, text[done:]])
