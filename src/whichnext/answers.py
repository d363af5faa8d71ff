"""What users pass to `tell` and `add`, checked and turned into plain data."""

import math
from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from typing import Any

import numpy as np

from whichnext.arrays import Array, Positions
from whichnext.errors import InputError, check_finite, unknown
from whichnext.features.containers import by_name
from whichnext.features.series import is_missing
from whichnext.goals import Goal

FAILED = "failed"
Columns = dict[str, list[Any]]


def read_ids(ids: Any, count: int) -> Positions:
    """Distinct ids of rows that exist."""
    array = np.atleast_1d(np.asarray(_in_order(ids)))
    array = np.array(array.tolist()) if array.dtype == object else array
    whole = array.dtype.kind in "iu" or (array.dtype.kind == "f" and (array == array.round()).all())
    if array.ndim != 1 or not whole:
        raise InputError(f"Ids are whole numbers, as in batch.ids, not {ids!r:.60}.")
    for wrong in array[(array < 0) | (array >= count)][:1]:
        span = f"Ids run from 0 to {count - 1}." if count else "Ask first, or use add."
        raise InputError(f"No row has the id {wrong}. {span}")
    ordered = np.sort(array)
    for twice in ordered[1:][ordered[1:] == ordered[:-1]][:1]:
        raise InputError(f"The id {twice} is given twice. A replicate is a new row: add it.")
    return array.astype(np.intp)


def read_outcomes(
    outcomes: Any, ids: Positions, goals: Sequence[Goal], others: Sequence[str]
) -> tuple[Columns, list[bool]]:
    """Each result's values (None where not measured), and which rows failed."""
    columns = result_columns(outcomes, len(ids), [goal.name for goal in goals], others)
    failed = [False] * len(ids)
    for goal in goals:
        cells = columns.get(goal.name, [])
        if _are_sound(cells, goal):
            continue
        for at, cell in enumerate(cells):
            if cell is None:
                continue
            if goal.has_classes:
                cells[at] = _label(cell, ids[at])
            elif isinstance(cell, str) and cell.strip().lower() == FAILED:
                failed[at], cells[at] = True, None
            else:
                cells[at] = _number(cell, goal.name, ids[at])
    for at, first in enumerate(next(iter(columns.values()))):
        if first is None and not failed[at] and all(c[at] is None for c in columns.values()):
            raise InputError(
                f"The answer for id {ids[at]} is empty. Leave that id out, cancel it, or say "
                "that it failed."
            )
    return columns, failed


def read_noise(noise: Any, ids: Positions, goals: Sequence[Goal]) -> Columns:
    """Known standard deviations: one for all, one a row, or a table like the outcomes."""
    names = [goal.name for goal in goals]
    if goals[0].has_classes:
        raise InputError("Noise is the standard deviation of a number; classes have none.")
    if isinstance(noise, Mapping):
        noise = {name: np.full(len(ids), v) if np.isscalar(v) else v for name, v in noise.items()}
    elif np.isscalar(noise) or (np.shape(noise) == ids.shape and not _keyed(noise, names)):
        noise = dict.fromkeys(names, np.broadcast_to(noise, len(ids)))
    columns = result_columns(noise, len(ids), names, ())
    for name, cells in columns.items():
        for at, cell in enumerate(cells):
            cells[at] = None if cell is None else _number(cell, f"the noise of {name}", ids[at])
            if (cells[at] or 0) < 0:
                raise InputError(
                    f"The noise for id {ids[at]} is negative. Give a standard deviation."
                )
    return columns


def result_columns(table: Any, count: int, names: list[str], others: Sequence[str]) -> Columns:
    """A frame, a dict of columns, a list of dicts, or values in the order of the goals."""
    table = by_name(_in_order(table), names if len(names) + len(others) > 1 else ())
    if hasattr(table, "columns"):
        table = {name: table[name] for name in table.columns}
    elif isinstance(table, Sequence) and table and all(isinstance(r, Mapping) for r in table):
        table = {
            name: [row.get(name) for row in table] for name in {k: 0 for r in table for k in r}
        }
    elif not isinstance(table, Mapping):
        table = _by_position(table, count, names)
    if len(names) == len(table) == 1 and names[0] == "y" and not others:  # an unnamed goal
        table = {"y": next(iter(table.values()))}
    columns = {}
    for name, values in table.items():
        if str(name) not in names and name not in others:
            raise unknown("result", name, [*names, *others])
        columns[str(name)] = listed = _cells(values)
        if len(listed) != count:
            raise InputError(f"Got {len(listed)} values of {name!r} for {count} rows.")
    if not columns:
        raise InputError(f"No results were given. Expected {', '.join(names)}.")
    return columns


def _by_position(table: Any, count: int, names: list[str]) -> dict[str, Array]:
    cells = np.asarray(table if hasattr(table, "shape") else np.array(table, dtype=object))
    if np.ma.is_masked(table):
        cells = np.where(table.mask, np.array(None), cells)
    if len(names) > 1 and cells.shape == (count,) and all(str(c) == FAILED for c in cells):
        return dict.fromkeys(names, cells)
    # A flat list for several rows and several results could run either way.
    unclear = cells.ndim < 2 and min(count, len(names)) > 1
    if cells.size != count * len(names) or (cells.ndim == 2 and len(cells) != count) or unclear:
        each = f"a list of {', '.join(names)}" if len(names) > 1 else f"one for {names[0]}"
        raise InputError(f"Got {cells.size} values for {count} rows. Give each row {each}.")
    return dict(zip(names, cells.reshape(count, len(names)).T, strict=True))


def _keyed(values: Any, names: list[str]) -> bool:
    return by_name(values, names) is not values


def _in_order(values: Any) -> Any:
    """What can only be iterated, as a list in the order that the user's own loop sees."""
    return list(values) if isinstance(values, Set | Iterator | ValuesView) else values


def _cells(values: Any) -> list[Any]:
    listed: list[Any] = np.atleast_1d(np.asarray(values, dtype=object)).tolist()
    numeric = type(values) is np.ndarray and values.dtype.kind in "biuf"
    return listed if numeric and not np.isnan(values).any() else [_plain(cell) for cell in listed]


def _plain(cell: Any) -> Any:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    cell = cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else cell
    return None if is_missing(cell) or cell == "" else cell


def _are_sound(cells: list[Any], goal: Goal) -> bool:
    """A quick yes for the usual column, which need not be read cell by cell."""
    kinds = set(map(type, cells))
    if goal.has_classes:
        return kinds <= {int, bool, str}
    return kinds == {float} and math.isfinite(sum(cells))


def _number(cell: Any, name: str, row: int) -> float:
    return check_finite(
        cell, lambda: f"{cell!r}, given as {name} for id {row}, is not a finite number."
    )


def _label(cell: Any, row: int) -> Any:
    if not isinstance(cell, str | int | float) or cell in (math.inf, -math.inf):
        raise InputError(f"The class for id {row} must be text or a number, not {cell!r:.60}.")
    return cell
