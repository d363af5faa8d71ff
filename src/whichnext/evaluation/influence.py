"""Which inputs a fitted model leans on, and how its predictions move with each.

Both come from giving rows another measured row's value of one input. They describe the model, and
are no proof of cause: inputs that move together share or swap their credit.
"""

from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from whichnext.arrays import Array, Features, Positions, is_sparse, take
from whichnext.features.columns import words
from whichnext.fitted import Fitted
from whichnext.seeds import generator

MOST_INPUTS = 1000  # beyond this, single columns are seldom worth naming, and cost minutes
PROBES = 30_000  # predictions spent on ranking the inputs
EFFECT_ROWS = 100
EFFECT_POINTS = 15


@dataclass(frozen=True)
class Effect:
    name: str
    values: list[Any]  # numbers or dates in order, or names of levels
    means: Array  # (values, 1) predictions, or (values, C) probabilities


def input_names(fitted: Fitted) -> list[str]:
    if hasattr(fitted.X, "columns"):
        return [str(name) for name in fitted.X.columns]
    return list(dict.fromkeys(group.name for group in fitted.setting.domain.groups))


def importance(fitted: Fitted) -> dict[str, float]:
    """Each input's share of the squared change in prediction when it is shuffled, largest first.

    For numbers this is the total-effect index of Sobol, scaled to add up to 1.
    """
    names, rng = input_names(fitted), generator(0, "importance")
    if not 1 < len(names) <= MOST_INPUTS:
        return {}
    count = int(np.clip(PROBES // len(names), 30, 2000))
    rows, donors = rng.integers(len(fitted.y), size=(2, count))
    usual = _respond(fitted, take(fitted.X, rows))
    changes = np.array(
        [np.sum((_respond(fitted, _swap(fitted, n, rows, donors)) - usual) ** 2) for n in names]
    )
    if not changes.sum() > 1e-24 * np.sum(usual**2):
        return {}
    return {names[at]: float(changes[at] / changes.sum()) for at in np.argsort(-changes)}


def effect(fitted: Fitted, column: pl.Series) -> Effect | None:
    """Partial dependence on one input, given as the user knows it for each fitted row.

    Only measured values are used, so nothing is extrapolated. None for text, or a constant.
    """
    kinds = {group.kind for group in fitted.setting.domain.groups if group.name == column.name}
    if "category" in kinds or column.dtype == pl.Boolean:
        column = words(column)
        _, firsts, counts = np.unique(column.to_numpy(), return_index=True, return_counts=True)
        donors = firsts[np.sort(np.argsort(-counts, kind="stable")[:EFFECT_POINTS])]
    elif "number" in kinds:
        known = (column.fill_nan(None) if column.dtype.is_float() else column).to_frame("value")
        distinct = known.with_row_index().drop_nulls().unique("value", keep="first").sort("value")
        places = np.linspace(0, len(distinct) - 1, min(EFFECT_POINTS, len(distinct))).round()
        donors = distinct["index"].to_numpy()[places.astype(int)]
    else:
        return None
    if len(donors) < 2:
        return None
    rows = generator(0, "effect").permutation(len(fitted.y))[:EFFECT_ROWS]
    probes = _swap(fitted, column.name, np.tile(rows, len(donors)), np.repeat(donors, len(rows)))
    means = _respond(fitted, probes).reshape(len(donors), len(rows), -1).mean(axis=1)
    return Effect(column.name, column.gather(donors).to_list(), means)


def _respond(fitted: Fitted, X: Features) -> Array:
    return fitted.predict_proba(X) if fitted.goal.has_classes else fitted.predict(X)[:, None]


def _swap(fitted: Fitted, name: str, rows: Positions, donors: Positions) -> Features:
    """These fitted rows, each with its donor's value of one input."""
    own, given = take(fitted.X, rows), take(fitted.X, donors)
    if hasattr(own, "columns"):  # the user's pipeline takes the frame itself
        own, given = (nw.maybe_reset_index(nw.from_native(part)) for part in (own, given))
        return own.with_columns(given[:, list(map(str, own.columns)).index(name)]).to_native()
    mask = np.zeros(own.shape[1], dtype=bool)
    for group in fitted.setting.domain.groups:
        mask[group.columns] |= group.name == name
    if is_sparse(own):
        return (own.multiply(~mask) + given.multiply(mask)).tocsr()
    return np.where(mask, given, own)
