"""Covariance between rows, at given hyperparameters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from whichnext.arrays import Array, Features, is_sparse, squared_distances, squared_norms
from whichnext.models.gp.profiles import Profile

# (W, α) -> for each parameter t, with D = dK/dt: Σ W∘D, shape (p,), and Dα, shape (n, p).
Derivatives = Callable[[Array, Array], tuple[Array, Array]]


class Against(Protocol):
    def __call__(self, A: Features, work: Array | None = None) -> Array:
        """k(A, B). A loop lends `work` (2, len(A), len(B)): fresh pages cost more than the sums."""


class Kernel(Protocol):
    def against(self, B: Features, dtype: type = np.float64) -> Against:
        """A -> k(A, B), shape (len(A), len(B)), with the work on B done once."""

    def diagonal(self, A: Features) -> Array: ...

    def embed(self, A: Features) -> Features:
        """A in units of the length scales."""

    def differentiate(self, Z: Array) -> tuple[Array, Derivatives]:
        """k(Z, Z) and its derivatives."""


@dataclass(frozen=True)
class Stationary:
    """Its parameters are the log amplitude and the log length scales."""

    profile: Profile
    amplitude: float
    lengths: Array  # (inputs,)
    ties: Array  # (columns,) the input that each column belongs to

    def embed(self, A: Features) -> Features:
        return scale_columns(A, 1 / self.lengths[self.ties])

    def diagonal(self, A: Features) -> Array:
        return np.full(A.shape[0], self.amplitude)

    def against(self, B: Features, dtype: type = np.float64) -> Against:
        distances = _distances_to(B, self._factors(), dtype)

        def covariance(A: Features, work: Array | None = None) -> Array:
            q = distances(A, None if work is None else work[0])
            return self.profile.value(
                q, np.empty_like(q) if work is None else work[1], self.amplitude
            )

        return covariance

    def differentiate(
        self, Z: Array, moves: tuple[Array, Array] | None = None
    ) -> tuple[Array, Derivatives]:
        """`moves` is (k columns, (n, k) shifts): k more parameters, each of which shifts one."""
        factors = self._factors()
        k, fall = self.profile.value_and_fall(_distances_to(Z, factors, np.float64)(Z, None))

        def derivatives(W: Array, alpha: Array) -> tuple[Array, Array]:
            # Shifting a column s by e changes q_ij by 2 (s_i - s_j)(e_i - e_j). Multiplied out,
            # the sums over i and j are matrix products, with no (n, n, d) tensor.
            S = Z * factors
            weighted = W * fall
            pull = weighted.sum(axis=1)[:, None] * S - weighted @ S
            fall_alpha = np.multiply(fall, alpha, out=weighted)
            near, total = fall_alpha @ S, fall_alpha.sum(axis=1)[:, None]
            columns = np.searchsorted(self.ties, np.arange(len(self.lengths)))
            traces: list[Any] = [
                [np.vdot(W, k)],
                np.add.reduceat(4 * (S * pull).sum(axis=0), columns),
            ]
            by_column = 2 * (S * (S * total - 2 * near) + fall_alpha @ (S * S))
            pushes = [(k @ alpha)[:, None], np.add.reduceat(by_column, columns, axis=1)]
            if moves is not None:
                moved, shifts = moves
                S, E, near = S[:, moved], shifts * factors[moved], near[:, moved]
                traces.append(-4 * (E * pull[:, moved]).sum(axis=0))
                pushes.append(
                    2 * (E * (near - S * total) + S * (fall_alpha @ E) - fall_alpha @ (S * E))
                )
            return self.amplitude * np.concatenate(traces), self.amplitude * np.hstack(pushes)

        return self.amplitude * k, derivatives

    def _factors(self) -> Array:
        return np.sqrt(self.profile.stretch) / self.lengths[self.ties]


def scale_columns(A: Features, factors: Array) -> Features:
    if not is_sparse(A):
        return A * factors
    scaled = A.tocsr().astype(float)
    scaled.data *= factors[scaled.indices]
    return scaled


def _distances_to(
    B: Features, factors: Array, dtype: type
) -> Callable[[Features, Array | None], Array]:
    """(A, out) -> squared distances to B, after both are scaled by `factors`."""
    B = scale_columns(B, factors)
    if is_sparse(B):
        return lambda A, out: squared_distances(scale_columns(A, factors), B)
    # With the norms as two more columns, one product gives the distances.
    right: Array = np.vstack([-2 * B.T, np.ones(len(B)), squared_norms(B)]).astype(dtype)

    def distances(A: Array, out: Array | None) -> Array:
        left: Array = np.ones((len(A), len(right)), dtype)
        left[:, -2] = squared_norms(np.multiply(A, factors, out=left[:, :-2]))
        q = np.matmul(left, right, out=out)
        return np.abs(q, out=q)  # rounding can make a zero negative

    return distances
