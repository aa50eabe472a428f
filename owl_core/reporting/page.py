"""Writing a report as one HTML file. It has no script and makes no request, so it opens and prints anywhere."""

from collections.abc import Iterable, Sequence
from html import escape

from owl_core.reporting import wording
from owl_core.reporting.report import Breakdown, Group, Line, Report
from owl_core.reporting.wording import SIGNS, interval, percent
from owl_core.results import Share
from owl_core.utils.text import counted

_PANELS, _QUOTE_LENGTH, _MOST_DOTS = 12, 400, 40
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_SHARED_STYLE = """
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact }
body { font: 16px/1.45 system-ui, sans-serif; color: #1d2733; background: #fff; max-width: 62rem; margin: 2rem auto;
  padding: 0 1rem }
h1 { font-size: 1.7rem; line-height: 1.2; margin: 0 }
h2 { font-size: 1.25rem; margin: 2.2rem 0 0 }
h2, h3, h2 + p { break-after: avoid }
p { margin: 0.3rem 0 0.8rem; color: #566170 }
small { color: #566170; font-size: 0.85em; font-weight: normal }
.note { border-left: 4px solid #d9822b; background: #fbf0e3; color: inherit; padding: 0.5rem 0.8rem }
"""
_STYLE = """
body { overflow-wrap: anywhere }
h3 { font-size: 0.95rem; margin: 0 0 0.35rem }
.summary { background: #eef6f8; border-radius: 0.5rem; padding: 0.8rem 1rem 0.8rem 2rem }
.summary li + li { margin-top: 0.4rem }
.row { display: grid; grid-template-columns: 32% 1fr 7.5em; gap: 0 0.6em; align-items: center; padding: 0.15em 0;
  break-inside: avoid }
.row > :last-child { white-space: nowrap; font-variant-numeric: tabular-nums }
.row svg { width: 100%; height: 1.1em }
.row bdi + small { display: block }
.child > :first-child { padding-left: 1.2em }
.marked { font-weight: 700 }
rect, circle { fill: #6db7c6 }
.none rect { fill: #b7bdc7 }
.marked rect, circle.marked { fill: #17697a }
.small rect, circle.small { fill: #fff; stroke: #8b93a1 }
line { stroke: #1d2733 }
.panels { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(19rem, 100%), 1fr)); gap: 0.8rem }
.wide { grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)) }
h3 small { white-space: nowrap }
.panel { border: 1px solid #d9dde3; border-radius: 0.5rem; padding: 0.6rem 0.8rem; break-inside: avoid }
.panel .row { font-size: 0.82rem; grid-template-columns: 32% 1fr 8.2em }
.trend { width: 100%; display: block; overflow: visible }
.trend text { font-size: 11px; fill: #566170 }
.trend text.marked { fill: #1d2733 }
.trend polygon { fill: #dcedf1 }
.trend polyline { fill: none; stroke: #2b93a8; stroke-width: 1.5 }
.trend line { stroke: #d9dde3 }
line.overall { stroke: #8b93a1; stroke-dasharray: 3 2 }
blockquote { margin: 0.4rem 0; padding-left: 0.6rem; border-left: 3px solid #d9dde3; font-size: 0.88rem }
@media (max-width: 36rem) {
  body { margin-top: 1rem }
  .shares .row { grid-template-columns: 1fr 7.5em }
  .shares .row > :first-child { grid-column: 1 / -1 }
}
@page { margin: 14mm }
@media print { html { font-size: 11.5px } body { margin: 0; padding: 0; max-width: none; font-size: 1rem } }
"""


def to_html(report: Report) -> str:
    """Return the whole file. To leave the texts out, pass `report.without_texts()`."""
    parts = [
        _each("p", [wording.scope(report)]),
        f'<ul class="summary">{_each("li", wording.sentences(report))}</ul>',
        _each("p", report.notes, ' class="note"'),
        _shares(report),
        _pairs(report),
        _news(report),
        *(_breakdown(report, each) for each in report.comparisons if len(each.groups) > 1),
        _typical(report),
        _heading("How these figures were made", wording.method(report)),
    ]
    return html_document(wording.title(report), parts, _STYLE, _POLICY)


def html_document(title: str, parts: Iterable[str], style: str, policy: str) -> str:
    """Put pieces of HTML under a plain-text title, in the look that all of OWL's HTML files share.

    `policy` is the file's Content Security Policy, which keeps a browser from making requests for it.
    """
    title, body = escape(title), "".join(parts)
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f"<title>{title}</title><style>{_SHARED_STYLE}{style}</style><body><h1>{title}</h1>{body}</body></html>"
    )


def _each(tag: str, texts: Iterable[str], attributes: str = "") -> str:
    return "".join(f"<{tag}{attributes}>{escape(text)}</{tag}>" for text in texts)


def _heading(title: str, caption: str) -> str:
    return _each("h2", [title]) + _each("p", [caption])


def _panel(name: str, aside: str, contents: str) -> str:
    return f'<div class="panel"><h3><bdi>{escape(name)}</bdi> <small>{escape(aside)}</small></h3>{contents}</div>'


def _panels(panels: Iterable[str], *, wide: bool = True) -> str:
    return f'<div class="panels{" wide" if wide else ""}">{"".join(panels)}</div>'


def _quotes(texts: Iterable[str]) -> str:
    cut = (text if len(text) <= _QUOTE_LENGTH else f"{text[:_QUOTE_LENGTH]} […]" for text in texts)
    return _each("blockquote", cut, ' dir="auto"')


def _shares(report: Report) -> str:
    top = _top(line.share.high for line in report.lines)
    rows = (
        _row(line.name, line.share, top, "none" if line.label is None else "child" if line.parent else "")
        for line in report.lines
    )
    caption = "Each bar is the estimated share of all texts. The thin line and the grey figures give its likely range."
    return f'{_heading("How common each subject is", caption)}<div class="shares">{"".join(rows)}</div>'


def _pairs(report: Report) -> str:
    if not report.pairs:
        return ""
    top = _top(pair.share.high for pair in report.pairs)
    rows = (
        _row(wording.pair_name(pair), pair.share, top, "", aside=wording.against_chance(pair)) for pair in report.pairs
    )
    return f'{_heading("Subjects that come together", wording.PAIRS)}<div class="shares">{"".join(rows)}</div>'


def _top(fractions: Iterable[float]) -> float:
    """Return the end of an axis: the next multiple of 5%."""
    return min(1.0, (max(fractions, default=1.0) // 0.05 + 1) * 0.05)


def _row(name: str, share: Share, top: float, kind: str, mark: int = 0, aside: str = "") -> str:
    length, low, high = (f"{min(each / top, 1):.1%}" for each in (share.estimate, share.low, share.high))
    return (
        f'<div class="row {kind}"><span><bdi>{escape(name)}</bdi>{_each("small", filter(None, [aside]))}</span>'
        '<svg aria-hidden="true">'
        f'<rect y="5%" width="{length}" height="90%"/><line x1="{low}" x2="{high}" y1="50%" y2="50%"/></svg>'
        f"<span>{escape(percent(share.estimate))}{SIGNS[mark]} <small>{interval(share)}</small></span></div>"
    )


def _news(report: Report) -> str:
    if report.latest is None:
        return ""
    panels = (_panel(each.name, counted(each.count, "text"), _quotes(each.typical)) for each in report.subjects)
    found = f"These subjects come up in {report.latest}, and hardly at all before."
    return _heading("What is new", found if report.subjects else wording.news(report)) + _panels(panels)


def _typical(report: Report) -> str:
    if not report.has_texts:
        return ""
    panels = (_panel(line.name, "", _quotes(line.typical)) for line in report.lines if line.typical)
    return _heading("Typical texts", "A few of the texts of each subject, in their writers' words.") + _panels(panels)


def _breakdown(report: Report, breakdown: Breakdown) -> str:
    """Draw a small chart for each of the first lines, and for any other that has a mark."""
    groups, lines = breakdown.groups, report.lines
    shown = [
        at
        for at, line in enumerate(lines)
        if at < _PANELS or line.label is None or any(group.marks[at] for group in groups)
    ]
    if breakdown.over_time:
        caption = (
            f"The share of each {breakdown.by}'s texts, with its likely range shaded and the overall share dashed. "
            "Each chart has its own scale."
        )
        sizes = f"A {breakdown.by} has {min(g.size for g in groups):,} to {max(g.size for g in groups):,} texts."
        charts = [_trend(groups, at, lines[at]) for at in shown]
    else:
        caption = "The share of each group's own texts, with its likely range."
        sizes = f"Number of texts: {'; '.join(f'{group.name} {group.size:,}' for group in groups)}."
        top = _top(group.shares[at].high for group in groups if not group.is_small for at in shown)
        charts = [
            "".join(_row(group.name, group.shares[at], top, _kind(group, at), group.marks[at]) for group in groups)
            for at in shown
        ]
    caption += f" {wording.MARKS}"
    if any(group.is_small for group in groups):
        caption += " Hollow shapes rest on so few texts that they are very uncertain."
    if len(shown) < len(lines):
        caption += f" Not shown: {counted(len(lines) - len(shown), 'smaller subject')} in which nothing stands out."
    panels = (
        _panel(lines[at].name, f"{percent(lines[at].share.estimate)} overall", chart)
        for at, chart in zip(shown, charts, strict=True)
    )
    return _heading(f"By {breakdown.by}", f"{caption} {sizes}") + _panels(panels, wide=not breakdown.over_time)


def _kind(group: Group, at: int) -> str:
    return "marked" if group.marks[at] else "small" if group.is_small else ""


def _trend(groups: Sequence[Group], at: int, line: Line) -> str:
    """Draw a share over time as an SVG. Periods are placed by their dates, so one without texts leaves a gap."""
    left, right, high, low = 34, 290, 16, 96
    shares, days = [group.shares[at] for group in groups], [group.start.toordinal() for group in groups if group.start]
    top = _top(share.estimate if group.is_small else share.high for group, share in zip(groups, shares, strict=True))
    xs = [round(left + (right - left) * (day - days[0]) / (days[-1] - days[0]), 1) for day in days]

    def y(fraction: float) -> float:
        return round(low - (low - high) * min(fraction / top, 1), 1)

    def points(fractions: Iterable[float]) -> list[str]:
        return [f"{x},{y(each)}" for x, each in zip(xs, fractions, strict=True)]

    def rule(fraction: float, kind: str = "") -> str:
        return f'<line class="{kind}" x1="{left}" x2="{right}" y1="{y(fraction)}" y2="{y(fraction)}"/>'

    def text(words: str, x: float, y: float, anchor: str, kind: str = "") -> str:
        return f'<text class="{kind}" x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    # A line through a period with a handful of texts would draw a trend that isn't there.
    estimates = zip(groups, points(each.estimate for each in shares), strict=True)
    path = [point for group, point in estimates if not group.is_small]
    band = points(each.high for each in shares) + points(each.low for each in shares)[::-1]
    parts = [
        f'<polygon points="{" ".join(band)}"/>',
        *(rule(each) + text(f"{each:.0%}", left - 6, y(each) + 4, "end") for each in (0, top)),
        rule(line.share.estimate, "overall"),
        f'<polyline points="{" ".join(path)}"/>',
        text(groups[0].name, left, low + 16, "start"),
        text(groups[-1].name, right, low + 16, "end"),
    ]
    marked = []
    for group, share, x in zip(groups, shares, xs, strict=True):
        kind, figure = _kind(group, at), percent(share.estimate)
        if kind or len(groups) <= _MOST_DOTS:
            tip = _each("title", [f"{group.name}: {wording.with_interval(share)}"])
            parts.append(f'<circle class="{kind}" cx="{x}" cy="{y(share.estimate)}" r="3">{tip}</circle>')
        if sign := SIGNS[group.marks[at]]:
            parts.append(text(sign, x, y(share.estimate) - 6, "middle", kind))
            marked.append(f"{sign} {group.name}: {figure}")
    drawing = f'<svg class="trend" viewBox="0 0 300 116" role="img" aria-label="Over time">{"".join(parts)}</svg>'
    return drawing + _each("small", [" · ".join(marked)])
