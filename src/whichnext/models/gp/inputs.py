"""Features to the unitless columns on which the priors are stated."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from whichnext.arrays import Array, Features, dense, is_sparse, squared_norms
from whichnext.features.domain import Domain
from whichnext.models.gp.kernels import scale_columns


@dataclass(frozen=True)
class Inputs:
    """A number spans -0.5..0.5. The columns of a category, text or embedding share one scale."""

    centre: Array  # (columns,)
    factor: Array  # (columns,)
    ties: Array  # (columns,) the input that each column belongs to
    sparse: bool

    @classmethod
    def of(cls, domain: Domain, sparse: bool) -> Self:
        low, span = domain.scaling
        factor = 1 / span
        for group in domain.groups:
            if group.kind == "category":
                factor[group.columns] = np.sqrt(0.5)  # any two levels are a full range apart
            elif group.kind in ("words", "embedding"):
                factor[group.columns] = _like_one_number(domain.sample[:, group.columns])
        sizes = [group.stop - group.start for group in domain.groups]
        centre = np.where(domain.mask("number"), low + span / 2, 0)
        return cls(centre, factor, np.repeat(np.arange(len(sizes)), sizes), sparse)

    @property
    def count(self) -> int:
        return int(self.ties[-1]) + 1

    @property
    def input_factors(self) -> Array:
        """(inputs,) what each input was multiplied by."""
        return self.factor[np.searchsorted(self.ties, np.arange(self.count))]

    def __call__(self, X: Features) -> Features:
        if not self.sparse:
            return (dense(X) - self.centre) * self.factor
        from scipy.sparse import csr_matrix

        return scale_columns(csr_matrix(X), self.factor)  # a shift would fill it

    def compress(self, Z: Features) -> tuple[Array, Array]:
        """Dense rows with the same inner products in each input, and their ties.

        n rows span at most n dimensions, so the search never pays for a vocabulary's width.
        """
        widths = np.bincount(self.ties)
        if widths.max() <= Z.shape[0] or widths.max() == 1:
            return dense(Z), self.ties
        blocks = []
        for stop, width in zip(widths.cumsum(), widths, strict=True):
            block = Z[:, stop - width : stop]
            if width > Z.shape[0]:
                values, vectors = np.linalg.eigh(dense(block @ block.T))
                block = vectors * np.sqrt(values.clip(min=0))
            blocks.append(dense(block))
        return np.hstack(blocks), np.repeat(np.arange(len(blocks)), [b.shape[1] for b in blocks])


def _like_one_number(rows: Features) -> float:
    """The factor that gives these columns, together, the variance of a uniform number."""
    mean = np.asarray(rows.mean(axis=0, dtype=float)).ravel()
    variance = squared_norms(rows if is_sparse(rows) else rows.astype(float)).mean() - mean @ mean
    return float((12 * variance) ** -0.5) if variance > 1e-12 * (mean @ mean) else 1.0
