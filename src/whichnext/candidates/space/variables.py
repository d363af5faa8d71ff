"""The kinds of variable. Inside, a value is a float, its code: the number, or a choice's place."""

import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from whichnext.errors import InputError, unknown
from whichnext.features.series import is_missing

LARGEST = 1e100
LARGEST_INTEGER = 2**53  # beyond it a float skips whole numbers
UNLISTED = -1.0  # the code of a choice that an old result used and the space does not offer


@dataclass(frozen=True)
class Real:
    """A number in low..high. With `step`, only low, low + step, ... are suggested."""

    low: float
    high: float
    log: bool = field(default=False, kw_only=True)
    step: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        for name in ("low", "high", "step")[: 2 + (self.step is not None)]:
            object.__setattr__(self, name, self._checked(name, _native(getattr(self, name))))
        if not isinstance(self.log, bool):
            raise InputError(f"log is true or false, not {self.log!r:.40}.")
        if self.low > self.high:
            raise InputError(f"low ({self.low}) is above high ({self.high}). Swap them.")
        if self.log and self.low <= 0:
            raise InputError(f"A log scale needs low above 0, not {self.low}.")
        span = self.high - self.low
        if self.step is not None and (self.step <= 0 or 0 < span < self.step * (1 - 1e-9)):
            raise InputError(f"step must be above 0 and at most high - low, not {self.step}.")
        if self.step is not None and span / self.step > 2 * LARGEST_INTEGER:
            raise InputError(f"A step of {self.step} is too fine for this range. Leave it out.")

    def _checked(self, name: str, value: Any) -> float:
        if not _is_number(value) or not abs(value) <= LARGEST:
            raise InputError(f"{name} must be a number within ±{LARGEST:g}, not {value!r:.40}.")
        return float(value)

    def read(self, cell: Any) -> Any:
        """A user's cell as a plain value, which may lie outside the bounds."""
        value = _read_number(cell)
        if self.log and value <= 0:
            raise InputError(f"{value:g} is not above 0, as a log scale needs.")
        return self.value(value)

    def code(self, value: Any) -> float:
        return float(value)

    def value(self, code: float) -> Any:
        return code


@dataclass(frozen=True)
class Integer(Real):
    """A whole number in low..high, both included."""

    step: float | None = field(default=1, kw_only=True)

    def __post_init__(self) -> None:
        if self.step is None:
            object.__setattr__(self, "step", 1)
        super().__post_init__()

    def _checked(self, name: str, value: Any) -> float:
        if not _is_number(value) or not abs(value) <= LARGEST_INTEGER or value != int(value):
            raise InputError(f"{name} must be a whole number within ±2^53, not {value!r:.40}.")
        return int(value)

    def value(self, code: float) -> Any:
        return int(code) if code.is_integer() else code


@dataclass(frozen=True)
class Choice:
    """One of `values`: text, numbers, booleans or None.

    Numbers are ordered by size unless `ordered` is false. Other values are unordered unless it
    is true, and then they rank as listed.
    """

    values: Sequence[Any]
    ordered: bool | None = None

    def __post_init__(self) -> None:
        if isinstance(self.values, str | Mapping) or not isinstance(self.values, Iterable):
            raise InputError(f"Give the choices as a list, not {self.values!r:.40}.")
        listed = sorted(self.values, key=str) if isinstance(self.values, set) else self.values
        values = tuple(map(_native, listed))
        object.__setattr__(self, "values", values)
        for value in values:
            plain = value is None or isinstance(value, str | int | float)
            if not plain or (_is_number(value) and not abs(value) <= LARGEST):
                raise InputError(f"A choice is text or a finite number, not {value!r:.40}.")
        if not values or len(self._places) < len(values):
            raise InputError(f"List one or more choices, each once, not {list(values)!r:.80}.")
        if self.ordered is None:
            object.__setattr__(self, "ordered", all(map(_is_number, values)))
        if not isinstance(self.ordered, bool):
            raise InputError(f"ordered is true or false, not {self.ordered!r:.40}.")

    @cached_property
    def is_numeric(self) -> bool:
        return bool(self.ordered) and all(map(_is_number, self.values))

    def read(self, cell: Any) -> Any:
        """The listed value that a cell spells. An old result may hold one that is not listed."""
        if self.is_numeric:
            return self.value(_read_number(cell))
        word = _word(cell)
        if word in self._places:
            return self.values[self._places[word]]
        alike = [at for known, at in self._places.items() if known.casefold() == word.casefold()]
        if len(alike) == 1:
            return self.values[alike[0]]
        if word == "None" and None in self.values:
            return None
        if self.ordered or not word:
            raise unknown("choice", word, self.values)
        return word

    def code(self, value: Any) -> float:
        return float(value if self.is_numeric else self._places.get(_word(value), UNLISTED))

    def value(self, code: float) -> Any:
        if self.is_numeric:
            return self._numbers.get(code, code)
        return self.values[round(code)]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {_word(value): at for at, value in enumerate(self.values)}

    @cached_property
    def _numbers(self) -> dict[float, Any]:
        return {float(value): value for value in self.values}


type Variable = Real | Choice
KINDS: dict[str, Any] = {"real": Real, "integer": Integer, "choice": Choice}


def holds_numbers(variable: Variable) -> bool:
    return isinstance(variable, Real) or variable.is_numeric


def _native(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _read_number(cell: Any) -> float:
    try:
        if math.isfinite(value := float(cell)):
            return value
    except TypeError, ValueError, OverflowError:
        pass
    raise InputError(f"{repr(cell)[:40] if _word(cell) else 'an empty cell'} is not a number.")


def _word(cell: Any) -> str:
    """A value as a sheet would spell it: 1 and 1.0 are one word."""
    if is_missing(cell):
        return ""
    word = str(cell).strip()
    return word[:-2] if word.endswith(".0") and word[:-2].lstrip("-").isdigit() else word
