"""The textbook Gaussian process."""

from typing import Any

import numpy as np

from whichnext.arrays import Array
from whichnext.errors import InputError, check_range, unknown
from whichnext.models.gp import priors
from whichnext.models.gp.kernels import Stationary
from whichnext.models.gp.priors import Prior
from whichnext.models.gp.process import Process
from whichnext.models.gp.profiles import PROFILES


class GaussianProcess(Process):
    """Regression with a length scale for each input. Whatever is not given is learned.

    Args:
        kernel: "rbf", "matern32" or "matern52".
        length_scale: one for all inputs or one for each, in their own units.
        amplitude: the prior variance of y, in its own units.
        noise: the variance of a measurement, in y's units.
        standardize: whether the prior mean is y's mean. Otherwise it is 0.
    """

    def __init__(
        self,
        kernel: str = "matern52",
        length_scale: Any = None,
        amplitude: float | None = None,
        noise: float | None = None,
        standardize: bool = True,
    ) -> None:
        self.kernel = kernel
        self.length_scale = length_scale
        self.amplitude = amplitude
        self.noise = noise
        self.standardize = standardize
        self._check()

    @property
    def length_scale_(self) -> Array:
        """The fitted length scales, in the inputs' own units."""
        return np.exp(self.theta_[1:-1]) / self.inputs_.input_factors

    @property
    def amplitude_(self) -> float:
        return float(np.exp(self.theta_[0])) * self.scale_**2

    def _check(self) -> None:
        if self.kernel not in PROFILES:
            raise unknown("kernel", self.kernel, PROFILES)
        if self.noise is not None:
            check_range("noise", self.noise)
        for name in ("amplitude", "length_scale"):
            given = getattr(self, name)
            for value in () if given is None else np.ravel(given).tolist():
                if not check_range(name, value):
                    raise InputError(f"{name} must be above 0.")

    def _origin(self, y: Array) -> float:
        return super()._origin(y) if self.standardize else 0.0

    def _priors(self) -> list[Prior]:
        self._check()  # set_params bypasses the constructor
        count, unit = self.inputs_.count, self.scale_**2
        lengths = [priors.length(count)] * count
        if self.length_scale is not None:
            if (given := np.size(self.length_scale)) not in (1, count):
                raise InputError(f"Give one length scale, or {count} for the inputs, not {given}.")
            scaled = np.ravel(self.length_scale) * self.inputs_.input_factors
            lengths = [priors.exactly(length) for length in scaled]
        return [
            priors.AMPLITUDE if self.amplitude is None else priors.exactly(self.amplitude / unit),
            *lengths,
            priors.NOISE if self.noise is None else priors.exactly(self.noise / unit),
        ]

    def _kernel(self, theta: Array, ties: Array) -> Stationary:
        return Stationary(PROFILES[self.kernel], float(np.exp(theta[0])), np.exp(theta[1:]), ties)
