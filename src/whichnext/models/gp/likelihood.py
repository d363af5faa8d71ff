"""The evidence for hyperparameters, its gradient, and the search for its peak."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from whichnext.arrays import Array
from whichnext.errors import FitError
from whichnext.models.gp.kernels import Kernel
from whichnext.models.gp.priors import Prior

# The gradient, and U (n, p) such that UᵀU stands in for the Hessian.
Slopes = Callable[[], tuple[Array, Array]]
Loss = Callable[[Array], tuple[float, Slopes]]

TOLERANCE = 0.05  # a smaller gain in the log evidence changes no prediction
LONGEST_STEP = 2.0


def cholesky(K: Array) -> Array:
    """The lower factor of K. Where rounding makes K singular, its diagonal gets the least cure."""
    for jitter in (0.0, 1e-12, 1e-10, 1e-8, 1e-6, 1e-4):
        shifted = K + np.eye(len(K)) * jitter * max(K.diagonal().max(), 1e-6) if jitter else K
        L, failed = lapack.dpotrf(shifted.T, lower=True)  # the transpose is in LAPACK's order
        if not failed and np.isfinite(L[-1, -1]):
            return L
    raise FitError("The covariance is not positive definite. Check the inputs for huge values.")


def inverse_factor(K: Array) -> Array:
    """L⁻¹, where K = L Lᵀ."""
    return lapack.dtrtri(cholesky(K), lower=True, overwrite_c=True)[0]


@dataclass(frozen=True)
class Evidence:
    """Minus the log marginal likelihood of theta: the kernel's parameters, then the log noise."""

    kernel_at: Callable[[Array], Kernel]
    Z: Array  # (n, columns)
    y: Array  # (n,)
    known_noise: Array  # (n,) variances; NaN where the learned one applies
    least_noise: float = 0.0

    def __call__(self, theta: Array) -> tuple[float, Slopes]:
        K, derivatives = self.kernel_at(theta[:-1]).differentiate(self.Z)
        K.flat[:: len(K) + 1] += noise_at(theta, self.known_noise, self.least_noise)
        L = cholesky(K)
        alpha = lapack.dpotrs(L, self.y, lower=True)[0]

        def slopes() -> tuple[Array, Array]:
            inverse = lapack.dtrtri(L, lower=True)[0]
            W = np.matmul(inverse.T, inverse, out=K)
            W -= alpha[:, None] * alpha
            traces, pushes = derivatives(W, alpha)
            learned = np.exp(theta[-1]) * np.isnan(self.known_noise)
            # The mean of the observed and the expected Hessian is ½ (Dα)ᵀ K⁻¹ (Dα), the "average
            # information" of Gilmour et al. (1995). It needs no further n³ work.
            U = inverse @ np.column_stack([pushes, learned * alpha])
            return 0.5 * np.append(traces, W.diagonal() @ learned), U * 0.5**0.5

        return float(0.5 * self.y @ alpha + np.log(L.diagonal()).sum()), slopes


def noise_at(theta: Array, known: Array, least: float) -> Array:
    return np.where(np.isnan(known), np.exp(theta[-1]) + least, known)


def most_probable(
    loss: Loss, priors: Sequence[Prior], start: Array | None = None, steps: int = 30
) -> tuple[Array, float]:
    """The peak of evidence times prior, and minus its logarithm.

    Newton steps get there in a quarter of the evaluations that L-BFGS-B takes.
    """
    centre, spread = np.array(priors).T
    # In units of the priors' spreads, which leave a fixed parameter where it is.
    z = np.zeros(len(centre))
    if start is not None:
        np.divide(start - centre, spread, out=z, where=spread > 0)

    def at(z: Array) -> tuple[float, Slopes]:
        value, slopes = loss(centre + spread * z)
        return value + 0.5 * float(z @ z), slopes

    value, slopes = at(z)
    for _ in range(steps):
        gradient, U = slopes()
        gradient = gradient * spread + z
        step = -_solve(U * spread, gradient)
        if -gradient @ step < 2 * TOLERANCE:
            break
        step /= max(1.0, np.abs(step * spread).max() / LONGEST_STEP)
        before = value
        for share in (1, 0.35, 0.12, 0.04):
            trial = at(z + share * step)
            if trial[0] < value:
                z, (value, slopes) = z + share * step, trial
                break
        if before - value < TOLERANCE:
            break
    return centre + spread * z, value


def _solve(U: Array, b: Array) -> Array:
    """(UᵀU + I)⁻¹ b, through the smaller of U's two sides."""
    wide = U.shape[1] > U.shape[0]
    G = U @ U.T if wide else U.T @ U
    G.flat[:: len(G) + 1] += 1
    x = lapack.dpotrs(cholesky(G), U @ b if wide else b, lower=True)[0]
    return b - x @ U if wide else x
