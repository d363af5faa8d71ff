"""The inverse of A = FᵀF + λI, never larger than the shorter side of F squared."""

import numpy as np

from whichnext.arrays import Array, Features, dense, is_sparse, squared_norms

NARROW = 256  # up to this many columns are always worked with directly


class Span:
    """The principal axes of F's rows: all of them, or if F is wide those that its rows reach."""

    def __init__(self, F: Features) -> None:
        self.complete = F.shape[1] <= max(F.shape[0], NARROW)
        if self.complete and not is_sparse(F):  # FᵀF would square the spread of raw units
            square = np.vstack([F, np.zeros((max(F.shape[1] - F.shape[0], 0), F.shape[1]))])
            _, lengths, axes = np.linalg.svd(square, full_matrices=False)
            self.sizes, self._axes = lengths**2, axes.T
            return
        sizes, axes = np.linalg.eigh(dense(F.T @ F if self.complete else F @ F.T))
        self.sizes, self._axes = sizes.clip(min=0), axes  # sizes are the eigenvalues of FᵀF
        if not self.complete:
            reached = sizes > 1e-12 * sizes.max()
            self.sizes, self._axes = sizes[reached], axes[:, reached] / np.sqrt(sizes[reached])
            self._rows = F

    def __call__(self, X: Features) -> Array:
        """(n, axes) coordinates."""
        return (X if self.complete else dense(X @ self._rows.T)) @ self._axes

    def leverage(self, X: Features, ridge: float) -> Array:
        """xᵀA⁻¹x for each row."""
        squares = self(X) ** 2
        inside = squares @ (1 / (self.sizes + ridge))
        if self.complete:
            return inside
        return inside + np.maximum(squared_norms(X) - squares.sum(axis=1), 0) / ridge

    def cross_leverage(self, X: Features, Z: Features, ridge: float) -> Array:
        """(len(X), len(Z)) values of xᵀA⁻¹z."""
        left, right = self(X), self(Z)
        inside = left / (self.sizes + ridge) @ right.T
        return inside if self.complete else inside + (dense(X @ Z.T) - left @ right.T) / ridge
