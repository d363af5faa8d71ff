"""What the pool says about the columns before any label: their scales and their shapes."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, groupby

import numpy as np

from whichnext.arrays import Array, Features, dense, is_sparse, side_by_side, squared_norms
from whichnext.features.domain import Domain, Group
from whichnext.models.scaling import Standard

NARROW = 256  # more columns than this in one group are a block; more numbers are not ranked
KNOTS = 64
FARTHEST = 5.0  # deviations; an outlier beyond is no farther from the other rows


@dataclass(frozen=True)
class Inputs:
    """Splits features into a table, whose columns are weighed one by one, and blocks.

    A block (an embedding, TF-IDF, a very wide category) is weighed as a whole.
    """

    table: Array  # (t,) feature columns
    centre: Array  # (t,)
    scale: Array  # (t,)
    variance: Array  # (t,) of the standard scores; 1 for numbers, less for levels
    ranked: Array  # (r,) which table columns have a curve
    knots: Array  # (r, KNOTS) standard scores
    heights: Array  # (r, KNOTS) halfway between standard scores and ranks
    blocks: Array  # (b, 2) start and stop
    factors: Array  # (b,) make the mean squared distance 1 for each of the user's columns
    shares: Array  # (b,) each block's part of that 1

    @classmethod
    def of(cls, domain: Domain) -> Inputs:
        sample, groups = domain.sample, tuple(map(_regrouped, domain.groups))
        domain = replace(domain, groups=groups, draw_sample=lambda: sample)
        table = np.flatnonzero(domain.mask("number", "missing", "category"))
        is_number = domain.mask("number")[table]
        scale = np.where(is_number, Standard.of(domain).scale[table], np.sqrt(0.5))
        values = dense(sample if len(table) == sample.shape[1] else sample[:, table])
        centre = values.mean(axis=0, dtype=float)
        variance = np.ones(len(table))
        variance[~is_number] = 4 * values[:, ~is_number].var(axis=0) + 0.02
        ranked = np.flatnonzero(is_number & (is_number.sum() <= NARROW))
        curves = [_curve((values[:, j] - centre[j]) / scale[j]) for j in ranked]
        both: Array = np.reshape(curves, (-1, 2, KNOTS))
        knots, heights = both[:, 0], both[:, 1]
        blocks = [group for group in groups if group.kind in ("words", "embedding")]
        spans = np.array([(block.start, block.stop) for block in blocks], dtype=int).reshape(-1, 2)
        sizes = _block_sizes(sample, blocks)
        return cls(table, centre, scale, variance, ranked, knots, heights, spans, *sizes)


class Rows:
    """Some rows, in each of the forms that the kernels read, made on first use."""

    def __init__(self, inputs: Inputs, X: Features) -> None:
        self.inputs, self.X = inputs, X

    @cached_property
    def standard(self) -> Array:
        return np.clip(self._scores, -FARTHEST, FARTHEST, dtype=np.float32)

    @cached_property
    def ranked(self) -> Array:
        """Ranks tame a long tail, and standard scores keep the gaps. Halfway does some of both."""
        inputs, ranked = self.inputs, self.standard.copy()
        for j, knots, heights in zip(inputs.ranked, inputs.knots, inputs.heights, strict=True):
            ranked[:, j] = np.interp(self._scores[:, j], knots, heights)
        return ranked

    @cached_property
    def blocks(self) -> list[Features]:
        spans = zip(self.inputs.blocks, self.inputs.factors.astype(np.float32), strict=True)
        return [_compact(self.X[:, start:stop]) * factor for (start, stop), factor in spans]

    def joined(self, table_factor: Array) -> Features:
        """Each of the user's columns once: of a text, the meaning and not the opening."""
        main = compress(self.blocks, self.inputs.shares >= 0.5)
        return side_by_side([self.ranked * table_factor, *main])

    @cached_property
    def _scores(self) -> Array:
        table = self.inputs.table
        scores = dense(self.X if len(table) == self.X.shape[1] else self.X[:, table])
        scores = scores - self.inputs.centre
        return np.divide(scores, self.inputs.scale, out=scores)


def spread(X: Features) -> float:
    """The mean squared distance between two rows."""
    mean = np.asarray(X.mean(axis=0, dtype=float)).ravel()
    return float(2 * max(squared_norms(X.astype(float)).mean() - mean @ mean, 0))


def _regrouped(group: Group) -> Group:
    narrow = group.stop - group.start <= NARROW
    if group.kind == "words" and narrow:  # a user's sparse matrix, maybe of mixed units
        return replace(group, kind="number")
    return replace(group, kind="words") if group.kind == "category" and not narrow else group


def _curve(scores: Array) -> tuple[Array, Array]:
    values, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
    ranks = counts.cumsum() - counts / 2
    heights = values.clip(-4, 4) + (ranks - len(scores) / 2) / (ranks[places].std() or 1)
    heights = (heights - heights[places].mean()) / (heights[places].std() or 1)
    if len(values) == 1:  # rows outside the sample may still differ
        values = heights = np.array([-FARTHEST, FARTHEST])
    # Knots crowd towards the ends, where values lie far apart.
    at = np.round((1 - np.cos(np.linspace(0, np.pi, KNOTS))) / 2 * (len(values) - 1)).astype(int)
    return values[at], heights[at]


def _block_sizes(sample: Features, blocks: list[Group]) -> tuple[Array, Array]:
    factors, shares = [], []
    for _, together in groupby(blocks, lambda block: block.name):
        spreads = [spread(sample[:, block.columns]) for block in together]
        total = sum(spreads) if sum(spreads) > 1e-12 else 1.0
        factors += [total**-0.5] * len(spreads)
        shares += [(size + 1e-9) / (sum(spreads) + 1e-9 * len(spreads)) for size in spreads]
    return np.array(factors), np.array(shares)


def _compact(block: Features) -> Features:
    """An embedding is dense, though it came in a sparse matrix beside words."""
    full = is_sparse(block) and block.nnz > 0.25 * block.shape[0] * block.shape[1]
    return (dense(block) if full else block).astype(np.float32, copy=False)
