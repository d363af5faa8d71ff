"""Strategies that are only a score, and how a batch is made from one."""

from functools import partial
from typing import Any

import numpy as np

from whichnext.arrays import Features, Positions, Scorer, Scores, top
from whichnext.candidates.rows import checked
from whichnext.strategies.base import Scale, Selection, Strategy
from whichnext.strategies.batch.apart import Apart, repulsion
from whichnext.strategies.context import Context

SHORTLIST = 2048  # rows that are scored again after each pick
RESCORED = 64  # rows at first, then twice as many until the leaders are known
MOST_CONDITIONED = 256  # picks; the rest of a batch is only kept apart


class Pointwise(Strategy):
    """Define `score`. It is ranked over a pool, maximised over a space, thresholded on a stream."""

    falls = False  # true if believing another row can only lower a score, as for EI, UCB and σ
    first_pass: int | None = None  # of a larger pool, a model's rough form picks these many

    def score(self, model: Any, X: Features) -> Scores:
        raise NotImplementedError

    def scorer(self, context: Context) -> Scorer:
        """Override this instead of `score` where the score needs more than the model."""
        return partial(self.score, context.model)

    def objective(self, context: Context) -> Scorer:
        """The score with the context's weight applied."""
        score, weight = self.scorer(context), context.weight
        if weight is None:
            return score
        floor = self._floor(context, score)
        return lambda X: self.scale.weigh(score(X), weight(X), floor)

    def rank(self, context: Context) -> Scores:
        """Every candidate's score, weighted and per unit of cost."""
        scores = checked(context.candidates.map(self.scorer(context)))
        weights = context.weights()
        return scores if weights is None else self.scale.weigh(scores, weights, float(scores.min()))

    def leaders(self, context: Context, size: int) -> tuple[Positions, Scores]:
        """The top of `rank`, best first. This also reaches the rows that are not in memory."""
        kept = max(self.first_pass or 0, size)
        if not (
            self.first_pass and len(context.candidates) >= kept and hasattr(context.model, "rough")
        ):
            return self._leaders(context, size)
        first, _ = self._leaders(context.with_models("rough"), kept)
        places, scores = self._leaders(context.among(first), size)
        return first[places], scores

    def _leaders(self, context: Context, size: int) -> tuple[Positions, Scores]:
        score, per_cost = self.objective(context), None
        if context.costs is not None:
            floor = 0.0 if context.weight else self._floor(context, score)
            per_cost = partial(_per_cost, self.scale, floor)
        return context.candidates.leaders(score, size, context.rng, per_cost)

    def select(self, context: Context, n: int) -> Selection:
        if context.results is not None:
            # Believed with its noise, a pick would barely lower the doubt and be made again.
            context = context.with_models("noiseless")
        if context.candidates.continuous:
            return self._synthesise(context, n)
        if context.can_condition:
            return self._condition(context, n)
        order, scores = self.leaders(context, max(64 * n, SHORTLIST))
        kept = first_apart(context, order, n)
        return Selection(order[kept], scores[kept])

    def _floor(self, context: Context, score: Scorer) -> float:
        if self.scale is not Scale.SIGNED:
            return 0.0
        return float(
            score(context.candidates[context.candidates.sample(SHORTLIST, context.rng)]).min()
        )

    def _condition(self, context: Context, n: int) -> Selection:
        """Each pick is the best once the earlier ones are believed to come back as predicted."""
        left = np.arange(len(context.candidates))
        size = max(SHORTLIST, 4 * n)
        believed, apart = context.believing_pending(), Apart(context, n)
        if len(left) > 2 * size:
            # The leaders may all be neighbours, which one pick makes worthless, so add others.
            leaders, rough = self.leaders(believed.with_models("rough"), size)
            others = context.candidates.sample(size // 2 if n > 1 else 0, context.rng)
            left = np.append(leaders, others[~np.isin(others, leaders)])
            scores = self._again(
                believed.among(left), np.pad(rough, (0, len(left) - len(rough)), "edge"), 1
            )
        else:
            scores = self.rank(believed.among(left))
        positions: list[int] = []
        values: list[float] = []
        while len(positions) < n:
            # A large batch goes in growing groups, or its cost would grow as the cube of its size.
            count = max(1, len(positions) // 8) if len(positions) < MOST_CONDITIONED else n
            count = min(count, n - len(positions))
            if positions:
                scores = self._again(believed.among(left), scores, count)
            order = top(_rounded(scores), 64 * count, context.rng)
            best = order[apart.take(left[order], count)]
            positions.extend(left[best])
            values.extend(scores[best])
            if len(positions) < n:
                rows, left = context.candidates[left[best]], np.delete(left, best)
                scores = np.delete(scores, best)
                believed = believed.also_pending(rows).believing_pending()
        return Selection(np.array(positions), np.array(values))

    def _again(self, context: Context, old: Scores, count: int) -> Scores:
        """Fresh scores for the leaders. Less doubt lowers a score, so the rest cannot pass them."""
        floats = self.scale is Scale.SIGNED and (context.weight or context.costs is not None)
        matching = context.outcomes[0].target is not None  # there, less doubt can be a gain
        if floats or matching or not self.falls or len(old) <= 4 * RESCORED:
            return self.rank(context)
        order, scores = np.argsort(-old), old.copy()
        done, size = 0, max(RESCORED, 4 * count)
        while done < len(old) and (scores[order[:done]] >= old[order[done]]).sum() < count:
            some = order[done : done + size]
            scores[some] = self.rank(context.among(some))
            done, size = done + size, 2 * size
        return scores

    def _synthesise(self, context: Context, n: int) -> Selection:
        believed = context
        positions, values = [], []
        for _ in range(n):
            if context.can_condition:
                believed = believed.believing_pending()
            steered = believed
            if context.pending.shape[0]:
                steered = believed.weighted(repulsion(context))
            position, value = context.candidates.best(self.objective(steered), context.rng)
            positions.append(position)
            values.append(value)
            row = context.candidates[position]
            context, believed = context.also_pending(row), believed.also_pending(row)
        return Selection(np.array(positions), np.array(values))


def _rounded(scores: Scores) -> Scores:
    """To twelve digits, so that the seed settles ties that are exact but for rounding."""
    digits, power = np.frexp(scores.astype(float))
    return np.ldexp(digits.round(12), power)


def _per_cost(scale: Scale, floor: float, scores: Scores, costs: Scores) -> Scores:
    return scale.weigh(scores, 1 / costs, floor)


def first_apart(context: Context, order: Positions, n: int) -> Positions:
    """The first n places in `order`, passing over near-copies of a pending or an earlier row."""
    return Apart(context, n).take(order, n)
