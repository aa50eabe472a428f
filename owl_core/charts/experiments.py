"""The charts of training: how a network is learning, a sweep (L2AC Figure 2, and its grid), and Table 2.

A sweep's charts take any part of its rows. Given its `plan`, their axes stay still while the rows arrive.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from owl_core.charts.style import ACCEPTED, BAND, LEGEND_ABOVE, NEUTRAL, html_page
from owl_core.experiments import SweepSettings
from owl_core.experiments.paper_table import MEASURES, METHODS, Measure, published_summary, summary
from owl_core.training.run import Epoch

_MEASURED = {"color": ACCEPTED, "size": 9}
_PUBLISHED = {"color": NEUTRAL, "size": 9, "symbol": "diamond-open", "line_width": 1.5}

_AXES = {"k": "k: neighbours<br>read in each class", "n": "n: negative classes<br>in training"}
_SHADES = ["#eef7f9", "#4fb0c4"]  # Light throughout, so that dark figures read well in either theme.


def loss_curves(curve: Sequence[Epoch]) -> go.Figure:
    """Draw both losses by epoch, and star the lowest validation loss: that epoch's network is the one kept."""
    epochs = list(range(1, len(curve) + 1))
    training, validation = [epoch.loss for epoch in curve], [epoch.validation_loss for epoch in curve]
    figure = go.Figure()
    figure.add_scatter(x=epochs, y=training, name="Training classes", line={"color": NEUTRAL, "dash": "dot"})
    figure.add_scatter(x=epochs, y=validation, name="Validation classes", line_color=ACCEPTED)
    figure.update_traces(mode="lines+markers", hovertemplate="Epoch %{x}: %{y:.4f}")
    if curve:
        star = {"symbol": "star", "size": 16, "color": ACCEPTED}
        loss, epoch = min(zip(validation, epochs, strict=True))
        figure.add_scatter(x=[epoch], y=[loss], name="Best", mode="markers", marker=star, hoverinfo="skip")
    figure.update_xaxes(title_text="Epoch (one pass over the data)", tick0=0, dtick=1 + len(curve) // 12)
    figure.update_yaxes(title_text="Loss (lower is better)")
    return figure.update_layout(height=300, margin={"l": 0, "r": 10, "t": 30, "b": 0}, legend=LEGEND_ABOVE)


def method_dots(results: pd.DataFrame, measure: Measure = "weighted_f1") -> go.Figure:
    """Draw each method's mean and deviation beside the paper's, in a panel for each share of seen classes."""
    titles = [f"{share}%<br>seen" for share in (25, 50, 75)]
    figure = make_subplots(cols=3, shared_yaxes=True, subplot_titles=titles, horizontal_spacing=0.03)
    sources = (
        ("The paper, on its own data", published_summary(), _PUBLISHED),
        ("This run", summary(results), _MEASURED),
    )
    for name, figures, marker in sources:
        for column, (_, rows) in enumerate(figures.groupby(level="seen"), start=1):
            dots = go.Scatter(
                x=rows[measure, "mean"].tolist(),
                y=rows.index.get_level_values("method").tolist(),
                error_x={"array": rows[measure, "std"].fillna(0).tolist(), "width": 0, "color": marker["color"]},
                mode="markers",
                marker=marker,
                name=name,
                legendgroup=name,
                showlegend=column == 1,
                hovertemplate="%{y}: %{x:.2f}",
            )
            figure.add_trace(dots, row=1, col=column)
    figure.update_xaxes(matches="x", showgrid=True).update_xaxes(title_text=f"{MEASURES[measure]} (%)", col=2)
    figure.update_yaxes(type="category", categoryarray=METHODS, autorange="reversed", showgrid=True, dtick=1)
    figure.update_annotations(font_size=14)
    return figure.update_layout(height=510, margin={"l": 0, "r": 10, "t": 90, "b": 0}, legend=LEGEND_ABOVE)


@dataclass(frozen=True, slots=True)
class Cell:
    k: int
    n: int
    f1: float


def best_cell(results: pd.DataFrame, measure: Measure = "weighted_f1") -> Cell | None:
    """Return the cell with the highest mean over its runs. A tie goes to the smaller k, then the smaller n."""
    means = results.groupby(["k", "n"], as_index=False)[[measure]].mean()
    return max((Cell(*row) for row in means.itertuples(index=False)), key=lambda cell: cell.f1, default=None)


def sweep_lines(
    results: pd.DataFrame, measure: Measure = "weighted_f1", plan: SweepSettings | None = None
) -> go.Figure:
    """Draw F1 against k at the centre n, and against n at the centre k, in a band of one deviation over the runs."""
    plan = plan or _plan_of(results)
    k, n = plan.centre
    titles = [f"Changing k,<br>with n = {n}", f"Changing n,<br>with k = {k}"]
    figure = make_subplots(cols=2, shared_yaxes=True, subplot_titles=titles, horizontal_spacing=0.04)
    panels = (("k", plan.k, results[results["n"] == n]), ("n", plan.n, results[results["k"] == k]))
    for column, (axis, ticks, rows) in enumerate(panels, start=1):
        figure.add_traces(_banded_line(rows, axis, measure), rows=1, cols=column)
        figure.update_xaxes(title_text=_AXES[axis], tickvals=ticks, range=[0, max(ticks) + 1], col=column)
    figure.update_yaxes(title_text=f"{MEASURES[measure]} (%)", col=1).update_annotations(font_size=14)
    return figure.update_layout(height=340, margin={"l": 0, "r": 10, "t": 44, "b": 0}, showlegend=False)


def sweep_grid(results: pd.DataFrame, measure: Measure = "weighted_f1", plan: SweepSettings | None = None) -> go.Figure:
    """Draw each cell's mean F1 as a heat map, with the best one starred and framed. A cell not run stays empty."""
    plan = plan or _plan_of(results)
    ks, ns = sorted(set(plan.k)), sorted(set(plan.n))
    means = results.groupby(["k", "n"])[measure].mean().to_dict()
    best = best_cell(results, measure)
    labels = {cell: f"{f1:.1f}" for cell, f1 in means.items()}
    figure = go.Figure()
    if best:
        labels[best.k, best.n] = f"<b>★ {best.f1:.1f}</b>"
        x, y = ks.index(best.k), ns.index(best.n)
        figure.add_shape(x0=x - 0.5, x1=x + 0.5, y0=y - 0.5, y1=y + 0.5, line={"color": "#e0a526", "width": 4})
    figure.add_heatmap(
        z=[[means.get((k, n)) for k in ks] for n in ns],
        text=[[labels.get((k, n), "") for k in ks] for n in ns],
        texttemplate="%{text}",
        textfont={"size": 14, "color": "#10262b"},
        hovertext=[[f"k = {k}, n = {n}" for k in ks] for n in ns],
        hovertemplate="%{hovertext}: %{z:.2f}<extra></extra>",
        hoverongaps=False,
        colorscale=_SHADES,
        showscale=False,
        xgap=3,
        ygap=3,
    )
    for update, axis, ticks in ((figure.update_xaxes, "k", ks), (figure.update_yaxes, "n", ns)):
        update(title_text=_AXES[axis], tickvals=list(range(len(ticks))), ticktext=ticks, showgrid=False, zeroline=False)
    return figure.update_layout(height=max(340, 80 + 36 * len(ns)), margin={"l": 0, "r": 10, "t": 30, "b": 0})


def sweep_page(results: pd.DataFrame, title: str, plan: SweepSettings | None = None) -> str:
    """Return one HTML file with both charts for both measures. Plotly is inside it, so it opens offline."""
    parts: list[str | go.Figure] = ["<p>Scored on validation classes. A band is one deviation over the runs.</p>"]
    lead = "best"
    if plan and len(results) < plan.rows:
        title, lead = f"Partial: {title}", "best so far"
        parts.insert(0, f"<p><b>This sweep is unfinished: it has {len(results):,} of {plan.rows:,} scores.</b></p>")
    for measure, name in MEASURES.items():
        best = best_cell(results, measure)
        parts.append(f"<h2>{name}" + (f": {lead} at k = {best.k}, n = {best.n}</h2>" if best else "</h2>"))
        parts += [sweep_lines(results, measure, plan), sweep_grid(results, measure, plan)]
    return html_page(title, parts)


def _plan_of(results: pd.DataFrame) -> SweepSettings:
    if results.empty:
        return SweepSettings()
    return SweepSettings(k=tuple(results["k"].unique().tolist()), n=tuple(results["n"].unique().tolist()))


def _banded_line(rows: pd.DataFrame, axis: str, measure: Measure) -> list[go.Scatter]:
    scores = rows[measure].astype(float).groupby(rows[axis])
    mean, deviation = scores.mean(), scores.std().fillna(0)
    x = mean.index.tolist()
    edge = [*(mean + deviation), *(mean - deviation).iloc[::-1]]
    return [
        go.Scatter(x=x + x[::-1], y=edge, mode="none", fill="toself", fillcolor=BAND, hoverinfo="skip"),
        go.Scatter(
            x=x,
            y=mean.tolist(),
            customdata=deviation.tolist(),
            mode="lines+markers",
            line_color=ACCEPTED,
            hovertemplate=f"{axis} = %{{x}}: %{{y:.2f}} ± %{{customdata:.2f}}<extra></extra>",
        ),
    ]
