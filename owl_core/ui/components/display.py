"""The basic elements of a page. They show text exactly as it is, never as Markdown or HTML."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import Literal

import streamlit as st

from owl_core.charts import OUTCOME_TITLES
from owl_core.results import Outcome

Tone = Outcome | Literal["done", "info", "warning", "error"]

_LEADS: dict[Tone, str] = {"done": "✓", "info": "→", "warning": "!", "error": "✕"}
_LEADS.update(OUTCOME_TITLES.items())


def notice(text: str, tone: Tone = "info", *, lead: str | None = None) -> None:
    """Show a sentence in a coloured box. It starts with `lead` in bold, or by default with the tone's symbol."""
    role = "alert" if tone == "error" else "status"
    st.html(
        f'<div class="owl-notice {tone}" role="{role}">'
        f"<b>{escape(lead or _LEADS[tone])}</b> <span>{escape(text)}</span></div>"
    )


def note(text: str) -> None:
    """Show a line of small print, as `st.caption` would."""
    st.html(f'<div class="owl-note">{escape(text)}</div>')


def bullets(texts: Iterable[str]) -> None:
    st.html(f"<ul>{''.join(f'<li>{escape(text)}</li>' for text in texts)}</ul>")


def line(text: str, figure: str) -> None:
    """Show one row of a list: a text, which scrolls if it is long, and a number to its right."""
    st.html(f'<div class="owl-line"><span dir="auto">{escape(text)}</span><data>{escape(figure)}</data></div>')


@dataclass(frozen=True, slots=True)
class Card:
    """A box with a heading and a few lines. The heading and each line are a pair of a text and a number."""

    heading: tuple[str, str]
    lines: list[tuple[str, str]]


def cards(items: Iterable[Card]) -> None:
    """Show cards side by side, wrapping where the page is narrow."""
    st.html(f'<div class="owl-cards">{"".join(map(_card, items))}</div>')


def _card(card: Card) -> str:
    lines = (
        f"<div><span>{escape(text)}</span><data>{escape(figure)}</data></div>"
        for text, figure in [card.heading, *card.lines]
    )
    return f'<div class="owl-card">{"".join(lines)}</div>'
