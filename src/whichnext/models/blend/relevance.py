"""Which of a table's columns tell the classes apart."""

import numpy as np

from whichnext.arrays import Array
from whichnext.models.blend.inputs import Rows
from whichnext.seeds import draw_seed

FOLDS, TREES = 4, 7  # trees for each fold
MOST_TARGETS = 16
FLOOR = 0.1


def relevance(rows: Rows, targets: Array, folds: Array, rng: np.random.Generator) -> Array:
    """(FOLDS, t) weights, each from extremely randomised trees that have not seen one fold's rows.

    A column weighs as much as the impurity that it removes. Unlike length scales fitted by
    evidence, that hardly overfits a few dozen labels.
    """
    Z, inputs = rows.ranked, rows.inputs
    width, classes = Z.shape[1], targets.shape[1]
    if classes > MOST_TARGETS:  # random codes keep the classes apart, at a fraction of the cost
        targets = targets @ rng.standard_normal((classes, MOST_TARGETS))
    elif classes == 2:
        targets = targets[:, :1]
    varied = np.flatnonzero(np.ptp(Z, axis=0) > 0)
    found = np.zeros((FOLDS, width))
    for fold in range(FOLDS if len(varied) else 0):
        shown = np.flatnonzero(folds != fold)
        found[fold, varied] = _impurity_removed(Z[np.ix_(shown, varied)], targets[shown], rng)
    # Among hundreds of numbers, as in an embedding or an image, the trees' favourites are luck.
    numbers = np.count_nonzero(inputs.variance == 1)
    # A rare level removes little impurity, yet may decide the rows that have it.
    return found / inputs.variance + (FLOOR + (numbers / 200) ** 2) / width


def _impurity_removed(Z: Array, targets: Array, rng: np.random.Generator) -> Array:
    import sklearn
    from sklearn.tree import ExtraTreeRegressor

    tried = max(min(Z.shape[1] // 4, 64), int(np.ceil(np.sqrt(Z.shape[1]))))
    state = np.random.RandomState(draw_seed(rng))
    tree, found = ExtraTreeRegressor(max_features=tried, random_state=state), np.zeros(Z.shape[1])
    with sklearn.config_context(skip_parameter_validation=True):  # or checks outlast the growing
        for _ in range(TREES):
            tree.fit(Z, targets, check_input=False)
            found += tree.tree_.compute_feature_importances(normalize=False).clip(min=0)
    return found / (found.sum() or 1)
