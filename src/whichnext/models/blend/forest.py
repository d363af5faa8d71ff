"""Bagged trees, for tables whose classes follow sharp rules. They join only where they earn it."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from whichnext.arrays import Array
from whichnext.seeds import draw_seed

DEPTH = 32
MOST_CLASSES, MOST_ROWS = 32, 10_000
# Trees blur the margins that a smooth model picks rows by, so a small share does harm.
LEAST_SHARE, MOST_SHARE = 0.3, 0.7
# Trees to add, and the share that they must then earn: a few show a hopeless case. The last stage
# steadies the ranking of a rare class, and is worth its time only on few rows.
STAGES = (12, LEAST_SHARE / 2), (12, LEAST_SHARE), (40, LEAST_SHARE)
FEW_ROWS = 1000


@dataclass(frozen=True)
class Forest:
    """All trees' nodes in one list. A leaf is its own child."""

    roots: Array  # (trees,)
    column: Array  # (nodes,)
    threshold: Array  # (nodes,)
    children: Array  # (nodes, 2)
    value: Array  # (nodes, C) mean indicators
    share: Array  # () of the blend

    def scores(self, Z: Array) -> Array:
        """(n, C). Every row walks down every tree at once."""
        cells, children = Z.ravel(), self.children.ravel()
        leaves = np.repeat(self.roots, len(Z))
        starts = np.tile(np.arange(len(Z)) * Z.shape[1], len(self.roots))
        walking, at = np.arange(len(leaves)), leaves.copy()
        for _ in range(DEPTH):
            after = children[2 * at + (cells[starts + self.column[at]] > self.threshold[at])]
            moved = np.flatnonzero(after != at)
            walking, at, starts = walking[moved], after[moved], starts[moved]
            leaves[walking] = at
            if not len(moved):
                break
        votes = (self.value[tree] for tree in leaves.reshape(len(self.roots), -1))
        return reduce(np.add, votes) / len(self.roots)


def grow(
    Z: Array, targets: Array, guesses: Array, rng: np.random.Generator
) -> tuple[Forest | None, Array]:
    """A forest, if mixing it into the held-out `guesses` for Z's first rows pays; and that mix."""
    import sklearn
    from sklearn.tree import DecisionTreeRegressor

    state, count = np.random.RandomState(draw_seed(rng)), len(guesses)
    grower = DecisionTreeRegressor(
        max_depth=DEPTH, max_features=int(np.clip(0.3 * Z.shape[1], 2, 64)), random_state=state
    )
    trees, change, votes = [], np.zeros_like(guesses), np.full((count, 1), 1e-9)
    with sklearn.config_context(skip_parameter_validation=True):
        for more, wanted in STAGES if len(Z) <= FEW_ROWS else STAGES[:-1]:
            for _ in range(more):
                drawn = np.bincount(rng.integers(len(Z), size=len(Z)), minlength=len(Z))
                trees.append(grower.fit(Z, targets, drawn.astype(float), check_input=False).tree_)
                out = np.flatnonzero(drawn[:count] == 0)
                change[out] += trees[-1].value[trees[-1].apply(Z[out]), :, 0] - guesses[out]
                votes[out] += 1
            step = change / votes
            share = np.vdot(step, targets[:count] - guesses) / (np.vdot(step, step) + 1e-9)
            if share < wanted:
                return None, guesses
    share = min(share, MOST_SHARE)
    return _joined(trees, share), guesses + share * step


def _joined(trees: list[Any], share: float) -> Forest:
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    column, threshold, left, right, value = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in ("feature", "threshold", "children_left", "children_right", "value")
    )
    children = np.column_stack([left, right]) + np.repeat(roots, sizes)[:, None]
    children[left < 0] = np.flatnonzero(left < 0)[:, None]
    value = value[:, :, 0].astype(np.float32)
    return Forest(roots, column.clip(min=0), threshold, children, value, np.array(share, "f4"))
