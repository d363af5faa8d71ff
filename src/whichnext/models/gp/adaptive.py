"""The default regressor: a Gaussian process that also learns how to read its inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from whichnext.arrays import Array, Features, summed_distances
from whichnext.models.gp import priors
from whichnext.models.gp.extended import Extended
from whichnext.models.gp.kernels import Against, Derivatives, Stationary
from whichnext.models.gp.priors import Beliefs, Prior
from whichnext.models.gp.process import Process
from whichnext.models.gp.profiles import PROFILES
from whichnext.models.gp.steps import with_steps

SHARED_PARAMETERS = 6  # besides the length scales: mean, scale, amplitude, noise and trends


@dataclass(frozen=True)
class Trended:
    """A stationary kernel on bent numbers, plus a linear one on the terms of `Extended` rows.

    Its parameters are the stationary kernel's, the bends, and the terms' log variances.
    """

    local: Stationary
    bent: Array  # columns
    bends: Array  # how far each is moved from its value to its rank
    variances: Array  # of each kind of term
    sizes: Array  # how many columns each kind has

    def embed(self, A: Features) -> Features:
        return self.local.embed(A[:, : len(self.local.ties)])  # ranks would part near-copies

    def place(self, A: Features) -> Features:
        """Bent numbers, in units of the length scales."""
        return self.local.embed(self._columns(A))

    def diagonal(self, A: Features) -> Array:
        if not len(self.sizes):
            return self.local.diagonal(A)
        return self.local.amplitude + self._terms(A) ** 2 @ self.variances.repeat(self.sizes)

    def against(self, B: Features, dtype: type = np.float64) -> Against:
        local = self.local.against(self._columns(B), dtype)
        if not len(self.sizes):
            return local
        right: Array = (self._terms(B) * self.variances.repeat(self.sizes)).T.astype(dtype)

        def covariance(A: Features, work: Array | None = None) -> Array:
            k = local(self._columns(A), work)
            terms: Array = self._terms(A).astype(dtype, copy=False)
            k += np.matmul(terms, right, out=None if work is None else work[1])
            return k

        return covariance

    def differentiate(self, Z: Array) -> tuple[Array, Derivatives]:
        moves = (self.bent, self._shifts(Z)) if len(self.bent) else None
        K, local = self.local.differentiate(self._columns(Z), moves)
        if not len(self.sizes):
            return K, local
        T = self._terms(Z) * np.sqrt(self.variances).repeat(self.sizes)
        K += T @ T.T

        def derivatives(W: Array, alpha: Array) -> tuple[Array, Array]:
            traces, pushes = local(W, alpha)
            starts = self.sizes.cumsum() - self.sizes
            return (
                np.concatenate([traces, np.add.reduceat((T * (W @ T)).sum(axis=0), starts)]),
                np.concatenate([pushes, np.add.reduceat(T * (alpha @ T), starts, axis=1)], axis=1),
            )

        return K, derivatives

    def _columns(self, A: Features) -> Features:
        columns = A[:, : len(self.local.ties)] if len(self.sizes) else A
        if len(self.bent):
            columns = columns.copy()
            columns[:, self.bent] += self.bends * self._shifts(A)
        return columns

    def _shifts(self, A: Array) -> Array:
        return A[:, len(self.local.ties) : len(self.local.ties) + len(self.bent)]

    def _terms(self, A: Array) -> Array:
        return A[:, len(self.local.ties) + len(self.bent) :]


class AdaptiveProcess(Process):
    """A Matérn 5/2 process around a trend, on numbers read partly by value and partly by rank.

    The evidence sets each number's mix and the weight of each kind of trend.

    Args:
        search: use the priors that suit finding the best row of a pool, not predicting them all.
        steps: blend the mean with that of a kernel which allows steps along the axes.
    """

    inputs_: Extended
    _input_type = Extended
    _least_noise = 1e-9
    _profile = "matern52"
    _widening = 0.7  # Akaike's power of a half, for linear models, covers too little on few rows

    def __init__(self, search: bool = False, steps: bool = False) -> None:
        self.search, self.steps = search, steps

    def interval(self, mean: Array, deviation: Array, level: float = 0.9) -> tuple[Array, Array]:
        """Widened, as in Akaike's final prediction error, for parameters tuned on these rows."""
        low, high = super().interval(mean, deviation, level)
        rows = len(self.y_)
        tuned = min(self.inputs_.count, rows) + SHARED_PARAMETERS
        more = (high - low) / 2 * ((1 + tuned / rows) ** self._widening - 1)
        return low - more, high + more

    def disagreement(self, X: Features) -> Array:
        """The variance of the results around each row, weighted by distance to the power -4.

        Rows that the model was conditioned on only take weight away, so they can only lower it.
        """
        # Summed along the axes, so that a row which differs in one input counts as near.
        away = summed_distances(self.embed(X), self.posterior_.kernel.embed(self._Z)) + 1e-9
        weights = np.square(np.square(away.min(axis=1, keepdims=True) / away))
        y, own = self.y_[: self._measured] - self.centre_, weights[:, : self._measured]
        spread = own @ y**2 - (own @ y) ** 2 / (own.sum(axis=1) + 1e-300)
        return np.maximum(spread, 0) / weights.sum(axis=1)

    def warm_state(self) -> Any:
        """In a pool the first rows' peak would hold later fits, which costs more than it saves."""
        return super().warm_state() if self.inputs_.is_space else None

    def to_arrays(self) -> dict[str, Array]:
        return super().to_arrays() | {"widening": np.array(self._widening)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        model = super().from_arrays(arrays)
        model._widening = float(arrays.get("widening", 0.5))  # a saved model keeps its intervals
        return model

    def _observe(self, Z: Features, y: Array, noise: Array) -> Self:
        super()._observe(Z, y, noise)
        self._measured = len(y)
        if self.steps and not self.inputs_.sparse:
            smooth: Any = self.posterior_
            standard = (y - self.centre_) / self.scale_
            self.posterior_ = with_steps(smooth, smooth.kernel.place, standard, noise)
        return self

    def _beliefs(self) -> Beliefs:
        return priors.IN_A_SPACE if self.inputs_.is_space else self._pool_beliefs()

    def _pool_beliefs(self) -> Beliefs:
        return priors.TO_SEARCH if self.search else priors.TO_PREDICT

    def _priors(self) -> list[Prior]:
        inputs, beliefs = self.inputs_, self._beliefs()
        lengths = [priors.length(inputs.count, *self._pool_beliefs().length)] * inputs.count
        for number in inputs.ties[inputs.numbers]:
            lengths[number] = priors.length(inputs.count, *beliefs.length)
        return [
            beliefs.amplitude,
            *lengths,
            *[priors.BEND] * len(inputs.knots),
            *self._term_priors(beliefs, len(inputs.term_sizes)),
            beliefs.noise,
        ]

    def _term_priors(self, beliefs: Beliefs, kinds: int) -> list[Prior]:
        curves = self.inputs_.curves
        return [beliefs.trend] * (kinds - curves) + [beliefs.curve] * curves

    def _kernel(self, theta: Array, ties: Array) -> Trended:
        inputs, values = self.inputs_, np.exp(theta)
        first, count = 1 + inputs.count, len(inputs.knots)
        local = Stationary(PROFILES[self._profile], float(values[0]), values[1:first], ties)
        bent = ties.searchsorted(inputs.ties[inputs.numbers[:count]])
        bends, variances = theta[first : first + count], values[first + count :]
        return Trended(local, bent, bends, variances, inputs.term_sizes)
