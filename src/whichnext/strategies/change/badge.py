"""BADGE (Ash et al. 2020): k-means++ seeding on the gradients that guessed labels would give."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, Positions, Scores, products_with, squared_norms, stack
from whichnext.blocks import map_blocks, walk
from whichnext.strategies.base import Selection, Strategy
from whichnext.strategies.batch.shortlist import best, weights_of
from whichnext.strategies.change.gradient_length import slopes
from whichnext.strategies.context import Context
from whichnext.strategies.doubt.uncertainty import CLASSES

PROPOSALS = 512  # drawn at a time, at most
KERNEL_ROWS = 20_000  # a kernel model's gradients are slow to make, so a larger pool is sampled


@dataclass(frozen=True)
class Gradients:
    """g = (p - onehot(argmax p)) ⊗ x, kept as its two factors, since inner products factorise."""

    errors: Array  # (n, C)
    inputs: Features  # (n, features)
    norms: Array  # (n,) ‖g‖²

    @classmethod
    def of(cls, model: Any, X: Features) -> Gradients:
        errors, inputs = np.array(model.predict_proba(X)), slopes(model, X)
        errors[np.arange(len(errors)), errors.argmax(axis=1)] -= 1
        return cls(errors, inputs, squared_norms(errors) * squared_norms(inputs))

    def __getitem__(self, positions: Positions) -> Gradients:
        return Gradients(self.errors[positions], self.inputs[positions], self.norms[positions])

    @classmethod
    def joined(cls, parts: list[Gradients]) -> Gradients:
        errors, inputs, norms = zip(*((g.errors, g.inputs, g.norms) for g in parts), strict=True)
        return cls(stack(errors), stack(inputs), stack(norms))

    def squared_distances(self, other: Gradients) -> Array:
        inner = (self.errors @ other.errors.T) * products_with(other.inputs)(self.inputs)
        return np.maximum(self.norms[:, None] + other.norms - 2 * inner, 0)


@dataclass(frozen=True)
class BADGE(Strategy):
    """Start from the longest gradient. Draw each later pick with a chance in proportion to its
    squared distance from the nearest earlier one; that distance is its score."""

    goals = CLASSES

    def select(self, context: Context, n: int) -> Selection:
        offered: Positions = np.arange(len(context.candidates))
        if costly := hasattr(context.model, "rough"):
            offered = context.candidates.sample(max(KERNEL_ROWS, 2 * n), context.rng)
        seeding = _Seeding(context.among(offered) if costly else context, keep=costly)
        while (before := len(seeding.picks)) < n:
            seeding.draw(n)
            if len(seeding.picks) < min(before + 2, n):
                seeding.tighten()
        return Selection(offered[seeding.picks], np.array(seeding.scores))


class _Seeding:
    """Draws by rejection: propose by an upper bound on D², and accept with chance D²/bound.

    That is exactly k-means++, without a pass over the pool for each pick.
    """

    def __init__(self, context: Context, keep: bool) -> None:
        """`keep` holds every candidate's gradient, where they are slow to make again."""
        self.rows, self.rng, self.weights = context.candidates, context.rng, weights_of(context)
        self.make = partial(Gradients.of, context.model)
        self.kept: Gradients | None = None
        if keep:
            parts = walk(lambda block: self.make(self.rows[block]), len(self.rows), 2048)
            self.kept = Gradients.joined(parts)
        norms = self.kept.norms if self.kept else self.rows.map(lambda X: self.make(X).norms)
        self.picks: list[int] = []
        self.scores: list[float] = []
        if context.pending.shape[0]:
            self.centres = self.make(context.pending)
        else:
            self.picks.append(best(norms * self.weights, self.rng))
            self.scores.append(np.sqrt(norms[self.picks[0]]))
            self.centres = self._at(np.array(self.picks))
        # By the triangle inequality.
        self.bounds = (np.sqrt(norms) + np.sqrt(self.centres.norms.min())) ** 2

    def draw(self, n: int) -> None:
        picks, scores, rng = self.picks, self.scores, self.rng
        chances = self.bounds * self.weights
        chances[picks] = 0
        if not chances.max() > 1e-12 * max(scores, default=0) ** 2 * self.weights.max():
            left = np.delete(np.arange(len(chances)), picks)  # no gradient differs from those taken
            scores.extend([0.0] * (n - len(picks)))
            picks.extend(rng.choice(left, n - len(picks), replace=False))
            return
        count = min(PROPOSALS, 32 * (n - len(picks)))
        proposed = rng.choice(len(chances), count, p=chances / chances.sum())
        gradients, accepted = self._at(proposed), list[int]()
        nearest = self.centres.squared_distances(gradients).min(axis=0)
        bars = rng.random(count) * self.bounds[proposed]
        self.bounds[proposed] = nearest
        hopeful = np.flatnonzero(nearest > bars)
        gradients, nearest, proposed = gradients[hopeful], nearest[hopeful], proposed[hopeful]
        between = gradients.squared_distances(gradients)
        for at, bar in enumerate(bars[hopeful]):
            if len(picks) < n and nearest[at] > bar:
                accepted.append(at)
                picks.append(int(proposed[at]))
                scores.append(np.sqrt(nearest[at]))
                np.minimum(nearest, between[at] * (proposed != proposed[at]), out=nearest)
        self.centres = Gradients.joined([self.centres, gradients[np.array(accepted, dtype=int)]])

    def tighten(self) -> None:
        """Once the bounds have grown so loose that few proposals pass, make them exact."""

        def least(positions: Positions) -> Scores:
            return self._at(positions).squared_distances(self.centres).min(axis=1)

        rows = int(np.clip(2**20 // len(self.centres.norms), 64, 8192))
        self.bounds = map_blocks(least, np.arange(len(self.rows)), rows)

    def _at(self, positions: Positions) -> Gradients:
        return self.kept[positions] if self.kept else self.make(self.rows[positions])
