"""Operations on the sparse matrices in which a row is a text, and a column is a label or a share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from owl_core.utils.types import Flags, Floats

Sparse = Any
"""A `scipy.sparse.csr_array`."""


def indicators(columns: Sequence[Sequence[int]], width: int) -> Sparse:
    """Return a matrix that has a row for each list of columns, with ones in those columns."""
    cells = np.array([at for each in columns for at in each], np.int64)
    return csr_array((np.ones(len(cells)), cells, np.cumsum([0, *map(len, columns)])), (len(columns), width))


def at_rows(matrix: Sparse, rows: Sequence[int], height: int) -> Sparse:
    """Spread a matrix's rows to these places in a taller one."""
    return csr_array(indicators([[row] for row in rows], height).T @ matrix)


def widened(matrix: Sparse, width: int) -> Sparse:
    """Add empty columns on the right."""
    return csr_array((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], width))


def sum_of(chances: Sparse, membership: Sparse) -> Sparse:
    """Return `texts × shares`: the probability of one of a share's labels, if they exclude each other.

    `chances` is `texts × labels`, and `membership` is `labels × shares`.
    """
    return csr_array(chances @ membership)


def any_of(chances: Sparse, membership: Sparse) -> Sparse:
    """Return `texts × shares`: the probability of at least one of a share's labels, if they are independent."""
    log_lacking = chances.copy()
    log_lacking.data = np.log(np.maximum(1 - log_lacking.data, 1e-300))
    return -sum_of(log_lacking, membership).expm1()


def touched(cells: Sparse, membership: Sparse) -> Flags:
    """Return `texts × shares`: whether any of a share's labels is among the cells. With no cells, it is one column."""
    return np.asarray((cells @ membership).toarray() > 0) if cells.nnz else np.zeros((cells.shape[0], 1), bool)


def column_sums(matrix: Sparse) -> Floats:
    return np.asarray(matrix.sum(axis=0))


def column_means(matrix: Sparse, weights: Floats) -> Floats:
    """Return the weighted mean of each column. `weights` has the matrix's shape, or one column that stands for all."""
    return np.asarray(column_sums(matrix.multiply(weights)) / one_if_zero(weights.sum(axis=0)))


def effective_size(weights: Floats) -> Floats:
    """Return how many unweighted rows would tell as much as these weights, or each column of them (Kish 1965)."""
    return np.asarray(weights.sum(axis=0) ** 2 / one_if_zero((weights**2).sum(axis=0)))


def one_if_zero(divisors: Floats) -> Floats:
    """Make sums safe to divide by, so that the mean of nothing is zero."""
    return np.where(divisors > 0, divisors, 1)
