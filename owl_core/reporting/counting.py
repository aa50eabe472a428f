"""Making the census of some texts or of a file: their answers, which of those are certain, and the known errors."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, diags_array

from owl_core.decision.judge import Judge, Ranking
from owl_core.evaluation.held_out import HeldOut, hold_out
from owl_core.evaluation.threshold import ENOUGH_COUNTER_EXAMPLES
from owl_core.reporting.census import Census, Evidence, positions
from owl_core.reporting.matrices import Sparse, at_rows, indicators
from owl_core.reporting.unfamiliar import Likeliest, unfamiliar
from owl_core.results import LEAST_LISTED, Decision
from owl_core.review.answers import top_of
from owl_core.review.kept_file import KeptFile
from owl_core.review.unkept_file import UnkeptFile
from owl_core.utils.arrays import ramp
from owl_core.utils.text import digests
from owl_core.utils.types import Flags, Floats, Ints, Progress

_ENOUGH_TESTED = 3000  # More held-out texts would hardly narrow the intervals.
_TRUST = 15  # Probabilities that nothing has tested are worth this many checked texts.
_TRUST_PER_PICKED = 0.1  # A text that was picked for being hard can't measure the errors, but it improves the fit.
# The assistant's labels improve the fit too, but its bias doesn't shrink with their number, so only this many count.
# They count for nothing at the first of these accuracies, and like picked texts from the second.
_MOST_ASSISTED, _ASSISTANT_ACCURACIES = 300, (0.5, 0.75)
_HIDDEN = 0.18  # Where no text of no class was ever shown, this share of the texts may have none unnoticed.
_HIDDEN_BY_GUESSES = 0.15  # Proposals miss the rarer subjects, so there it may be this much more.
# A class that was checked for less than this share of the texts was added later. The few texts that were checked for
# it were chosen for having it, so they don't show its errors.
_MOSTLY_CHECKED = 0.9


def census_of_texts(
    judge: Judge,
    texts: Sequence[str],
    vectors: Floats,
    decisions: Mapping[int, Decision],
    progress: Progress | None,
) -> Census:
    """Make the census of some texts. `decisions` maps the position of a text to what a person said about it."""
    positions(list(decisions), len(texts))  # This refuses a decision about a text that isn't there.
    ranking = judge.rank(texts, vectors, top_of(judge), progress)
    return census_of_ranking(judge, digests(texts), vectors.__getitem__, ranking, decisions, progress)


def census_of(file: KeptFile | UnkeptFile, fresh: bool = True, *, progress: Progress | None = None) -> Census:
    """Make a file's census from its stored answers. Unless `fresh`, those may be older than the examples."""
    answers = file.current_answers(progress) if fresh else file.latest_answers()
    while answers.classes != list((judge := Judge.of(file.store.snapshot())).memory.position):
        answers = file.current_answers(progress)

    def vectors_of(rows: Ints) -> Floats:
        return file.vectors(judge.model.encoder, rows.tolist())

    return census_of_ranking(judge, file.digests, vectors_of, answers.ranking, file.decisions, progress)


def census_of_ranking(
    judge: Judge,
    hashes: Ints,
    vectors_of: Callable[[Ints], Floats],
    ranking: Ranking,
    decisions: Mapping[int, Decision],
    progress: Progress | None,
) -> Census:
    """Make the census of texts that this judge has ranked. `hashes` are their digests.

    `vectors_of` returns the vectors of some rows, so that those of a large file needn't all be read.
    """
    found = hold_out(judge, enough=_ENOUGH_TESTED, progress=progress)
    count, none = len(hashes), len(judge.memory.classes)
    position = {label: at for at, label in enumerate([*judge.memory.position, None])}
    decided = {
        row: sorted(position.setdefault(label, len(position)) for label in each.labels or [None])
        for row, each in decisions.items()
    }
    blank = {row: [none] for row in np.flatnonzero(ranking.candidates[:, 0] < 0).tolist()}
    stored = _stored_labels(judge, hashes)
    known, width = blank | stored | decided, len(position)
    is_known, given = np.isin(np.arange(count), list(known)), _answers(judge, ranking, width)

    # A stored text stays open for the classes that it wasn't checked for, unless a decision says something else.
    as_stored = [row for row, labels in stored.items() if decided.get(row, labels) == labels]
    unchecked = _unchecked(judge, hashes, np.array(as_stored, np.int64), width)
    certain = at_rows(indicators(list(known.values()), width), list(known), count)
    answers = (diags_array(~is_known * 1.0) @ given + given * unchecked).maximum(certain)

    sampled = [row for row, each in decisions.items() if each.sampled and not each.partial]
    held_out = _answers(judge, found.answers, width)
    is_sampled, first_answers = _random_checks(found, held_out, hashes, given, sampled, stored)
    census = Census(
        labels=list(position),
        evidence=_evidence(judge, found.independent, hashes[~is_known]),
        digests=hashes,
        weights=np.ones(count),
        answers=answers,
        is_known=is_known,
        unchecked=unchecked,
        is_sampled=is_sampled,
        first_answers=first_answers,
        could_be_sampled=np.full(count, is_sampled.any()),
        unfamiliar=np.zeros(count),
    )
    rows = _likeliest(census, ranking, given, is_left_out=is_known)
    examples = _likeliest(census, found.answers, held_out, is_left_out=found.is_picked)
    return replace(census, unfamiliar=unfamiliar(hashes, rows, vectors_of, examples, found.vectors))


def _likeliest(census: Census, ranking: Ranking, answers: Sparse, is_left_out: Flags) -> Likeliest:
    """Return the likeliest class of each ranked text. Those that the census counts under no class are left out too."""
    has_class = census.sharpened(answers)[:, : census.labels.index(None)].sum(axis=1) > 0
    return Likeliest(np.where(has_class & ~is_left_out, ranking.candidates[:, 0], -1), ranking.chances[:, 0])


def _stored_labels(judge: Judge, hashes: Ints) -> dict[int, list[int]]:
    """Map each row that repeats a checked text to the positions of its labels. Conflicting labels settle nothing."""
    counter_examples = np.flatnonzero(judge.is_checked_counter_example(hashes)).tolist()
    examples = {row: its for row, its in judge.checked_holders(hashes).items() if judge.multi_label or len(its) == 1}
    return {row: [len(judge.memory.classes)] for row in counter_examples} | examples


def _random_checks(
    found: HeldOut, held_out: Sparse, hashes: Ints, given: Sparse, sampled: Sequence[int], stored: Container[int]
) -> tuple[Flags, Sparse]:
    """Mark the `sampled` rows that show the error, and return their answers from a fit that didn't know them.

    A row that hasn't been learned keeps its `given` answer. One that has been learned needs its `held_out` answer.
    """
    rows, tested = np.arange(len(hashes)), {digest: at for at, digest in enumerate(digests(found.texts).tolist())}
    learned = [row for row in sampled if hashes[row] in tested]
    is_fresh = np.isin(rows, [row for row in sampled if row not in stored and hashes[row] not in tested])
    of_learned = held_out[[tested[hashes[row]] for row in learned]]
    first_answers = diags_array(is_fresh * 1.0) @ given + at_rows(of_learned, learned, len(rows))
    return is_fresh | np.isin(rows, learned), first_answers


def _evidence(judge: Judge, found: HeldOut, open_rows: Ints) -> Evidence:
    """Gather the held-out texts that show the errors: all but those that were picked by their answers.

    `open_rows` are the digests of the rows whose classes must be estimated.
    """
    usual, picked = np.flatnonzero(~found.is_picked), int(found.is_picked.sum())
    holds, checked = found.holds[usual], found.checked[usual]
    unchecked = ~checked | (checked.sum(axis=0) < _MOSTLY_CHECKED * len(checked))
    counts = np.array([judge.examples_of(seen) for seen in judge.memory.classes]).reshape(-1, 2)  # Checked, guessed.
    guesses, assistant, examples = judge.guesses, judge.assistant, max(int(counts.sum()), 1)
    assisted = sum(guesses.is_assistants(id, digest) for digest, ids in guesses.assistant_labels.items() for id in ids)
    guessed = float(counts[:, 1].sum() - assisted) / examples
    teaching = sum(guesses.assistants_among(seen).sum() for seen in judge.memory.classes)
    teaching += guesses.assistants_among(judge.counter_examples).sum()
    like_picked = min(int(teaching), _MOST_ASSISTED) * ramp(assistant.accuracy, *_ASSISTANT_ACCURACIES)
    answered = np.isin(open_rows, np.fromiter(guesses.assistant_labels, np.int64)).sum() / max(len(open_rows), 1)
    lack_of_counter_examples = max(1 - holds[:, -1].sum() / ENOUGH_COUNTER_EXAMPLES, 0)
    return Evidence(
        digests(found.texts)[usual],
        _answers(judge, found.answers, holds.shape[1])[usual],
        csr_array(holds, dtype=float),
        csr_array(unchecked, dtype=float),
        judge.multi_label,
        trust=_TRUST + _TRUST_PER_PICKED * (picked + like_picked),
        hidden=lack_of_counter_examples * (_HIDDEN + _HIDDEN_BY_GUESSES * guessed),
        spurious=judge.memory.is_frame * _TRUST / (_TRUST + len(found) + like_picked),
        picked=picked,
        guessed=guessed,
        assisted=assistant.weight * assisted / examples,
        answered=assistant.weight * float(answered),
    )


def _answers(judge: Judge, ranking: Ranking, width: int) -> Sparse:
    """Turn a ranking into `texts × labels`. Only the classes that a kept file would store count."""
    candidates, chances = ranking.candidates[:, : top_of(judge)], ranking.chances[:, : top_of(judge)]
    listed = chances * (chances > (LEAST_LISTED if judge.multi_label else 0))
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
