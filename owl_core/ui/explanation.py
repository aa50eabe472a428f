"""The answer for one text, with its evidence."""

import streamlit as st

from owl_core.charts import probability_bars, shortened
from owl_core.explanation import ClassScore, Explanation
from owl_core.ui import plain
from owl_core.ui.controls import chart

_FEW_BARS = 6
_MANY_BARS = 50
_CARDS = 3
_TEXT_LENGTH = 240


def verdict(explanation: Explanation) -> None:
    plain.notice(explanation.reason, "rejected" if explanation.prediction.rejected else "accepted")


def probabilities(explanation: Explanation) -> None:
    total = len(explanation.scores)
    more = (
        f"Show all {total} classes" if total <= _MANY_BARS else f"Show the {_MANY_BARS} likeliest of {total:,} classes"
    )
    bars = st.container()
    expanded = total > _FEW_BARS and st.toggle(more, key="more-bars")
    with bars:
        chart(probability_bars(explanation, _MANY_BARS if expanded else _FEW_BARS), "Probability of each class")


def neighbours(explanation: Explanation) -> None:
    st.subheader(
        "Nearest examples",
        anchor=False,
        help="The neighbours in the likeliest classes, with their similarity to the text: 1 is the same, 0 unrelated.",
    )
    plain.cards(map(_card, explanation.scores[:_CARDS]))


def _card(score: ClassScore) -> plain.Card:
    lines = [(shortened(near.text, _TEXT_LENGTH), f"{near.similarity:.2f}") for near in score.neighbours]
    return plain.Card((score.label, f"{score.probability:.0%}"), lines)
