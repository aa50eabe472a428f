"""What a new variable changed, and the new-variable paper's Figures 2 to 7, with the largest gain at the top."""

from collections.abc import Mapping
from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from owl_core.charts.style import ACCEPTED, LEGEND_ABOVE, NEUTRAL, REJECTED, escaped, html_page, row_height, tick_texts

if TYPE_CHECKING:  # The module imports scikit-learn, which is slow to load.
    from owl_core.variables import Study

_MOST_DOTS = 2000
_MARKERS = (
    {"color": ACCEPTED, "size": 9},
    {"color": REJECTED, "size": 11, "symbol": "diamond-open", "line_width": 1.5},
)


def gain_interval(gain: float, interval: tuple[float, float], measure: str) -> go.Figure:
    """Draw the share of the baseline's loss that is saved, with its interval, beside a line at no gain."""
    low, high = interval
    colour = ACCEPTED if low > 0 else REJECTED if high < 0 else NEUTRAL
    span = go.Scatter(x=interval, y=[0, 0], mode="lines", line={"color": colour, "width": 4})
    dot = go.Scatter(x=[gain], y=[0], mode="markers", marker={"color": colour, "size": 16})
    figure = go.Figure([span, dot]).update_traces(hovertemplate="%{x:.1%}<extra></extra>")
    figure.add_annotation(x=gain, y=0, text=f"{gain:+.1%}", yshift=24, showarrow=False, font_size=16)
    figure.add_vline(0, line={"color": NEUTRAL, "dash": "dash"}, annotation_text="Baseline", annotation_position="top")
    left, right = min(low, 0), max(high, 0)
    margin = max(0.15 * (right - left), 0.01)
    figure.update_xaxes(
        title_text=f"← worse · share of the {measure} saved · better →",
        range=[left - margin, right + margin],
        tickformat=".1~%",
        showgrid=True,
        fixedrange=True,
    )
    figure.update_yaxes(visible=False, range=[-1, 1], fixedrange=True)
    return figure.update_layout(height=300, margin={"l": 0, "r": 10, "t": 26, "b": 54}, showlegend=False)


def prediction_shifts(predictions: pd.DataFrame, baseline: pd.DataFrame) -> go.Figure:
    """Draw a sample of the rows' predictions against the baseline's. Both have one column, or one for each class."""
    rows = np.random.default_rng(0).permutation(len(predictions))[:_MOST_DOTS]
    after, before = predictions.to_numpy()[rows], baseline.to_numpy()[rows]
    outputs, name = after.shape[1], tick_texts([str(predictions.columns[-1])])[0]
    what = {1: f"“{name}”", 2: f"Probability of “{name}”"}.get(outputs, "Probability of the predicted class")
    shown = after.argmax(axis=1) if outputs > 2 else np.full(len(rows), -1)
    x, y = (values[np.arange(len(rows)), shown] for values in (before, after))
    ends = [min(x.min(), y.min()), max(x.max(), y.max())]
    dots = go.Scatter(
        x=x,
        y=y,
        customdata=rows + 1,
        mode="markers",
        marker={"color": ACCEPTED, "size": 5, "opacity": 0.5},
        hovertemplate="Row %{customdata}: from %{x} to %{y}<extra></extra>",
    )
    unchanged = go.Scatter(x=ends, y=ends, mode="lines", line={"color": NEUTRAL, "dash": "dash"}, hoverinfo="skip")
    axis = {"tickformat": ".0%" if outputs > 1 else "", "showgrid": True, "zeroline": False, "automargin": True}
    figure = go.Figure([dots, unchanged])
    figure.update_xaxes(axis, title_text=f"{what}, by the baseline")
    figure.update_yaxes(axis, title_text="With the new columns")
    return figure.update_layout(height=300, margin={"l": 0, "r": 10, "t": 10, "b": 54}, showlegend=False)


def study_page(study: "Study") -> str:
    """Return one HTML file with every chart. Plotly is inside it, so it opens offline."""
    scope = f"One random split of {study.rows:,} rows into training, evaluation and unlabelled thirds."
    parts: list[str | go.Figure] = [f"<p>{scope} Small differences may be chance.</p>"]
    parts += [f"<p>{escape(note)}</p>" for note in study.notes]
    for title, caption, figure in study_figures(study):
        parts += [f"<h2>{title}</h2><p>{caption}</p>", figure]
    return html_page(f"Hiding each column in turn, to predict “{study.target}”", parts)


def study_figures(study: "Study") -> list[tuple[str, str, go.Figure]]:
    """Return each chart's title, caption and figure. Figure 4 is left out where no column has few levels."""
    table, figures = study.table, []
    for measure, name in study.measures.items():
        rise = table[f"true_{measure}"] - table[f"baseline_{measure}"]
        series = {
            "The paper's method": table[f"gain_{measure}"],
            "Had the training rows had the column": -rise if measure == "rmse" else rise,
        }
        caption = "Right of the line, using the column beats ignoring it. Left of the line, it does harm."
        figures.append((f"Gain in {name}", caption, _gain_dots(series, name)))

    rows = {"Evaluation rows alone": table["gain"], "With unlabelled rows": table["gain_unlabelled"]}
    caption = "The gain when the column's estimate is learned from twice the rows. Further right is better."
    figures.append(("Do unlabelled rows help?", caption, _gain_dots(rows, study.measure)))

    if len(few := table.dropna(subset="gain_classifier")):
        kinds = {"Classifier": few["gain_classifier"], "Regressor": few["gain_regressor"]}
        caption = "A column with few values can be estimated as one of them, or as a number. Further right is better."
        figures.append(("Classifier or regressor?", caption, _gain_dots(kinds, study.measure)))
    return figures + _analysis_figures(table)


def _analysis_figures(table: pd.DataFrame) -> list[tuple[str, str, go.Figure]]:
    importance = {"The real column": table["importance_rank_real"], "Its estimate": table["importance_rank_estimate"]}
    target = {"Training rows": table["mi_target_train"], "Evaluation rows": table["mi_target_evaluation"]}
    ranks = {"Gain": table["gain_rank"], "Difference in symmetrical uncertainty": table["su_difference_rank"]}
    return [
        (
            "Does the estimate matter as much as the real column?",
            "A long line means that the model leans on the estimate much more, or much less, than on the real column.",
            _rank_dots(importance, "Rank by importance (1 matters most)"),
        ),
        (
            "How much of the real column does the estimate hold?",
            "Near zero, the other columns say almost nothing about this one.",
            _bit_dots({"Training rows": table["mi_real"]}, "the real column"),
        ),
        (
            "How much does the estimate say about the target?",
            "Marks that lie together mean that it says as much in the training rows as in the evaluation rows.",
            _bit_dots(target, "the target"),
        ),
        (
            "Can the gain be foreseen?",
            "Short lines mean that the gain follows the gap between an estimate's ties to the target and to other "
            "columns.",
            _rank_dots(ranks, "Rank (1 is the largest)"),
        ),
    ]


def _gain_dots(series: Mapping[str, "pd.Series[float]"], measure: str) -> go.Figure:
    figure = _dots(series, f"{'Fall' if measure == 'RMSE' else 'Rise'} in {measure} from the baseline")
    return figure.update_xaxes(zeroline=True, zerolinecolor=NEUTRAL, zerolinewidth=1.5, rangemode="tozero")


def _bit_dots(series: Mapping[str, "pd.Series[float]"], other: str) -> go.Figure:
    return _dots(series, f"Mutual information with {other} (bits)").update_xaxes(rangemode="tozero")


def _rank_dots(series: Mapping[str, "pd.Series[float]"], axis: str) -> go.Figure:
    last = max(ranks.max() for ranks in series.values())
    return _dots(series, axis).update_xaxes(tick0=1, dtick=1 + last // 16, range=[0.5, last + 0.5])


def _dots(series: Mapping[str, "pd.Series[float]"], axis: str) -> go.Figure:
    """Draw a mark for each series on each column's line, and join them."""
    values = pd.DataFrame(series)
    lines = list(range(len(values)))  # Positions, since two names may look the same once shortened.
    figure = go.Figure().add_scatter(
        x=[x for row in values.to_numpy().tolist() for x in (*row, None)],
        y=[y for line in lines for y in (*[line] * len(series), None)],
        mode="lines",
        line={"color": NEUTRAL, "width": 1},
        hoverinfo="skip",
        showlegend=False,
    )
    for name, marker in zip(series, _MARKERS, strict=False):
        figure.add_scatter(
            x=values[name].tolist(),
            y=lines,
            mode="markers",
            marker=marker,
            name=name,
            hovertext=[escaped(column) for column in values.index],
            hovertemplate="%{hovertext}: %{x:.4~g}",
        )
    names = tick_texts(list(values.index))
    figure.update_yaxes(tickvals=lines, ticktext=names, range=[len(lines) - 0.5, -0.5], zeroline=False, showgrid=True)
    figure.update_yaxes(automargin=True, fixedrange=True, ticklabelstandoff=6)
    figure.update_xaxes(title_text=axis, showgrid=True, automargin=True, fixedrange=True, exponentformat="none")
    margin = {"l": 0, "r": 10, "t": 34, "b": 54}
    return figure.update_layout(height=120 + row_height(names) * len(lines), margin=margin, legend=LEGEND_ABOVE)
