"""Linear Thompson sampling: a contextual bandit whose reward is linear in an arm's context."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from whichnext import seeds
from whichnext.arrays import Array
from whichnext.errors import InputError, check_count, check_range


class LinearThompson:
    """Plays the arm that is best under one draw from the posterior of the weights.

    Args:
        width: the number of entries in a context.
        variance: of the reward's noise. A larger one explores more.
        seed: a whole number, or a generator to draw from.
    """

    def __init__(
        self, width: int, variance: float = 0.25, seed: int | np.random.Generator = 0
    ) -> None:
        check_count("width", width)
        self.variance = check_range("variance", variance)
        self.rng = seed if isinstance(seed, np.random.Generator) else seeds.generator(seed)
        self.precision = np.eye(width)  # B = I + Σ bbᵀ
        self.moment = np.zeros(width)  # f = Σ r·b

    @property
    def mean(self) -> Array:
        return np.linalg.solve(self.precision, self.moment)

    @property
    def covariance(self) -> Array:
        return self.variance * np.linalg.inv(self.precision)

    def sample(self) -> Array:
        """Weights from Normal(mean, covariance)."""
        # With B = LLᵀ, B⁻¹Lz has covariance B⁻¹, so one solve gives mean and noise together.
        noise = np.linalg.cholesky(self.precision) @ self.rng.standard_normal(len(self.moment))
        return np.linalg.solve(self.precision, self.moment + math.sqrt(self.variance) * noise)

    def choose(self, contexts: ArrayLike) -> int:
        """The arm to play, given a row of context for each."""
        payoffs = self._checked(contexts, 2) @ self.sample()
        return int(self.rng.choice(np.flatnonzero(payoffs == payoffs.max())))

    def update(self, context: ArrayLike, reward: float) -> None:
        """Learn the reward of a played arm. The order of updates does not matter."""
        row = self._checked(context, 1)
        if not math.isfinite(reward):
            raise InputError(f"A reward must be a finite number, not {reward!r}.")
        self.precision += np.outer(row, row)
        self.moment += reward * row

    def to_plain(self) -> dict[str, Any]:
        """What has been learned, as JSON can hold it."""
        lower = self.precision[np.tril_indices(len(self.moment))]
        return {"precision": lower.tolist(), "moment": self.moment.tolist()}

    def restore(self, plain: dict[str, Any], entries: int | None = None) -> Self:
        """Take on `to_plain()`, or only what it says of a context's first `entries`."""
        entries = len(plain["moment"]) if entries is None else entries
        rows, columns = np.tril_indices(entries)
        lower = plain["precision"][: len(rows)]
        self.precision[rows, columns] = self.precision[columns, rows] = lower
        self.moment[:entries] = plain["moment"][:entries]
        return self

    def _checked(self, contexts: ArrayLike, ndim: int) -> Array:
        array, width = np.asarray(contexts, dtype=float), len(self.moment)
        if array.ndim != ndim or array.shape[-1] != width or not array.size:
            wanted = f"a row of {width} numbers" + " for each arm" * (ndim - 1)
            raise InputError(f"Give {wanted}, not an array of shape {array.shape}.")
        if not np.isfinite(array).all():
            raise InputError("A context holds NaN or infinity. Give finite numbers.")
        return array


def cumulative_regret(contexts: ArrayLike, played: ArrayLike, weights: ArrayLike) -> Array:
    """The expected reward lost up to each round, which only a simulation can know.

    `contexts` is (rounds, arms, width), or (arms, width) if they never change. `weights` are the
    true ones: under the sampled ones the played arm is always the best.
    """
    arms = np.asarray(played)
    payoffs = np.asarray(contexts, dtype=float) @ np.asarray(weights, dtype=float)
    payoffs = np.broadcast_to(payoffs, (len(arms), payoffs.shape[-1]))
    won = payoffs[np.arange(len(arms)), arms]
    return np.cumsum(payoffs.max(axis=1) - won)
