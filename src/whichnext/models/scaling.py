"""Standard scores that do not depend on which rows happen to be labelled."""

from dataclasses import dataclass

import numpy as np

from whichnext.arrays import Array, Features, dense, divided, is_sparse, side_by_side
from whichnext.blocks import block_rows, walk
from whichnext.features.domain import Domain


@dataclass(frozen=True)
class Standard:
    """Gives the pool's numbers mean 0 and deviation 1. Sparse rows are scaled but not shifted."""

    centre: Array
    scale: Array

    @classmethod
    def of(cls, domain: Domain) -> Standard:
        centre, scale = np.zeros(domain.width), np.ones(domain.width)
        numbers = np.flatnonzero(domain.mask("number"))
        sample = domain.sample
        if len(numbers) < domain.width:
            sample = dense(sample[:, numbers])
        # Counted from the first row, a constant column is exactly 0, and a large offset is gone.
        first = dense(sample[:1]).astype(float)[0]
        # In units of a column's own size, squares neither overflow nor vanish.
        size = np.abs(dense(sample[:: sample.shape[0] // 64 + 1])).max(axis=0).astype(float)
        size = np.ldexp(0.5, np.frexp(size)[1])  # a power of two, which adds no rounding

        def moments(block: slice) -> Array:
            moved = dense(sample[block]) - first
            moved /= size
            return np.array([moved.sum(axis=0), np.einsum("ij,ij->j", moved, moved)])

        count = sample.shape[0]
        mean, square = np.sum(walk(moments, count, block_rows(sample)), axis=0) / count
        if not is_sparse(domain.sample):
            centre[numbers] = first + size * mean
        scale[numbers] = size * np.sqrt(square - mean**2)
        flat = numbers[scale[numbers] == 0]
        if len(flat):  # a rare value may lie outside the sample
            scale[flat] = domain.scaling[1][flat]
        return cls(centre, scale)

    def __call__(self, X: Features) -> Features:
        if is_sparse(X):
            return divided(X, self.scale)
        scaled = X - self.centre
        scaled /= self.scale
        return scaled


def with_constant(Z: Features, value: float = 1.0) -> Features:
    """Z with a last column that stands for the intercept."""
    return side_by_side([Z, np.full((Z.shape[0], 1), value)])
