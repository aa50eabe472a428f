"""Ratings: reading them as people export them, each class's mean and Net Promoter Score, and the classes' effects."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import hstack
from scipy.special import stdtrit

from owl_core.errors import OwlError
from owl_core.reporting.census import Census
from owl_core.reporting.matrices import Sparse, effective_size
from owl_core.reporting.regression import regress
from owl_core.reporting.report import Effect, Estimate, Line, Rated, Ratings, Side
from owl_core.reporting.sentiments import SentimentMatrices
from owl_core.reporting.sources import Base, Sources
from owl_core.reporting.values import CODES
from owl_core.results import Z_95
from owl_core.tables.columns import listed
from owl_core.tables.parsing import is_gap
from owl_core.utils.text import folded
from owl_core.utils.types import Flags, Floats, Ints

_ENDS = (5, 7, 10, 11, 20, 100)  # The usual scales end at these numbers.
_CODES = (*CODES, 66, 77, 88)
_SHORT_CODES = (8, 9)  # On a scale to 5, surveys write these for "don't know" and "refused".
_ENOUGH = 20  # So many ratings show which scale a file has.
_MOST_STRAYS = 0.02  # If no more than this share of the ratings is above 11, those are typing mistakes.
_MOST_UNREADABLE = 0.1

_NUMBER = r"\d+(?:[.,]\d+)?"
_OUT_OF = re.compile(rf"({_NUMBER})(?: ?stars?)? ?(?:/|out of|of|von|sur|de|su|van) ?({_NUMBER})")
_ALONE = re.compile(rf"(?:^(-)|^\D*?)({_NUMBER})\D*")
_NUMERALS = "zero one two three four five six seven eight nine ten"
_WORDS = {word: str(at) for at, word in enumerate(_NUMERALS.split())}
_WORD = re.compile(rf"^({'|'.join(_WORDS)})(?=$|[ -]stars?\b| out of )")
_NO_OPINION = re.compile(
    r"\b(?:don.?t know|do not know|not (?:sure|applicable|rated|asked|answered)|no (?:answer|opinion|rating|response)"
    r"|prefer not|refused|skipped|unrated|n/a)\b"
)

FEWEST_RATINGS = 5  # The mean of fewer would mislead, and could give away one person's rating.
_PROMOTER, _DETRACTOR = 9, 6  # A promoter gives at least the first, and a detractor at most the second.
_PSEUDO_COUNTS = np.array([0.75, 1.5, 0.75])  # Of detractors, passives and promoters, for the adjusted Wald interval.
# Where a class is seldom faulted, much of its criticism is misread praise, and so goes with a higher rating. The same
# holds the other way round. So a side that is less than this part of its class is never marked for a contrary effect.
_RARE_SIDE, _CONTRARY = 0.25, {("faulted", 1), ("praised", -1)}


@dataclass(frozen=True, eq=False)
class Scale:
    """Each row's rating, or NaN if it has none, and the ends of the scale."""

    column: str
    values: Floats
    low: float
    high: float
    notes: tuple[str, ...] = ()

    @property
    def fits_nps(self) -> bool:
        """Whether the ratings are whole numbers on a scale to 10, as the Net Promoter Score needs."""
        return self.low >= 0 and self.high == 10 and not np.nansum(self.values % 1)


def read_ratings(sources: Sources, name: str) -> Scale:
    """Read the ratings of all the rows of the files. A few unreadable cells are left out with a note."""
    cells = sources.column(name)
    codes, distinct = pd.factorize(cells.fillna(""))
    numbers, out_of, is_blank = np.array([_parsed(cell) for cell in distinct])[codes].T
    is_missing = (is_blank > 0) | is_gap(cells).to_numpy() | _are_codes(numbers)
    numbers[is_missing] = np.nan
    is_stray = (numbers > 11) & ((numbers > 11).sum() <= _MOST_STRAYS * (~is_missing).sum())
    is_bad = ~is_missing & (np.isnan(numbers) | (np.abs(numbers) > np.fmin(out_of, _ENDS[-1])) | is_stray)
    if is_bad.sum() > _MOST_UNREADABLE * (~is_missing).sum():
        raise OwlError(
            f"The column of ratings “{name}” has {listed(cell[:40] for cell in cells[is_bad].unique()[:3])} in "
            f"{sources.places(is_bad)}. A rating must be a number up to {_ENDS[-1]}, as in 4, 4/5, “4 stars” or "
            "“10 - Extremely likely”. Choose another column, or give each answer its number."
        )
    numbers[is_bad] = np.nan
    if np.isnan(numbers).all():
        raise OwlError(f"The column “{name}” has no ratings, only empty cells or missing-value codes. Choose another.")
    _refuse_mixed_scales(name, numbers, out_of, sources)
    notes = (f"The column “{name}” has an unreadable rating in {sources.places(is_bad)}.",) if is_bad.any() else ()
    least, most = np.nanmin(numbers), np.nanmax(np.fmax(numbers, out_of)[~np.isnan(numbers)])
    return Scale(name, numbers, min(math.floor(least), 1), most if least == -most else _end(most), notes)


def _parsed(cell: str) -> tuple[float, float, bool]:
    """Return a cell's number, the number that it is out of, and whether it says that there is no rating."""
    text = _WORD.sub(lambda word: _WORDS[word[0]], folded(cell).replace("−", "-"))
    if found := _OUT_OF.search(text):
        is_alone = not re.search(r"\d", text[: found.start()] + text[found.end() :])  # Otherwise it may be a date.
        return _number(found[1]) if is_alone else math.nan, _number(found[2]), False
    if _NO_OPINION.search(text):
        return math.nan, math.nan, True
    if found := _ALONE.fullmatch(text):
        return -_number(found[2]) if found[1] else _number(found[2]), math.nan, False
    return sum(map(cell.count, "★⭐*")) + cell.count("½") / 2 or math.nan, math.nan, False


def _number(digits: str) -> float:
    return float(digits.replace(",", "."))


def _are_codes(numbers: Floats) -> Flags:
    """Tell which numbers are missing-value codes. A small negative one is a rating only on a scale around zero."""
    is_listed = np.isin(numbers, _CODES)
    others = numbers[~is_listed & ~np.isnan(numbers)]
    high = others.max(initial=0)
    is_around_zero = high <= _ENDS[0] and 0 in others and -high in numbers and -1 in numbers
    is_off = (numbers < -high * is_around_zero) | (numbers > 2 * max(high, _ENDS[0]))
    is_low = others <= _ENDS[0]
    has_short_codes = (is_low | np.isin(others, _SHORT_CODES)).all() and is_low.sum() >= max(_ENOUGH, len(others) / 2)
    return np.asarray(is_listed & is_off | has_short_codes & np.isin(numbers, _SHORT_CODES))


def _end(highest: float) -> int:
    return next((end for end in _ENDS if highest <= end), math.ceil(highest))


def _refuse_mixed_scales(name: str, numbers: Floats, out_of: Floats, sources: Sources) -> None:
    by_file = pd.Series(numbers).groupby(sources.file_numbers())
    reached = by_file.max()[by_file.count() >= _ENOUGH]
    stated = set(out_of[~np.isnan(out_of + numbers)].tolist())
    ends = {*stated, *(_end(each) for each in reached if each > max(stated, default=0))}
    if len(ends) > 1:
        raise OwlError(
            f"The ratings in “{name}” are on different scales, to {' and to '.join(f'{end:g}' for end in sorted(ends))}"
            ", so they can't be averaged. Put them on one scale, or report on each part separately."
        )


def ratings_of(base: Base, lines: Sequence[Line], scale: Scale, mentions: SentimentMatrices | None) -> Ratings:
    """Relate the ratings to the lines, and to their praise and criticism if there are `mentions`."""
    values = scale.values[base.rows]
    weights = base.census.weights * ~np.isnan(values)
    if (overall := _rated(np.arange(len(values)), values, weights, scale)) is None:
        raise OwlError(
            f"Fewer than {FEWEST_RATINGS} of the texts to report on have a rating in the column “{scale.column}”. "
            "Choose another column, or more rows."
        )
    if mentions and 2 * weights[mentions.is_foreign].sum() > weights.sum():
        mentions = None  # The classes alone can speak for all the texts, and the sentiments for too few.
    return Ratings(
        scale.column,
        (scale.low, scale.high),
        overall,
        tuple(_rated(line.rows, values, weights, scale) for line in lines),
        tuple(effects_of(base.census, lines, values, mentions)),
    )


def effects_of(
    census: Census, lines: Sequence[Line], ratings: Floats, mentions: SentimentMatrices | None
) -> list[Effect]:
    """Return the effects of the classes, or of their praise and criticism, largest first. NaN is no rating."""
    own = [line for line in lines if line.label is not None and not line.is_parent]
    columns = [census.labels.index(line.label) for line in own]
    chances = census.sharpened(census.answers)[:, columns]
    weights = census.weights * ~np.isnan(ratings)
    sides: dict[Side | None, Sparse] = {None: chances}
    if mentions:
        weights = weights * ~mentions.is_foreign
        mixed = mentions.mixed[:, columns] / 2
        sides = {
            "praised": chances * (mentions.praised[:, columns] + mixed),
            "faulted": chances * (mentions.faulted[:, columns] + mixed),
        }
    design = hstack(list(sides.values()), format="csr")
    kinds = np.repeat(np.arange(len(sides)), len(own))
    fit = regress(design, np.nan_to_num(ratings), weights, kinds, exclusive=not census.evidence.multi_label)

    # A term is as common as its line's corrected share, times the part of that which is on its side.
    totals = census.weights @ design, census.weights @ chances
    found = []
    for term, figures, stands_out in zip(fit.terms.tolist(), fit.effects.T.tolist(), fit.stands_out, strict=True):
        line, side = own[term % len(own)], list(sides)[kinds[term]]
        split = line.sentiment
        part = getattr(split, side).estimate if side and split else totals[0][term] / totals[1][term % len(own)]
        mark = int(np.sign(figures[0]) * stands_out)
        if part < _RARE_SIDE and (side, mark) in _CONTRARY:
            mark = 0
        found.append(Effect(line.name, side, float(line.share.estimate * part), Estimate(*figures), mark))
    return sorted(found, key=lambda each: (not each.mark, -abs(each.size.estimate)))


def _rated(rows: Ints, values: Floats, weights: Floats, scale: Scale) -> Rated | None:
    rows = rows[weights[rows] > 0]
    if len(rows) < FEWEST_RATINGS:
        return None
    values, weights = values[rows], weights[rows] / weights[rows].sum()
    size, mean = max(float(effective_size(weights)), 2), float(weights @ values)
    # One more rating, a point away, keeps the interval open where a few texts happen to agree.
    variance = (weights**2 @ (values - mean) ** 2) * size / (size - 1) + 1 / size**2
    margin = float(stdtrit(size - 1, 0.975) * np.sqrt(variance))
    average = Estimate(mean, max(mean - margin, scale.low), min(mean + margin, scale.high))
    return Rated(len(rows), average, _net_promoter_score(values, weights, size) if scale.fits_nps else None)


def _net_promoter_score(values: Floats, weights: Floats, size: float) -> Estimate:
    """Return the percentage of promoters less that of detractors, with an adjusted Wald interval."""
    shares = np.bincount((values > _DETRACTOR) * 1 + (values >= _PROMOTER), weights, minlength=3)
    total = size + _PSEUDO_COUNTS.sum()
    detractors, _, promoters = (size * shares + _PSEUDO_COUNTS) / total
    score, centre = shares[2] - shares[0], promoters - detractors
    margin = Z_95 * np.sqrt((promoters + detractors - centre**2) / total)
    ends = min(centre - margin, score), max(centre + margin, score)
    return Estimate(*(100 * np.clip([score, *ends], -1, 1)).tolist())
