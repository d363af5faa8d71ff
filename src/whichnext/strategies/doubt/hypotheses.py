"""The thresholds and the planes that agree with every label."""

import numpy as np

from whichnext.arrays import Array

THRESHOLDS = 2048  # past this many, evenly spaced ones stand for them all
SWEEPS = 12


def thresholds(labelled: Array, second: Array, pool: Array) -> tuple[Array, Array] | None:
    """(cuts, signs): each says that x is of the second class if sign·(x - cut) > 0.

    There is one for each way to split the pool's values. None if no threshold fits.
    """
    values = np.unique(np.append(labelled, pool))
    cuts = np.concatenate([[-np.inf], (values[1:] + values[:-1]) / 2, [np.inf]])
    rising = cuts >= labelled[~second].max(initial=-np.inf)
    rising &= cuts <= labelled[second].min(initial=np.inf)
    # With no label, either direction asks the same questions; and "none" is already counted.
    falling = (
        (cuts < labelled[~second].min(initial=np.inf)) & np.isfinite(cuts) & bool(len(labelled))
    )
    falling &= cuts > labelled[second].max(initial=-np.inf)
    signs = np.repeat([1.0, -1.0], [rising.sum(), falling.sum()])
    if not len(signs):
        return None
    kept = np.linspace(0, len(signs) - 1, min(len(signs), THRESHOLDS)).round().astype(int)
    return np.append(cuts[rising], cuts[falling])[kept], signs[kept]


def planes(signed: Array, draws: int, rng: np.random.Generator) -> Array | None:
    """(draws, D) unit vectors w, uniform among those with signed·w > 0. None if there are none.

    A standard normal cut down to the cone has uniform directions. Rejection would fail after a
    few labels, so Gibbs chains run side by side, along the axes of their own spread, which
    keeps them mixing in a thin cone.
    """
    width = signed.shape[1]
    W = rng.standard_normal((draws, width))
    if len(signed):
        signed = signed / np.linalg.norm(signed, axis=1, keepdims=True).clip(min=1e-300)
        inside = _inside(signed)
        if inside is None:
            return None
        W, axes = np.tile(inside, (draws, 1)), np.linalg.svd(signed.T @ signed)[0]
        for _ in range(SWEEPS):
            W *= np.sqrt(rng.chisquare(width, (draws, 1)) / (W**2).sum(axis=1, keepdims=True))
            W = _sweep(W @ axes, signed @ axes, rng) @ axes.T
            axes = np.linalg.eigh(W.T @ W)[1]
    return W / np.linalg.norm(W, axis=1, keepdims=True)


def _inside(signed: Array) -> Array | None:
    """The widest-margin w: the shortest with signed·w ≥ 1, by Lawson and Hanson's reduction."""
    from scipy.optimize import nnls

    system = np.vstack([signed.T, np.ones(len(signed))])
    shares = nnls(system, np.eye(len(system))[-1], maxiter=50 * max(system.shape))[0]
    w = shares @ signed
    return w if (signed @ w).min() > 1e-15 else None


def _sweep(W: Array, signed: Array, rng: np.random.Generator) -> Array:
    """Draw each coordinate afresh, within the room that the labels leave it."""
    slack = signed @ W.T  # (labels, draws), all positive
    for axis, slopes in enumerate(signed.T):
        closeness = slopes[:, None] / np.maximum(slack, 1e-300)
        low = W[:, axis] - 1 / closeness.max(axis=0, initial=1e-3)
        high = W[:, axis] - 1 / closeness.min(axis=0, initial=-1e-3)
        drawn = _normal_between(low, high, rng)
        slack += slopes[:, None] * (drawn - W[:, axis])
        W[:, axis] = drawn
    return W


def _normal_between(low: Array, high: Array, rng: np.random.Generator) -> Array:
    """By the inverse distribution function, in logarithms and in the lower tail, for precision."""
    from scipy.special import log_ndtr, ndtri_exp

    sign = np.where(low + high > 0, -1.0, 1.0)
    ends, share = log_ndtr(np.sort([sign * low, sign * high], axis=0)), rng.random(len(low))
    drawn = ndtri_exp(np.logaddexp(ends[0] + np.log1p(-share), ends[1] + np.log(share + 1e-300)))
    return np.clip(sign * drawn, low, high)
