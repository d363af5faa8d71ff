"""Keeps the rows of a batch from being as good as copies of each other, or of pending rows."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from whichnext.arrays import Array, Features, Positions, Scorer, squared_distances, stack
from whichnext.models.scaling import Standard
from whichnext.seeds import generator
from whichnext.strategies.batch.nearest import Centres
from whichnext.strategies.context import Context

# Shares of the typical distance between candidates: to the model, and in the inputs as given.
NEAR_COPY, SAME_INPUTS = 0.005, 1e-4
BLOCK = 2304  # the most rows that are compared with each other at a time
FEW_PAIRS = 2**17  # are compared directly; among more, a tree finds those that may be near
SHADOW = 6  # dimensions that the tree works in
View = Callable[[Features], Features]


class Apart:
    """The rows taken so far towards a batch of `size`, beginning with the pending ones."""

    def __init__(self, context: Context, size: int) -> None:
        self._context, self._alone = context, size == 1 and not context.pending.shape[0]

    def take(self, order: Positions, n: int) -> Positions:
        """Take the first n places in `order`. Near-copies come last, if there is nothing else."""
        if self._alone:
            return np.arange(1)
        kept, start = np.zeros(len(order), dtype=bool), 0
        while start < len(order) and (missing := n - int(kept.sum())):
            size = min(missing + missing // 8 + 3 + start, BLOCK)
            kept[start + self._take_fresh(order[start : start + size], missing)] = True
            start += size
        return np.argsort(~kept[: max(start, n)], kind="stable")[:n]

    def _take_fresh(self, positions: Positions, most: int) -> Positions:
        rows = self._context.candidates[positions]
        seen = [(taken, taken.view(rows)) for taken in self._taken]
        free = np.ones(len(positions), dtype=bool)
        later: dict[int, list[Array]] = {}  # each row's near-copies further down
        for taken, Z in seen:
            suspects, old, near = taken.compare(Z)
            free[suspects[old]] = False
            for at in np.flatnonzero(near.any(axis=1)):
                later.setdefault(suspects[at], []).append(suspects[near[at]])
        for row in sorted(later):
            if free[row]:
                free[np.concatenate(later[row])] = False
        fresh = np.flatnonzero(free)[:most]
        for taken, Z in seen:
            taken.add(Z[fresh])
        return fresh

    @cached_property
    def _taken(self) -> list[_Taken]:
        """A built-in model that reads ranks pulls near rows apart, so its inputs count as well."""
        context = self._context
        views = [_Taken(context, context.embed, NEAR_COPY)]
        own = context.outcomes and hasattr(context.model, "estimator")
        if context.domain.encode is None and not own:
            views.append(_Taken(context, Standard.of(context.domain), SAME_INPUTS))
        return views


class _Taken:
    """The taken rows in one view."""

    def __init__(self, context: Context, view: View, share: float) -> None:
        self.view, self._reach = view, share**2 * _typical(context, view)
        self._rows = [view(context.pending)] if context.pending.shape[0] else []

    def add(self, Z: Features) -> None:
        self._rows.append(Z)

    def compare(self, Z: Features) -> tuple[Positions, Array, Array]:
        """The rows of Z that may have a near-copy; which do among the taken, and further down Z."""
        taken = stack([Z[:0], *self._rows])
        self._rows, suspects = [taken], np.arange(Z.shape[0])
        if Z.shape[0] * (Z.shape[0] + taken.shape[0]) > FEW_PAIRS:
            crowded = _crowded(stack([Z, taken]), self._reach)
            suspects, taken = suspects[crowded[: len(suspects)]], taken[crowded[len(suspects) :]]
            Z = Z[suspects]
        old = np.zeros(len(suspects), dtype=bool)
        if taken.shape[0] and len(suspects):
            old = Centres(taken).nearest(Z) <= self._reach
        return suspects, old, np.triu(squared_distances(Z, Z) <= self._reach, 1)


def _crowded(Z: Features, reach: float) -> Array:
    """True for every row within squared distance `reach` of another, and for few others."""
    from scipy.spatial import KDTree

    if Z.shape[1] > SHADOW or not isinstance(Z, np.ndarray):
        # The shadow of a squared distance is χ² times it, and passes 40 times once in two million.
        Z, reach = Z @ generator(0, "shadow").standard_normal((Z.shape[1], SHADOW)), 40 * reach
    tree = KDTree(Z, balanced_tree=False, compact_nodes=False)
    return np.isfinite(tree.query(Z, [2], distance_upper_bound=reach**0.5 + 1e-150)[0][:, 0])


def repulsion(context: Context) -> Scorer:
    """A weight that falls to 0 at pending rows. A conditioned model needs it only very close by."""
    pending = context.embed(context.pending)
    share = NEAR_COPY**2 if context.can_condition else 1 / (16 + 2 * pending.shape[0])
    reach = max(_typical(context, context.embed), 1e-12) * share
    return lambda X: -np.expm1(-squared_distances(context.embed(X), pending).min(axis=1) / reach)


def _typical(context: Context, view: View) -> float:
    """The median squared distance between candidates."""
    count = len(context.candidates)
    Z = view(context.candidates[np.arange(0, count, -(-count // 64))])
    squared = squared_distances(Z, Z).ravel()
    return float(np.partition(squared, len(squared) // 2)[len(squared) // 2])
