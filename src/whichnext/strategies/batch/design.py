"""A batch that pins down a rough function over some rows, whatever the labels turn out to be."""

import numpy as np

from whichnext.arrays import Array, Features, Positions, Scores, squared_distances, stack, top
from whichnext.strategies.batch.nearest import Centres
from whichnext.strategies.batch.shortlist import best

MOST_PICKS = 400  # the work grows with their cube
MOST_SEEN = 1500  # the nearest of the labelled and pending rows, which the design allows for
STRETCH, NOISE, CONSTANT = 2.0, 0.1, 0.3  # k = exp(-√(STRETCH·d² / mean d²)) + CONSTANT


def design(
    Z: Features, seen: Features, importance: Scores, worth: Scores, n: int, rng: np.random.Generator
) -> tuple[Positions, Scores]:
    """Greedily, the n rows of Z that most reduce a Gaussian process's mean variance over Z.

    The mean is weighted by `importance`, and each row's gain is multiplied by its `worth`.
    """
    from scipy.linalg.blas import sger

    covariance = _covariance(Z, seen, rng)
    importance = ((importance + 1e-9) / (importance + 1e-9).sum()).astype(np.float32)
    picks: list[int] = []
    scores = []
    squares = np.square(covariance) @ importance
    for _ in range(n):
        variance = covariance.diagonal().clip(min=0) + NOISE
        gains = squares.clip(min=0) / variance * worth
        gains[picks] = -1
        picks.append(best(gains, rng))
        scores.append(gains[picks[-1]])
        row = covariance[picks[-1]] / np.sqrt(variance[picks[-1]])
        weighted = row * importance  # multiplied out, the update needs one product, not a pass
        squares += row * (row * (row @ weighted) - 2 * (covariance @ weighted))
        covariance = sger(-1.0, row, row, a=covariance.T, overwrite_a=True).T
    return np.array(picks), np.array(scores)


def _covariance(Z: Features, seen: Features, rng: np.random.Generator) -> Array:
    from scipy.linalg import cholesky, solve_triangular

    some = stack([rows[:: rows.shape[0] // 100 + 1] for rows in (Z, seen)])
    stretch = STRETCH / (float(squared_distances(some, some).mean()) or 1.0)

    def kernel(A: Features, B: Features) -> Array:
        return np.exp(-np.sqrt(stretch * squared_distances(A, B))) + CONSTANT

    covariance = kernel(Z, Z)
    np.fill_diagonal(covariance, 1 + CONSTANT)
    if seen.shape[0] > MOST_SEEN:
        seen = seen[top(-Centres(Z).nearest(seen), MOST_SEEN, rng)]
    if seen.shape[0]:
        factor = cholesky(kernel(seen, seen) + NOISE * np.eye(seen.shape[0]), lower=True)
        known = solve_triangular(factor.astype(np.float32), kernel(seen, Z), lower=True)
        covariance -= known.T @ known
    return np.ascontiguousarray(covariance, dtype=np.float32)
