"""Which kernels make up the blend, and how much each counts."""

from dataclasses import dataclass

import numpy as np

from whichnext.arrays import Array
from whichnext.models.blend.kernels import AXES, BLOCKS, GRAPH, RANKED, STANDARD, Pairs, Points
from whichnext.models.blend.ridge import Ridge

NOISE, MUCH_NOISE = 0.05, 0.5
# Rows picked at a boundary look noisier than the rest, and smoothing them hides small islands of
# a class. So much noise is believed only on this much evidence.
CONVINCING = 8.0
CLEAR = 3.0  # the lead in evidence at which the graph and the trend are also built on ranks
LADDER = (1 / 16, 1 / 4, 4, 16)  # what a block's weight may be multiplied by
GRAPH_SHARE = 1 / 3
TREND_SLOPES, TREND_STEPS, TREND_NOISE = 0.07, 0.07, 0.22
TEMPER = 0.3  # indicators are not Gaussian, so the evidence is trusted only this far
LEAST_SHARE = 0.08  # a kernel that counts less is not worth its time
MOST_TUNED = 8  # blocks


@dataclass(frozen=True)
class Member:
    kernel: Array  # weights of the distances; see `kernels`
    ridge: Ridge
    smooth: bool = False


class Trial:
    """Fits kernels on the labelled rows."""

    def __init__(self, points: Points, targets: Array) -> None:
        self.pairs, self.targets = Pairs(points, points), targets
        self.inputs, self.has_graph = points.rows.inputs, points.graph is not None

    def __call__(self, kernel: Array, noise: float = NOISE, smooth: bool = False) -> Member:
        return Member(kernel, Ridge(self.pairs.kernel(kernel, smooth), self.targets, noise), smooth)

    def plainest(self) -> Member:
        """Standard scores and blocks, each block weighed by the evidence, and then the noise."""
        kernel = np.zeros(BLOCKS + len(self.inputs.blocks))
        kernel[STANDARD], kernel[BLOCKS:] = len(self.inputs.table) > 0, 1
        best = self(self._scaled(kernel))
        parts = np.flatnonzero(kernel)
        for part in parts[1 : 1 + MOST_TUNED]:  # only their ratios matter
            start, score = best.kernel, best.ridge.evidence
            for factor in LADDER:
                tried = self(
                    self._scaled(start * np.where(np.arange(len(start)) == part, factor, 1))
                )
                # A mild prior keeps the first few labels from swinging the weights.
                if (value := tried.ridge.evidence - np.log(factor) ** 2 / 8) > score:
                    best, score = tried, value
        noisy = self(best.kernel, MUCH_NOISE)
        return noisy if noisy.ridge.evidence > best.ridge.evidence + CONVINCING else best

    def _scaled(self, kernel: Array) -> Array:
        """With a mean squared distance of 1."""
        return kernel / (kernel[STANDARD] + kernel[BLOCKS:] @ self.inputs.shares)


def members(trial: Trial, ranks: bool, axes: bool, trend: bool) -> list[Member]:
    """The plainest comes first."""
    plainest = trial.plainest()
    found, base, noise = [plainest], plainest.kernel, plainest.ridge.noise
    if ranks and len(trial.inputs.ranked):  # categories have none
        kernel = base.copy()
        kernel[STANDARD], kernel[RANKED] = 0, base[STANDARD]
        found.append(ranked := trial(kernel, noise))
        if ranked.ridge.evidence > plainest.ridge.evidence + CLEAR:
            base = kernel
    if trial.has_graph:
        kernel = (1 - GRAPH_SHARE) * base + GRAPH_SHARE * (np.arange(len(base)) == GRAPH)
        found.append(trial(kernel, noise))
    if trend and len(trial.inputs.table):
        # Far wider than the pool, so that it is close to a sum of each column's own effect.
        kernel = TREND_SLOPES * base
        kernel[AXES] = axes * TREND_STEPS * plainest.kernel[STANDARD]
        found.append(trial(kernel, TREND_NOISE, smooth=True))
    return found


def shares(candidates: list[Member]) -> tuple[list[Member], Array]:
    """The members that count, and their shares."""
    evidence = np.array([member.ridge.evidence for member in candidates])
    odds = np.exp(TEMPER * (evidence - evidence.max()))
    kept = np.flatnonzero(odds >= LEAST_SHARE * odds.sum())
    return [candidates[at] for at in kept], odds[kept] / odds[kept].sum()
