"""A fitted blend as named numeric arrays, and back."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, is_sparse

_CSR = ("data", "indices", "indptr", "shape")


def flatten(state: dict[str, Any]) -> dict[str, Array]:
    """Arrays stay as they are. A dataclass or a sparse matrix gives an array for each part."""
    arrays: dict[str, Any] = {}
    for name, value in state.items():
        if is_dataclass(value):
            arrays |= {
                f"{name}.{field.name}": getattr(value, field.name) for field in fields(value)
            }
        elif is_sparse(value):
            arrays |= {f"{name}.{piece}": getattr(value, piece) for piece in _CSR}
        elif value is not None:
            arrays[name] = value
    return {name: np.asarray(array) for name, array in arrays.items()}


def part(arrays: dict[str, Array], kind: Any) -> Any:
    """The dataclass that was saved under its own name in lower case."""
    return kind(*(arrays[f"{kind.__name__.lower()}.{field.name}"] for field in fields(kind)))


def matrix(arrays: dict[str, Array], name: str) -> Features:
    if name in arrays:
        return arrays[name]
    from scipy.sparse import csr_matrix

    *pieces, shape = (arrays[f"{name}.{piece}"] for piece in _CSR)
    rows = csr_matrix(tuple(pieces), shape=tuple(shape))
    rows.check_format()  # a damaged file must not make SciPy read out of bounds
    return rows
