"""How well each class fits one text."""

import plotly.graph_objects as go

from owl_core.charts._style import ACCEPTED, NEUTRAL, REJECTED, Bar, horizontal_bars
from owl_core.explanation import ClassScore, Explanation
from owl_core.results import Prediction


def probability_bars(explanation: Explanation, limit: int = 8) -> go.Figure:
    """Draw a bar for each of the `limit` likeliest classes, and the threshold across them."""
    prediction = explanation.prediction
    figure = horizontal_bars([_bar(score, prediction) for score in explanation.scores[:limit]])
    figure.update_xaxes(range=[0, 1], tickformat=".0%", title_text="Probability that the text belongs to the class")
    return figure.add_vline(
        x=prediction.threshold,
        line={"dash": "dash", "color": NEUTRAL, "width": 2},
        annotation_text=f"threshold {prediction.threshold:.0%}",
        annotation_position="top",
    )


def _bar(score: ClassScore, prediction: Prediction) -> Bar:
    chance = f"{score.probability:.0%}"
    if score.label != prediction.best_label:
        return Bar(score.label, score.probability, chance, NEUTRAL)
    if prediction.rejected:
        return Bar(score.label, score.probability, f"{chance} ✕ rejected", REJECTED)
    return Bar(score.label, score.probability, f"{chance} ✓ accepted", ACCEPTED)
