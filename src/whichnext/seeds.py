"""Every random number derives from one seed and a named purpose."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whichnext.errors import InputError


def generator(seed: int, *purpose: int | str) -> np.random.Generator:
    """An independent generator for each purpose, such as `generator(seed, "ask", 3)`."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    keys = [zlib.crc32(key.encode()) if isinstance(key, str) else key for key in purpose]
    return np.random.default_rng(np.random.SeedSequence(int(seed), spawn_key=keys))


def draw_seed(rng: np.random.Generator) -> int:
    """A seed for a library that takes an integer, as scikit-learn's `random_state` does."""
    return int(rng.integers(2**31))


def salt(rng: np.random.Generator) -> int:
    """A number for `lots`. Drawing it leaves the generator's own stream as it was."""
    return int(rng.spawn(1)[0].integers(2**63))


def lots(ids: NDArray[Any], salt: int) -> NDArray[np.uint64]:
    """A distinct random number for each id, whatever other ids come with it (SplitMix64).

    A pool read block by block thus breaks ties as it would in memory.
    """
    mixed = ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(salt)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return mixed
