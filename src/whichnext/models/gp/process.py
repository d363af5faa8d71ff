"""What every Gaussian process here does, whatever its kernel and priors."""

import copy
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, fields
from functools import partial
from typing import Any, Self

import numpy as np

from whichnext import seeds
from whichnext.arrays import Array, Features, is_sparse, stack
from whichnext.blocks import map_blocks, one_blas_thread
from whichnext.errors import FitError
from whichnext.models.base import Model, Setting
from whichnext.models.gp import standalone
from whichnext.models.gp.inputs import Inputs
from whichnext.models.gp.kernels import Kernel
from whichnext.models.gp.likelihood import Evidence, most_probable, noise_at
from whichnext.models.gp.priors import Prior
from whichnext.models.gp.refining import refined
from whichnext.models.gp.sparse import posterior_of

SEARCH_ROWS = 1000  # hyperparameters are learned on at most this many
WALK_ROWS = 4096


class Process(Model):
    """A subclass supplies `_priors` and `_kernel`. Theta is the kernel's parameters, then noise."""

    _input_type: type[Inputs] = Inputs
    _least_noise = 1e-6  # added to the learned noise, to keep the covariance invertible
    _noise_share = 1.0  # of `noise_`, for the rows that it is conditioned on

    def _priors(self) -> list[Prior]:
        raise NotImplementedError

    def _kernel(self, theta: Array, ties: Array) -> Kernel:
        raise NotImplementedError

    def _origin(self, y: Array) -> float:
        """The prior mean."""
        return float(y.mean())

    def fit(self, X: Features, y: Array, setting: Setting | None = None) -> Self:
        self._reader = None
        if setting is None:
            self._reader, X, y, setting = standalone.read(X, y)
        self.inputs_ = self._input_type.of(setting.domain, is_sparse(X))
        known = np.full(len(y), np.nan) if setting.noise is None else setting.noise**2
        return self._learn(self.inputs_(X), np.asarray(y, dtype=float), known, setting.warm, True)

    def _learn(self, Z: Features, y: Array, known: Array, warm: Any, refine: bool = False) -> Self:
        """Search for theta, from `warm` if that suits these columns, and condition on the rows."""
        self._known, self.centre_ = known, self._origin(y)
        self.scale_ = float(y.std() if np.ptp(y) else abs(y[0]) or 1)
        known = known / self.scale_**2
        priors = self._priors()
        least = self._least_noise if priors[-1].spread else 0.0
        some = self._searched(len(y))
        start = np.array(warm) if warm is not None and len(warm) == len(priors) else None
        standard = (y - self.centre_) / self.scale_

        def evidence(rows: Any) -> Evidence:
            narrow, ties = self.inputs_.compress(Z[rows])
            kernel_at = partial(self._kernel, ties=ties)
            return Evidence(kernel_at, narrow, standard[rows], known[rows], least)

        with one_blas_thread():
            theta, loss = most_probable(evidence(some), priors, start)
            self.log_evidence_ = -loss - len(y[some]) * np.log(self.scale_)
            whole = Evidence(
                partial(self._kernel, ties=self.inputs_.ties), Z, standard, known, least
            )
            self.theta_ = refined(theta, priors, whole, evidence) if refine else theta
            return self._observe(Z, y, noise_at(self.theta_, known, least))

    @staticmethod
    def _searched(rows: int) -> Any:
        if rows <= SEARCH_ROWS:
            return slice(None)
        return seeds.generator(0, "search").permutation(rows)[:SEARCH_ROWS]

    def _observe(self, Z: Features, y: Array, noise: Array) -> Self:
        self._Z, self.y_, self._noise = Z, y, noise
        self.noise_ = float(np.sort(noise)[len(noise) // 2]) * self.scale_**2
        kernel = self._kernel(self.theta_[:-1], self.inputs_.ties)
        self.posterior_ = posterior_of(kernel, Z, (y - self.centre_) / self.scale_, noise)
        return self

    def predict(self, X: Features, return_std: bool = False) -> Any:
        """Means, and with `return_std` the deviations of the true values, without noise."""
        X = self._read(X)
        if not return_std:
            return self.centre_ + self.scale_ * self._walk(self.posterior_.mean, X)
        mean, variance = self._walk(lambda Z: np.array(self.posterior_.mean_and_variance(Z)).T, X).T
        return self.centre_ + self.scale_ * mean, self.scale_ * np.sqrt(variance)

    def covariance(self, A: Features, B: Features) -> Array:
        """(len(A), len(B)) posterior covariance, without noise."""
        left = self._scaled(A)
        covariance = self.posterior_.covariance(left, left if A is B else self._scaled(B))
        covariance *= self.scale_**2
        return covariance

    def sample(self, X: Features, draws: int, rng: np.random.Generator) -> Array:
        """(draws, len(X)) joint posterior draws."""
        Z = self._scaled(X)
        return self.centre_ + self.scale_ * self.posterior_.sample(Z, draws, rng)

    def condition(self, X: Features, y: Array | None = None) -> Self:
        """A new model that has also seen X, with these hyperparameters. y defaults to the mean."""
        Z, noise = self._scaled(X), self._noise_share * self.noise_ / self.scale_**2
        if y is None:
            standard, y = None, self.centre_ + self.scale_ * self.posterior_.mean(Z)
        else:
            y = standalone.targets(y, Z.shape[0])
            standard = (y - self.centre_) / self.scale_
        model = copy.copy(self)
        model.posterior_ = self.posterior_.condition(Z, standard, noise)
        model._Z, model.y_ = stack([self._Z, Z]), np.append(self.y_, y)
        model._noise = np.append(self._noise, np.full(len(y), noise))
        model._known = np.append(self._known, np.full(len(y), np.nan))
        return model

    def leave_one_out(self) -> tuple[Array, Array]:
        """Each fitted row's mean and deviation with noise, as the other rows predict it."""
        return self.leave_copies_out(None)

    def leave_copies_out(self, groups: Array | None) -> tuple[Array, Array]:
        """`leave_one_out`, where rows with the same number in `groups` leave together."""
        error, variance = self.posterior_.leave_one_out(groups)
        return self.y_ - self.scale_ * error, self.scale_ * np.sqrt(variance)

    def embed(self, X: Features) -> Features:
        Z = self._scaled(X)
        return self.posterior_.kernel.embed(Z)

    def rough(self) -> Self:
        model = copy.copy(self)
        model.posterior_ = self.posterior_.rough()
        return model

    def noiseless(self) -> Self:
        """A copy that takes the rows it is next conditioned on to be exact."""
        model = copy.copy(self)
        model._noise_share = 1e-4
        return model

    def warm_state(self) -> Any:
        return self.theta_.tolist()

    def to_arrays(self) -> dict[str, Array]:
        params = json.dumps(self.get_params(), default=lambda value: np.asarray(value).tolist())
        Z = self._Z
        rows = (
            {"data": Z.data, "indices": Z.indices, "indptr": Z.indptr}
            if is_sparse(Z)
            else {"rows": Z}
        )
        return {
            "params": np.frombuffer(params.encode(), np.uint8),
            "theta": self.theta_,
            "units": np.array([self.centre_, self.scale_]),
            "y": self.y_,
            "noise": self._noise,
            "known": self._known,
            **rows,
            **{f"input_{name}": np.asarray(v) for name, v in asdict(self.inputs_).items()},
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        model = cls(**json.loads(arrays["params"].tobytes()))
        model._reader, model.theta_ = None, arrays["theta"]
        model.centre_, model.scale_ = arrays["units"].tolist()
        model._known = arrays["known"]
        saved: list[Any] = [arrays[f"input_{field.name}"] for field in fields(cls._input_type)]
        model.inputs_ = cls._input_type(*saved)
        Z = arrays.get("rows")
        if Z is None:
            from scipy.sparse import csr_matrix

            parts = arrays["data"], arrays["indices"], arrays["indptr"]
            Z = csr_matrix(parts, shape=(len(arrays["y"]), len(model.inputs_.ties)))
        return model._observe(Z, arrays["y"], arrays["noise"])

    def _read(self, X: Features) -> Features:
        if not hasattr(self, "posterior_"):
            raise FitError(f"{self!r} has not been fitted. Call fit(X, y) first.")
        return X if self._reader is None else self._reader(X)

    def _scaled(self, X: Features) -> Features:
        X = self._read(X)
        return self.inputs_(X)

    def _walk(self, function: Callable[[Features], Array], X: Features) -> Array:
        if X.shape[0] <= WALK_ROWS:  # the usual call from a search; spare it the machinery
            return function(self.inputs_(X))
        return map_blocks(lambda block: function(self.inputs_(block)), X, WALK_ROWS)
