"""Every prior. Each is normal, in the logarithm of a variance or a length unless it says otherwise.

They are stated for numbers that span 1 and a standardised y.
"""

import math
from typing import NamedTuple


class Prior(NamedTuple):
    centre: float
    spread: float  # 0 holds the parameter at the centre


AMPLITUDE = Prior(0.0, 1.0)
NOISE = Prior(-4.0, 2.0)
BEND = Prior(0.5, 0.3)  # no logarithm: 0 reads a number as it is, and 1 reads its rank


def length(inputs: int, typical: float = 0.35, spread: float = 1.0) -> Prior:
    """Distances grow as the root of the number of inputs, and so must the length scales."""
    return Prior(math.log(typical * math.sqrt(inputs)), spread)


def exactly(value: float) -> Prior:
    return Prior(math.log(max(value, 1e-300)), 0.0)


class Beliefs(NamedTuple):
    """The adaptive process's priors."""

    amplitude: Prior
    length: tuple[float, float]  # typical, spread
    trend: Prior  # the variance of the slopes, of the categories' own effects, and of a bowl
    curve: Prior  # of the squares, and of the products
    noise: Prior


# Mean error is least when inputs are taken to be alike. A search must notice early which few
# matter. A space may hold a simulator's exact results, which differ a million times less near
# the best than far from it.
TO_PREDICT = Beliefs(AMPLITUDE, (0.5, 0.7), Prior(-2, 1.5), Prior(-5, 1.5), Prior(-3, 1.8))
TO_SEARCH = Beliefs(AMPLITUDE, (0.35, 1), Prior(-1, 1.5), Prior(-1.5, 1.5), NOISE)
IN_A_SPACE = Beliefs(Prior(-1.5, 2), (0.25, 1), Prior(0, 2.5), Prior(-2, 2.5), Prior(-7, 3))
# Squeezed results only score points. If they are noisy, the plain fit has the better evidence.
SQUEEZED = Beliefs(Prior(0, 2.5), (0.17, 1.5), Prior(2.5, 1.3), Prior(-2.5, 1.7), Prior(-12, 2.5))
BESIDE_A_CONE = SQUEEZED._replace(trend=Prior(-1, 1.3), curve=Prior(-5, 1.7))
CONE = Prior(0.0, 1.0)  # the variance of its matrix's entries
