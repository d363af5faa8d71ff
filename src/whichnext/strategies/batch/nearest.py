"""Distances to the nearest of a set of centres, a cache-sized block at a time."""

from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, is_sparse, products_with, squared_norms, stack
from whichnext.blocks import map_blocks
from whichnext.strategies.context import Context

CELLS = 2**18  # distances held at a time


class Centres:
    """Embedded rows to measure against. Single precision suits a first pass."""

    def __init__(self, Z: Features, dtype: Any = np.float64) -> None:
        # ‖x‖² - 2xᵀc + ‖c‖² cancels badly far from the origin.
        self._origin = None if is_sparse(Z) else Z.mean(axis=0)
        self._dtype = dtype
        moved = self._moved(Z)
        self._doubled, self._norms = -2 * moved, squared_norms(moved)[:, None]
        self._products = products_with(self._doubled) if is_sparse(Z) else None
        self.block_rows = max(CELLS // Z.shape[0], 64)

    def squared(self, Z: Features) -> Array:
        """(centres, len(Z)) squared distances."""
        partial, norms = self._partial(Z)
        partial += norms
        return np.maximum(partial, 0, out=partial)

    def nearest(self, Z: Features, at_most: bool = False) -> Array:
        """Each row's least squared distance; `at_most` adds all that rounding may have taken."""

        def least(block: Features) -> Array:
            partial, norms = self._partial(block)
            slack = 64 * np.finfo(self._dtype).eps * (norms + self._norms.max()) if at_most else 0
            return np.maximum(partial.min(axis=0) + norms, 0) + slack

        return map_blocks(least, Z, self.block_rows)

    def _partial(self, Z: Features) -> tuple[Array, Array]:
        moved = self._moved(Z)
        partial = self._doubled @ moved.T if self._products is None else self._products(moved).T
        partial += self._norms
        return partial, squared_norms(moved)

    def _moved(self, Z: Features) -> Features:
        if self._origin is None or is_sparse(Z):
            return Z.astype(self._dtype, copy=False)
        return np.subtract(Z, self._origin, out=np.empty(Z.shape, self._dtype), casting="unsafe")


def covered(context: Context) -> Features | None:
    """The embedded rows that are tried or pending, if there are any."""
    seen = stack([context.labelled if context.tried is None else context.tried, context.pending])
    return context.embed(seen) if seen.shape[0] else None
