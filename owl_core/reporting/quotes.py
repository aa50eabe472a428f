"""Choosing the texts that a report quotes for each class: clear members that read well and differ from each other."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

import numpy as np

from owl_core.decision.near_copies import NEAR_COPY, copy_keys
from owl_core.preparation import may_name_someone, prepare
from owl_core.preparation.masking import excerpt
from owl_core.reporting.census import Census
from owl_core.reporting.report import Line, Report, Subject
from owl_core.utils.arrays import first_positions
from owl_core.utils.text import is_blank
from owl_core.utils.types import Floats, Ints

QUOTES = 3
QUOTE_LENGTH = 400  # A longer text is cut in print, and may lose the part that gave it its class.

_WITH_SPARES, _CANDIDATES = 10, 200
_MOST_READ = 30  # So many of the best texts are searched for ones that name nobody.
_CLEAR = 0.7  # Below this probability, a text is too often of another class to be printed.
_MOST_FALSE = 0.5  # If more of the texts that seem to have a class lack it, only certain ones are printed.
_SURENESS = 3  # In the ranking, a text's probability counts this many times as much as how central it is.
_ALIKE = 0.75  # Above this cosine, a second quote would only say the first again.
_PHRASE, _SENTENCE = 15, 30  # In UTF-8 bytes. Thirty make about five English words or ten Chinese characters.
_LEAD = 2  # A text that is shorter than a phrase needs this many more votes for its class than against it.
_NEIGHBOURS, _SEARCHED = 10, 5000
_RELATED = 0.5  # Below this cosine, a text's class tells nothing about another's.

Quoted = TypeVar("Quoted", Line, Subject)


def quotes(census: Census, texts: Sequence[str], vectors: Floats, lines: Sequence[Line]) -> list[tuple[str, ...]]:
    """Return each line's quotes, best first, and then some spares. A line without a clear member gets none.

    The lines' rows are positions in `census`, `texts` and `vectors`. No text illustrates two classes.
    """
    answers, is_unreliable = census.answers.tocsc(), census.false_discovery_rates() > _MOST_FALSE
    searched = np.unique(census.digests, return_index=True)[1][:_SEARCHED]
    found, printed = [], set[str]()
    for line in lines:
        if line.is_parent:
            found.append(tuple[str, ...]())
            continue
        column = census.labels.index(line.label)
        chances = answers[:, [column]].toarray().ravel()
        rows = line.rows[chances[line.rows] >= _CLEAR]
        if is_unreliable[column]:
            rows = rows[census.is_known[rows]]
        rows = rows[first_positions(census.digests[rows])][:_CANDIDATES]
        messages = {row: _message(texts[row]) for row in rows.tolist()}
        ranked = _best_first(rows, list(messages.values()), vectors, chances, searched)
        ranked = ranked[first_positions(copy_keys(messages[row] for row in ranked))]
        found.append(as_quotes((texts[row] for row in _varied(ranked, vectors)), printed))
        printed.update(found[-1][:QUOTES])
    return found


def as_quotes(texts: Iterable[str], taken: Container[str] = ()) -> tuple[str, ...]:
    """Turn the first of some ranked texts into distinct, masked quotes. Those that may name someone come last."""
    is_named: dict[str, bool] = {}
    for quote in map(excerpt, islice(texts, _MOST_READ)):
        if not is_blank(quote) and quote not in taken:
            is_named[quote] = may_name_someone(quote)
        if len(is_named) >= _WITH_SPARES and len(is_named) - sum(is_named.values()) >= QUOTES:
            break
    return tuple(sorted(is_named, key=is_named.__getitem__)[:_WITH_SPARES])


def swap_quotes(report: Report, unwanted: Iterable[str]) -> Report:
    """Put a spare quote in the place of each of these texts. Where no spare is left, the text is only removed."""
    for text in unwanted:
        lines = tuple(_without_phrases(_swapped(line, text), text) for line in report.lines)
        report = replace(report, lines=lines, subjects=tuple(_swapped(each, text) for each in report.subjects))
    return report


def _swapped(quoted: Quoted, text: str) -> Quoted:
    spare = (each for each in quoted.spare if each != text)
    typical = tuple(filter(None, (next(spare, "") if each == text else each for each in quoted.typical)))
    return replace(quoted, typical=typical, spare=tuple(spare))


def _without_phrases(line: Line, text: str) -> Line:
    """Drop an unwanted quote's phrases too, so that no part of it stays in the report."""
    if (split := line.sentiment) is None:
        return line
    praise, criticism = (tuple(each for each in side if each not in text) for side in (split.praise, split.criticism))
    return replace(line, sentiment=replace(split, praise=praise, criticism=criticism))


def _best_first(rows: Ints, messages: Sequence[str], vectors: Floats, chances: Floats, searched: Ints) -> Ints:
    """Rank whole sentences first, then texts that must be cut, then short ones.

    Among those, a text is better the surer its class is, and the nearer it lies to the centre of the candidates.
    """
    sizes = np.array([len(text.encode()) for text in messages])
    is_short = sizes < _SENTENCE
    is_cut = np.array([len(text) > QUOTE_LENGTH for text in messages], bool)
    centre = vectors[rows].sum(axis=0)
    merit = _SURENESS * chances[rows] + vectors[rows] @ centre / (np.linalg.norm(centre) or 1)
    votes = np.zeros(len(rows))
    votes[is_short] = _net_votes(vectors[rows[is_short]], vectors[searched], chances[searched])
    is_fit = votes >= _LEAD * (sizes < _PHRASE)
    order = np.lexsort((-merit, is_cut, is_short))
    return rows[order[is_fit[order]]]


def _net_votes(asked: Floats, others: Floats, chances: Floats) -> Floats:
    """For each asked text, count its nearest neighbours that have the class, less those that don't. Copies don't vote.

    An answer such as “Nothing.” can have a class because of its question, which the reader of a quote doesn't see.
    """
    cosines = asked @ others.T
    cosines[cosines > NEAR_COPY] = 0
    nearest = np.argsort(-cosines, axis=1, kind="stable")[:, :_NEIGHBOURS]
    is_related = np.take_along_axis(cosines, nearest, axis=1) > _RELATED
    return np.asarray(((2 * chances[nearest] - 1) * is_related).sum(axis=1))


def _varied(ranked: Ints, vectors: Floats) -> Iterator[int]:
    while len(ranked):
        yield (best := int(ranked[0]))
        ranked = ranked[1:][vectors[ranked[1:]] @ vectors[best] < _ALIKE]


def _message(text: str) -> str:
    """Return about what a quote of the text would say. It is much faster than `excerpt`, and serves for ranking."""
    return prepare(text) if "\n" in (text := text.strip()) else text
