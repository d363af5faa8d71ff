"""What some of scikit-learn's estimators would answer, from their fitted attributes, but sooner.

On a stream's single row, `predict_proba` spends nine tenths of its time checking input. Over a
pool, libsvm takes one distance at a time. A subclass, which may predict in its own way, is asked.
"""

from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.linear_model import SGDClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC, SVR

from whichnext.arrays import Array, Features, dense, is_sparse, squared_distances
from whichnext.blocks import BLOCK_CELLS, map_blocks
from whichnext.models.linear.logistic import softmax
from whichnext.models.scikit import introspect

CELLS = 2**16  # of classes x rows x features; past this the checks no longer matter


def quick_probabilities(estimator: Any, X: Features) -> Array | None:
    """The same numbers as `estimator.predict_proba(X)`, or None where it must be asked itself."""
    if introspect.is_forest(estimator):  # its own way sets up a pool of workers at every call
        trees, Z = estimator.estimators_, estimator._validate_X_predict(X)
        total: Any = sum(tree.predict_proba(Z, check_input=False) for tree in trees)
        return total / len(trees)
    if not isinstance(X, np.ndarray):
        return None
    kind = type(estimator)
    if kind is SGDClassifier and estimator.loss == "log_loss":
        p = expit(X @ estimator.coef_.T + estimator.intercept_).T.astype(float, copy=False)
        if len(p) == 1:
            return np.concatenate([1 - p, p]).T
        total = p.sum(axis=0)  # each class against the rest; all of them may underflow
        return (p / total).T if total.all() else None
    if kind is GaussianNB and estimator.var_.size * len(X) <= CELLS and estimator.var_.all():
        variances = estimator.var_  # (C, d)
        misfit = (X - estimator.theta_[:, None]) ** 2 @ (1 / variances[:, :, None])  # (C, n, 1)
        level = np.log(estimator.class_prior_) - np.log(variances).sum(axis=1) / 2
        return softmax(level[:, None] - misfit[:, :, 0].astype(float, copy=False) / 2).T
    return None


def quick_values(estimator: Any, X: Features) -> Array | None:
    """A support vector machine's prediction or decision values, if its kernel is the Gaussian."""
    if type(estimator) is OneVsRestClassifier:
        each: list[Any] = [quick_values(one, X) for one in estimator.estimators_]
        return None if any(part is None for part in each) else np.column_stack(each)
    if type(estimator) not in (SVC, SVR) or estimator.kernel != "rbf":
        return None
    vectors = estimator.support_vectors_
    if estimator.dual_coef_.shape[0] > 1 or not vectors.shape[0] or type(X) is not type(vectors):
        return None
    weights = dense(estimator.dual_coef_)[0]
    origin = None if is_sparse(X) else vectors.mean(axis=0)  # far from it, distances cancel

    def values(block: Features) -> Array:
        pair = (block, vectors) if origin is None else (block - origin, vectors - origin)
        k = squared_distances(*pair)
        k *= -estimator._gamma
        return np.exp(k, out=k) @ weights + estimator.intercept_[0]

    return map_blocks(values, X, max(BLOCK_CELLS // 4 // len(weights), 256))
