"""Kernel herding (Bae et al. 2024): pick the rows that cover most of what is not yet covered."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whichnext.arrays import (
    Array,
    Features,
    Positions,
    Scores,
    dense,
    is_sparse,
    products_with,
    side_by_side,
    squared_distances,
    squared_norms,
    stack,
    top,
)
from whichnext.blocks import BLOCK_CELLS, walk
from whichnext.errors import InputError
from whichnext.strategies.base import Selection, Strategy
from whichnext.strategies.context import Context
from whichnext.strategies.doubt.uncertainty import Margin

EXACT_ROWS = 10_000  # the work is quadratic, so a larger pool is sampled


@dataclass(frozen=True)
class Herding(Strategy):
    """Take the x that maximises Σ_z w(z)·max(k(z,x) - c(z), 0), where c(z) is z's cover so far.

    k is a Gaussian kernel. Its `length` is by default half the median distance between rows.
    w is 1, or if `weighted` the model's uncertainty: the margin score, or the deviation.
    """

    weighted: bool = False
    length: float | None = None
    goals = ("classify", "find", "regress")

    def __post_init__(self) -> None:
        if self.length is not None and not self.length > 0:
            raise InputError(f"Herding's length must be above 0, not {self.length!r}.")

    def select(self, context: Context, n: int) -> Selection:
        offered = context.candidates.sample(max(EXACT_ROWS, n), context.rng)
        population = context.candidates.population
        rows = context.candidates[offered]
        if len(population) > len(context.candidates):  # copies count, though one is on offer
            reference = population[population.sample(EXACT_ROWS, context.rng)]
        else:
            reference = rows
        weights = np.ones(reference.shape[0])
        if self.weighted:
            weights = _uncertainty(context.model, reference)
        picks, gains = herd(context.among(offered), n, reference, weights, self.length)
        return Selection(offered[picks], gains)


def herd(
    context: Context, n: int, reference: Features, weights: Scores, length: float | None = None
) -> tuple[Positions, Scores]:
    """The n candidates that add most to the weighted cover of `reference`, and what each adds."""
    Z, X = context.embed(reference), context.embed(context.candidates[:])
    kernel = _Gaussian(Z, X, length or _half_median_distance(Z, context.rng))
    seen = stack([context.labelled, context.pending])
    cover = kernel.nearest(context.embed(seen)) if seen.shape[0] else np.zeros(Z.shape[0])
    gains = kernel.mass(weights, cover, np.full(len(cover), np.inf))
    factors = context.weights()
    picks: list[int] = []
    scores = []
    for pick in range(n):
        worth = np.maximum(gains, 0) * (1 if factors is None else factors)
        worth[picks] = -1
        # Rounding lets the seed settle ties that are exact but for the order of summation.
        picks.append(top((worth / (worth.max() or 1)).round(5), 1, context.rng)[0])
        scores.append(worth[picks[-1]])
        if pick < n - 1:
            # Only the rows that this pick covers better change anyone's gain.
            wider = np.maximum(cover, kernel.nearest(X[picks[-1:]]))
            gains -= kernel.mass(weights, cover, wider)
            cover = wider
    return np.array(picks), np.array(scores)


class _Gaussian:
    """k(z, x) for rows z and candidates x: exp of one product, in single precision if large."""

    def __init__(self, Z: Features, X: Features, length: float) -> None:
        self.centre = None if is_sparse(Z) else Z.mean(axis=0)
        self.length = length
        self.dtype = np.float32 if Z.shape[0] > 256 else np.float64
        self.rows = self.prepare(Z, flipped=True)
        self.count, self.products = X.shape[0], products_with(self.prepare(X))

    def prepare(self, X: Features, flipped: bool = False) -> Features:
        """Rows (x, -|x|²/2, 1), whose product with a flipped (z, 1, -|z|²/2) is -|x - z|²/2."""
        X = (X if self.centre is None else dense(X) - self.centre) / self.length
        ends = np.column_stack([-squared_norms(X) / 2, np.ones(X.shape[0])])
        return side_by_side([X, ends[:, ::-1] if flipped else ends], self.dtype)

    def nearest(self, X: Features) -> Array:
        """Each z's largest kernel value over the rows of X."""
        products = products_with(self.prepare(X))
        parts = walk(
            lambda block: products(self.rows[block]).max(axis=1),
            self.rows.shape[0],
            max(BLOCK_CELLS // X.shape[0], 16),
        )
        return np.exp(np.concatenate(parts))

    def mass(self, weights: Scores, low: Array, high: Array) -> Array:
        """For each candidate x, Σ_z w(z)·(the part of k(z,x) between low(z) and high(z))."""
        live = np.flatnonzero((high > low) & (weights > 0))
        columns: list[Array] = [
            v[live, None].astype(self.dtype) for v in (low, high - low, weights)
        ]
        floor, room, w = columns

        def part(block: slice) -> Array:
            k = self.products(self.rows[live[block]])  # (some z, every x)
            np.exp(k, out=k)
            k -= floor[block]
            np.maximum(k, 0, out=k)
            return w[block, 0] @ np.minimum(k, room[block], out=k)

        return np.sum(
            walk(part, len(live), max(BLOCK_CELLS // self.count, 64)), axis=0, dtype=float
        )


def _half_median_distance(Z: Features, rng: np.random.Generator) -> float:
    some = Z[rng.permutation(Z.shape[0])[:200]]
    distances = squared_distances(some, some)[np.triu_indices(some.shape[0], 1)]
    distances = distances[distances > 1e-12]
    return float(np.sqrt(np.median(distances))) / 2 if len(distances) else 1.0


def _uncertainty(model: Any, X: Features) -> Scores:
    if model.task == "classify":
        return Margin().score(model, X)
    return model.predict(X, return_std=True)[1]
