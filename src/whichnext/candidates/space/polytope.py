"""Linear constraints within bounds: testing points, pulling them inside, and walking about."""

from collections.abc import Sequence

import numpy as np

from whichnext.arrays import Array
from whichnext.blocks import BLOCK_CELLS
from whichnext.candidates.space.linear import Relation

ROUNDING = 1e-13  # relative; 0.1 + 0.2 <= 0.3 must hold
MARGIN = 1e-11  # a point pulled to a face ends this far inside, so that users' own sums agree
SWEEPS = 5


class Polytope:
    def __init__(self, relations: Sequence[Relation], lower: Array, upper: Array) -> None:
        self.lower, self.upper = lower, upper
        A = np.array([relation.weights for relation in relations])  # (m, d)
        # Rows of length 1 in units of the bounds keep the solves well conditioned.
        norms = np.abs(A * (upper - lower)).max(axis=1)
        norms = np.where(norms > 0, norms, 1.0)
        self.A = A / norms[:, None]
        self.b = np.array([relation.bound for relation in relations]) / norms
        self.equal = np.array([relation.equal for relation in relations])
        self.strict = np.array([relation.strict for relation in relations])
        self.involved = self.A.any(axis=0) & (upper > lower)

    def holds(self, V: Array) -> Array:
        return np.asarray(self._met(*self.excess(V)).all(axis=1))

    def excess(self, V: Array) -> tuple[Array, Array]:
        """(n, m) left sides less their bounds, and the size of the numbers that were summed."""
        return V @ self.A.T - self.b, np.abs(V) @ np.abs(self.A.T) + np.abs(self.b)

    def project(self, V: Array, movable: Array) -> Array:
        """Nearby points that meet the constraints, if the `movable` variables can manage it."""
        V = V.copy()
        rows = max(1, BLOCK_CELLS // (len(self.b) * max(self.A.shape)))
        for start in range(0, len(V) if (movable & self.involved).any() else 0, rows):
            self._project(V[start : start + rows], movable & self.involved)
        dust = 1e-9 * (self.upper - self.lower) * (movable & self.involved)
        tidy = np.where(V - self.lower < dust, self.lower, V)  # a part is 0, not 2e-13
        return np.where(self.holds(tidy)[:, None], tidy, V)

    def walk(self, V: Array, log: Array, rng: np.random.Generator) -> Array:
        """Feasible points, spread evenly by Gibbs sampling along the polytope's own edges.

        With a slack for each inequality every constraint is an equality. Each sweep solves them
        for a random set of variables and redraws the others in turn, so that a mixture or a thin
        slab is crossed as easily as a box.
        """
        slacks = np.eye(len(self.b))[:, ~self.equal]
        A = np.hstack([self.A * self.involved, slacks])
        Z = np.hstack([V, np.maximum(-self.excess(V)[0], 0) @ slacks]).T.copy()  # (d + slacks, n)
        lower = np.append(self.lower, np.zeros(slacks.shape[1]))
        upper = np.append(self.upper, np.full(slacks.shape[1], np.inf))
        span = np.append(self.upper - self.lower, np.ones(slacks.shape[1]))
        for _ in range(SWEEPS):
            room = (Z.std(axis=1) + 1e-3 * span) * rng.lognormal(0, 0.5, len(span))
            for at, direction in _edges(A, room, rng):
                moved = np.flatnonzero(direction)
                slopes, here = direction[moved, None], Z[moved]
                down, up = (
                    (lower[moved, None] - here) / slopes,
                    (upper[moved, None] - here) / slopes,
                )
                back = np.minimum(np.minimum(down, up).max(axis=0), 0)
                forth = np.maximum(np.maximum(down, up).min(axis=0), 0)
                share = rng.random(Z.shape[1])
                if at < len(log) and log[at]:
                    first, last = (np.maximum(Z[at] + end, lower[at]) for end in (back, forth))
                    Z[moved] += slopes * (first * (last / first) ** share - Z[at])
                else:
                    Z[moved] += slopes * (back + share * (forth - back))
        return Z[: V.shape[1]].T.clip(self.lower, self.upper)

    def solve(self, step: Array, levels: dict[int, Array], rng: np.random.Generator) -> Array:
        """A point on the steps and levels by integer programming: (1, d), or else (0, d)."""
        from scipy.optimize import Bounds, LinearConstraint, milp

        # A point is lower + T z, where z counts steps, flags a level, or is a share of the range.
        blocks: list[float] = []
        counts, whole, owners = [], [], []
        for at, span in enumerate(self.upper - self.lower):
            listed = at in levels and span > 0
            scales = levels[at][1:] - levels[at][0] if listed else [step[at] or span]
            blocks.extend(scales)
            owners.extend([at] * len(scales))
            counts.extend([round(span / step[at]) if step[at] else 1] * len(scales))
            whole.extend([listed or step[at] > 0] * len(scales))
        owned = np.arange(len(step))[:, None] == owners
        T = owned * np.array(blocks)
        bound = self.b - self.A @ self.lower - 1e-5 * self.strict
        rules = [LinearConstraint(self.A @ T, np.where(self.equal, bound, -np.inf), bound)]
        if levels:
            rules.append(LinearConstraint(owned[list(levels)].astype(float), ub=1))
        found = milp(
            rng.normal(size=len(counts)) / np.maximum(counts, 1),
            constraints=rules,
            integrality=whole,
            bounds=Bounds(0, counts),
            options={"node_limit": 10_000, "mip_rel_gap": 1e3},
        )
        return np.empty((0, len(step))) if found.x is None else (self.lower + T @ found.x)[None]

    def _met(self, excess: Array, size: Array) -> Array:
        slack = ROUNDING * size
        excess = np.where(self.equal, np.abs(excess), excess)
        return np.where(self.strict, excess < -slack, excess <= slack)

    def _project(self, V: Array, movable: Array) -> None:
        """In place. A broken constraint stays tight; a variable that hits a bound stays there."""
        span = self.upper - self.lower
        free = np.tile(movable, (len(V), 1))
        tight = np.tile(self.equal, (len(V), 1))
        left = np.arange(len(V))
        for _ in range(12):
            excess, size = self.excess(V[left])
            broken = ~self._met(excess, size)
            # A broken inequality is aimed at its inside, so check it without the tolerance.
            broken |= (excess > 0) & ~self.equal & (free[left] @ (self.A.T != 0))
            again = broken.any(axis=1) & free[left].any(axis=1)
            left, excess, size = left[again], excess[again], size[again]
            if not len(left):
                return
            tight[left] |= broken[again]
            used = np.flatnonzero(tight[left].any(axis=0))
            on = tight[left][:, used]
            gap = (excess + MARGIN * (size * ~self.equal + self.strict))[:, used] * on
            J = (self.A * span)[used] * on[:, :, None] * free[left, None, :]  # (n, m, d)
            gram = J @ J.mT
            gram += (1e-14 * gram + 1e-15) * np.eye(len(used))  # constraints may repeat each other
            moved = V[left] - (J.mT @ np.linalg.solve(gram, gap[:, :, None]))[:, :, 0] * span
            V[left] = moved.clip(self.lower, self.upper)
            free[left] &= V[left] == moved


def _edges(A: Array, room: Array, rng: np.random.Generator) -> list[tuple[int, Array]]:
    """Directions with A·direction = 0, each moving one variable by 1 and the roomiest to match."""
    from scipy.linalg import qr, solve_triangular

    R, order = qr(A * room, mode="r", pivoting=True)
    rank = int((np.abs(np.diag(R)) > 1e-10 * abs(R[0, 0])).sum())
    follow = -solve_triangular(R[:rank, :rank], R[:rank, rank:])  # (rank, others)
    follow[np.abs(follow) < 1e-12] = 0
    edges = []
    for column in rng.permutation(follow.shape[1]):
        at = int(order[rank + column])
        if A[:, at].any():
            direction = np.zeros(len(room))
            direction[order[:rank]] = follow[:, column] * room[order[:rank]] / room[at]
            direction[at] = 1
            edges.append((at, direction))
    return edges
