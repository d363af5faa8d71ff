"""What a workbook says of a sheet beyond its cells' values."""

import re
from dataclasses import dataclass, field

from whichnext.tables.formulas import Formula


@dataclass(frozen=True)
class Marks:
    """Columns and rows count from 0."""

    # By column and row: an error such as #DIV/0!, or a number that shows as 45% or 007.
    shown: dict[int, dict[int, str]] = field(default_factory=dict)
    merged: list[tuple[int, int, int]] = field(default_factory=list)  # column, first and last row
    formulas: dict[int, Formula] = field(default_factory=dict)
    visible: bool = True


def format_kind(code: str) -> str:
    """For a number format that changes what a number means to its reader, % or a row of zeros."""
    if re.fullmatch("00{1,254}", code):
        return code
    return "%" * ("%" in re.sub(r'"[^"]*"|[\\_*].', "", code[:255]))  # quoted, it does not scale


def as_shown(value: float, kind: str) -> str:
    if kind == "%":
        return f"{100 * value:.15g}%"
    return str(int(value)).zfill(len(kind)) if value.is_integer() else str(value)
