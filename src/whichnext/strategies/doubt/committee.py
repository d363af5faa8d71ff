"""Query by committee (Seung et al. 1992): label what the members disagree about."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, Positions, Scores
from whichnext.blocks import map_blocks
from whichnext.strategies.base import Strategy
from whichnext.strategies.batch.shortlist import shortlist
from whichnext.strategies.context import Context
from whichnext.strategies.doubt.uncertainty import CLASSES, entropy
from whichnext.strategies.pointwise import Pointwise

MEMBER_ROWS = 2048  # at a time: a forest answers with 100 × classes numbers for each
SIFTED = 20_000


class Disagreement(Pointwise):
    """A score of (M, n) values or (M, n, C) probabilities, one from each member."""

    needs = ("predict_members",)

    def among(self, members: Array, weights: Array | None = None) -> Scores:
        raise NotImplementedError

    def score(self, model: Any, X: Features) -> Scores:
        weights = getattr(model, "member_weights_", None)
        return map_blocks(lambda X: self.among(model.predict_members(X), weights), X, MEMBER_ROWS)


@dataclass(frozen=True)
class VoteEntropy(Disagreement):
    """Prefer rows whose votes are most evenly split."""

    goals = CLASSES

    def among(self, members: Array, weights: Array | None = None) -> Scores:
        votes = members.argmax(axis=2)[..., None] == np.arange(members.shape[2])
        return entropy(np.average(votes, axis=0, weights=weights))


@dataclass(frozen=True)
class CommitteeKL(Disagreement):
    """Prefer rows where members are farthest from their mean: H(mean p) - mean H(p)."""

    goals = CLASSES

    def among(self, members: Array, weights: Array | None = None) -> Scores:
        together = entropy(np.average(members, axis=0, weights=weights))
        return np.maximum(together - np.average(entropy(members), axis=0, weights=weights), 0)


@dataclass(frozen=True)
class CommitteeVariance(Disagreement):
    """Prefer rows where the members' values vary most."""

    goals = ("regress", "optimise")

    def among(self, members: Array, weights: Array | None = None) -> Scores:
        return members.var(axis=0, ddof=1)

    def leaders(self, context: Context, size: int) -> tuple[Positions, Scores]:
        """A Gaussian process's own deviation sifts a large pool for its slower bagged copies."""
        if len(context.candidates) <= SIFTED or not hasattr(context.model, "rough"):
            return super().leaders(context, size)
        quick = context.model.rough()
        listed = shortlist(context, lambda X: quick.predict(X, True)[1], max(SIFTED, size))
        places, scores = super().leaders(context.among(listed), size)
        return listed[places], scores


@dataclass(frozen=True)
class BALD(CommitteeKL):
    """Houlsby et al. 2011: what a label tells about the model. Members are its posterior draws."""

    goals = (*CLASSES, "regress")

    def for_task(self, task: str) -> Strategy:
        return GaussianBALD() if task == "regress" else self


@dataclass(frozen=True)
class GaussianBALD(Pointwise):
    """The same information for a measurement with Gaussian noise: ½ ln(1 + σ²/noise)."""

    goals = ("regress",)
    falls = True

    def score(self, model: Any, X: Features) -> Scores:
        variance = model.predict(X, return_std=True)[1] ** 2
        return 0.5 * (np.log(variance + (noise := max(model.noise_, 1e-300))) - np.log(noise))
