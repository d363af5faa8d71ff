"""What can be read off, and must be set on, a scikit-learn estimator."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from whichnext.arrays import Array, Features, Positions, dense, is_sparse

_ENCODERS = (
    "ColumnTransformer", "CountVectorizer", "HashingVectorizer", "OneHotEncoder", "OrdinalEncoder",
    "TargetEncoder", "TableVectorizer", "SimpleImputer", "KNNImputer", "IterativeImputer",
)  # fmt: skip
_FORESTS = (
    ensemble.RandomForestClassifier, ensemble.RandomForestRegressor, ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)  # fmt: skip
_AVERAGES = (
    *_FORESTS, ensemble.BaggingClassifier, ensemble.BaggingRegressor, ensemble.VotingClassifier,
    ensemble.VotingRegressor, ensemble.AdaBoostClassifier, ensemble.AdaBoostRegressor,
)  # fmt: skip


def parts(estimator: Any) -> tuple[list[Any], Any]:
    """The transformers that rows pass through, and the estimator at the end."""
    if isinstance(estimator, FrozenEstimator):
        return parts(estimator.estimator)
    if hasattr(estimator, "best_estimator_"):
        return parts(estimator.best_estimator_)
    if not isinstance(estimator, Pipeline):
        return [], estimator
    later, final = parts(estimator.steps[-1][1])
    return [step for _, step in estimator.steps[:-1] if hasattr(step, "transform")] + later, final


def is_bare(estimator: Any) -> bool:
    """Whether it is scikit-learn's own, with no transformer or search to be fitted before it."""
    wraps = isinstance(estimator, Pipeline | FrozenEstimator) or hasattr(estimator, "refit")
    return _is_sklearns(estimator) and not wraps


def has_valid_options(estimator: Any) -> bool:
    try:
        estimator._validate_params()
    except AttributeError, ValueError:
        return False
    return True


def encodes_rows(estimator: Any) -> bool:
    """Whether it holds a step that wants the user's own columns, texts or empty cells."""
    if isinstance(estimator, FrozenEstimator):
        return hasattr(estimator, "feature_names_in_") or encodes_rows(estimator.estimator)
    inside = _parameters(estimator)
    if any(kind.__name__ in _ENCODERS for one in inside.values() for kind in type(one).__mro__):
        return True
    if np.ndim(inside.get("categorical_features", 0)):  # it points at the user's columns
        return True
    first = estimator
    while isinstance(first, Pipeline | FeatureUnion):
        first = (first.steps if isinstance(first, Pipeline) else first.transformer_list)[0][1]
    own = not _is_sklearns(first) or inspect.isfunction(getattr(first, "func", None))
    # A user's own first step was written for the user's own rows.
    return first is not estimator and hasattr(first, "transform") and own


def fresh_copy(estimator: Any, seed: int, rows: int, classes: Array | None) -> Any:
    """A seeded clone that asks for no more rows, classes or levels than there are yet."""
    copy = clone(estimator, safe=False)
    changes: dict[str, Any] = {}
    for key, value in _parameters(copy).items():
        name = key.rpartition("__")[2]
        if name == "random_state" and value is None:
            changes[key] = seed
        elif name in ("n_neighbors", "n_components") and isinstance(value, int) and value > rows:
            owner = _parameters(copy).get(key.rpartition("__")[0], copy)
            if name == "n_neighbors" or "decomposition" in type(owner).__module__:
                changes[key] = rows
        elif name == "handle_unknown" and value == "error":  # the pool has levels that labels lack
            owner, path = _parameters(copy).get(key.rpartition("__")[0]), key.removesuffix(name)
            if isinstance(owner, OneHotEncoder):
                changes[key] = "ignore"
            elif isinstance(owner, OrdinalEncoder):
                changes |= {key: "use_encoded_value", f"{path}unknown_value": -1}
        elif name == "decision_function_shape":  # one value for each class, not for each pair
            changes[key] = "ovr"
        elif name == "class_weight" and isinstance(value, Mapping) and classes is not None:
            changes[key] = {label: value[label] for label in classes.tolist() if label in value}
    return copy.set_params(**changes) if changes else copy


def enough_for_folds(estimator: Any, groups: Array) -> Positions:
    """All rows, those of small classes repeated until each of its own folds can have one."""
    folds = [
        5 if value is None else getattr(value, "n_splits", value)
        for key, value in _parameters(estimator).items()
        if key.rpartition("__")[2] == "cv"
    ]
    least = max((fold for fold in folds if isinstance(fold, int)), default=1)
    least *= 2 if least > 1 and not groups.any() else 1  # a fold's R² needs two rows
    least = max(least, 2) if len(groups) == 1 else least  # some refuse a single row
    return np.repeat(np.arange(len(groups)), -(-least // np.bincount(groups)[groups]))


def accepts(method: Callable[..., Any], name: str) -> bool:
    return name in inspect.signature(method).parameters


def weight_option(estimator: Any) -> str | None:
    """What `fit` calls the rows' weights, if it takes any."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (inner := weight_option(last)) and f"{name}__{inner}"
    return "sample_weight" if accepts(estimator.fit, "sample_weight") else None


def has_members(final: Any) -> bool:
    """Gradient boosting's trees are corrections, not opinions, so they do not count."""
    return isinstance(final, _AVERAGES) and len(final.estimators_) > 1


def member_weights(final: Any) -> Array | None:
    weights = getattr(final, "estimator_weights_", None)
    return None if weights is None else weights[: len(final.estimators_)]


def is_forest(final: Any) -> bool:
    return type(final) in _FORESTS


def ask_members(final: Any, Z: Features, ask: Callable[..., Array]) -> Array:
    """`ask(member, its columns of Z)` for each member of a fitted ensemble."""
    if is_forest(final):
        Z = final._validate_X_predict(Z)  # once, or each tree would check and convert it again
        return np.stack([ask(tree, Z, check_input=False) for tree in final.estimators_])
    if not isinstance(final, ensemble.VotingClassifier | ensemble.VotingRegressor):
        Z = Z if is_sparse(Z) else np.asarray(Z)
    columns = getattr(final, "estimators_features_", None)
    return np.stack(
        [ask(one, Z[:, columns[i]] if columns else Z) for i, one in enumerate(final.estimators_)]
    )


def noise_in_deviation(final: Any) -> float | None:
    """The measurement variance that the estimator's own `return_std` includes, where known."""
    if hasattr(final, "sigma_") and hasattr(final, "alpha_"):  # BayesianRidge, ARDRegression
        return float(1 / final.alpha_)
    if hasattr(final, "kernel_") and hasattr(final, "X_train_"):  # a white kernel's share
        row = final.X_train_[:1]
        white = final.kernel_.diag(row)[0] - final.kernel_(row, row)[0, 0]
        scale = np.var(final.y_train_) and np.ravel(final._y_train_std)[0] ** 2
        return float(white * (scale or 1)) if white > 1e-12 * final.kernel_.diag(row)[0] else None
    return None


def softmax_weights(estimator: Any) -> Array | None:
    """(classes, features + 1) weights, if it is scikit-learn's own softmax regression."""
    if type(estimator) is not LogisticRegression or estimator.solver == "liblinear":
        return None
    weights = np.column_stack([dense(estimator.coef_), estimator.intercept_]).astype(float)
    return np.vstack([-weights, weights]) / 2 if len(weights) == 1 else weights


def plain_ridge(logistic: Any) -> float:
    """Its penalty on ‖w‖²; 0 unless that is all, classes weigh alike and the intercept is free."""
    if logistic.l1_ratio or not logistic.fit_intercept or logistic.class_weight is not None:
        return 0.0
    return logistic.alpha if logistic.C == "deprecated" else 1 / logistic.C


def input_limits(estimator: Any) -> tuple[bool, bool]:
    """Whether it is one of scikit-learn's that refuse sparse rows, and negative numbers."""
    if not _is_sklearns(estimator) or isinstance(estimator, Pipeline | FrozenEstimator):
        return False, False
    tags = estimator.__sklearn_tags__().input_tags
    return not tags.sparse, tags.positive_only


def _is_sklearns(estimator: Any) -> bool:
    return type(estimator).__module__.partition(".")[0] == "sklearn"


def ignores_units(final: Any) -> bool:
    return type(final).__module__.startswith(("sklearn.tree", "sklearn.ensemble"))


def _parameters(estimator: Any) -> dict[str, Any]:
    return estimator.get_params() if hasattr(estimator, "get_params") else {}
