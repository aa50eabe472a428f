"""Praise, criticism and ratings in plain sentences and tables, as every form of the report shows them."""

from dataclasses import dataclass

from owl_core.reporting.report import Effect, Estimate, Line, Rated, Ratings, Report, Tone
from owl_core.utils.text import counted, in_series

TONES = "These are shares of the texts that most likely have the subject. The rest of them are mixed or neutral."
NO_CAUSE = "This shows what goes together, and not what causes what."
EFFECT_MARKS = "▲ and ▼ mark an effect that is larger than chance would explain, allowing for how many were measured."
_NAMED = 3
_FEWEST_TO_NAME = 20  # The tone of fewer texts is too uncertain for the summary.
_NOTICEABLE = 0.1  # A subject that is praised or faulted less often than this isn't named for it.


@dataclass(frozen=True, slots=True)
class Table:
    header: list[str]
    rows: list[list[str]]


def source(report: Report) -> str:
    """Say how far the praise and criticism can be trusted."""
    if report.checked_sentiments:
        checks = counted(report.checked_sentiments, "sentiment")
        return (
            f"Praise and criticism are corrected for the mistakes that the model made on {checks} that people checked."
        )
    return (
        "Praise and criticism are the model's own reading. People haven't checked enough of it to show how often it is "
        "wrong, so the true shares may lie outside their ranges."
    )


def split(tone: Tone | None) -> str:
    return f"{tone.praised.estimate:.0%} praise, {tone.faulted.estimate:.0%} criticism" if tone else ""


def effect_name(effect: Effect) -> str:
    return f"{effect.name}, {effect.side}" if effect.side else effect.name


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


def rated(report: Report, ratings: Ratings) -> list[tuple[str, Rated]]:
    """Name the ratings of all the texts, and those of each line that has enough."""
    of_lines = zip(report.lines, ratings.by_line, strict=True)
    return [("All texts", ratings.overall), *((line.name, each) for line, each in of_lines if each)]


def means_table(report: Report, ratings: Ratings) -> Table:
    rows = [
        [name, f"{each.count:,}", figure(each.mean), *([figure(each.nps, 0, signed=True)] if each.nps else [])]
        for name, each in rated(report, ratings)
    ]
    return Table(["Subject", "Ratings", "Mean rating", *["NPS"] * bool(ratings.overall.nps)], rows)


def effects_table(ratings: Ratings) -> Table:
    """List the effects, with the numbers that their points have in the chart."""
    rows = [
        [f"{at}. {effect_name(each)}", f"{each.share:.0%}", f"{figure(each.size, 2, signed=True)} {sign(each)}".strip()]
        for at, each in enumerate(ratings.effects, start=1)
    ]
    return Table(["Subject", "Share of texts", "Effect"], rows)


def sentences(report: Report) -> list[str]:
    """Say what is praised and faulted most, how the texts are rated, and what goes with the rating."""
    return _tones(report) + (_ratings(report, report.ratings) if report.ratings else [])


def sign(effect: Effect) -> str:
    return "▲" if effect.mark > 0 else "▼" * (effect.mark < 0)


def _tones(report: Report) -> list[str]:
    """Name the subjects that the most texts praise and fault."""
    toned = [(line, line.tone) for line in report.lines if line.tone and not line.is_parent]

    def leaders(side: str, noun: str) -> list[str]:
        parts: list[tuple[Line, float]] = [
            (line, part)
            for line, tone in toned
            if tone.size >= _FEWEST_TO_NAME and (part := getattr(tone, side).estimate) >= _NOTICEABLE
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
