"""The blend's kernels. Each is exp(-distance), for its own idea of distance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whichnext.arrays import Array, Features, side_by_side, squared_distances, summed_distances
from whichnext.models.blend.graph import Graph
from whichnext.models.blend.inputs import Rows

# A kernel is a row of weights: for these four distances, then for each block's.
STANDARD, RANKED, AXES, GRAPH, BLOCKS = range(5)
AXES_COLUMNS = 10
CONSTANT = 0.3  # the prior variance of a class's level


@dataclass(frozen=True)
class Metric:
    """Column weights, scaled so that each distance averages 1 over the pool."""

    standard: Array  # (t,) factors
    ranked: Array  # (t,) factors
    leading: Array  # (AXES_COLUMNS,) the most relevant columns
    axes: Array  # (t,) factors: of differences in the leading columns, of squares in the rest

    @classmethod
    def of(cls, weights: Array, sample: Rows) -> Metric:
        weights = weights / (weights.sum() or 1)
        standard, ranked = (
            np.sqrt(weights / (2 * Z.var(axis=0) @ weights or 1)).astype(np.float32)
            for Z in (sample.standard, sample.ranked)
        )
        weights = weights**1.5  # thresholds are usually in few columns
        leading = np.argsort(-weights, kind="stable")[:AXES_COLUMNS]
        is_leading = np.isin(np.arange(len(weights)), leading)
        gaps = np.abs(sample.ranked - np.roll(sample.ranked, len(sample.ranked) // 2, axis=0))
        weights /= np.where(is_leading, gaps, gaps**2 / 2).mean(axis=0) @ weights or 1
        axes = np.where(is_leading, weights, np.sqrt(weights / 2)).astype(np.float32)
        return cls(standard, ranked, leading, axes)


class Points:
    """Rows as each distance sees them, made on first use."""

    def __init__(self, rows: Rows, metric: Metric, graph: Graph | None) -> None:
        self.rows, self.metric, self.graph = rows, metric, graph
        self._made: dict[int, Features] = {}

    def __len__(self) -> int:
        return int(self.rows.X.shape[0])

    def __getitem__(self, part: int) -> Features:
        if part not in self._made:
            self._made[part] = self._make(part)
        return self._made[part]

    @cached_property
    def leading(self) -> Array:
        """(AXES_COLUMNS, n)"""
        columns = self.metric.leading
        return np.ascontiguousarray((self.rows.ranked[:, columns] * self.metric.axes[columns]).T)

    def under(self, metric: Metric) -> Points:
        points = Points(self.rows, metric, self.graph)
        points._made = {part: made for part, made in self._made.items() if part >= GRAPH}
        return points

    def embed(self, kernel: Array) -> Features:
        """Rows whose Euclidean distances are this kernel's. It must not use AXES."""
        parts = np.flatnonzero(kernel).tolist()
        return side_by_side([self[part] * np.sqrt(kernel[part], dtype="f4") for part in parts])

    def _make(self, part: int) -> Features:
        rows, metric = self.rows, self.metric
        if part == STANDARD:
            return rows.standard * metric.standard
        if part == RANKED:
            return rows.ranked * metric.ranked
        if part == AXES:
            return np.delete(rows.ranked * metric.axes, metric.leading, axis=1)
        if part == GRAPH:
            assert self.graph is not None
            return self.graph.locate(rows)
        return rows.blocks[part - BLOCKS]


class Pairs:
    """Kernels between some rows of A and all of B. Distances are shared between kernels."""

    def __init__(self, A: Points, B: Points, block: slice = slice(None)) -> None:
        self.A, self.B, self.block = A, B, block
        self._made: dict[int, Array] = {}

    def kernel(self, weights: Array, smooth: bool = False) -> Array:
        """exp(-axes - √Σ squared distances) + CONSTANT. Summing along axes favours thresholds.

        A `smooth` kernel takes no root, so with small weights it fits little more than slopes.
        """
        weights = weights.astype(np.float32)
        parts = [part for part in np.flatnonzero(weights).tolist() if part != AXES]
        if parts:
            k = weights[parts[0]] * self._distance(parts[0])
            for part in parts[1:]:
                k += weights[part] * self._distance(part)
            np.negative(k if smooth else np.sqrt(k, out=k), out=k)
        if weights[AXES]:
            along = -weights[AXES] * self._distance(AXES)
            k = k + along if parts else along
        np.exp(k, out=k)
        k += np.float32(CONSTANT)
        return k

    def _distance(self, part: int) -> Array:
        if part not in self._made:
            distances = squared_distances(self.A[part][self.block], self.B[part])
            if part == AXES:
                summed_distances(self.A.leading[:, self.block].T, self.B.leading.T, distances)
            self._made[part] = distances
        return self._made[part]
