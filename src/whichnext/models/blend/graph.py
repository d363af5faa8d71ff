"""Coordinates in which rows joined by chains of close neighbours lie together.

This is how unlabelled rows help: classes tend to part where the pool is thin.
"""

from dataclasses import dataclass

import numpy as np

from whichnext.arrays import Array, Features, dense, is_sparse, squared_norms
from whichnext.blocks import map_blocks
from whichnext.models.blend.inputs import NARROW, Rows, spread
from whichnext.seeds import generator

FEWEST_ROWS = 200
MOST_COLUMNS = 4096  # of sparse rows, the commonest
MOST_CELLS = 4_000_000  # of dense rows, for finding the principal axes
NEIGHBOURS = 8
SHORT_WALK, LONG_WALK = 12, 40
COLOURS = 48


@dataclass(frozen=True)
class Graph:
    """A row takes the mean coordinates of its nearest anchors, which are the pool's sample."""

    table_factor: Array  # ()
    columns: Array  # (c,)
    projection: Array  # (c, p) onto the leading principal axes
    origin: Array  # (p,)
    anchors: Array  # (a, p)
    coordinates: Array  # (a, COLOURS + p), with a mean squared distance of 1

    @classmethod
    def of(cls, sample: Rows, factor: Array) -> Graph | None:
        """None where there are too few distinct rows to show a shape."""
        if sample.X.shape[0] < FEWEST_ROWS:
            return None
        rng = generator(0, "graph")
        Z = sample.joined(factor)
        columns = np.arange(Z.shape[1])
        if is_sparse(Z):
            used = np.bincount(Z.indices)
            columns = np.sort(np.argsort(-used, kind="stable")[:MOST_COLUMNS])
            Z = Z[:, columns]
        projection = _principal_axes(Z, rng)
        points = Z @ projection
        origin = points.mean(axis=0)
        points = _placed(points - origin, sample)
        anchors = points[np.sort(np.unique(points.round(4), axis=0, return_index=True)[1])]
        if len(anchors) < FEWEST_ROWS:
            return None
        return cls(factor, columns, projection, origin, anchors, _diffuse(anchors, rng))

    def locate(self, rows: Rows) -> Array:
        Z = rows.joined(self.table_factor)
        Z = Z if Z.shape[1] == len(self.columns) else Z[:, self.columns]
        points = _placed(Z @ self.projection - self.origin, rows)
        return _averaging(points, self.anchors) @ self.coordinates


def _averaging(points: Array, anchors: Array) -> Features:
    """Sparse (points, anchors) weights on each point's nearest anchors, which sum to 1."""
    from scipy import sparse

    # x·a - |a|²/2 orders the anchors as distance does, and is one product.
    right = np.vstack([anchors.T, -squared_norms(anchors) / 2])

    def nearest(block: Array) -> Array:
        closeness = np.column_stack([block, np.ones(len(block), np.float32)]) @ right
        found = np.empty((len(block), NEIGHBOURS), dtype=np.intp)
        for column in found.T:  # a few passes of argmax are quicker than one partition
            column[:] = closeness.argmax(axis=1)
            closeness[np.arange(len(block)), column] = -np.inf
        return found

    found = map_blocks(nearest, points, 64)
    distances = np.square(anchors[found] - points[:, None]).sum(axis=2)
    ties = np.exp(-2 * distances / (distances.max(axis=1, keepdims=True) + 1e-12))
    ties /= ties.sum(axis=1, keepdims=True)
    starts = np.arange(len(points) + 1) * NEIGHBOURS
    return sparse.csr_matrix((ties.ravel(), found.ravel(), starts), (len(points), len(anchors)))


def _placed(points: Array, rows: Rows) -> Array:
    """Without a table only direction counts: a short text is not close to every other."""
    if len(rows.inputs.table):
        return points
    return points / np.sqrt(squared_norms(points) + 1e-12)[:, None]


def _principal_axes(Z: Features, rng: np.random.Generator) -> Array:
    """By a few rounds of subspace iteration, which suits wide and sparse rows alike."""
    width = Z.shape[1]
    count = 32 if width <= NARROW else 128
    if width <= count:
        return np.eye(width, dtype=np.float32)
    if not is_sparse(Z):
        Z = Z[:: Z.size // MOST_CELLS + 1]
    mean = np.asarray(Z.mean(axis=0), dtype=np.float32).ravel()
    axes = rng.standard_normal((width, count), dtype=np.float32)
    for _ in range(4):
        axes = np.linalg.qr(dense(Z.T @ (Z @ axes - mean @ axes)))[0]
    return axes


def _diffuse(anchors: Array, rng: np.random.Generator) -> Array:
    """Each anchor's position, and random colours, averaged along walks between neighbours."""
    from scipy import sparse

    count, step = len(anchors), _averaging(anchors, anchors)
    step = step + step.T
    step = sparse.diags(1 / np.asarray(step.sum(axis=1)).ravel()) @ step
    positions, colours = anchors, rng.standard_normal((count, COLOURS), dtype=np.float32)
    for _ in range(SHORT_WALK):
        positions = step @ positions
    for _ in range(LONG_WALK):
        colours = step @ colours
    colours -= colours.mean(axis=0)
    colours /= np.sqrt(squared_norms(colours) + 1e-30)[:, None]
    halves = [part / np.sqrt(2 * spread(part) + 1e-12) for part in (colours, positions)]
    return np.hstack(halves, dtype=np.float32)
