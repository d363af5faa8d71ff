"""A Gaussian process that has seen data. Conditioning returns a new one."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, stack
from whichnext.models.gp.kernels import Against, Kernel
from whichnext.models.gp.likelihood import cholesky, inverse_factor

CACHE_CELLS = 2**16  # of a block's covariance with the data, so that every pass stays in cache
PANEL = 64  # columns of L⁻ᵀ multiplied at a time


@dataclass(frozen=True)
class Posterior:
    """Inputs are scaled and y is standardised. With K = L Lᵀ, everything follows from L⁻¹."""

    kernel: Kernel
    Z: Features  # (n, columns)
    whitener: Array  # (n, n) L⁻ᵀ, upper triangular
    whitened: Array  # (n,) L⁻¹ y
    dtype: type = np.float64

    @classmethod
    def of(cls, kernel: Kernel, Z: Features, y: Array, noise: Array) -> Posterior:
        whitener = inverse_factor(kernel.against(Z)(Z) + np.diag(noise)).T
        return cls(kernel, Z, whitener, y @ whitener)

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers get a copy without the cached functions, which cannot be sent."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def alpha(self) -> Array:
        """K⁻¹ y."""
        return self.whitener @ self.whitened

    @cached_property
    def cross(self) -> Against:
        """A -> its prior covariance with the data."""
        return self.kernel.against(self.Z, self.dtype)

    def mean(self, A: Features) -> Array:
        return np.concatenate([k @ self.alpha for k in self._blocks(A)])

    def mean_and_variance(self, A: Features) -> tuple[Array, Array]:
        alpha: Array = self.alpha.astype(self.dtype, copy=False)
        means, explained = [], []
        for k in self._blocks(A):
            means.append(k @ alpha)
            parts = (k[:, : len(panel)] @ panel for panel in self._panels)
            explained.append(sum(np.vecdot(part, part) for part in parts))
        variance = self.kernel.diagonal(A) - np.concatenate(explained)
        return np.concatenate(means, dtype=float), np.maximum(variance, 0, out=variance)

    def covariance(self, A: Features, B: Features) -> Array:
        right = self.cross(B) @ self.whitener
        left = right if A is B else self.cross(A) @ self.whitener
        covariance, start = left @ right.T, 0
        for prior in blocks_of(self.kernel.against(B, self.dtype), A, B.shape[0], self.dtype):
            block = covariance[start : (start := start + len(prior))]
            np.subtract(prior, block, out=block)
        return covariance

    def sample(self, A: Features, draws: int, rng: np.random.Generator) -> Array:
        """(draws, len(A)) joint draws."""
        covariance = self.covariance(A, A)
        covariance.flat[:: len(covariance) + 1] += 1e-10 * self.kernel.diagonal(A)
        return self.mean(A) + rng.standard_normal((draws, A.shape[0])) @ cholesky(covariance).T

    def condition(self, A: Features, y: Array | None, noise: float) -> Posterior:
        """Border L⁻¹ with the new rows, in O(n²) each. Without y, the mean stays as it is."""
        n, m = len(self.whitened), A.shape[0]
        V = self.cross(A) @ self.whitener  # (m, n)
        noises = np.maximum(noise, 1e-10 * self.kernel.diagonal(A))
        corner = inverse_factor(self.kernel.against(A)(A) - V @ V.T + np.diag(noises)).T
        whitener = np.zeros((n + m, n + m))
        whitener[:n, :n], whitener[n:, n:] = self.whitener, corner
        whitener[:n, n:] = -(self.whitener @ V.T) @ corner
        surprise = np.zeros(m) if y is None else (y - V @ self.whitened) @ corner
        whitened = np.append(self.whitened, surprise)
        return replace(self, Z=stack([self.Z, A]), whitener=whitener, whitened=whitened)

    def rough(self) -> Posterior:
        """In single precision, unless the data leave so little variance that it would be lost."""
        least = 1 / np.einsum("ij,ij->i", self.whitener, self.whitener).max()
        enough = least > 1e-3 * self.kernel.diagonal(self.Z).max()
        return replace(self, dtype=np.float32) if enough else self

    def leave_one_out(self, groups: Array | None = None) -> tuple[Array, Array]:
        """Each row's error (y - prediction) and variance with noise, had it been left out.

        Rows with the same number in `groups` are copies of one input, and leave together.
        """
        precision = np.einsum("ij,ij->i", self.whitener, self.whitener)
        error, variance = self.alpha / precision, 1 / precision
        for group in () if groups is None else np.flatnonzero(np.bincount(groups) > 1):
            rows = np.flatnonzero(groups == group)
            covariance = np.linalg.inv(self.whitener[rows] @ self.whitener[rows].T)
            error[rows], variance[rows] = covariance @ self.alpha[rows], covariance.diagonal()
        return error, variance

    @cached_property
    def _panels(self) -> list[Array]:
        """L⁻ᵀ without its zeros. BLAS's triangular product would hold the interpreter's lock."""
        n = len(self.whitened)
        edges = np.linspace(0, n, max(1, round(n / PANEL)) + 1).astype(int)
        return [
            np.ascontiguousarray(self.whitener[:stop, start:stop], self.dtype)
            for start, stop in pairwise(edges)
        ]

    def _blocks(self, A: Features) -> Iterator[Array]:
        return blocks_of(self.cross, A, len(self.whitened), self.dtype)


def blocks_of(against: Against, A: Features, width: int, dtype: type) -> Iterator[Array]:
    """`against(A)`, a few rows at a time. Each block overwrites the one before."""
    rows = max(64, CACHE_CELLS // max(width, 1))
    work: Array = np.empty((2, min(rows, A.shape[0]), width), dtype)
    for start in range(0, max(A.shape[0], 1), rows):
        block = A[start : start + rows]
        yield against(block, work[:, : block.shape[0]])
