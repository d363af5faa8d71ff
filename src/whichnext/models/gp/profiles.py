"""How correlation falls with distance.

Each profile takes q = `stretch` * (squared distance) and overwrites it: these run on millions of
cells, where a temporary array costs as much as the arithmetic. Folding `stretch` into the inputs
saves one more pass.
"""

from typing import ClassVar

import numpy as np

from whichnext.arrays import Array


class Profile:
    stretch: ClassVar[float]

    def value(self, q: Array, spare: Array, amplitude: float) -> Array:
        """amplitude * k, in q's place. `spare` is scratch of q's shape."""
        raise NotImplementedError

    def value_and_fall(self, q: Array) -> tuple[Array, Array]:
        """k and -dk/dq."""
        raise NotImplementedError


class RBF(Profile):
    stretch = 0.5

    def value(self, q: Array, spare: Array, amplitude: float) -> Array:
        return _decay(q, amplitude, q)

    def value_and_fall(self, q: Array) -> tuple[Array, Array]:
        k = _decay(q, out=q)
        return k, k


class Matern32(Profile):
    stretch = 3.0

    def value(self, q: Array, spare: Array, amplitude: float) -> Array:
        r = np.sqrt(q, out=q)
        decay = _decay(r, amplitude, spare)
        r += 1
        r *= decay
        return r

    def value_and_fall(self, q: Array) -> tuple[Array, Array]:
        decay = np.empty_like(q)
        k = self.value(q, decay, 1.0)
        decay *= 0.5
        return k, decay


class Matern52(Profile):
    stretch = 5.0

    def value(self, q: Array, spare: Array, amplitude: float) -> Array:
        r = np.sqrt(q, out=spare)
        q *= 1 / 3
        q += r
        q += 1
        q *= _decay(r, amplitude, r)
        return q

    def value_and_fall(self, q: Array) -> tuple[Array, Array]:
        r = np.sqrt(q)
        decay = _decay(r)
        r += 1
        r *= decay
        q *= decay
        q *= 1 / 3
        q += r
        r *= 1 / 6
        return q, r


def _decay(r: Array, amplitude: float = 1.0, out: Array | None = None) -> Array:
    """amplitude * exp(-r), in two passes."""
    exponent = np.subtract(float(np.log(amplitude)), r, out=out)
    return np.exp(exponent, out=exponent)


PROFILES: dict[str, Profile] = {"rbf": RBF(), "matern32": Matern32(), "matern52": Matern52()}
