"""An explanation's evidence, as lines for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from owl_core.decision.explanation import ClassScore, Explanation, WordEffect
from owl_core.utils.text import canonical, counted

_BAR_WIDTH = 20
_COLUMN_WIDTH, _LINES_OF_A_NEIGHBOUR = 38, 3  # Two columns fit a terminal of 80.
_WORDS_SHOWN = 5
_LEAST_POINTS = 1
_IGNORED_SHOWN, _IGNORED_LENGTH = 8, 76


def lines(explanation: Explanation, effects: Sequence[WordEffect], top: int) -> Iterator[str]:
    """Yield the `top` likeliest classes, the words that matter and what was ignored, each after an empty line."""
    rivals, none = explanation.rivals, explanation.prediction.unknown_probability
    paragraphs = [
        _side_by_side(rivals),
        *map(_class, explanation.scores[len(rivals) : top]),
        [f"{_bar(none)} (none of your classes)"] if explanation.scores else [],
        _words(effects, explanation.prediction.best_label),
        _ignored(explanation),
    ]
    for lines in filter(None, paragraphs):
        yield from ("", *lines)


def _bar(probability: float) -> str:
    return f"{probability:4.0%} [{'#' * round(probability * _BAR_WIDTH):.<{_BAR_WIDTH}}]"


def _class(score: ClassScore) -> list[str]:
    neighbours = (f"     {near.similarity:5.2f}  {near.text}" for near in score.neighbours)
    phrase = [f"     Because of “{canonical(score.phrase)}”"] if score.phrase else []
    return [f"{_bar(score.probability)} {score.label}", *phrase, *neighbours]


def _side_by_side(rivals: Sequence[ClassScore]) -> list[str]:
    rows = zip_longest(*map(_column, rivals), fillvalue="")
    return [f"{left:<{_COLUMN_WIDTH}} | {right}".rstrip() for left, right in rows]


def _column(score: ClassScore) -> list[str]:
    lines = [*textwrap.wrap(score.label, _COLUMN_WIDTH), _bar(score.probability)]
    for near in score.neighbours:
        lines += textwrap.wrap(
            canonical(near.text),
            _COLUMN_WIDTH,
            initial_indent=f"{near.similarity:5.2f} ",
            subsequent_indent=" " * 6,
            max_lines=_LINES_OF_A_NEIGHBOUR,
            placeholder="…",
        )
    return lines


def _words(effects: Sequence[WordEffect], label: str | None) -> list[str]:
    towards, away = _strongest(effects, +1), _strongest(effects, -1)
    if not towards and not away:
        return []
    return [f"Words that pull towards “{label}”: {towards or 'none'}", f"Words that pull away: {away or 'none'}"]


def _strongest(effects: Sequence[WordEffect], sign: int) -> str:
    """List the words that pull hardest in one direction, with their effects in percentage points."""
    ranked = sorted(effects, key=lambda word: -sign * word.effect)[:_WORDS_SHOWN]
    points = [(word.word, 100 * word.effect) for word in ranked]
    return ", ".join(f"{word} ({effect:+.0f})" for word, effect in points if sign * effect >= _LEAST_POINTS)


def _ignored(explanation: Explanation) -> list[str]:
    texts = [canonical(passage.text) for passage in explanation.passages if passage.ignored]
    lines = [textwrap.fill(text, _IGNORED_LENGTH, max_lines=1, placeholder="…") for text in texts[:_IGNORED_SHOWN]]
    if rest := texts[_IGNORED_SHOWN:]:
        lines.append(f"and {counted(len(rest), 'more passage')}")
    return ["Ignored:", *(f"  {line}" for line in lines)] if lines else []
