"""A report in plain sentences, for a reader who has never heard of OWL."""

from math import sqrt

from owl_core.reporting.breakdown import day, period_in_words
from owl_core.reporting.report import Breakdown, Group, Line, Report
from owl_core.reporting.shares import Pair
from owl_core.results import Share
from owl_core.tables.columns import listed
from owl_core.utils.text import counted

SIGNS = {1: "▲", -1: "▼", 0: ""}
MARKS = "▲ and ▼ mark a share that is higher or lower than in the rest, by more than chance would explain."
SEVERAL = "A text can have several subjects, so the shares needn't add up to 100%."
PAIRS = "The share of all texts that have both subjects, and how that compares with what chance would give."
_LEADERS, _DIFFERENCES = 3, 2


def percent(fraction: float) -> str:
    return "<1%" if 0 < fraction < 0.005 else f"{fraction:.0%}"


def interval(share: Share) -> str:
    return f"{100 * share.low:.0f}–{max(share.high, 0.01):.0%}"


def with_interval(share: Share) -> str:
    return f"{percent(share.estimate)} ({interval(share)})"


def pair_name(pair: Pair) -> str:
    return " + ".join(pair.labels)


def against_chance(pair: Pair) -> str:
    if pair.share.low <= pair.by_chance <= pair.share.high:
        return "within what chance would give"
    return f"{pair.lift:.1f} times as often as by chance"


def title(report: Report) -> str:
    files = report.files
    named = ", ".join(files) if len(files) < 3 else f"{files[0]} and {counted(len(files) - 1, 'other file')}"
    return report.title or f"What the texts are about: {named}"


def scope(report: Report) -> str:
    span = f", dated {' to '.join(map(day, dict.fromkeys(report.span)))}" if report.span else ""
    return f"{counted(report.size, 'text')}{span}."


def why_counts_differ(report: Report) -> str:
    """Explain in one sentence why a pivot table of the coded file doesn't give the report's shares."""
    unsure = f"leaves {counted(report.unsure, 'unsure text')} without a subject and " if report.unsure else ""
    return (
        f"The counts differ from the shares because the coded file {unsure}has the program's mistakes in it, while "
        f"the shares are {'weighted ' if report.weight else ''}estimates that allow for {'both' if unsure else 'those'}."
    )


def change_title(change: Breakdown) -> str:
    before, now = (_named(group, change) for group in change.groups)
    return f"{now[0].upper()}{now[1:]} against {before}"


def _named(group: Group, breakdown: Breakdown) -> str:
    return period_in_words(group.name, breakdown.by) if breakdown.over_time else f"“{group.name}”"


def method(report: Report) -> str:
    checked = f" People checked {report.checked:,} of the texts, and those count as certain." if report.checked else ""
    allowing = "that allows for those that it made on the examples" if report.is_corrected else "only"
    return (
        "A program, OWL, sorted the texts by comparing them with labelled examples. It makes mistakes, so each share "
        f"is an estimate {allowing}. Its range should hold the true share 19 times in 20.{checked} "
        f"Made from {listed(report.files)}, with revision {report.revision} of the workspace that holds the examples."
    )


def sentences(report: Report) -> list[str]:
    """Say what is most common, what fits no class, where groups differ, and what is new."""
    found = _commonest(report) + _together(report)
    for breakdown in report.comparisons:
        found += _differences(report, breakdown)
    return [*found, news(report)] if report.latest else found


def news(report: Report) -> str:
    if report.latest is None:
        return "There are no earlier texts to compare with."
    if not report.subjects:
        return f"Nothing is new in {report.latest}: no subject stands out that the earlier texts lack."
    named = ", ".join(f"“{each.name}” ({counted(each.count, 'text')})" for each in report.subjects)
    return f"New in {report.latest}: {named}."


def _commonest(report: Report) -> list[str]:
    def named(line: Line) -> str:
        return f"“{line.name}” ({percent(line.share.estimate)})"

    *classes, none = (line for line in report.lines if line.parent is None)
    first, *others = classes[:_LEADERS]
    if others and first.share.low <= others[0].share.high:
        lead = f"The most common subjects are {named(first)} and {named(others.pop(0))}, which are close."
    else:
        lead = f"The most common subject is “{first.name}”, at about {percent(first.share.estimate)} of the texts."
    if others:
        lead += f" Next {'come' if others[1:] else 'comes'} {' and '.join(map(named, others))}."
    rest, some = none.share, "of the texts fit none of the listed subjects"
    if rest.estimate < 0.01:
        return [lead, f"At most {max(rest.high, 0.01):.0%} {some}."]
    return [lead, f"About {percent(rest.estimate)} {some}{_likely(rest)}."]


def _likely(share: Share) -> str:
    return f" (likely range {interval(share)})" if share.low < share.high else ""


def _together(report: Report) -> list[str]:
    if not report.multi_label:
        return []
    for pair in report.pairs:
        if pair.share.low > pair.by_chance:
            first, second = pair.labels
            both = f"“{first}” and “{second}” come together in {percent(pair.share.estimate)} of the texts"
            return [f"{SEVERAL} {both}, {against_chance(pair)}."]
    return [SEVERAL]


def _differences(report: Report, breakdown: Breakdown) -> list[str]:
    """Describe the clearest marked differences, at most one for each class. Those of large groups come first."""

    def gap(group: Group, at: int) -> float:
        return abs(group.shares[at].estimate - report.lines[at].share.estimate) * sqrt(group.size)

    lead = f"By {breakdown.by}"
    if len(breakdown.groups) < 2:
        return [f"{lead}, there is only one group, and so nothing to compare."]
    marked = [(group, at) for group in breakdown.groups for at, mark in enumerate(group.marks) if mark]
    if not marked:
        return [f"{lead}, no difference is larger than chance would explain."]
    largest: dict[int, Group] = {}
    for group, at in sorted(marked, key=lambda each: -gap(*each)):
        largest.setdefault(at, group)
    told = [_difference(report.lines[at], at, group, breakdown) for at, group in largest.items()][:_DIFFERENCES]
    more = f" The charts mark {len(marked) - len(told):,} more." if len(marked) > len(told) else ""
    return [f"{lead}: {' '.join(told)}{more}"]


def _difference(line: Line, at: int, group: Group, breakdown: Breakdown) -> str:
    subject = "Texts that fit no subject are" if line.label is None else f"“{line.name}” is"
    when = f"{'on' if breakdown.by == 'day' else 'in'} {period_in_words(group.name, breakdown.by)}"
    where = when if breakdown.over_time else f"for “{group.name}”"
    return (
        f"{subject} {'more' if group.marks[at] > 0 else 'less'} common {where}, at about "
        f"{percent(group.shares[at].estimate)}{_likely(group.shares[at])} "
        f"against {percent(line.share.estimate)} overall."
    )
