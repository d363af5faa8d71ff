"""The Bayesian network for classes."""

from typing import Any, Self

import numpy as np

from whichnext import seeds
from whichnext.arrays import Array, Features
from whichnext.models.base import Setting, prepared
from whichnext.models.neural.bnn import training
from whichnext.models.neural.bnn.base import DRAWS, MODES, BayesianNetwork
from whichnext.models.neural.bnn.networks import Networks, Tensor
from whichnext.models.neural.torching import one_thread, torch

LOG_PRIORS = np.arange(-2.0, 5.0)  # of a logit's prior variance around the mode


class BayesianClassifier(BayesianNetwork):
    """A Bayesian neural network that needs no tuning.

    Args:
        width, layers: of the hidden layers.
        device: by default a CUDA device if there is one.
    """

    task = "classify"

    def fit(self, X: Features, y: Array, setting: Setting | None = None) -> Self:
        X, y, setting = prepared(X, y, setting)
        self.classes_, codes = np.unique(y, return_inverse=True)
        with one_thread():
            Z, targets, folds = self._train(X, codes, len(self.classes_), setting)
            normal = self._normal(seeds.generator(self._seed, "draws"), DRAWS).double()
            prior = self._calibrate(Z, targets, folds, normal)
            curvature = self._curvature(self.networks_, Z, Z.new_ones(MODES, len(Z)))
            self._offsets = _offsets(curvature, prior, normal)
        return self

    def predict(self, X: Features, return_std: bool = False) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Features) -> Array:
        p = self._map(lambda Z: self._draws(Z).mean(1), X)
        return p / p.sum(axis=1, keepdims=True)  # to double precision

    def predict_members(self, X: Features) -> Array:
        """The same posterior draws at every call."""
        return self._map(self._draws, X).transpose(1, 0, 2)

    def gradient_lengths(self, X: Features) -> Array:
        def lengths(Z: Tensor) -> Tensor:
            trace = self.networks_.forward(Z)
            each = torch.eye(len(self.classes_), device=Z.device)
            return self.networks_.lengths(trace, trace.sums[-1].softmax(2)[:, :, None] - each).mean(
                0
            )

        return self._map(lengths, X)

    def _draws(self, Z: Tensor) -> Tensor:
        """(n, draws, C)."""
        p = _probabilities(*self._subspace.linearise(self.networks_, Z), self._offsets)
        return p.permute(1, 0, 3, 2).flatten(1, 2)

    def _curvature(self, networks: Networks, Z: Tensor, weights: Tensor) -> Tensor:
        """The Gauss-Newton matrix Σ Jᵀ(diag p - ppᵀ)J, of shape (M, D, D)."""
        total = Z.new_zeros((MODES, self._subspace.size, self._subspace.size), dtype=torch.float64)
        for block in self._blocks(len(Z)):
            logits, slopes = self._subspace.linearise(networks, Z[block])
            p = logits.softmax(2)[..., None]
            slopes -= (p * slopes).sum(2, keepdim=True)
            root = (slopes * (p * weights[:, block, None, None]).sqrt()).flatten(1, 2)
            total += root.mT @ root
        return total

    def _calibrate(self, Z: Tensor, y: Tensor, folds: Array, normal: Tensor) -> float:
        """The prior variance under which each fold is likeliest, given the rest."""
        networks, rng = self._end.networks, seeds.generator(self._seed, "judges")
        curvature = self._curvature(networks, Z, Z.new_tensor(folds != np.arange(MODES)[:, None]))
        typical = self._subspace.linearise(networks, self._tensor(self.domain_.sample[:64]))[1]
        priors = np.exp(LOG_PRIORS) / max(float(typical.square().sum(3).mean()), 1e-12)
        offsets = [_offsets(curvature, prior, normal) for prior in priors]
        cost = ((LOG_PRIORS - 1) / 1.5) ** 2 / 2
        for mode, rows in enumerate(training.held_out(folds, MODES, rng)):
            for part in (rows[block] for block in self._blocks(len(rows))):
                logits, slopes = (t[[mode]] for t in self._subspace.linearise(networks, Z[part]))
                for at, offset in enumerate(offsets):
                    p = _probabilities(logits, slopes, offset[[mode]])[0].mean(2)
                    # One wrong label must not be able to widen the posterior everywhere.
                    cost[at] -= float((p.gather(1, y[part, None]) + 1e-2).log().sum())
        return float(priors[cost.argmin()])


def _offsets(curvature: Tensor, prior: float, normal: Tensor) -> Tensor:
    """(M, D, draws) from Normal(0, (curvature + I/prior)⁻¹)."""
    ridge = 1 / prior + 1e-6 * curvature.amax()  # the sums were taken in single precision
    lower = torch.linalg.cholesky(
        curvature + ridge * torch.eye(len(normal[0]), device=normal.device)
    )
    return torch.linalg.solve_triangular(lower.mT, normal, upper=True).float()


def _probabilities(logits: Tensor, slopes: Tensor, offsets: Tensor) -> Tensor:
    """(M, n, C, draws)."""
    moved = (slopes.flatten(1, 2) @ offsets).view(*logits.shape, offsets.shape[2])
    return (logits[..., None] + moved).softmax(2)
