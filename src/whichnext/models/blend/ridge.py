"""Kernel ridge regression on class indicators: a Gaussian process's mean, and its evidence."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from whichnext.arrays import Array
from whichnext.blocks import cores, walk
from whichnext.models.blend.kernels import CONSTANT

CHUNK, MOST_CHUNKS = 2048, 4  # rows whose kernel one core holds, and cores at work


def indicators(codes: Array, classes: int) -> Array:
    """(n, C) one-hot rows, centred so that no class is favoured far from the labels."""
    targets = np.full((len(codes), classes), -1 / classes)
    targets[np.arange(len(codes)), codes] += 1
    return targets


class Ridge:
    """The exact fit for one kernel matrix."""

    def __init__(self, K: Array, targets: Array, noise: float) -> None:
        from scipy.linalg import cho_solve, cholesky

        self.targets, self.noise = targets, noise
        count, classes = targets.shape
        K = K.astype(float)
        K.flat[:: count + 1] = 1 + CONSTANT + noise  # exactly, whatever the rounding of distances
        self.factor = cholesky(K.T, lower=True, overwrite_a=True, check_finite=False)
        self.weights: Array = cho_solve((self.factor, True), targets, check_finite=False)
        # The kernel's amplitude is at its best value, which has a closed form.
        self.amplitude = float(np.vdot(self.weights, targets)) / (count * (classes - 1))
        each = -count / 2 * np.log(self.amplitude) - np.log(self.factor.diagonal()).sum()
        # Indicators are far from independent, so C - 1 of them count as its square root.
        self.evidence = float(each * np.sqrt(classes - 1))

    @cached_property
    def whitener(self) -> Array:
        """L⁻¹, for K + noise·I = LLᵀ."""
        from scipy.linalg.lapack import dtrtri

        return dtrtri(self.factor, lower=1)[0]

    def held_out(self) -> Array:
        """(n, C) each row's prediction by the others."""
        precision = np.einsum("ij,ij->j", self.whitener, self.whitener)
        return self.targets - self.weights / precision[:, None]


def centres_among(codes: Array, most: int, rng: np.random.Generator) -> Array:
    """Every row; or `most` of them, in which a rare class has more than its share."""
    if len(codes) <= most:
        return np.arange(len(codes))
    order = rng.permutation(len(codes))
    order = order[np.argsort(codes[order], kind="stable")]
    turn = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return np.sort(order[np.argsort(turn / np.bincount(codes)[codes[order]] ** 0.5)[:most]])


def fit_many(
    against: Callable[[Array], Array], K: Array, codes: Array, noise: float, checked: Array
) -> tuple[Array, Array]:
    """Weights on m centres that fit n > m rows, in time linear in n (Nyström's method).

    `against(positions)` is the kernel between those rows and the centres, and K the centres' own.
    Also returns what `Ridge.held_out` would for the rows `checked`.
    """
    from scipy import sparse
    from scipy.linalg import cho_factor, cho_solve, solve_triangular

    classes = int(codes.max()) + 1
    one_hot = sparse.eye(classes, format="csr")

    def sums(first: int, block: slice) -> Array:
        positions = np.arange(first + block.start, first + block.stop)
        k = against(positions).astype(float)
        return np.vstack([k.T @ k, one_hot[codes[positions]].T @ k])

    total = np.zeros((len(K) + classes, len(K)))
    step = CHUNK * min(cores(), MOST_CHUNKS)
    for first in range(0, len(codes), step):
        total += sum(walk(partial(sums, first), min(step, len(codes) - first), CHUNK))
    gram, moments = total[: len(K)], total[len(K) :]
    gram += noise * (K + 1e-2 * np.eye(len(K)))  # the jitter outweighs single precision's error
    factor = cho_factor(gram, lower=True, check_finite=False)
    weights = cho_solve(factor, (moments - moments.mean(axis=0)).T, check_finite=False)
    k, targets = against(checked).astype(float), indicators(codes[checked], classes)
    leverage = np.square(solve_triangular(factor[0], k.T, lower=True)).sum(axis=0)
    return weights, targets - (targets - k @ weights) / (1 - leverage.clip(max=0.999))[:, None]
