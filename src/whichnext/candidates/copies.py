"""Rows that repeat: a copy is offered only when no distinct row is left."""

import numpy as np
import polars as pl

from whichnext.arrays import Array, Positions, Scores, is_sparse
from whichnext.blocks import map_blocks
from whichnext.features.containers import Table
from whichnext.seeds import generator


def fingerprints(table: Table, first: Table) -> Array:
    """A number for each row, equal for equal rows, and not finite where a matrix's row is not.

    Fingerprints can be compared if they were made with the same `first`.
    """
    if isinstance(table, pl.DataFrame):
        return table.hash_rows().to_numpy()
    weights = generator(0, "fingerprint").uniform(1, 2, table.shape[1])
    if is_sparse(table):
        return table @ weights
    # A column in large units must not drown the others.
    sample = np.nan_to_num(first[:: len(first) // 256 + 1], posinf=0, neginf=0)
    sizes = np.abs(sample).max(axis=0, initial=0)
    weights /= np.where(sizes > 0, sizes, 1)
    # Unlike BLAS, einsum adds up every row in the same order.
    return map_blocks(lambda X: np.einsum("ij,j", np.ascontiguousarray(X, float), weights), table)


def copy_groups(keys: Array) -> Positions | None:
    """A group number for each row, or None if no row repeats."""
    ordered = np.sort(keys)
    if not (ordered[1:] == ordered[:-1]).any():
        return None
    return np.unique(keys, return_inverse=True)[1]


def distinct_first(
    groups: Positions,
    open_ids: Positions,
    closed: Positions,
    n: int,
    costs: Scores | None,
    lots: Array,
) -> Positions:
    """One open row, the cheapest, of each group not yet tried; and copies to make up n."""
    order = np.lexsort((lots, *([] if costs is None else [costs[open_ids]]), groups[open_ids]))
    ids, lots = open_ids[order], lots[order]
    own = groups[ids]
    starts = own.searchsorted(own)
    earlier = np.arange(len(ids)) - starts
    tried = np.zeros(len(groups), dtype=bool)
    tried[groups[closed]] = True
    was_tried = tried[own]
    turn = earlier + was_tried
    first = turn == turn.min()
    if first.sum() >= n:
        return np.sort(ids[first])
    soonest = np.lexsort((lots, turn))[:n]
    return np.sort(ids[soonest])
