"""A space proposed from the runs made so far: ranges, steps, choices, and the sums they kept to."""

import math
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from whichnext import seeds
from whichnext.arrays import Array
from whichnext.candidates.space import Space
from whichnext.errors import InputError

MOST_STEPS = 10_000  # with more, the values are taken for continuous
LOG_RATIO = 50
TOLERANCE = 0.006  # of a mixture's total, since its parts were rounded
MOST_PARTS = 30
MOST_BANDS, MOST_RUNS, DRAWS = 4, 20_000, 4000


def propose(inputs: pl.DataFrame) -> dict[str, Any]:
    """`Space.from_plain`'s data, for columns of numbers and text that have no empty cell."""
    variables = {column.name: _variable(column) for column in inputs}
    numbers = inputs.select(c.name for c in inputs if c.dtype.is_numeric() and c.n_unique() > 1)
    space: dict[str, Any] = {"variables": variables, "constraints": []}
    for parts, total in _mixtures(numbers):
        space["constraints"].append(f"{_sum(parts)} == {total:g}")
        if not _is_possible(space):  # rounded parts may never add up exactly
            for name in parts:
                variables[name] |= {"type": "real", "step": None, "log": False}
        if not _is_possible(space):
            space["constraints"].pop()
        numbers = numbers.drop(parts)
    for band in _bands(numbers.drop(name for name in numbers.columns if variables[name]["log"])):
        if _is_possible(space | {"constraints": [*space["constraints"], band]}):
            space["constraints"].append(band)
    return space


def _sum(names: list[str]) -> str:
    return " + ".join(name if name.isidentifier() else f"`{name}`" for name in names)


def _variable(column: pl.Series) -> dict[str, Any]:
    values = column.unique().sort().to_list()
    if not column.dtype.is_numeric():
        return {"type": "choice", "values": values}
    low, high = values[0], values[-1]
    # Settings that were spread over decades crowd at the low end.
    log = len(values) > 2 and 0 < LOG_RATIO * low <= high and np.median(values) < high / 5
    step = None if log else _step(values)
    whole = step is not None and all(float(value).is_integer() for value in values)
    kind = "integer" if whole else "real"
    return {"type": kind, "low": low, "high": high, "step": step, "log": bool(log)}


def _step(values: list[float]) -> float | None:
    """The coarsest grid that holds every value. A few values say little, so it is made finer."""
    exact = [Decimal(f"{value:.12g}") for value in values]
    places = max(0, *(-int(value.normalize().as_tuple().exponent) for value in exact))
    units = [int(value.scaleb(places)) for value in exact]
    step = math.gcd(*(unit - units[0] for unit in units))
    if not step:
        return None
    if units[-1] - units[0] < 5 * step:
        step = math.gcd(step, 10 ** max(0, len(str(step - 1)) - 1))  # 20 to 10, and 10 to 1
    return (
        float(Decimal(step).scaleb(-places)) if units[-1] - units[0] <= MOST_STEPS * step else None
    )


def _mixtures(numbers: pl.DataFrame) -> Iterator[tuple[list[str], float]]:
    """Disjoint sets of columns whose sum is the same in every row."""
    names, X = numbers.columns, numbers.unique(maintain_order=True).head(2000).to_numpy()
    free = {at for at in range(len(names)) if X[:, at].min() >= 0}
    for parts in _guesses(X) if len(X) >= 3 and len(names) > 1 else ():
        if len(parts) > 1 and free.issuperset(parts):
            sums = X[:, parts].sum(axis=1)
            total = float(f"{np.median(sums):.4g}")
            # Each part must vary by much more than the sum does, or it is merely small.
            slack = min(TOLERANCE * total, 0.1 * np.ptp(X[:, parts], axis=0).min())
            if np.abs(sums - total).max() <= slack:
                free -= set(parts)
                yield [names[at] for at in parts], total


def _guesses(X: Array) -> Iterator[list[int]]:
    """Neighbouring columns; then any that a linear fit picks out."""
    from scipy.optimize import nnls

    width = X.shape[1]
    yield from _neighbours(width)
    if len(X) > width:
        weights = nnls(X.astype(float), np.ones(len(X)), maxiter=100 * width)[0]
        yield np.flatnonzero(weights > weights.max() / 2).tolist()


def _bands(numbers: pl.DataFrame) -> Iterator[str]:
    """Limits on sums that the runs kept to, such as a mix's weight. They rule out far corners.

    A sum counts if the same values, combined by chance, would leave its range. Those that
    rule out most of the ranges come first.
    """
    X = numbers.unique(maintain_order=True).to_numpy().astype(float)
    count, width = X.shape
    if not 2 <= width <= MOST_PARTS:
        return
    sets = sorted({*map(tuple, _neighbours(width)), *combinations(range(width), 2)}, key=len)
    members = np.array([np.isin(range(width), parts) for parts in sets]).T  # (columns, sets)
    sums, rng = X[:MOST_RUNS] @ members, seeds.generator(0, "bands")
    least, most = sums.min(axis=0), sums.max(axis=0)
    mixed = np.column_stack([rng.choice(column, DRAWS) for column in X.T]) @ members
    # Of unrelated columns, about 2 / count would fall outside.
    is_real = np.mean((mixed < least) | (mixed > most), axis=0) > max(0.01, 14 / count)
    anywhere = rng.uniform(X.min(axis=0), X.max(axis=0), (DRAWS, width)) @ members
    outside = ((anywhere < least) | (anywhere > most)) & is_real  # (points, sets)
    for _ in range(MOST_BANDS):
        if not len(outside) or (shares := outside.mean(axis=0)).max() < 0.15:
            return
        at = np.argmax(shares >= 0.9 * shares.max())  # the shortest that is nearly the best
        outside, total = outside[~outside[:, at]], X @ members[:, at]
        unit = 10.0 ** (math.floor(math.log10(np.ptp(total) or 1)) - 1)
        low, high = math.floor(total.min() / unit) * unit, math.ceil(total.max() / unit) * unit
        yield f"{low:.10g} <= {_sum([numbers.columns[c] for c in sets[at]])} <= {high:.10g}"


def _neighbours(width: int) -> Iterator[list[int]]:
    """Runs of columns, the shortest first."""
    for size in range(2, min(width, MOST_PARTS) + 1):
        yield from (list(range(first, first + size)) for first in range(width - size + 1))


def _is_possible(space: dict[str, Any]) -> bool:
    try:
        Space.from_plain(space)
    except InputError:
        return False
    return True
