"""A report in plain sentences, for a reader who has never heard of OWL."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from math import sqrt

from owl_core.reporting.breakdown import day, period_in_words
from owl_core.reporting.census import Pair
from owl_core.reporting.report import Breakdown, Effect, Estimate, Group, Line, Ratings, Report, Split
from owl_core.results import Share
from owl_core.tables.columns import listed
from owl_core.utils.text import counted, in_series

SIGNS = {1: "▲", -1: "▼", 0: ""}
DIRECTIONS = {1: "higher", -1: "lower", 0: ""}
MARKS = "▲ and ▼ mark a share that is higher or lower than in the rest, by more than chance would explain."
SEVERAL = "A text can have several subjects, so the shares needn't add up to 100%."
PAIRS = "The share of all texts that have both subjects, and how that compares with what chance would give."
_LEADERS, _MOST_LEADERS = 3, 5
_LEVEL = 0.9  # Two shares are level if the smaller is at least this part of the larger.
_ROUGH = 0.15  # A share with a wider interval would mislead without it, even in the summary.
_NOTICEABLE = 0.01  # A smaller share is not worth a place in the summary.
_WORDS_OF_A_NAME = 3  # A column with a longer name is taken to be a survey's question.

NO_CAUSE = "This shows what goes together, and not what causes what."
EFFECT_MARKS = "▲ and ▼ mark an effect that is larger than chance would explain, allowing for how many were measured."
_NAMED = 3  # A sentence names this many subjects at most.
_FEWEST_TO_NAME = 20  # The split of fewer texts is too uncertain for the summary.
_NOTICEABLE_SIDE = 0.1  # A subject that is praised or faulted less often than this isn't named for it.


def percent(fraction: float) -> str:
    return "<1%" if 0 < fraction < 0.005 else f"{fraction:.0%}"


def interval(share: Share) -> str:
    return f"{100 * share.low:.0f}–{max(share.high, 0.01):.0%}"


def with_interval(share: Share) -> str:
    return f"{percent(share.estimate)} ({interval(share)})"


def split_with_intervals(split: Split) -> str:
    return f"praise {with_interval(split.praised)}, criticism {with_interval(split.faulted)}"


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
    """State the question, the base, the filter and the weights."""
    questions = " and ".join(f"“{name}”" for name in report.questions)
    if any(name.endswith("?") or len(name.split()) > _WORDS_OF_A_NAME for name in report.questions):
        base = f"{counted(report.size, 'answer')} to {questions}"
    else:
        base = f"{counted(report.size, 'text')} in the column{'s' * (len(report.questions) > 1)} {questions}"
    span = f", dated {' to '.join(map(day, dict.fromkeys(report.span)))}" if report.span else ""
    found = [f"The base is {base}{span}."]
    if report.where:
        wanted = (f"“{name}” is {' or '.join(f'“{each}”' for each in some)}" for name, some in report.where.items())
        found.append(f"It has only the rows where {' and '.join(wanted)}.")
    if report.unanswered:
        found.append(f"It leaves out {counted(report.unanswered, 'row')} with an empty cell or a missing-value code.")
    if report.effective_size is not None:
        found.append(
            f"Shares are weighted by “{report.weight}”, which gives an effective base of {report.effective_size:,.0f}."
        )
    return " ".join(found)


def why_counts_differ(report: Report) -> str:
    """Explain in one sentence why a pivot table of the coded file doesn't give the report's shares."""
    causes = [
        *([f"leaves {counted(report.unsure, 'unsure text')} without a subject"] if report.unsure else []),
        "takes every answer as right",
        *(["is not weighted"] if report.weight else []),
    ]
    doubts = "the program's mistakes" if report.is_corrected else "the program's doubts"
    return (
        f"The counts and the shares differ because the coded file {in_series(causes)}, "
        f"while the shares are estimates that cover every text and allow for {doubts}."
    )


def change_title(change: Breakdown) -> str:
    before, now = (group_in_words(group, change) for group in change.groups)
    return f"{now[0].upper()}{now[1:]} against {before}"


def group_in_words(group: Group, breakdown: Breakdown) -> str:
    return period_in_words(group.name, breakdown.by) if breakdown.over_time else f"“{group.name}”"


def barely_begun(periods: Breakdown) -> str:
    before, last = periods.groups[-2:]
    return (
        f"The dates end early in {group_in_words(last, periods)}, which has only {counted(last.size, 'text')}. "
        f"So the changes and the new subjects are those of {group_in_words(before, periods)}."
    )


def method(report: Report) -> str:
    checked = f" People checked {report.checked:,} of the texts, and those count as certain." if report.checked else ""
    allowing = "that allows for those that it made on the examples" if report.is_corrected else "only"
    return (
        "A program, OWL, sorted the texts by comparing them with labelled examples. It makes mistakes, so each share "
        f"is an estimate {allowing}. Its range should hold the true share 19 times in 20.{checked} "
        f"Made from {listed(report.files)}, with revision {report.revision} of the workspace that holds the examples."
    )


def sentences(report: Report) -> list[str]:
    """Say what changed and what is new, then what is most common, praised and faulted, and where groups differ."""
    found = [*_changes(report, report.change), news(report)] if report.change else []
    found += _commonest(report) + _together(report) + _sentiments(report)
    found += _ratings(report, report.ratings) if report.ratings else []
    for breakdown in report.comparisons:
        if breakdown != report.change:
            found += _differences(report, breakdown)
    return found


def news(report: Report) -> str:
    if report.latest is None:
        return "There are no earlier texts to compare with."
    if not report.subjects:
        return f"Nothing is new in {report.latest}: no subject stands out that the earlier texts lack."
    named = ", ".join(f"“{each.name}” ({counted(each.count, 'text')})" for each in report.subjects)
    return f"New in {report.latest}: {named}."


def _commonest(report: Report) -> list[str]:
    """Name the largest subjects, without claiming an order that their intervals don't support."""

    def named(lines: Sequence[Line]) -> str:
        return in_series([f"“{line.name}” ({_figure(line.share)})" for line in lines])

    *classes, none = (line for line in report.lines if line.parent is None)
    rest, some = none.share, "of the texts fit none of the listed subjects"
    if rest.estimate < _NOTICEABLE:
        last = f"At most {max(rest.high, _NOTICEABLE):.0%} {some}."
    else:
        last = f"About {percent(rest.estimate)} {some}{_likely(rest)}."
    if not (large := [line for line in classes if line.share.estimate >= _NOTICEABLE]):
        return [f"No subject is in as many as {_NOTICEABLE:.0%} of the texts.", last]

    # A subject that is level with the last of the leaders has as good a claim to be named.
    least = large[:_LEADERS][-1].share.estimate * _LEVEL
    level = [line for line in large if line.share.estimate >= least]
    first, leaders = level[0], level[:_MOST_LEADERS]
    rivals = list(takewhile(lambda line: line.share.high >= first.share.low, leaders))
    the = "Taking all the texts together, the" if report.change else "The"
    if len(rivals) > 1:
        lead = f"{the} most common subjects are {named(rivals)}, though their order isn't certain."
    else:
        size = f"about {percent(first.share.estimate)} of the texts{_likely(first.share) * _is_rough(first.share)}"
        lead = f"{the} most common subject is “{first.name}”, at {size}."
    if others := leaders[len(rivals) :]:
        lead += f" Next {'come' if others[1:] else 'comes'} {named(others)}."
    if len(level) > len(leaders):
        lead += " Others are close behind."
    elif any(line.share.high > leaders[-1].share.estimate for line in large[len(leaders) :]):
        lead += " Other subjects may be as common as some of these."
    return [lead, last]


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


def _changes(report: Report, change: Breakdown) -> list[str]:
    """Name everything that rose and everything that fell in the last file or period, the largest change first."""
    before, now = change.groups
    steps = list(zip(before.shares, now.shares, strict=True))
    order = sorted(range(len(steps)), key=lambda at: -abs(steps[at][1].estimate - steps[at][0].estimate))

    def moved(verb: str, mark: int) -> str:
        told = [
            f"{_subject(report.lines[at])} {'' if place else verb + ' '}from {' to '.join(_apart(*steps[at]))}"
            for place, at in enumerate(at for at in order if now.marks[at] == mark)
        ]
        return in_series(told) if told else f"nothing {verb} by more than chance would explain"

    lead = f"From {group_in_words(before, change)} to {group_in_words(now, change)}"
    few = [
        f"{group_in_words(each, change)} has only {counted(each.size, 'text')}"
        for each in change.groups
        if each.is_small
    ]
    caveat = f" But {in_series(few)}, so only a large change would show." if few else ""
    if not any(now.marks):
        return [f"{lead}, nothing rose or fell by more than chance would explain.{caveat}"]
    return [f"{lead}, {moved('rose', 1)}.", f"Over the same time, {moved('fell', -1)}.{caveat}"]


def _differences(report: Report, breakdown: Breakdown) -> list[str]:
    """Name every marked difference that the opening doesn't, in one sentence a class. The clearest come first."""

    def gap(at: int) -> float:
        overall = report.lines[at].share.estimate
        return max(abs(each.shares[at].estimate - overall) * sqrt(each.size) for each in groups if each.marks[at])

    lead, groups = f"By {breakdown.by}", breakdown.groups
    if len(groups) < 2:
        return [f"{lead}, there is only one group, and so nothing to compare."]
    marked = [at for at in range(len(report.lines)) if any(group.marks[at] for group in groups)]
    untold = [at for at in marked if not _is_told_by(report.change, breakdown, at)]
    told = [f"{lead}, {_difference(report.lines[at], at, breakdown)}." for at in sorted(untold, key=gap, reverse=True)]
    return told or [f"{lead}, no {'other ' * bool(marked)}difference is larger than chance would explain."]


def _is_told_by(change: Breakdown | None, series: Breakdown, at: int) -> bool:
    """Tell whether the last change accounts for a line's marks in the series of files or periods that it ends.

    When one of the last two groups stands out, the earlier ones may stand out the other way for that reason alone.
    """
    if change is None or (series.by, series.over_time) != (change.by, change.over_time):
        return False
    end = [group.name for group in series.groups].index(change.groups[-1].name) + 1
    *earlier, before, now = (group.marks[at] for group in series.groups[:end])
    return bool(change.groups[-1].marks[at] and (now or before)) and (now or before) not in earlier


def _difference(line: Line, at: int, breakdown: Breakdown) -> str:
    def where(groups: Iterable[Group]) -> str:
        word = "on" if breakdown.by == "day" else "in"
        named = [f"{group_in_words(each, breakdown)} ({_figure(each.shares[at])})" for each in groups]
        return f"{word if breakdown.over_time else 'for'} {in_series(named)}"

    subject, groups = f"{_subject(line)} {'are' if line.label is None else 'is'}", breakdown.groups
    if len(groups) == 2:
        lower, higher = sorted(groups, key=lambda group: group.shares[at].estimate)
        return f"{subject} more common {where([higher])} than {where([lower])}"
    sides = {side: [each for each in groups if each.marks[at] == mark] for side, mark in (("more", 1), ("less", -1))}
    told = ", and ".join(f"{side} common {where(some)}" for side, some in sides.items() if some)
    return f"{subject} {told}, against {percent(line.share.estimate)} overall"


def _is_rough(share: Share) -> bool:
    return share.high - share.low > _ROUGH


def _figure(share: Share) -> str:
    return f"{percent(share.estimate)}, likely {interval(share)}" if _is_rough(share) else percent(share.estimate)


def _subject(line: Line) -> str:
    return "texts that fit no subject" if line.label is None else f"“{line.name}”"


def _apart(first: Share, second: Share) -> list[str]:
    """Write two shares as percentages, with a decimal if they would look the same, and a range if it is wide."""
    write = "{:.1%}".format if percent(first.estimate) == percent(second.estimate) else percent
    return [write(each.estimate) + _likely(each) * _is_rough(each) for each in (first, second)]


def sentiment_caption(report: Report) -> str:
    """Say what the praise and criticism are shares of, and how far they can be trusted."""
    if report.checked_sentiments:
        checks = counted(report.checked_sentiments, "sentiment")
        source = f"corrected for the mistakes that the model made on {checks} that people checked"
    else:
        source = (
            "the model's own reading. People haven't checked enough of it to show how often it is wrong, so the true "
            "shares may lie outside their ranges"
        )
    return (
        "These are shares of the texts that most likely have the subject. The rest of them are mixed or neutral. "
        f"Praise and criticism are {source}."
    )


def split_in_words(split: Split | None) -> str:
    return f"{split.praised.estimate:.0%} praise, {split.faulted.estimate:.0%} criticism" if split else ""


def effect_name(effect: Effect) -> str:
    return f"{effect.name}, {effect.side}" if effect.side else effect.name


def effect_size(effect: Effect) -> str:
    return figure(effect.size, 2, signed=True)


def figure(found: Estimate, decimals: int = 1, *, signed: bool = False) -> str:
    """Write an estimate and its interval, as in `+0.4 (+0.1 to +0.7)`."""
    estimate, low, high = (number(each, decimals, signed=signed) for each in (found.estimate, found.low, found.high))
    return f"{estimate} ({low} to {high})"


def number(value: float, decimals: int = 1, *, signed: bool = False) -> str:
    rounded = round(value, decimals)
    return f"{'−' if rounded < 0 else '+' * (signed and rounded > 0)}{abs(rounded):.{decimals}f}"


def means_caption(ratings: Ratings) -> str:
    caption = "The mean rating of the texts that most likely have each subject, with its likely range."
    if ratings.overall.nps:
        caption += " The Net Promoter Score (NPS) is the percentage who gave 9 or 10, less that who gave 6 or less."
    return caption


def effects_caption(report: Report, ratings: Ratings) -> str:
    if not ratings.effects:
        return "The ratings are too few, or too much alike, to tell what goes with a higher or a lower one."
    how = "praised or faulted" if ratings.effects[0].side else "mentioned"
    against = "with the other subjects held fixed" if report.multi_label else "against the other texts"
    return (
        f"An effect is how many points higher or lower the rating is where a subject is {how}, {against}. "
        f"{EFFECT_MARKS} Mentions that are too rare to measure aren't shown. {NO_CAUSE}"
    )


def _sentiments(report: Report) -> list[str]:
    """Name the subjects that the most texts praise and fault."""
    splits = [(line, line.sentiment) for line in report.lines if line.sentiment and not line.is_parent]

    def leaders(side: str, noun: str) -> list[str]:
        parts: list[tuple[Line, float]] = [
            (line, part)
            for line, split in splits
            if split.size >= _FEWEST_TO_NAME and (part := getattr(split, side).estimate) >= _NOTICEABLE_SIDE
        ]
        parts.sort(key=lambda each: -each[0].share.estimate * each[1])
        named = [
            f"“{line.name}” ({side + ' in ' if not at else ''}{part:.0%}{' of its texts' if not at else ''})"
            for at, (line, part) in enumerate(parts[:_NAMED])
        ]
        lead = "The" if report.checked_sentiments else "By the model's own reading, the"
        return [f"{lead} most {noun} goes to {in_series(named)}."] if named else []

    return leaders("praised", "praise") + leaders("faulted", "criticism")


def _ratings(report: Report, ratings: Ratings) -> list[str]:
    overall, (low, high) = ratings.overall, ratings.scale
    scale = f"out of {high:g}" if low >= 0 else f"on a scale from {number(low, 0)} to {high:g}"
    mean = number(overall.mean.estimate)
    told = f"The mean of {counted(overall.count, 'rating')} in “{ratings.column}” is {mean} {scale}"
    if overall.nps:
        told += f", and the Net Promoter Score is {number(overall.nps.estimate, 0, signed=True)}"
    if not ratings.effects:
        return [f"{told}."]
    if not any(each.mark for each in ratings.effects):
        return [f"{told}. No subject goes with a higher or a lower rating by more than chance would explain."]
    found = [f"{told}."]
    for mark, word in ((1, "higher"), (-1, "lower")):
        marked = sorted((each for each in ratings.effects if each.mark == mark), key=_weight, reverse=True)
        named = [
            f"“{each.name}” is {each.side or 'mentioned'} ({number(each.size.estimate, signed=True)})"
            for each in marked[:_NAMED]
        ]
        if named:
            more = f" The chart marks {len(marked) - _NAMED} more." if marked[_NAMED:] else ""
            lead = "With the other subjects held fixed, ratings" if report.multi_label else "Ratings"
            found.append(f"{lead} are {word} where {in_series(named)}.{more}")
    return [*found[:-1], f"{found[-1]} {NO_CAUSE}"]


def _weight(effect: Effect) -> float:
    """Return how much an effect adds to the mean rating of all the texts, or takes from it."""
    return abs(effect.size.estimate) * effect.share
