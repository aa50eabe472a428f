"""The demo's pictures, in type for a room. `assets/show.css` styles them."""

from collections.abc import Iterable, Sequence
from html import escape

import streamlit as st

from owl_core.results import Prediction
from owl_core.review.discovery import Proposal
from owl_core.ui.show.story import Answer
from owl_core.utils.text import counted

_ROWS, _GROUPS = 6, 3


def headline(title: str, detail: str) -> None:
    st.html(f'<div class="owl-headline" role="status"><h2>{escape(title)}</h2><p>{escape(detail)}</p></div>')


def classes(names: Iterable[str]) -> None:
    st.html(f'<div class="owl-classes">{"".join(f"<span>{escape(name)}</span>" for name in names)}</div>')


def stream(answers: Sequence[Answer]) -> None:
    """Show a mark for each text, one after another."""
    marks = (f'<i class="{each.open_world.outcome}" style="--turn: {turn}"></i>' for turn, each in enumerate(answers))
    st.html(f'<div class="owl-stream" aria-hidden="true">{"".join(marks)}</div>')


def comparison(answers: Sequence[Answer], *, misfiled: bool = False) -> None:
    """Show the first few texts with both answers. `misfiled` marks texts of a class that the closed world lacks."""
    rival_tone = "misfiled" if misfiled else "forced"
    rows = (
        f'<tr style="--turn: {turn}"><td>{escape(answer.text)}</td>'
        f"{_cell(answer.open_world, answer.open_world.outcome)}{_cell(answer.closed_world, rival_tone)}</tr>"
        for turn, answer in enumerate(answers[:_ROWS])
    )
    st.html(
        f'<table class="owl-comparison"><tr><th>The first {min(_ROWS, len(answers))} of {len(answers)}</th>'
        f"<th>OWL</th><th>Closed-world classifier</th></tr>{''.join(rows)}</table>"
    )


def groups(proposals: Sequence[Proposal], chosen: Proposal) -> None:
    shown = [chosen, *(proposal for proposal in proposals if proposal is not chosen)][:_GROUPS]
    st.html(f'<div class="owl-groups">{"".join(map(_group, shown))}</div>')


def _group(proposal: Proposal) -> str:
    typical = "".join(f"<p>{escape(text)}</p>" for text in proposal.typical)
    return f"<div><b>{escape(proposal.name)}</b><data>{counted(len(proposal.indices), 'text')}</data>{typical}</div>"


def _cell(prediction: Prediction, tone: str) -> str:
    if prediction.label is None:
        return f'<td class="{tone}">{prediction.outcome.capitalize()}</td>'
    return f'<td class="{tone}">{escape(prediction.label)} <data>{prediction.probability:.0%}</data></td>'
