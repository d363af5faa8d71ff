"""What repeated learning curves do and do not show. Curves are (repeats, steps), higher better.

Repeats share their rows and starts, so every comparison is paired. An interval covers the luck
of the split, the start and the seed on this data; it says nothing of other data.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtr, ndtri, stdtrit

from whichnext.arrays import Array
from whichnext.seeds import generator

LEVEL = 0.95
FEWEST_REPEATS = 5  # below this, a few equal outcomes would pass for certainty
RESAMPLES = 2000
Interval = tuple[float, float]
UNKNOWN: Interval = (math.nan, math.nan)


@dataclass(frozen=True)
class Difference:
    """One curve against another."""

    gain: float  # in area under the curve
    gain_interval: Interval
    saved: float  # labels, to reach the best quality that both reach
    saved_interval: Interval
    ratio: float  # their labels over ours, for that quality
    ratio_interval: Interval

    @property
    def verdict(self) -> str:
        low, high = self.gain_interval
        if math.isnan(low):
            return "too few repeats"
        return "better" if low > 0 else "worse" if high < 0 else "within noise"


def area(labels: Array, curves: Array) -> Array:
    """The trapezoid area under each curve, over the range of labels: its mean height."""
    if len(labels) == 1:
        return curves[..., 0]
    return np.trapezoid(curves, labels) / (labels[-1] - labels[0])


def mean_band(values: Array, level: float = LEVEL) -> tuple[Array, Array, Array]:
    """(mean, low, high) over the first axis, by Student's t. One repeat gives no band."""
    count, mean = len(values), values.mean(axis=0)
    if count < 2:
        return mean, mean * math.nan, mean * math.nan
    reach = stdtrit(count - 1, 0.5 + level / 2) * values.std(axis=0, ddof=1) / math.sqrt(count)
    return mean, mean - reach, mean + reach


def difference(labels: Array, ours: Array, theirs: Array, among: int = 1) -> Difference:
    """`among` counts the comparisons made at once, which widens each (Bonferroni)."""
    count, level = len(ours), 1 - (1 - LEVEL) / among
    gain, low, high = mean_band(area(labels, ours - theirs), level)
    we, they = labels_needed(labels, ours.mean(axis=0), theirs.mean(axis=0))
    if count < FEWEST_REPEATS:
        return Difference(float(gain), UNKNOWN, they - we, UNKNOWN, they / we, UNKNOWN)
    shares = generator(0, "resample").multinomial(count, [1 / count] * count, RESAMPLES) / count
    needs = np.array([labels_needed(labels, w @ ours, w @ theirs) for w in shares])
    # Plain bootstrap percentiles are too narrow for few repeats; these match Student's width.
    tail = ndtr(math.sqrt(count / (count - 1)) * stdtrit(count - 1, (1 - level) / 2))
    we_need, they_need = needs.T
    saved = np.quantile(they_need - we_need, [tail, 1 - tail]).tolist()
    ratio = np.quantile(they_need / we_need, [tail, 1 - tail]).tolist()
    return Difference(
        float(gain), (float(low), float(high)), they - we, tuple(saved), they / we, tuple(ratio)
    )


def labels_needed(labels: Array, ours: Array, theirs: Array) -> tuple[float, float]:
    """When each mean curve reaches the lower of their two final qualities.

    The curves are first made to rise throughout, so that one lucky step does not count as arrival.
    """
    rising = [isotonic_regression(curve).x for curve in (ours, theirs)]
    quality = min(curve[-1] for curve in rising)
    return _arrival(labels, rising[0], quality), _arrival(labels, rising[1], quality)


def _arrival(labels: Array, rising: Array, quality: float) -> float:
    at = int(np.argmax(rising >= quality - 1e-12 * np.abs(rising).max()))
    span = slice(max(at - 1, 0), at + 1)
    return float(np.interp(quality, rising[span], labels[span]))


def wilson(hits: Any, count: Any, level: float = LEVEL) -> tuple[Array, Array]:
    """The interval for a share of hits, which stays inside 0..1 however few there are."""
    z = ndtri(0.5 + level / 2)
    centre = (hits + z**2 / 2) / (count + z**2)
    reach = z / (count + z**2) * np.sqrt(hits * (count - hits) / count + z**2 / 4)
    return np.maximum(centre - reach, 0), np.minimum(centre + reach, 1)
