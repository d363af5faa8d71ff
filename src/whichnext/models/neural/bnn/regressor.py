"""The Bayesian network for numbers."""

import copy
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from whichnext import seeds
from whichnext.arrays import Array, Features
from whichnext.errors import InputError, check_range
from whichnext.models.base import Setting, prepared
from whichnext.models.neural.bnn import training
from whichnext.models.neural.bnn.base import DRAWS, MODES, BayesianNetwork
from whichnext.models.neural.bnn.networks import Networks, Tensor
from whichnext.models.neural.torching import one_thread, to_array, torch

# The logarithms that are tried, for y in standard units and slopes of mean square 1.
LOG_RATIOS = np.arange(-12.0, 4.1)  # of the noise to the prior variance


@dataclass(frozen=True, eq=False)
class Gaussian:
    """For each mode, the posterior of the weights' offset along the subspace."""

    precision: Tensor  # (M, D, D)
    moment: Tensor  # (M, D, 1) precision × mean

    @cached_property
    def factors(self) -> tuple[Tensor, Tensor]:
        """The mean, and R with R Rᵀ = the covariance."""
        lower = torch.linalg.cholesky(self.precision)
        eye = torch.eye(lower.shape[1], dtype=lower.dtype, device=lower.device)
        root = torch.linalg.solve_triangular(lower.mT, eye, upper=True)
        return (root @ (root.mT @ self.moment)).float(), root.float()


class BayesianRegressor(BayesianNetwork):
    """A Bayesian neural network that needs no tuning. Whatever is not given is learned.

    Args:
        width, layers: of the hidden layers.
        device: by default a CUDA device if there is one.
        noise: the variance of a measurement, in y's units.
        prior: the prior variance of a weight, times the number of inputs to its layer.
        standardize: whether inputs and y are centred and scaled. If not, the output has no bias.
    """

    def __init__(
        self,
        width: int = 64,
        layers: int = 2,
        device: str | None = None,
        noise: float | None = None,
        prior: float | None = None,
        standardize: bool = True,
    ) -> None:
        super().__init__(width, layers, device)
        self.noise, self.prior, self.standardize = noise, prior, standardize
        for name, value in (("noise", noise), ("prior", prior)):
            if value is not None and not check_range(name, value):
                raise InputError(f"{name} must be above 0.")

    def fit(self, X: Features, y: Array, setting: Setting | None = None) -> Self:
        X, y, setting = prepared(X, np.asarray(y, dtype=float), setting)
        self._level, self._unit = 0.0, 1.0
        if self.standardize:
            self._level, self._unit = float(y.mean()), float(y.std() or abs(y[0]) or 1)
        with one_thread():
            standard = (y - self._level) / self._unit
            Z, targets, folds = self._train(X, standard, 1, setting, not self.standardize)
            prior, noise = self._calibrate(Z, targets, folds)
            self.noise_ = noise * self._unit**2
            noises = (
                np.full(len(y), np.nan) if setting.noise is None else setting.noise / self._unit
            )
            noises = np.where(np.isnan(noises), noise, np.maximum(noises**2, 1e-6))
            gram, moment = self._sums(self.networks_, Z, targets, Z.new_tensor(1 / noises))
            eye = torch.eye(gram.shape[1], device=gram.device)
            self._posterior = Gaussian(gram + eye / prior, moment)
        return self

    def predict(self, X: Features, return_std: bool = False) -> Any:
        if not return_std:
            return self._level + self._unit * self._map(lambda Z: self._linear(Z)[0].mean(0), X)
        mean, variance = self._map(self._moments, X).T
        return self._level + self._unit * mean, self._unit * np.sqrt(variance)

    def predict_members(self, X: Features) -> Array:
        """The same posterior draws at every call."""
        return self._draws(X, self._normal(seeds.generator(self._seed, "draws"), DRAWS))

    def sample(self, X: Features, draws: int, rng: np.random.Generator) -> Array:
        drawn = self._draws(X, self._normal(rng, 2 * draws)[..., :draws])
        return drawn[rng.integers(MODES, size=draws) * draws + np.arange(draws)]

    def covariance(self, A: Features, B: Features) -> Array:
        left = self._map(self._loadings, A)
        return self._unit**2 * left @ (left if A is B else self._map(self._loadings, B)).T

    def condition(self, X: Features, y: Array | None = None) -> Self:
        values = ((self.predict(X) if y is None else np.asarray(y)) - self._level) / self._unit
        Z, seen = self._tensor(X), copy.copy(self)
        weights = Z.new_full((len(Z),), self._unit**2 / self.noise_)
        gram, moment = self._sums(self.networks_, Z, Z.new_tensor(values), weights)
        seen._posterior = Gaussian(
            self._posterior.precision + gram, self._posterior.moment + moment
        )
        return seen

    def gradient_lengths(self, X: Features) -> Array:
        def lengths(Z: Tensor) -> Tensor:
            pull = Z.new_ones(MODES, len(Z), 1, 1)
            return self.networks_.lengths(self.networks_.forward(Z), pull).mean(0)[:, 0]

        return self._unit * self._map(lengths, X)

    def _linear(self, Z: Tensor) -> tuple[Tensor, Tensor]:
        """Each mode's mean (M, n), and its slopes (M, n, D)."""
        outputs, slopes = self._subspace.linearise(self.networks_, Z)
        return (outputs + slopes[:, :, 0] @ self._posterior.factors[0])[..., 0], slopes[:, :, 0]

    def _moments(self, Z: Tensor) -> Tensor:
        means, slopes = self._linear(Z)
        within = (slopes @ self._posterior.factors[1]).square().sum(2)
        mean = means.mean(0)
        return torch.stack([mean, (within + (means - mean).square()).mean(0)], dim=1)

    def _loadings(self, Z: Tensor) -> Tensor:
        """(n, M × (D + 1)), whose inner products are the mixture's covariances."""
        means, slopes = self._linear(Z)
        parts = slopes @ self._posterior.factors[1], (means - means.mean(0))[..., None]
        return torch.cat(parts, dim=2).transpose(0, 1).flatten(1) / math.sqrt(MODES)

    def _draws(self, X: Features, normal: Tensor) -> Array:
        offsets = self._posterior.factors[1] @ normal

        def values(Z: Tensor) -> Tensor:
            means, slopes = self._linear(Z)
            return (means[..., None] + slopes @ offsets).transpose(0, 1).flatten(1)

        return self._level + self._unit * self._map(values, X).T

    def _sums(
        self, networks: Networks, Z: Tensor, y: Tensor, weights: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Σ w φφᵀ and Σ w φ·residual over the rows. `weights` is (n,) or (M, n)."""
        size = self._subspace.size
        total = Z.new_zeros((MODES, size, size + 1), dtype=torch.float64)
        for block in self._blocks(len(Z)):
            outputs, slopes = self._subspace.linearise(networks, Z[block])
            both = torch.cat([slopes[:, :, 0], y[block, None] - outputs], dim=2).double()
            total += (both[..., :-1] * weights[..., block, None]).mT @ both
        return total[..., :-1], total[..., -1:]

    def _calibrate(self, Z: Tensor, y: Tensor, folds: Array) -> tuple[float, float]:
        """The prior variance and the noise under which each fold is likeliest, given the rest."""
        networks, rng = self._end.networks, seeds.generator(self._seed, "judges")
        taught = Z.new_tensor(folds != np.arange(MODES)[:, None])
        gram, moment = self._sums(networks, Z, y, taught)
        strengths, axes = torch.linalg.eigh(gram)
        typical = self._subspace.linearise(networks, self._tensor(self.domain_.sample[:256]))[1]
        unit = 1 / max(float(typical.square().sum(3).mean()), 1e-12)
        # (M, D, ratios): the posterior variance along each axis, in units of the noise.
        room = 1 / (strengths.clamp(min=0)[..., None] + gram.new_tensor(np.exp(LOG_RATIOS) / unit))
        missed, leverage = [], []
        for mode, rows in enumerate(training.held_out(folds, MODES, rng)):
            outputs, slopes = self._subspace.linearise(networks, Z[rows])
            along = slopes[mode, :, 0].double() @ axes[mode]
            shift = along @ (room[mode] * (axes[mode].T @ moment[mode]))
            missed.append(to_array(y[rows, None] - outputs[mode] - shift))
            leverage.append(to_array(along.square() @ room[mode]))
        log_prior, log_noise = _likeliest(np.vstack(missed), np.vstack(leverage))
        noise = math.exp(log_noise) if self.noise is None else self.noise / self._unit**2
        return self.prior or math.exp(log_prior) * unit, noise


def _likeliest(missed: Array, leverage: Array) -> tuple[float, float]:
    """(ln prior variance, ln noise), from held-out errors and leverages of shape (n, ratios)."""
    log_priors = np.arange(-6, 5, 0.1)[:, None]
    log_noises = log_priors + LOG_RATIOS
    misfit = (missed**2 / (1 + leverage)).sum(axis=0) / np.exp(log_noises)
    cost = misfit + len(missed) * log_noises + np.log1p(leverage).sum(axis=0)
    cost += (
        (log_priors / 1.5) ** 2
        + ((log_noises + 4) / 2) ** 2
        + np.where(log_noises < -12, np.inf, 0)
    )
    row, column = np.unravel_index(cost.argmin(), cost.shape)
    return float(log_priors[row, 0]), float(log_noises[row, column])
