"""The errors that whichnext raises on purpose. Each message names the cause and what to do."""

import difflib
import importlib
import math
import numbers
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any


class WhichnextError(Exception):
    """Base of them all. The command prints its message and exits 2."""


class InputError(WhichnextError, ValueError):
    """A file, value or option cannot be used as given."""


class ExhaustedError(InputError):
    """Nothing is left to offer."""


class BudgetError(ExhaustedError):
    """Nothing that is left fits the budget."""


class IncompatibleError(InputError):
    """This goal, model, strategy and kind of candidates cannot work together."""


class FitError(WhichnextError, RuntimeError):
    """The model could not be fitted, or has no answers to be fitted on."""


class TooFewAnswersError(FitError):
    """The model would fit if there were more answers. An ask goes on without it."""


class MissingExtraError(WhichnextError, ImportError):
    """An optional dependency is not installed."""


def unknown(what: str, name: object, known: Iterable[object], where: str = "") -> InputError:
    """An error for a name that does not exist, offering the nearest one that does."""
    names = {str(option).casefold(): str(option) for option in known}
    nearest = difflib.get_close_matches(str(name).casefold(), names, n=1, cutoff=0.5)
    hint = f" Did you mean {names[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(list(names.values())[:30]) + (", ..." if len(names) > 30 else "")
    place = f" in {where}" if where else ""
    return InputError(f"No {what} {name!r}{place}.{hint} Choose from: {listed or 'none'}.")


def check_count(name: str, value: Any) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number, 1 or more, not {value!r}.")
    return int(value)


def check_range(name: str, value: Any, most: float = math.inf) -> float:
    if not (isinstance(value, numbers.Real) and math.isfinite(value) and 0 <= float(value) <= most):
        span = "0 or more" if most == math.inf else f"from 0 to {most:g}"
        raise InputError(f"{name} must be a number, {span}, not {value!r}.")
    return float(value)


def check_finite(value: Any, complaint: Callable[[], str]) -> float:
    """A number, or text that spells one."""
    with suppress(TypeError, ValueError):
        if math.isfinite(number := float(value)):
            return number
    raise InputError(complaint())


def import_extra(module: str, extra: str) -> Any:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module}, which comes with the {extra!r} extra. "
            f'In a clone of whichnext, run: pip install ".[{extra}]"'
        ) from error
