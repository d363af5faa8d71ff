"""A second opinion on the mean, from a kernel that allows steps and kinks along the axes.

It is close to the kernel that endless random trees imply. Its errors differ from a smooth
process's, so a blend of the two is usually better than either.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, summed_distances
from whichnext.models.gp.kernels import Against
from whichnext.models.gp.posterior import Posterior

CONSTANT = 0.3  # the prior variance of the level
USUAL_SHARE, CONFIDENCE = 0.35, 150  # the share's prior, and how many rows that is worth
LEAST_SHARE, MOST_SHARE = 0.05, 0.8
MOST_ROWS, MOST_COLUMNS = 2000, 64  # beyond these it costs more time than it saves labels


@dataclass(frozen=True)
class Stepped:
    """exp(-distance) + CONSTANT, with the distance summed along the axes of `place(A)`."""

    place: Callable[[Features], Array]
    typical: float  # the mean distance between measured rows

    def diagonal(self, A: Features) -> Array:
        return np.full(A.shape[0], 1 + CONSTANT)

    def against(self, B: Features, dtype: type = np.float64) -> Against:
        right = self.place(B) / self.typical

        def covariance(A: Features, work: Array | None = None) -> Array:
            return np.exp(-summed_distances(self.place(A) / self.typical, right)) + CONSTANT

        return covariance


@dataclass(frozen=True)
class WithSteps(Posterior):
    """The mean is a blend. The variance stays the smooth process's."""

    steps: Any = None  # a `Posterior` under a `Stepped` kernel
    share: float = 0.0

    def mean(self, A: Features) -> Array:
        return self._blend(super().mean(A), self.steps.mean(A))

    def mean_and_variance(self, A: Features) -> tuple[Array, Array]:
        mean, variance = super().mean_and_variance(A)
        return self._blend(mean, self.steps.mean(A)), variance

    def condition(self, A: Features, y: Array | None, noise: float) -> Posterior:
        seen: Any = super().condition(A, y, noise)
        return replace(seen, steps=self.steps.condition(A, y, _own_noise(noise)))

    def rough(self) -> Posterior:
        return Posterior(self.kernel, self.Z, self.whitener, self.whitened).rough()

    def leave_one_out(self, groups: Array | None = None) -> tuple[Array, Array]:
        error, variance = super().leave_one_out(groups)
        return self._blend(error, self.steps.leave_one_out(groups)[0]), variance

    def _blend(self, smooth: Array, stepped: Array) -> Array:
        return smooth + self.share * (stepped - smooth)


def with_steps(
    smooth: Posterior, place: Callable[[Features], Array], y: Array, noise: Array
) -> Posterior:
    """The blend with the least leave-one-out error, or `smooth` itself where steps add nothing."""
    Z = smooth.Z
    exact = len(Z) == len(y)  # not so with inducing points
    if not exact or len(y) > MOST_ROWS or place(Z[:1]).shape[1] > MOST_COLUMNS:
        return smooth
    some = place(Z[:: len(y) // 200 + 1])
    kernel: Any = Stepped(place, float(summed_distances(some, some).mean()) or 1.0)
    steps = Posterior.of(kernel, Z, y, _own_noise(noise))
    error = smooth.leave_one_out()[0]
    change = error - steps.leave_one_out()[0]
    prior = CONFIDENCE * np.mean(error**2) + 1e-300
    share = min((change @ error + prior * USUAL_SHARE) / (change @ change + prior), MOST_SHARE)
    if share < LEAST_SHARE:
        return smooth
    return WithSteps(smooth.kernel, Z, smooth.whitener, smooth.whitened, steps=steps, share=share)


def _own_noise(noise: Any) -> Any:
    """A rough kernel explains part of what a smooth one must call noise."""
    return 0.01 + noise / 2
