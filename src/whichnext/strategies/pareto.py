"""Pareto fronts and the volume that they dominate. Higher is better in every column."""

import numpy as np

from whichnext.arrays import Array, Positions
from whichnext.seeds import generator

EXACT_BOXES = 100_000
DIRECTIONS = 2**16


def front(merit: Array) -> Positions:
    """Positions of the rows that no other row beats, best in the first column first."""
    left, kept = np.lexsort(-merit.T[::-1]), []
    while len(left):  # in this order, nothing later can beat the first
        kept.append(left[0])
        leader, rest = merit[left[0]], merit[left[1:]]
        left = left[1:][(rest > leader).any(axis=1) | (rest == leader).all(axis=1)]
    return np.array(kept, dtype=np.intp)


def hypervolume(merit: Array, reference: Array) -> float:
    """The volume above `reference` that some row dominates.

    The exact sum grows exponentially with the goals. Past EXACT_BOXES it is estimated.
    """
    merit, reference = np.asarray(merit, dtype=float), np.asarray(reference, dtype=float)
    gaps, volume = Gaps(reference), 0.0
    merit = merit[(merit > reference).all(axis=1)]
    leaders = merit[front(merit)]
    for point in leaders:
        volume += gaps.add(point)
        gaps.keep(gaps.low[:, 0] < point[0])  # no later point reaches the others
        if len(gaps.low) > EXACT_BOXES:
            return _estimate(leaders - reference)
    return volume


def _estimate(points: Array) -> float:
    """The volume as a sum of thin cones from the origin, each as long as the front allows."""
    goals, top = points.shape[1], points.max(axis=0)
    rng = generator(0, "hypervolume")
    rays = rng.random((DIRECTIONS, goals))  # each ends on a far face of the unit cube
    rays /= rays.max(axis=1, keepdims=True)
    reach = np.zeros(DIRECTIONS)
    for point in points / top:
        np.maximum(reach, (point / rays).min(axis=1), out=reach)
    return float(top.prod() * (reach**goals).mean())


class Gaps:
    """Disjoint boxes that cover what lies above a reference point and is not yet dominated.

    Add points best first in column 0, as `front` lists them: that makes the fewest boxes.
    """

    def __init__(self, reference: Array) -> None:
        self.low = np.array([reference], dtype=float)  # (boxes, goals)
        self.high = np.full_like(self.low, np.inf)

    def add(self, point: Array) -> float:
        """Cut out what this point dominates, and return its volume."""
        hit = (self.low < point).all(axis=1)
        low, high = self.low[hit], self.high[hit]
        lows, highs = [self.low[~hit]], [self.high[~hit]]
        for goal, level in enumerate(point):
            beyond = high[:, goal] > level
            lows.append(low[beyond])
            highs.append(high[beyond])
            lows[-1][:, goal] = level
            high[:, goal] = high[:, goal].clip(max=level)
        self.low, self.high = np.vstack(lows), np.vstack(highs)
        return float((high - low).prod(axis=1).sum())

    def keep(self, boxes: Array) -> None:
        self.low, self.high = self.low[boxes], self.high[boxes]
