"""The posterior for many rows, through inducing points (Titsias 2009), in time linear in rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import lapack, solve_triangular

from whichnext import seeds
from whichnext.arrays import Array, Features, stack
from whichnext.blocks import map_blocks, walk
from whichnext.models.gp.kernels import Kernel
from whichnext.models.gp.likelihood import cholesky, inverse_factor
from whichnext.models.gp.posterior import Posterior

EXACT_ROWS = 4000  # up to this many, the exact posterior takes about a second
INDUCING = 1024
CONTENDERS = 3 * INDUCING  # rows among which the inducing points are chosen
BLOCK = 512


def posterior_of(kernel: Kernel, Z: Features, y: Array, noise: Array) -> Posterior:
    return (Posterior if len(y) <= EXACT_ROWS else SparsePosterior).of(kernel, Z, y, noise)


@dataclass(frozen=True)
class SparsePosterior(Posterior):
    """What all rows say is put as if the inducing points alone had been observed.

    `Z` holds those points, so predicting, sampling and conditioning are the exact posterior's.
    """

    basis: Any = None  # a `Posterior` that has seen the inducing points without noise
    data: Any = None  # all rows, their y and their noise

    @classmethod
    def of(cls, kernel: Kernel, Z: Features, y: Array, noise: Array) -> SparsePosterior:
        points = _inducing(kernel, Z)
        size = points.shape[0]
        basis = Posterior.of(kernel, points, np.zeros(size), 1e-10 * kernel.diagonal(points))
        # With v(x) = L⁻¹k(x), the process is v·w with w ~ Normal(0, I): a linear regression.
        sums = _sums(basis, Z, y, noise)
        root = inverse_factor(np.eye(size) + sums[:-1, :-1])
        mean = root.T @ (root @ sums[:-1, -1])
        # The data explain vᵀ(I - Cov w)v of the variance. An upper factor of that matrix keeps the
        # whitener triangular.
        upper = cholesky((np.eye(size) - root.T @ root)[::-1, ::-1].copy())[::-1, ::-1]
        whitened = solve_triangular(upper, mean)
        return cls(
            kernel, points, basis.whitener @ upper, whitened, basis=basis, data=(Z, y, noise)
        )

    def condition(self, A: Features, y: Array | None, noise: float) -> Posterior:
        """The new rows join the inducing points, so the variance falls there as it should."""
        Z, values, noises = self.data
        data = (
            stack([Z, A]),
            np.append(values, self.mean(A) if y is None else y),
            np.append(noises, np.full(A.shape[0], noise)),
        )
        seen: Any = super().condition(A, y, noise)
        return replace(seen, basis=self.basis.condition(A, None, 0.0), data=data)

    def leave_one_out(self, groups: Array | None = None) -> tuple[Array, Array]:
        Z, y, noise = self.data

        def moments(A: Features) -> Array:
            return np.column_stack([*self.mean_and_variance(A), self.basis.mean_and_variance(A)[1]])

        mean, variance, unseen = map_blocks(moments, Z, 4 * BLOCK).T
        groups = np.arange(len(y)) if groups is None else groups
        leverage = (variance - unseen) / noise
        kept = np.clip(1 - np.bincount(groups, leverage)[groups], 1e-6, 1)
        pull = np.bincount(groups, leverage * (y - mean))[groups]
        return y - mean + pull / kept, noise * (1 + leverage / kept) + unseen


def _inducing(kernel: Kernel, Z: Features) -> Features:
    """Each is the row that the earlier ones explain least, which is how pivoted Cholesky picks."""
    rows = Z[seeds.generator(0, "inducing").permutation(Z.shape[0])[:CONTENDERS]]
    K = map_blocks(kernel.against(rows), rows, 64)
    _, pivots, rank, _ = lapack.dpstrf(K.T, tol=1e-8 * K.diagonal().mean(), overwrite_a=True)
    return rows[pivots[: min(max(rank, 1), INDUCING)] - 1]


def _sums(basis: Posterior, Z: Features, y: Array, noise: Array) -> Array:
    """Σ uuᵀ/noise for u = (v, y), in a fixed number of parts so that memory does not grow."""

    def part(rows: slice) -> Array:
        total = np.zeros((len(basis.whitened) + 1,) * 2)
        for start in range(rows.start, rows.stop, BLOCK):
            block = slice(start, min(start + BLOCK, rows.stop))
            U = np.column_stack([basis.cross(Z[block]) @ basis.whitener, y[block]])
            deviations = np.sqrt(noise[block].clip(min=1e-9))
            U /= deviations[:, None]
            total += U.T @ U
        return total

    return np.sum(walk(part, len(y), max(-(-len(y) // 8), BLOCK)), axis=0)
