"""Writing a report as one HTML file. It has no script and makes no request, so it opens and prints anywhere."""

from collections.abc import Iterable
from html import escape

from owl_core.reporting import wording
from owl_core.reporting.drawing import axis_end, effect_chart, kind_of, sentiment_trend, trend
from owl_core.reporting.quotes import QUOTE_LENGTH
from owl_core.reporting.report import Breakdown, Group, Line, Report, Split
from owl_core.reporting.tabulating import CHANGE_MARKS, Table, coded_counts, effects_table, means_table, movements
from owl_core.reporting.wording import SIGNS, interval, percent
from owl_core.results import Share
from owl_core.utils.text import counted

_PANELS = 12
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_KEY = (
    '<p class="key">From the left, a bar shows <i class="praise"></i>praise, <i class="rest"></i>mixed or neutral '
    'mentions, and <i class="criticism"></i>criticism.</p>'
)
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
.comment { color: inherit; white-space: pre-wrap }
.summary { background: #eef6f8; border-radius: 0.5rem; padding: 0.8rem 1rem 0.8rem 2rem }
.summary li + li { margin-top: 0.4rem }
.row { display: grid; grid-template-columns: 32% 1fr 7.5em; gap: 0 0.6em; align-items: center; padding: 0.15em 0;
  break-inside: avoid }
.row > span:not(:first-child) { font-variant-numeric: tabular-nums }
.row.head { align-items: end; border-bottom: 1px solid #d9dde3; color: #566170; font-size: inherit; break-after: avoid }
.figure { white-space: nowrap }
.count { text-align: right; color: #566170 }
.counted .row { grid-template-columns: 32% 1fr 7.5em; grid-auto-flow: column; grid-auto-columns: 5.5em }
.change .row { grid-template-columns: 32% 1fr 8em 8em 7em }
.change .row + .row { border-bottom: 1px solid #eef0f3 }
.change .row svg { height: 1.5em }
.row svg { width: 100%; height: 1.1em }
.row bdi + small { display: block }
.child > :first-child { padding-left: 1.2em }
.marked { font-weight: 700 }
rect, circle { fill: #6db7c6 }
.child rect { fill: #b0d8e0 }
.none rect { fill: #e8b380 }
.marked rect, circle.marked { fill: #17697a }
.row rect.before { fill: #c9ced6 }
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
.praise { --colour: #6db7c6 }
.rest { --colour: #d9dde3 }
.criticism { --colour: #d1495b }
.row rect:is(.praise, .rest, .criticism), :is(.praise, .criticism) rect { fill: var(--colour) }
.row.small rect:is(.praise, .rest, .criticism) { fill: #fff; stroke: var(--colour) }
:is(.praise, .criticism) blockquote { border-color: var(--colour) }
.split { display: block; margin: -0.2em 0 0.4em; text-align: right; font-size: 0.72rem }
.key i { display: inline-block; width: 0.8em; height: 0.8em; margin-right: 0.3em; background: var(--colour) }
.trend g polygon { fill: var(--colour); opacity: 0.2 }
.trend g circle { fill: var(--colour) }
.trend g circle.small { fill: #fff }
.trend .criticism polyline { stroke: var(--colour); stroke-dasharray: 4 2 }
.effects { width: 100%; height: 24rem; overflow: visible; break-inside: avoid; margin-bottom: 0.8rem }
.effects text { font-size: 0.75rem; fill: #566170 }
.effects .level { dominant-baseline: central }
.effects line { stroke: #e3e6ea }
.effects line.overall { stroke: #8b93a1 }
.effects g { --colour: #8b93a1 }
.effects g.higher { --colour: #17697a }
.effects g.lower { --colour: #d1495b }
.effects g line { stroke: var(--colour); opacity: 0.6 }
.effects g text { fill: var(--colour) }
.effects :is(.higher, .lower) text { font-weight: 700 }
table { width: 100%; border-collapse: collapse; font-size: 0.88rem; font-variant-numeric: tabular-nums }
th, td { padding: 0.15em 0.4em; border-bottom: 1px solid #eef0f3; text-align: left; unicode-bidi: plaintext }
th { color: #566170; font-weight: normal; border-color: #d9dde3 }
:is(th, td):not(:first-child) { overflow-wrap: normal }
@media (max-width: 36rem) {
  body { margin-top: 1rem }
  .shares .row { grid-template-columns: 1fr 7.5em; grid-auto-columns: 4em }
  .shares .row > :first-child { grid-column: 1 / -1 }
  .counted .row > :first-child { grid-column: 1 / span 3 }
  .shares .row > :not(:first-child) { grid-row: 2 }
  .change .row { grid-template-columns: 1fr 1fr 1fr; font-size: 0.88rem }
  .change .row > :nth-child(-n + 2) { grid-column: 1 / -1 }
}
@page { margin: 14mm }
@media print { html { font-size: 11.5px } body { margin: 0; padding: 0; max-width: none; font-size: 1rem } }
"""


def to_html(report: Report) -> str:
    """Return the whole file. To leave the texts out, pass `report.without_texts()`."""
    parts = [
        _each("p", [wording.scope(report)]),
        _each("p", filter(None, [report.comment.strip()]), ' class="comment" dir="auto"'),
        f'<ul class="summary">{_each("li", wording.sentences(report))}</ul>',
        _each("p", report.notes, ' class="note"'),
        _change(report),
        _news(report),
        _shares(report),
        _sentiments(report),
        _ratings(report),
        _pairs(report),
        *(_breakdown(report, each) for each in report.comparisons if len(each.groups) > 1 and each != report.change),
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
    cut = (text if len(text) <= QUOTE_LENGTH else f"{text[:QUOTE_LENGTH]} […]" for text in texts)
    return _each("blockquote", cut, ' dir="auto"')


def _head(figures: Iterable[str], counts: Iterable[str] = ()) -> str:
    """Name the columns that stand to the right of the bars."""
    names = _each("small", figures) + _each("small", counts, ' class="count"')
    return f'<div class="row head"><span></span><span></span>{names}</div>'


def _change(report: Report) -> str:
    """Draw the last two periods side by side, for the subjects that moved and for the largest of the others."""
    if report.change is None:
        return ""
    shown = movements(report, _PANELS)
    top = axis_end(share.estimate for each in shown for share in (each.before, each.now))
    rows = (
        f'<div class="row{" marked" if each.mark else ""}"><span><bdi>{escape(each.line.name)}</bdi></span>'
        f'<svg aria-hidden="true"><rect class="before" y="10%" width="{each.before.estimate / top:.1%}" height="30%"/>'
        f'<rect y="45%" width="{each.now.estimate / top:.1%}" height="45%"/></svg>'
        f"{_figure(each.before)}{_figure(each.now)}<span>{each.in_words}</span></div>"
        for each in shown
    )
    before, now = report.change.groups
    caption = (
        f"The grey bar is the share of the {counted(before.size, 'earlier text')}, and the coloured one that of the "
        f"{counted(now.size, 'later text')}. {CHANGE_MARKS}{_not_shown(len(report.lines) - len(shown))}"
    )
    table = _head([before.name, now.name, "Change"]) + "".join(rows)
    return f'{_heading(wording.change_title(report.change), caption)}<div class="change">{table}</div>'


def _not_shown(count: int) -> str:
    return f" Not shown: {counted(count, 'smaller subject')} in which nothing stands out." if count else ""


def _shares(report: Report) -> str:
    top, counts = axis_end(line.share.high for line in report.lines), coded_counts(report)
    rows = (_line_row(line, top, own) for line, *own in zip(report.lines, *counts.values(), strict=True))
    caption = (
        f"Each bar is the estimated share of all {counted(report.size, 'text')}. "
        "The thin line and the grey figures give its likely range."
    )
    table = f'{_KEY * report.has_sentiments}<div class="shares counted">{_head(["Share"], counts)}{"".join(rows)}</div>'
    return _heading("How common each subject is", caption) + table + _each("p", [wording.why_counts_differ(report)])


def _line_row(line: Line, top: float, counts: Iterable[int]) -> str:
    kind = "none" if line.label is None else "child" if line.parent else ""
    return _row(line.name, line.share, top, kind, 0, wording.split_in_words(line.sentiment), counts, line.sentiment)


def _group_row(group: Group, at: int, top: float) -> str:
    split = group.sentiment(at)
    row = _row(group.name, group.shares[at], top, kind_of(group, at), group.marks[at], split=split)
    return row + _each("small", [wording.split_with_intervals(split)] if split else [], ' class="split"')


def _sentiments(report: Report) -> str:
    def side(name: str, share: Share, quoted: tuple[str, ...]) -> str:
        return f'<div class="{name.lower()}">{_row(name, share, 1, "")}{_quotes(quoted[:1])}</div>'

    panels = [
        _panel(
            line.name,
            counted(split.size, "text"),
            side("Praise", split.praised, split.praise) + side("Criticism", split.faulted, split.criticism),
        )
        for line in report.lines
        if (split := line.sentiment)
    ]
    heading = _heading("What is praised and what is faulted", wording.sentiment_caption(report))
    return heading + _panels(panels) if panels else ""


def _ratings(report: Report) -> str:
    if (ratings := report.ratings) is None:
        return ""
    effects = effect_chart(ratings.effects) + _table(effects_table(ratings)) if ratings.effects else ""
    return (
        _heading("What goes with the rating", wording.effects_caption(report, ratings))
        + effects
        + _heading("How each subject is rated", wording.means_caption(ratings))
        + _table(means_table(report, ratings))
    )


def _table(table: Table) -> str:
    rows = "".join(f"<tr>{_each('td', cells)}</tr>" for cells in table.rows)
    return f"<table><thead><tr>{_each('th', table.header)}</tr></thead>{rows}</table>"


def _pairs(report: Report) -> str:
    if not report.pairs:
        return ""
    top = axis_end(pair.share.high for pair in report.pairs)
    rows = (
        _row(wording.pair_name(pair), pair.share, top, "", aside=wording.against_chance(pair)) for pair in report.pairs
    )
    return f'{_heading("Subjects that come together", wording.PAIRS)}<div class="shares">{"".join(rows)}</div>'


def _row(
    name: str,
    share: Share,
    top: float,
    kind: str,
    mark: int = 0,
    aside: str = "",
    counts: Iterable[int] = (),
    split: Split | None = None,
) -> str:
    cells = _each("span", (f"{count:,}" for count in counts), ' class="count"')
    length, low, high = (f"{min(each / top, 1):.1%}" for each in (share.estimate, share.low, share.high))
    bar = f'<rect y="5%" width="{length}" height="90%"/>'
    if split:
        bar = _split_bar(split, min(share.estimate / top, 1))
    return (
        f'<div class="row {kind}"><span><bdi>{escape(name)}</bdi>{_each("small", filter(None, [aside]))}</span>'
        '<svg aria-hidden="true">'
        f'{bar}<line x1="{low}" x2="{high}" y1="50%" y2="50%"/></svg>'
        f"{_figure(share, mark)}{cells}</div>"
    )


def _split_bar(split: Split, length: float) -> str:
    praise, criticism = length * split.praised.estimate, length * split.faulted.estimate
    parts = {"rest": (0, length), "praise": (0, praise), "criticism": (length - criticism, criticism)}
    shapes = (
        f'<rect class="{kind}" x="{x:.1%}" y="5%" width="{width:.1%}" height="90%"/>'
        for kind, (x, width) in parts.items()
    )
    return _each("title", [wording.split_with_intervals(split)]) + "".join(shapes)


def _figure(share: Share, mark: int = 0) -> str:
    return (
        f'<span class="figure">{escape(percent(share.estimate))}{SIGNS[mark]} <small>{interval(share)}</small></span>'
    )


def _news(report: Report) -> str:
    if not report.subjects:
        return ""
    panels = (_panel(each.name, counted(each.count, "text"), _quotes(each.typical)) for each in report.subjects)
    found = f"These subjects come up in {report.latest}, and hardly at all before."
    return _heading("What is new", found) + _panels(panels)


def _typical(report: Report) -> str:
    if not any(line.typical for line in report.lines):
        return ""
    panels = (_panel(line.name, "", _quotes(line.typical)) for line in report.lines if line.typical)
    caption = "A few of the texts of each subject, in their writers' words. Square brackets mark what is left out."
    return _heading("Typical texts", caption) + _panels(panels)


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
        charts = [trend(groups, at, lines[at]) + sentiment_trend(groups, at) for at in shown]
        if report.has_sentiments:
            caption += " The second chart has the subject's praise as a solid line, and its criticism as a dashed one."
    else:
        caption = "The share of each group's own texts, with its likely range."
        sizes = f"Number of texts: {'; '.join(f'{group.name} {group.size:,}' for group in groups)}."
        top = axis_end(group.shares[at].high for group in groups if not group.is_small for at in shown)
        charts = ["".join(_group_row(group, at, top) for group in groups) for at in shown]
    caption += f" {wording.MARKS}"
    if any(group.is_small for group in groups):
        caption += " Hollow shapes rest on so few texts that they are very uncertain."
    caption += _not_shown(len(lines) - len(shown))
    panels = (
        _panel(lines[at].name, f"{percent(lines[at].share.estimate)} overall", chart)
        for at, chart in zip(shown, charts, strict=True)
    )
    return _heading(f"By {breakdown.by}", f"{caption} {sizes}") + _panels(panels, wide=not breakdown.over_time)
