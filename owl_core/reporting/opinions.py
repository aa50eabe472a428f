"""Praise, criticism and ratings in plain sentences, as every form of the report shows them."""

from owl_core.reporting.report import Effect, Estimate, Line, Ratings, Report, Split
from owl_core.utils.text import counted, in_series

NO_CAUSE = "This shows what goes together, and not what causes what."
EFFECT_MARKS = "▲ and ▼ mark an effect that is larger than chance would explain, allowing for how many were measured."
_NAMED = 3
_FEWEST_TO_NAME = 20  # The split of fewer texts is too uncertain for the summary.
_NOTICEABLE = 0.1  # A subject that is praised or faulted less often than this isn't named for it.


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


def sentences(report: Report) -> list[str]:
    """Say what is praised and faulted most, how the texts are rated, and what goes with the rating."""
    return _sentiments(report) + (_ratings(report, report.ratings) if report.ratings else [])


def _sentiments(report: Report) -> list[str]:
    """Name the subjects that the most texts praise and fault."""
    splits = [(line, line.sentiment) for line in report.lines if line.sentiment and not line.is_parent]

    def leaders(side: str, noun: str) -> list[str]:
        parts: list[tuple[Line, float]] = [
            (line, part)
            for line, split in splits
            if split.size >= _FEWEST_TO_NAME and (part := getattr(split, side).estimate) >= _NOTICEABLE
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
