"""Fitting a multi-label workspace to its own texts, from each one's exact leave-one-out scores.

Texts are taken in the order of their digests, so the result depends only on what the workspace holds.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from owl_core.decision import multi_label
from owl_core.decision.correction import NEVER_FAR
from owl_core.decision.multi_label import OF_TERMS, OF_VECTORS, MultiLabelFit, term_tables
from owl_core.decision.ridges import NEIGHBOURS, gaussian, inverse_root, rarity_of, sharpness_for
from owl_core.memory import Checks, Memory, SeenClass, StoredTexts
from owl_core.utils.arrays import ramp, sigmoid, top_values, unit
from owl_core.utils.text import name_as_text
from owl_core.utils.types import Flags, Floats, Ints

_MOST_TEXTS, _MOST_CHARACTERS = 3000, 2_000_000  # The kernel's cost is cubic.
_KEPT_OF_EACH = 10  # Examples of every class that are in the fit, however many texts there are.
_TEXTS, _TYPICAL_SIZE = (10, 100), (2, 6)  # From the matcher alone to the fit alone.
_PENALTY, _PULL, _BIAS_PULL = 0.5, 0.1, 3.0
_ERRORS = 0.02, 0.1  # One less the held-out F1, from no overlap to full overlap.
_FAR = 0.02  # The share of the texts themselves that pass for far from all.
_WELL_CHECKED = 200  # texts
_CONTRASTS = 10  # Examples of other classes that a class was checked against.
_GUESSES, _HEAD_START, _NEW_SPREAD = 2, 1.0, 0.03


@dataclass(frozen=True)
class _Texts:
    prepared: list[str]
    vectors: Floats
    holds: Flags
    """`texts × classes`, as `checked` is."""
    checked: Flags

    @classmethod
    def of(cls, memory: Memory, counter_examples: StoredTexts, checks: Checks) -> Self:
        """Texts that read the same are one, so that none is held out while its twin stays in."""
        groups: list[SeenClass | StoredTexts] = [seen for seen in memory.classes if not seen.provisional]
        groups += [counter_examples] if counter_examples.texts else []
        every = np.unique(np.concatenate([np.empty(0, np.int64), *(group.digests for group in groups)]))
        first = [np.sort(group.digests)[:_KEPT_OF_EACH] for group in groups]
        wanted = np.unique(np.concatenate([every[:_MOST_TEXTS], *first]))
        found = {
            int(group.digests[row]): (group.prepared[row], group.vectors[row])
            for group in groups
            for row in np.flatnonzero(np.isin(group.digests, wanted)).tolist()
        }
        distinct, characters, is_first = dict[str, int](), 0, set(np.concatenate([every[:0], *first]).tolist())
        for digest in wanted.tolist():
            text, _ = found[digest]
            if (characters := characters + len(text)) < _MOST_CHARACTERS or digest in is_first:
                distinct.setdefault(text, digest)
        digests = np.array(list(distinct.values()), np.int64)
        holds = np.stack([np.isin(digests, seen.digests[: seen.examples]) for seen in memory.classes], axis=1)
        vectors = np.array([found[digest][1] for digest in distinct.values()])
        return cls(list(distinct), vectors, holds, holds | checks.table(digests, memory.classes))


def multi_label_fit(memory: Memory, counter_examples: StoredTexts, checks: Checks) -> MultiLabelFit | None:
    """Return None where the matcher is best left as it is: with few examples, or few that lack a class."""
    texts = _Texts.of(memory, counter_examples, checks)
    holds, checked, support, sizes = texts.holds, texts.checked, texts.vectors, texts.holds.sum(axis=0)
    # A class that few texts were checked for can't show how scores and truth go together. It borrows that.
    is_new = (1 - checked.mean(axis=0) if len(holds) else 0) * np.interp(checked.sum(0), (20, _WELL_CHECKED), (1, 0))
    evidence = checked * (1 - is_new) * _is_contrasted(holds, checked)
    trust = min(ramp(len(holds), *_TEXTS), ramp(sizes @ sizes / max(1, sizes.sum()), *_TYPICAL_SIZE))
    if not trust or not (evidence * holds).any():
        return None

    terms, uses = np.unique(np.hstack([found for _, found in multi_label.terms_of(texts.prepared)]), return_counts=True)
    rarity, sharpness, cosines = rarity_of(uses, len(holds)), sharpness_for(support), support @ support.T
    words, grams = term_tables(texts.prepared, terms, rarity)
    nearness = top_values(cosines, 1 + NEIGHBOURS)[:, 1:].mean(axis=1)
    both = words + grams
    kernel = OF_VECTORS * gaussian(cosines, sharpness) + OF_TERMS * (both @ both.T).toarray()
    root = inverse_root(kernel + _PENALTY * np.eye(len(kernel), dtype=kernel.dtype))
    leverage = np.einsum("ij,ij->i", root, root)[:, None]
    names, name_terms = _names(memory, terms, rarity)
    by_name = multi_label.name_scores(support, grams, support, names, name_terms, rarity)

    def held_out(targets: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the ridge's weights, the means and spreads, and the features of each text left out."""
        shares = targets.mean(axis=0)
        dual = root @ (root.T @ (targets - shares).astype(root.dtype))
        scores = np.stack([targets - dual / leverage, by_name[0]])
        means, spreads = scores.mean(axis=1), scores.std(axis=1) + 0.01
        spreads[0] += _NEW_SPREAD * is_new  # A few examples vary so little that any likeness would stand out.
        return dual, means, spreads, multi_label.features(scores[0], *by_name, shares, means, spreads)

    # Where a text wasn't checked for a class, the fit's own guess stands in, and is improved twice.
    targets = np.where(checked, holds, (1 - is_new) * sizes / np.maximum(checked.sum(axis=0), 1))
    dual, means, spreads, table = held_out(targets)
    weights, biases = _logistic(table, holds, evidence)
    biases = biases + _HEAD_START * is_new * np.minimum(sizes / _KEPT_OF_EACH, 1)
    for _ in range(0 if checked.all() else _GUESSES):
        targets = np.where(checked, holds, sigmoid(table @ weights + biases))
        dual, means, spreads, table = held_out(targets)

    given = table @ weights + biases > 0
    errors = (evidence * (given != holds)).sum() / (evidence * (given * 1.0 + holds)).sum()
    return MultiLabelFit(
        support=support,
        holds=holds.astype(np.float16),
        sharpness=sharpness,
        of_support=OF_VECTORS * dual,
        terms=terms,
        rarity=rarity,
        of_terms=(OF_TERMS * both.T @ dual).astype(np.float32),
        shares=targets.mean(axis=0),
        names=names,
        name_terms=name_terms,
        means=means,
        spreads=spreads,
        weights=weights,
        biases=biases,
        trust=np.array(trust),
        overlap=np.array(trust * ramp(errors, *_ERRORS)),
        far_below=np.array(min(np.quantile(nearness, _FAR), NEVER_FAR)),
    )


def _is_contrasted(holds: Flags, checked: Flags) -> Flags:
    """Mark the classes that enough texts lack. Counter-examples alone would teach that any real text has them all."""
    lacks, of_others = checked & ~holds, ~holds & holds.any(axis=1, keepdims=True)
    is_enough = (lacks & of_others).sum(axis=0) >= np.minimum(of_others.sum(axis=0), _CONTRASTS)
    return np.asarray(lacks.any(axis=0) & is_enough)


def _names(memory: Memory, terms: Ints, rarity: Floats) -> tuple[Floats, Ints]:
    """Return what sets each name's vector apart from the others', and the n-grams that it has."""
    vectors = np.array([seen.name_vector for seen in memory.classes])
    is_named = vectors.any(axis=1, keepdims=True)
    directions = unit(vectors - vectors.sum(axis=0) / max(2, is_named.sum())) * is_named
    _, grams = term_tables([name_as_text(seen.name) for seen in memory.classes], terms, rarity)
    classes, columns = grams.nonzero()
    return directions.T, np.stack([columns, classes]).astype(np.int64)


def _logistic(table: Floats, truth: Flags, evidence: Floats) -> tuple[Floats, Floats]:
    """Return weights that all classes share and a bias for each, both drawn toward zero, by Newton's method."""
    flat, weights, biases = table.reshape(-1, table.shape[2]), np.zeros(table.shape[2]), np.zeros(table.shape[1])
    for _ in range(40):
        chances = sigmoid(table @ weights + biases)
        errors, slopes = evidence * (chances - truth), evidence * chances * (1 - chances)
        curvature = (flat * slopes.reshape(-1, 1)).T @ flat + _PULL * np.eye(len(weights))
        gradient, of_biases = flat.T @ errors.ravel() + _PULL * weights, errors.sum(axis=0) + _BIAS_PULL * biases
        coupling, stiffness = np.einsum("tc,tcf->cf", slopes, table), slopes.sum(axis=0) + _BIAS_PULL
        eliminated = coupling.T / stiffness  # Each bias is solved for first, since its block is diagonal.
        step = np.linalg.solve(curvature - eliminated @ coupling, gradient - eliminated @ of_biases)
        if (largest := np.abs(flat @ step).max()) < 1e-4:
            break
        scale = min(1, 6 / largest)
        weights, biases = weights - scale * step, biases - scale * (of_biases - coupling @ step) / stiffness
    return weights, biases
