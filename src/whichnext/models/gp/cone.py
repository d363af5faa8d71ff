"""Trend terms for the root of a bowl, however its axes are stretched and turned.

That root is a cone, |Aφ|, where φ is a row's numbers and a one. A quadratic trend needs as many
results as it has terms before it curves the right way. A cone always has a lowest point.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.linalg import lapack

from whichnext.arrays import Array, squared_norms
from whichnext.models.gp.extended import Extended
from whichnext.models.gp.likelihood import cholesky

MOST_ROWS = 200  # the lowest, which say most about the tip
STEPS, DAMPING = 6, 0.7
MISFIT = 0.05  # as a share of each height


@dataclass(frozen=True)
class Coned(Extended):
    """The last kind of term is the cone's gradient in A, so a process can still adjust A."""

    matrix: Array  # A, (1 + numbers, 1 + numbers)

    @classmethod
    def fitted(cls, inputs: Extended, columns: Array, heights: Array) -> Self:
        """`inputs`, with the cone through these positive heights at these scaled columns."""
        lowest = np.argsort(heights)[:MOST_ROWS]
        matrix = fit_cone(inputs.slope_terms(columns[lowest][:, inputs.numbers]), heights[lowest])
        return cls(**{f.name: getattr(inputs, f.name) for f in fields(inputs)}, matrix=matrix)

    def _parts(self, Z: Array) -> list[Array]:
        parts = super()._parts(Z)
        phi = parts[2]
        gradient = _directions(phi, self.matrix)[:, :, None] * phi[:, None, :]
        return [*parts, gradient.reshape(len(Z), self.matrix.size)]


def fit_cone(phi: Array, heights: Array) -> Array:
    """The most probable A with standard normal entries, by Gauss-Newton steps.

    It starts from a round cone with its tip at the first row. φ's first column is the one.
    """
    distances = np.sqrt(squared_norms(phi - phi[0]))
    slope = heights @ distances / (distances @ distances + 1e-12)
    matrix = slope * np.eye(phi.shape[1])
    matrix[:, 0] = -slope * phi[0]
    matrix[0, 0] = heights[0]
    products, noise = phi @ phi.T, np.diag((MISFIT * heights) ** 2)
    for _ in range(STEPS):
        # |Aφ| = uᵀAφ for the direction u of Aφ. With u held, this is a regression on the rows.
        U = _directions(phi, matrix)
        alpha = lapack.dpotrs(cholesky(U @ U.T * products + noise), heights, lower=True)[0]
        matrix += DAMPING * ((U.T * alpha) @ phi - matrix)
    return matrix


def _directions(phi: Array, matrix: Array) -> Array:
    moved = phi @ matrix.T
    return moved / np.sqrt(squared_norms(moved) + 1e-30)[:, None]
