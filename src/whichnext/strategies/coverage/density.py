"""Density weighting (Settles and Craven 2008): a score counts for more where rows are many."""

from dataclasses import dataclass

import numpy as np

from whichnext.arrays import Features, Positions, Scorer, Scores
from whichnext.blocks import map_blocks
from whichnext.candidates.rows import HAND
from whichnext.errors import InputError, check_range
from whichnext.strategies.base import Selection, Wrapper
from whichnext.strategies.batch.nearest import Centres
from whichnext.strategies.batch.shortlist import reference
from whichnext.strategies.context import Context

PAIRS = 2**28  # similarities in one pass; past this the pool is represented by a sample
SAMPLE = (512, 4096)  # the least and the most rows of it


@dataclass(frozen=True)
class Density(Wrapper):
    """Multiply the base's score by (mean similarity to the open rows)^beta.

    Similarity is exp(-distance² / (2 length²)). By default `length` is 1, or the median distance
    to a nearest neighbour if that is more, since otherwise no row would be like any other.
    """

    beta: float = 1.0
    length: float | None = None
    uses_model = True

    @property
    def needs_model(self) -> bool:  # type: ignore[override]
        return bool(getattr(self.base, "needs_model", True))

    def __post_init__(self) -> None:
        check_range("beta", self.beta)
        if self.length is not None and not check_range("length", self.length):
            raise InputError("length must be above 0.")

    def select(self, context: Context, n: int) -> Selection | tuple[Positions, Scores]:
        return self.base.select(context.weighted(self.weight(context)) if self.beta else context, n)

    def weight(self, context: Context) -> Scorer:
        count = context.candidates.population.total
        context = context.with_models("rough") if count > HAND else context
        Z = context.embed(reference(context, int(np.clip(PAIRS // count, *SAMPLE))))
        rows = Centres(Z)
        squared_length = max(1, _neighbourhood(rows, Z)) if self.length is None else self.length**2

        def mean_similarity(block: Features) -> Scores:
            similar = rows.squared(block)
            similar *= -0.5 / squared_length
            similar = np.exp(similar, dtype=np.float32)
            # A row counts itself once, whether or not it fell into the sample.
            itself = similar.max(axis=0) > 1 - 1e-6
            others = np.maximum(similar.sum(axis=0, dtype=float) - itself, 0)
            return (1 + (count - 1) * others / np.maximum(len(similar) - itself, 1)) / count

        return lambda X: map_blocks(mean_similarity, context.embed(X), rows.block_rows) ** self.beta


def _neighbourhood(rows: Centres, Z: Features) -> float:
    """The median squared distance from a row to its nearest other row."""
    if Z.shape[0] < 2:
        return 0.0
    return float(np.median(np.partition(rows.squared(Z[:: Z.shape[0] // 256 + 1]), 1, axis=0)[1]))
