"""The allowed points of a space: drawing them, and turning any point into one nearby."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from whichnext.arrays import Array
from whichnext.candidates.space.axes import Axes
from whichnext.candidates.space.linear import Relation
from whichnext.candidates.space.polytope import Polytope

type Predicate = Callable[[dict[str, Any]], Any]
SMALL = 2048  # a space of no more combinations than a sample has points is its own sample
MOST_DRAWS = 100_000
WIDEST, NARROWEST = 0.3, 0.001  # of the moves around a point, in U


class Region:
    def __init__(
        self,
        axes: Axes,
        relations: Sequence[Relation] = (),
        predicates: Sequence[Predicate] = (),
        fixed: Mapping[int, float] | None = None,
    ) -> None:
        """`fixed` holds the variables at those places to those codes."""
        self.axes, self.predicates = axes, predicates
        self.lower, self.upper = axes.low.copy(), axes.high.copy()
        for at, code in (fixed or {}).items():
            self.lower[at] = self.upper[at] = code
        self.free = self.upper > self.lower
        self.polytope = Polytope(relations, self.lower, self.upper) if relations else None
        self.is_small = math.prod(axes.counts[self.free].tolist()) <= SMALL

    def allows(self, V: Array) -> Array:
        """Which points, all on the steps and within the bounds, meet the constraints."""
        allowed = np.ones(len(V), dtype=bool) if self.polytope is None else self.polytope.holds(V)
        if self.predicates:
            rows = self.axes.rows(V[allowed])
            allowed[allowed] = [all(test(row) for test in self.predicates) for row in rows]
        return allowed

    def settle(self, V: Array) -> Array:
        """Nearby points on the steps and within the bounds, most of which meet the constraints."""
        V, axes, polytope = V.clip(self.lower, self.upper), self.axes, self.polytope
        if polytope is None:
            return axes.snap(V)
        V = polytope.project(V, self.free)
        rounded = polytope.project(axes.snap(V), ~axes.discrete)
        broken = np.flatnonzero(~polytope.holds(rounded))
        if len(broken) and (axes.discrete & polytope.involved).any():
            # Round one variable at a time, coarsest first, and let the rest make up the change.
            V, movable = V[broken], self.free.copy()
            for at in np.argsort(axes.counts, kind="stable"):
                if axes.discrete[at] and polytope.involved[at]:
                    V[:, at], movable[at] = axes.snap(V)[:, at], False
                    V = polytope.project(V, movable)
            rounded[broken] = axes.snap(V)
        return rounded

    def keep(self, V: Array) -> Array:
        V = self.settle(V)
        return V[self.allows(V)]

    def centre(self, sample: Array) -> Array:
        """The middle of the bounds, or else of a sample; (0, d) if neither is allowed."""
        middle = self.axes.spread(np.full((1, len(self.axes)), 0.5)).clip(self.lower, self.upper)
        if self.allows(middle)[0]:
            return middle
        return self.keep(sample.mean(axis=0, keepdims=True)) if len(sample) else sample

    def everything(self) -> Array:
        """Every allowed point of a small space."""
        values = [
            self.axes.values_of(at) if free else self.lower[[at]]
            for at, free in enumerate(self.free)
        ]
        V = np.empty((1, 0))
        for column in values:
            V = np.column_stack([V.repeat(len(column), axis=0), np.tile(column, len(V))])
        V = self.axes.snap(V)
        return V[self.allows(V)]

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        """Up to n allowed points, spread evenly. Some may be alike."""
        V, polytope = self._hypercube(n, rng), self.polytope
        if polytope is not None:
            inside = polytope.holds(V)
            if inside.mean() > 0.2:
                V = np.vstack([V[inside], self._hypercube(int(n / inside.mean()) - n, rng)])
                V = V[polytope.holds(V)][:n]
            else:
                V = self.settle(self._walk(polytope, V, rng))
        return V[self.allows(V)]

    def search(self, n: int, known: Array, rng: np.random.Generator) -> Iterator[Array]:
        """Lots of allowed points, ever more hard-won. `known` ones help where they are rare."""
        drawn = 0
        while drawn < MOST_DRAWS + 4 * n:
            size = min(max(n, drawn), MOST_DRAWS // 4 + n)
            found = self.draw(size, rng)
            yield found
            if drawn and self.polytope is not None:
                solved = self.polytope.solve(self.axes.step, self.axes.levels, rng)
                if not len(solved) and not len(found) and not len(known):
                    return
                found = np.vstack([found, self.keep(self._blend(solved, rng))])
                yield found
            known = np.vstack([known, found])[-4 * SMALL :]
            if drawn and len(known):
                centres = known[rng.integers(len(known), size=min(size, 2 * SMALL))]
                found = self.keep(self.near(centres, rng))
                known = np.vstack([known, found])
                yield found
            drawn += size

    def near(self, V: Array, rng: np.random.Generator) -> Array:
        """A random move from each point, of any size and in few variables or all. Not settled."""
        axes, (n, d) = self.axes, V.shape
        sizes = WIDEST * (NARROWEST / WIDEST) ** (rng.random((n, 1)) ** 2)
        draws = np.where(self.free, rng.random((n, d)), np.inf)
        shares = np.maximum(d ** -rng.random((n, 1)), draws.min(axis=1, keepdims=True))
        moving, noise = self.free & (draws <= shares), rng.standard_normal((n, d))
        moved = axes.from_unit(axes.unit(V) + sizes * noise)
        if axes.discrete.any():
            # A small move would round back to where it began, so a few go a whole notch.
            jumps = moving & (rng.random((n, d)) * moving.sum(axis=1, keepdims=True) < 1.5)
            stuck = axes.discrete & (axes.snap(moved) == V)
            moved = np.where(jumps & stuck, axes.notch(V, noise > 0), moved)
            others = np.where(jumps, axes.spread(rng.random((n, d))), V)
            moved = np.where(axes.unordered, others, moved)
        return np.where(moving, moved, V)

    def _hypercube(self, n: int, rng: np.random.Generator) -> Array:
        """A Latin hypercube: each variable falls once in each of n slices of its range."""
        slices = rng.permuted(np.tile(np.arange(n, dtype=float), (len(self.axes), 1)), axis=1).T
        quantiles = (slices + rng.random(slices.shape)) / max(n, 1)
        return self.axes.spread(quantiles).clip(self.lower, self.upper)

    def _walk(self, polytope: Polytope, V: Array, rng: np.random.Generator) -> Array:
        pulled = polytope.project(V, self.free)
        starts = pulled[polytope.holds(pulled)]
        if not len(starts):
            corners = [polytope.solve(0 * self.axes.step, {}, rng) for _ in range(8)]
            starts = np.vstack(corners)
        if not len(starts) or not polytope.involved.any():
            return starts
        starts = starts[np.arange(len(V)) % len(starts)]
        # Averages lie off the faces and corners, where a walk is slow to get going.
        starts = (starts + rng.permutation(starts)) / 2
        return np.where(polytope.involved, polytope.walk(starts, self.axes.log, rng), V)

    def _blend(self, solved: Array, rng: np.random.Generator) -> Array:
        """A solver's point, with the variables that no constraint names drawn afresh."""
        if not len(solved) or self.polytope is None:
            return solved
        return np.where(self.polytope.involved, solved, self._hypercube(64, rng))
