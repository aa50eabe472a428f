"""The charts of the HTML report, drawn as SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from owl_core.reporting.report import Effect, Group, Line
from owl_core.reporting.values import round_above
from owl_core.reporting.wording import DIRECTIONS, SIGNS, effect_name, effect_size, percent, with_interval
from owl_core.results import Share

_MOST_DOTS, _TICKS = 40, 6
_LEFT, _RIGHT, _HIGH, _LOW = 34, 290, 16, 96  # The edges of a chart over time, within its view box.
_PLOT = 12, 94, 7, 87  # The same edges of the chart of effects, in percent, so that its text keeps its size on a phone.


def axis_end(fractions: Iterable[float]) -> float:
    """Return the next multiple of 5%."""
    return min(1.0, (max(fractions, default=1.0) // 0.05 + 1) * 0.05)


def kind_of(group: Group, at: int) -> str:
    return "marked" if group.marks[at] else "small" if group.is_small else ""


@dataclass(frozen=True, slots=True)
class _Axes:
    """Places shares over time. Periods stand by their dates, so one without texts leaves a gap."""

    groups: Sequence[Group]
    top: float

    def x(self, group: Group) -> float:
        first, day, last = (each.start.toordinal() for each in (self.groups[0], group, self.groups[-1]) if each.start)
        return round(_LEFT + (_RIGHT - _LEFT) * (day - first) / (last - first), 1)

    def y(self, fraction: float) -> float:
        return round(_LOW - (_LOW - _HIGH) * min(fraction / self.top, 1), 1)

    def rule(self, fraction: float, kind: str = "") -> str:
        return f'<line class="{kind}" x1="{_LEFT}" x2="{_RIGHT}" y1="{self.y(fraction)}" y2="{self.y(fraction)}"/>'

    def series(self, shares: Sequence[tuple[Group, Share]], *, with_marks_of: int | None = None) -> str:
        """Draw a band, a line and dots. A line through a period with few texts would draw a trend that isn't there."""
        edges = [(group, each.high) for group, each in shares] + [(group, each.low) for group, each in shares[::-1]]
        path = [(group, each.estimate) for group, each in shares if not group.is_small]
        parts = [f'<polygon points="{self._points(edges)}"/><polyline points="{self._points(path)}"/>']
        for group, share in shares:
            kind = "small" * group.is_small if with_marks_of is None else kind_of(group, with_marks_of)
            if kind or len(shares) <= _MOST_DOTS:
                place = f'cx="{self.x(group)}" cy="{self.y(share.estimate)}"'
                parts.append(f'<circle class="{kind}" {place} r="3">{_tip(group.name, with_interval(share))}</circle>')
        return "".join(parts)

    def around(self, contents: str, description: str) -> str:
        parts = [
            contents,
            *(self.rule(each) + _text(f"{each:.0%}", _LEFT - 6, self.y(each) + 4, "end") for each in (0, self.top)),
            _text(self.groups[0].name, _LEFT, _LOW + 16, "start"),
            _text(self.groups[-1].name, _RIGHT, _LOW + 16, "end"),
        ]
        return f'<svg class="trend" viewBox="0 0 300 116" role="img" aria-label="{description}">{"".join(parts)}</svg>'

    def _points(self, fractions: Iterable[tuple[Group, float]]) -> str:
        return " ".join(f"{self.x(group)},{self.y(fraction)}" for group, fraction in fractions)


def trend(groups: Sequence[Group], at: int, line: Line) -> str:
    """Draw a line's share over time, and name the periods that stand out."""
    shares = [(group, group.shares[at]) for group in groups]
    axes = _Axes(groups, axis_end(share.estimate if group.is_small else share.high for group, share in shares))
    marked = [(group, share.estimate, SIGNS[group.marks[at]]) for group, share in shares if group.marks[at]]
    signs = "".join(_text(sign, axes.x(group), axes.y(share) - 6, "middle", "marked") for group, share, sign in marked)
    named = " · ".join(f"{sign} {group.name}: {percent(share)}" for group, share, sign in marked)
    contents = axes.series(shares, with_marks_of=at) + axes.rule(line.share.estimate, "overall") + signs
    return f"{axes.around(contents, 'Over time')}<small>{escape(named)}</small>"


def sentiment_trend(groups: Sequence[Group], at: int) -> str:
    """Draw a line's praise and criticism over time, or nothing if no period has enough of its texts."""
    axes, splits = _Axes(groups, 1), [(group, split) for group in groups if (split := group.sentiment(at))]
    praise = axes.series([(group, split.praised) for group, split in splits])
    criticism = axes.series([(group, split.faulted) for group, split in splits])
    contents = f'<g class="praise">{praise}</g><g class="criticism">{criticism}</g>'
    return axes.around(contents, "Praise and criticism over time") if splits else ""


def effect_chart(effects: Sequence[Effect]) -> str:
    """Set each effect, with its interval and its number in the table, against how common it is."""
    left, right, high, low = _PLOT
    across = _ticks(0, max(each.share for each in effects))
    up = _ticks(min(0, *(each.size.low for each in effects)), max(0, *(each.size.high for each in effects)))

    def x(share: float) -> str:
        return f"{left + (right - left) * share / across[-1]:.1f}%"

    def y(points: float) -> str:
        return f"{low - (low - high) * (points - up[0]) / (up[-1] - up[0]):.1f}%"

    parts = [
        _text("Effect on the rating, in points", 0, "3%", "start"),
        _text("Share of all texts", "53%", "99%", "middle"),
    ]
    parts += [_text(f"{100 * tick:g}%", x(tick), f"{low + 5}%", "middle") for tick in across]
    for tick in up:
        ends = f'x1="{left}%" x2="{right}%" y1="{y(tick)}" y2="{y(tick)}"'
        parts.append(f'<line class="{"" if tick else "overall"}" {ends}/>')
        parts.append(_text(f"{tick:+g}".replace("-", "−") if tick else "0", f"{left - 2}%", y(tick), "end", "level"))
    for number, each in reversed(list(enumerate(effects, start=1))):  # Those that stand out are drawn on top.
        at, size = x(each.share), each.size
        tip = _tip(effect_name(each), effect_size(each))
        parts.append(
            f'<g class="{DIRECTIONS[each.mark]}">{tip}'
            f'<line x1="{at}" x2="{at}" y1="{y(size.low)}" y2="{y(size.high)}"/>'
            f"{_text(SIGNS[each.mark] or '○', at, y(size.estimate), 'middle', 'level')}"
            f'<text class="level" x="{at}" y="{y(size.estimate)}" dx="8">{number}</text></g>'
        )
    return f'<svg class="effects" role="img" aria-label="Effect against how common it is">{"".join(parts)}</svg>'


def _ticks(low: float, high: float) -> list[float]:
    """Return round numbers that span a range."""
    step = round_above(max(high - low, 0.01) / _TICKS)
    return [round(step * at, 10) for at in range(math.floor(low / step), math.floor(high / step) + 2)]


def _text(words: str, x: float | str, y: float | str, anchor: str, kind: str = "") -> str:
    return f'<text class="{kind}" x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def _tip(name: str, figure: str) -> str:
    return f"<title>{escape(f'{name}: {figure}')}</title>"
