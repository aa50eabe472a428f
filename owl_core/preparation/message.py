"""Find the message in a text."""

from dataclasses import dataclass

from owl_core._text import canonical


@dataclass(frozen=True)
class Passage:
    text: str
    ignored: bool


def prepare(text: str) -> str:
    return "\n".join(filter(None, map(canonical, text.splitlines())))


def passages(text: str) -> tuple[Passage, ...]:
    return (Passage(text, ignored=False),)
