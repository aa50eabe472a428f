"""Making the census of some texts or of a file: their answers, which of those are certain, and the known errors."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse import csr_array, diags_array

from owl_core.decision.judge import Judge, Ranking
from owl_core.evaluation.held_out import HeldOut, hold_out
from owl_core.evaluation.threshold import ENOUGH_COUNTER_EXAMPLES
from owl_core.reporting.estimator import Sparse
from owl_core.reporting.shares import Census, Evidence, positions, table_of
from owl_core.results import LEAST_LISTED, Decision
from owl_core.review.answers import top_of
from owl_core.review.kept_file import KeptFile
from owl_core.review.unkept_file import UnkeptFile
from owl_core.utils.text import digests
from owl_core.utils.types import Floats, Ints, Progress

_ENOUGH_TESTED = 3000  # More held-out texts would hardly narrow the intervals.
_TRUST = 15  # Probabilities that nothing has tested are worth this many checked texts.
_TRUST_PER_PICKED = 0.1  # A text that was picked for being hard can't measure the errors, but it improves the fit.
_HIDDEN = 0.18  # Where no text of no class was ever shown, this share of the texts may have none unnoticed.
_HIDDEN_BY_GUESSES = 0.15  # Proposals miss the rarer subjects, so there it may be this much more.
_MOSTLY_CHECKED = 0.9


def census_of_texts(
    judge: Judge,
    texts: Sequence[str],
    vectors: Floats,
    decisions: Mapping[int, Decision],
    progress: Progress | None,
) -> Census:
    positions(list(decisions), len(texts))
    ranking = judge.rank(texts, vectors, top_of(judge), progress)
    return census_of_ranking(judge, digests(texts), ranking, decisions, progress)


def census_of(file: KeptFile | UnkeptFile, fresh: bool = True, *, progress: Progress | None = None) -> Census:
    """Make a file's census from its stored answers. Unless `fresh`, those may be older than the examples."""
    answers = file.current_answers(progress) if fresh else file.latest_answers()
    while answers.classes != list((judge := Judge.of(file.store.snapshot())).memory.position):
        answers = file.current_answers(progress)
    return census_of_ranking(judge, file.digests, answers.ranking, file.decisions, progress)


def census_of_ranking(
    judge: Judge, hashes: Ints, ranking: Ranking, decisions: Mapping[int, Decision], progress: Progress | None
) -> Census:
    """Make the census of texts that this judge has ranked. `hashes` are their digests."""
    found, none = hold_out(judge, enough=_ENOUGH_TESTED, progress=progress), len(judge.memory.classes)
    position = {label: at for at, label in enumerate([*judge.memory.position, None])}
    stored = {row: [none] for row in np.flatnonzero(judge.is_checked_counter_example(hashes)).tolist()}
    stored |= {row: its for row, its in judge.checked_holders(hashes).items() if judge.multi_label or len(its) == 1}
    decided = {
        row: sorted(position.setdefault(label, len(position)) for label in each.labels or [None])
        for row, each in decisions.items()
    }
    known = {row: [none] for row in np.flatnonzero(ranking.candidates[:, 0] < 0).tolist()} | stored | decided
    rows, width = np.arange(len(hashes)), len(position)
    is_known, given = np.isin(rows, list(known)), _answers(judge, ranking, width)
    # A stored text stays open for the classes that it wasn't checked for, unless a decision says something else.
    as_stored = [row for row, its in stored.items() if decided.get(row, its) == its]
    unchecked = _unchecked(judge, hashes, np.array(as_stored, np.int64), width)
    sure = _at_rows(table_of(list(known.values()), width), list(known), len(rows))
    answers = (diags_array(~is_known * 1.0) @ given + given * unchecked).maximum(sure)

    # A random check shows the error only beside an answer that didn't know it.
    tested = {digest: at for at, digest in enumerate(digests(found.texts).tolist())}
    sampled = [row for row, each in decisions.items() if each.sampled and not each.partial]
    learned = [row for row in sampled if hashes[row] in tested]
    is_fresh = np.isin(rows, [row for row in sampled if row not in stored and hashes[row] not in tested])
    held_out = _answers(judge, found.answers, width)[[tested[hashes[row]] for row in learned]]
    first_answers = diags_array(is_fresh * 1.0) @ given + _at_rows(held_out, learned, len(rows))
    is_sampled = is_fresh | np.isin(rows, learned)
    return Census(
        list(position),
        _evidence(judge, found.independent),
        hashes,
        np.ones(len(rows)),
        answers,
        is_known,
        unchecked,
        is_sampled,
        first_answers,
        np.full(len(rows), is_sampled.any()),
    )


def _evidence(judge: Judge, found: HeldOut) -> Evidence:
    """Gather the held-out texts that show the errors: all but those that were picked by their answers."""
    usual = np.flatnonzero(~found.is_picked)
    holds, checked = found.holds[usual], found.checked[usual]
    # The few texts that were checked for a later class were chosen for having it, so they show nothing.
    unchecked = ~checked | (checked.sum(axis=0) < _MOSTLY_CHECKED * len(checked))
    sizes = np.array([judge.examples_of(seen) for seen in judge.memory.classes]).reshape(-1, 2)
    guessed = float(sizes[:, 1].sum() / max(sizes.sum(), 1))
    unshown = max(1 - holds[:, -1].sum() / ENOUGH_COUNTER_EXAMPLES, 0)
    return Evidence(
        digests(found.texts)[usual],
        _answers(judge, found.answers, holds.shape[1])[usual],
        csr_array(holds, dtype=float),
        csr_array(unchecked, dtype=float),
        judge.multi_label,
        trust=_TRUST + _TRUST_PER_PICKED * (len(found) - len(usual)),
        hidden=unshown * (_HIDDEN + _HIDDEN_BY_GUESSES * guessed),
        guessed=guessed,
    )


def _answers(judge: Judge, ranking: Ranking, width: int) -> Sparse:
    """Turn a ranking into `texts × labels`. Only the classes that a kept file would store count."""
    candidates, chances = ranking.candidates[:, : top_of(judge)], ranking.chances[:, : top_of(judge)]
    listed = chances * (chances > LEAST_LISTED * judge.multi_label)
    cells = np.column_stack([listed, ranking.unknown]).astype(float).clip(0, 1)
    columns = np.column_stack([candidates, np.full(len(cells), len(judge.memory.classes))])
    rows, places = np.nonzero(cells)
    return csr_array((cells[rows, places], (rows, columns[rows, places])), (len(cells), width))


def _unchecked(judge: Judge, hashes: Ints, stored: Ints, width: int) -> Sparse:
    """Return `texts × labels`, with a one for each class that a stored text wasn't checked for."""
    if judge.checks is None:
        return csr_array((len(hashes), width))
    rows, columns = np.nonzero(~judge.checks.table(hashes[stored], judge.memory.classes))
    return csr_array((np.ones(len(rows)), (stored[rows], columns)), (len(hashes), width))


def _at_rows(table: Sparse, rows: Sequence[int], height: int) -> Sparse:
    """Spread a table's rows to these places in a taller one."""
    return csr_array(table_of([[row] for row in rows], height).T @ table)
