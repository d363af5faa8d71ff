"""Local refinement of a few points at once, in few calls of the score with many rows each.

A round makes two calls. One measures the slope and curvature around every point. The other tries
Newton steps of many lengths, and random moves, which serve choices and scores with flat steps.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from whichnext.arrays import Array, Scores
from whichnext.candidates.space.region import Region

ROUNDS = 5
SETTLED = 0.01  # in U; a Newton step as short as this leaves almost nothing to gain
RANDOM_MOVES = 16
FULL_CURVATURE = 12  # with more variables than this, only the diagonal is measured
RADII = 0.5 ** np.arange(0, 14, 1.5)[:, None]  # no step goes farther in U
NEWTON_SHARES = np.array([0.5, 1.0, 1.6, 3.0])[:, None]


@dataclass(frozen=True)
class Climb:
    region: Region
    score: Callable[[Array], Scores]  # of any V, also between the steps
    usable: Callable[[Array], Array]  # which settled points may be suggested

    def run(self, V: Array, values: Scores, rng: np.random.Generator) -> tuple[Array, float]:
        """The best point reached from these starts, and its score."""
        axes = self.region.axes
        smooth = np.flatnonzero(self.region.free & ~axes.unordered)
        rough = bool((axes.discrete & self.region.free).any() or self.region.predicates)
        rounds = ROUNDS + 3 * rough + 5 * (len(smooth) > FULL_CURVATURE)
        U = axes.unit(V)
        before, widths, stalls = U, np.full(len(V), 3e-4), 0
        for done in range(rounds):
            steps = self._steps(V, U, smooth, widths) if len(smooth) else U[:, None, :][:, :0]
            flat = not steps.any()
            trials = U[:, None, :] + steps
            if len(smooth) > FULL_CURVATURE:  # momentum stands in for the missing curvature
                trials = np.hstack([trials, trials + 0.7 * (U - before)[:, None, :]])
            if rough or flat:
                moves = self.region.near(V.repeat(RANDOM_MOVES * (1 + flat), axis=0), rng)
                trials = np.hstack([trials, axes.unit(moves).reshape(len(V), -1, len(axes))])
            found, scores = self._best_of(trials)
            gains = np.where(scores > values, scores, 0) - np.where(scores > values, values, 0)
            V, values = np.where((gains > 0)[:, None], found, V), np.maximum(scores, values)
            before, U = U, axes.unit(V)
            strides = np.abs(U - before).max(axis=1)
            widths = np.clip(strides / 8, widths / 8, 3e-4).clip(min=2e-6)
            if rough or flat:  # a random move may succeed at any time
                stalls = stalls + 1 if strides.max() < 1e-5 else 0
                bar = np.sort(values)[len(V) // 2] if done == 1 else -np.inf  # laggards drop out
                going = (values >= bar) & (stalls < 2)
            else:  # a point goes on while it still moves, and may yet overtake the leader
                going = (values + gains * (rounds - done) / 2 >= values.max()) & (strides > SETTLED)
            if not going.any():
                break
            going[values.argmax()] = True
            V, U, before, values, widths = (a[going] for a in (V, U, before, values, widths))
        best = int(values.argmax())
        return V[best], float(values[best])

    def _best_of(self, trials: Array) -> tuple[Array, Scores]:
        """Each start's best among its (starts, trials, d) points in U."""
        starts, each, d = trials.shape
        inside = trials.reshape(-1, d).clip(0, 1)
        V = self.region.settle(self.region.axes.from_unit(inside))
        usable = self.usable(V)
        scores = np.full(len(V), -np.inf)
        if usable.any():
            scores[usable] = self.score(V[usable])
        best = scores.reshape(starts, each).argmax(axis=1) + each * np.arange(starts)
        return V[best], scores[best]

    def _steps(self, V: Array, U: Array, smooth: Array, widths: Array) -> Array:
        """(starts, trials, d) Newton steps, from undamped to a short one up the slope."""
        slope, curvature = self._derivatives(U, smooth, widths)
        keep = self._tangent(V, U[:, smooth], slope, smooth)
        bends, directions = np.linalg.eigh(keep @ curvature @ keep)
        slope = slope[:, None, :] @ keep @ directions  # (starts, 1, k), along the directions
        steep = np.linalg.norm(slope, axis=2, keepdims=True) + 1e-300
        bends = np.abs(bends)[:, None, :]  # so that a saddle is climbed too
        damped = slope / (bends + steep / RADII)
        newton = slope / (bends + steep / 10) * NEWTON_SHARES
        steps = np.zeros((len(U), len(RADII) + len(NEWTON_SHARES), U.shape[1]))
        steps[:, :, smooth] = np.hstack([damped, newton]) @ directions.mT
        return steps

    def _derivatives(self, U: Array, smooth: Array, widths: Array) -> tuple[Array, Array]:
        """(starts, k) and (starts, k, k) by finite differences, each start in its own unit."""
        k, h = len(smooth), widths[:, None]
        offsets, first, second = _stencil(k)
        centres = U[:, smooth].clip(h, 1 - h)  # a model need not be smooth beyond the bounds
        points = U[:, None, :].repeat(len(offsets), axis=1)
        points[:, :, smooth] = centres[:, None, :] + h[:, :, None] * offsets
        f = self.score(self.region.axes.from_unit(points.reshape(-1, U.shape[1])))
        f = f.reshape(len(U), -1)
        f = np.where((np.abs(f) < 1e290).all(axis=1, keepdims=True), f, 0)
        f = f[:, 1:] - f[:, :1]
        f /= np.abs(f).max(axis=1, keepdims=True) + 1e-300
        up, down, both = f[:, :k], f[:, k : 2 * k], f[:, 2 * k :]
        curvature = (up + down)[:, :, None] * np.eye(k)
        curvature[:, first, second] = both - up[:, first] - up[:, second]
        curvature[:, second, first] = curvature[:, first, second]
        return (up - down) / (2 * h), curvature / h[:, :, None] ** 2

    def _tangent(self, V: Array, U: Array, slope: Array, smooth: Array) -> Array:
        """(starts, k, k) projections along the bounds and constraints that the slope presses on."""
        at_low, at_high = U <= 1e-9, U >= 1 - 1e-9
        polytope, axes = self.region.polytope, self.region.axes
        if polytope is None:
            return ~np.where(slope > 0, at_high, at_low)[:, :, None] * np.eye(len(smooth))
        stretch = (np.where(axes.log, V, 1) * axes.span)[:, None, smooth]  # dV/dU
        normals = polytope.A[:, smooth] * stretch  # (starts, m, k)
        touching = polytope.excess(V)[0] > -1e-7
        tight, loose = np.tile(polytope.equal, (len(V), 1)), np.ones(U.shape, dtype=bool)
        for attempt in range(4):
            N = normals * tight[:, :, None] * loose[:, None, :]
            keep = loose[:, :, None] * np.eye(len(smooth))
            if tight.any():
                keep = keep - np.linalg.pinv(N) @ N
            heading = keep @ slope[:, :, None]
            pressed = touching & ~tight & ((normals @ heading)[:, :, 0] > 0)
            blocked = loose & np.where(heading[:, :, 0] > 0, at_high, at_low)
            if attempt == 3 or not (pressed.any() or blocked.any()):
                break
            tight, loose = tight | pressed, loose & ~blocked
        return keep


@lru_cache
def _stencil(k: int) -> tuple[Array, Array, Array]:
    """Offsets (the centre, up each axis, down each, up each pair) and the pairs' axes."""
    first, second = np.triu_indices(k if k <= FULL_CURVATURE else 0, 1)
    eye = np.eye(k)
    return np.vstack([np.zeros(k), eye, -eye, eye[first] + eye[second]]), first, second
