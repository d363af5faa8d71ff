"""A user's rows as values of a space's variables. They need not lie within today's bounds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from whichnext.arrays import Array, dense, is_sparse
from whichnext.candidates.space.variables import Variable
from whichnext.errors import InputError, unknown
from whichnext.features.containers import as_table, by_name, has_names


def read_columns(
    rows: Any, variables: Mapping[str, Variable], defaults: list[dict[str, Any]] | None = None
) -> dict[str, list[Any]]:
    """Each variable's plain values. Rows that amend `defaults` may leave cells out."""
    rows = by_name(rows, variables)
    if defaults is not None and _is_dicts(rows) and len(rows) == len(defaults):
        rows = [{**default, **row} for default, row in zip(defaults, rows, strict=True)]
    cells = _cells(rows, list(variables))
    if defaults is not None:
        for name, column in cells.items():
            if name not in variables:
                raise unknown("input", name, variables)
            if len(column) != len(defaults):
                raise InputError(f"Got {len(column)} rows of inputs for {len(defaults)} ids.")
        cells = {name: [row[name] for row in defaults] for name in variables} | cells
    for name in variables:
        if name not in cells:
            raise unknown("input column", name, cells, "the new rows")
    return {name: _read(name, variable, cells[name]) for name, variable in variables.items()}


def codes_of(columns: Mapping[str, list[Any]], variables: Mapping[str, Variable]) -> Array:
    codes = [list(map(variable.code, columns[name])) for name, variable in variables.items()]
    return np.array(codes, dtype=float).T


def _is_dicts(rows: Any) -> bool:
    return isinstance(rows, Sequence) and all(isinstance(row, Mapping) for row in rows)


def _cells(rows: Any, names: list[str]) -> dict[str, list[Any]]:
    if isinstance(rows, Sequence) and not len(rows):
        return {name: [] for name in names}
    if _is_dicts(rows):  # a frame would give a column one type, and make 1.0 of True beside 0.5
        keys = dict.fromkeys(key for row in rows for key in row)
        return {str(key): [row.get(key) for row in rows] for key in keys}
    table = as_table(rows)
    if has_names(rows):
        return table.to_dict(as_series=False)
    if table.shape[1] != len(names):
        raise InputError(
            f"The rows have {table.shape[1]} columns and the space {len(names)} variables. "
            f"Give a 2-D table or a list of dicts with {', '.join(names)}."
        )
    if isinstance(table, np.ndarray) or is_sparse(table):
        return dict(zip(names, dense(table).T.tolist(), strict=True))
    return dict(zip(names, table.to_dict(as_series=False).values(), strict=True))


def _read(name: str, variable: Variable, cells: list[Any]) -> list[Any]:
    values: list[Any] = []
    try:
        for cell in cells:
            values.append(variable.read(cell))
    except InputError as error:
        raise InputError(
            f"Column {name!r}, in the row at position {len(values)}: {error}"
        ) from error
    return values
