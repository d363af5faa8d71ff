"""What a model was fitted on, in brief, and which new rows are unlike it."""

from collections.abc import Sequence

import numpy as np

from whichnext.arrays import Array, Features, dense, squared_distances
from whichnext.features.domain import Group, column_range

MARGIN = 0.05  # of the range seen


def summarise(X: Features, groups: Sequence[Group]) -> dict[str, Array]:
    low, high = column_range(X)
    centre = np.asarray(X.mean(axis=0), dtype=float).ravel()
    radii = [_distances(X, g, centre).max() if g.kind == "embedding" else 0.0 for g in groups]
    return {"low": low, "high": high, "centre": centre, "radii": np.array(radii)}


def unseen(X: Features, groups: Sequence[Group], seen: dict[str, Array]) -> Array:
    """(rows, groups): a number beyond its range, a new category, or a text or image far off."""
    flags = np.zeros((X.shape[0], len(groups)), dtype=bool)
    for at, group in enumerate(groups):
        low, high = seen["low"][group.columns], seen["high"][group.columns]
        if group.kind in ("category", "words"):
            flags[:, at] = abs(X[:, group.columns]) @ ((low != 0) | (high != 0)).astype(float) == 0
        elif group.kind == "embedding":
            flags[:, at] = _distances(X, group, seen["centre"]) > (1 + MARGIN) * seen["radii"][at]
        else:
            values, slack = dense(X[:, group.columns])[:, 0], MARGIN * (high - low)
            flags[:, at] = (values < low - slack) | (values > high + slack)
    return flags


def _distances(X: Features, group: Group, centre: Array) -> Array:
    return np.sqrt(squared_distances(X[:, group.columns], centre[None, group.columns])[:, 0])
