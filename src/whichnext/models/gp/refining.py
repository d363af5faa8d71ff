"""Hyperparameters for many rows. A small random sample lacks close neighbours, and so detail."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from whichnext import seeds
from whichnext.arrays import Array, Features, Positions, squared_distances
from whichnext.models.gp import sparse
from whichnext.models.gp.likelihood import Evidence, Slopes, most_probable, noise_at
from whichnext.models.gp.priors import Prior

ROWS, GROUP = 8000, 500
STEPS = 6
NOTABLE = 0.5  # a change in a logarithm that is worth checking


def refined(
    theta: Array, priors: Sequence[Prior], whole: Evidence, part: Callable[[Any], Evidence]
) -> Array:
    """Theta for groups of neighbours, taken as independent. `part(rows)` is their evidence."""
    if len(whole.y) <= sparse.EXACT_ROWS:
        return theta
    rows = seeds.generator(0, "refining").permutation(len(whole.y))[:ROWS]
    places = whole.kernel_at(theta[:-1]).embed(whole.Z[rows])
    groups = [part(rows[group]) for group in _neighbours(places, np.arange(len(rows)))]

    def loss(theta: Array) -> tuple[float, Slopes]:
        values, parts = zip(*(group(theta) for group in groups), strict=True)

        def slopes() -> tuple[Array, Array]:
            gradients, roots = zip(*(part() for part in parts), strict=True)
            return np.sum(gradients, axis=0), np.vstack(roots)

        return sum(values), slopes

    def error(theta: Array) -> float:
        noise = noise_at(theta, whole.known_noise[rows], whole.least_noise)
        kernel = whole.kernel_at(theta[:-1])
        posterior = sparse.SparsePosterior.of(kernel, whole.Z[rows], whole.y[rows], noise)
        return float(np.mean(posterior.leave_one_out()[0] ** 2))

    finer = most_probable(loss, priors, theta, STEPS)[0]
    # Detail that the inducing points cannot hold does harm.
    return min(finer, theta, key=error) if np.abs(finer - theta).max() > NOTABLE else finer


def _neighbours(places: Features, rows: Positions) -> list[Positions]:
    """Halve the rows across their longest extent until the groups are small."""
    if len(rows) <= GROUP:
        return [rows]
    own = places[rows]
    one = squared_distances(own, own[[squared_distances(own, own[:1]).argmax()]])[:, 0]
    other = squared_distances(own, own[[one.argmax()]])[:, 0]
    halves = np.array_split(rows[np.argsort(one - other, kind="stable")], 2)
    return [group for half in halves for group in _neighbours(places, half)]
