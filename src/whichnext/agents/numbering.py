"""A Gymnasium environment's states or actions as the numbers 0..n-1."""

import math
from typing import Any

import numpy as np

from whichnext.errors import IncompatibleError, InputError, import_extra

MAX_PAIRS = 5_000_000  # of a state and an action


class Numbering:
    """Takes Discrete, MultiDiscrete and MultiBinary, and any Tuple or Dict of them."""

    def __init__(self, space: Any, what: str) -> None:
        spaces = import_extra("gymnasium.spaces", "rl")
        self._space, self._what = space, what
        self._keys: list[Any] | None = None  # of the parts, unless the space is a plain Discrete
        self._parts: list[Numbering] = []
        if isinstance(space, spaces.Discrete):
            self._start, self.size = int(space.start), int(space.n)
            return
        if isinstance(space, spaces.Dict):
            parts = dict(space.spaces)
        elif isinstance(space, spaces.Tuple):
            parts = dict(enumerate(space.spaces))
        elif isinstance(space, spaces.MultiDiscrete):
            parts = {
                at: spaces.Discrete(space.nvec[at], start=space.start[at])
                for at in np.ndindex(space.shape)
            }
        elif isinstance(space, spaces.MultiBinary):
            parts = dict.fromkeys(np.ndindex(space.shape), spaces.Discrete(2))
        else:
            raise IncompatibleError(
                f"The agents need discrete {what}s, and this environment's are a "
                f"{type(space).__name__}. Wrap it so that each {what} is one of a finite set."
            )
        self._keys, self._parts = list(parts), [Numbering(part, what) for part in parts.values()]
        self._is_dict = isinstance(space, spaces.Dict)
        self.size = math.prod(part.size for part in self._parts)

    def number(self, value: Any) -> int:
        try:
            if self._keys is not None:
                number, cells = 0, np.asarray(value) if self._space.shape else value
                for key, part in zip(self._keys, self._parts, strict=True):
                    number = number * part.size + part.number(cells[key])
                return number
            if int(value) == value and 0 <= (number := int(value) - self._start) < self.size:
                return number
        except TypeError, ValueError, LookupError:
            pass
        raise InputError(f"The {self._what} {value!r:.60} is not in {self._space!r:.80}.")

    def value(self, number: int) -> Any:
        if self._keys is None:
            return self._start + number
        digits = np.unravel_index(number, [part.size for part in self._parts])
        cells = [part.value(int(digit)) for part, digit in zip(self._parts, digits, strict=True)]
        if self._space.shape:
            return np.array(cells, dtype=self._space.dtype).reshape(self._space.shape)
        return dict(zip(self._keys, cells, strict=True)) if self._is_dict else tuple(cells)


def numberings(env: Any) -> tuple[Numbering, Numbering]:
    """Of the states and of the actions."""
    if not hasattr(env, "observation_space") or not hasattr(env, "action_space"):
        raise InputError(f"Give an environment, as gymnasium.make returns one, not {env!r:.60}.")
    if isinstance(env, import_extra("gymnasium.vector", "rl").VectorEnv):
        raise IncompatibleError("An agent acts in one environment, not in a vector of them.")
    states = Numbering(env.observation_space, "state")
    actions = Numbering(env.action_space, "action")
    if states.size * actions.size > MAX_PAIRS:
        raise IncompatibleError(
            f"{states.size:,} states with {actions.size:,} actions are too many to try one by one. "
            f"The limit is {MAX_PAIRS:,} pairs: merge states that are alike."
        )
    return states, actions
