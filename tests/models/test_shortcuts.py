"""Answers read off an estimator's attributes are the ones that it would give."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, SVR

from whichnext.models.adapt import adapt
from whichnext.models.scikit.shortcuts import quick_values

X = np.random.default_rng(0).normal(size=(700, 4))
CLASSES = X[:, :3].argmax(axis=1)


@pytest.mark.parametrize("rows", [X, X + 1e6, sparse.csr_matrix(X * (X > 0))])
@pytest.mark.parametrize(
    ("machine", "y"),
    [(SVR(), X[:, 0]), (SVC(), CLASSES > 0), (OneVsRestClassifier(SVC()), CLASSES)],
)
def test_a_support_vector_machine(machine, y, rows):
    machine.fit(rows[:60], y[:60])
    own = getattr(machine, "decision_function", machine.predict)(rows)
    assert quick_values(machine, rows) == pytest.approx(own, abs=1e-8)


@pytest.mark.parametrize("machine", [SVC(), SVR(kernel="poly"), SVR(epsilon=99)])
def test_other_machines_are_asked_themselves(machine):
    assert quick_values(machine.fit(X[:60], CLASSES[:60]), X) is None


@pytest.mark.parametrize("rows", [X, sparse.csr_matrix(X)])
def test_the_trees_of_a_forest_average_to_its_own_answer(rows):
    numbers = adapt(ExtraTreesRegressor(9), "regress").fit(rows[:60], X[:60, 0])
    assert numbers.predict(rows, True)[0] == pytest.approx(numbers.estimator_.predict(rows))
    classes = adapt(RandomForestClassifier(9), "classify").fit(rows[:60], CLASSES[:60])
    own = classes.estimator_.predict_proba(rows)
    assert classes.predict_members(rows).mean(axis=0) == pytest.approx(own)
    assert classes.predict_proba(rows) == pytest.approx(own)
    with pytest.raises(ValueError, match="features"):
        classes.predict_proba(rows[:, :2])
