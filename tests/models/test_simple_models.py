"""The linear models, least squares and committees."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import curve_fit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import whichnext as wn
from whichnext.models import Committee, LeastSquares, Linear, Logistic

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 4)) * [1, 10, 0.1, 1] + [0, 50, 0, 0]
VALUES = X @ [1, 0.1, 0, 0] + RNG.normal(0, 0.3, 120)
CLASSES = np.digitize(VALUES, [4.3, 5.7])


@pytest.mark.parametrize("y", [CLASSES, CLASSES > 0])
def test_logistic_is_scikit_learns_on_standard_scores(y):
    weights = np.random.default_rng(1).uniform(0.5, 2, 120)
    theirs = make_pipeline(StandardScaler(), LogisticRegression(alpha=1 / 3, tol=1e-10))
    theirs.fit(X, y, logisticregression__sample_weight=weights)
    ours = Logistic(C=3).fit(X, y, sample_weight=weights)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-4)
    assert (Logistic.from_arrays(ours.to_arrays()).predict(X) == ours.predict(X)).all()


def test_logistic_leaves_sparse_words_unscaled():
    words = sparse.random(120, 900, 0.01, format="csr", rng=0)
    theirs = LogisticRegression(tol=1e-10).fit(words[:60], CLASSES[:60]).predict_proba(words)
    ours = Logistic().fit(words[:60], CLASSES[:60]).predict_proba(words)
    assert ours == pytest.approx(theirs, abs=1e-4)


@pytest.mark.parametrize("columns", [4, 400])
def test_linear_is_the_ridge_posterior(columns):
    rows = np.random.default_rng(1).normal(size=(40, columns))
    y = rows[:30, 0] + VALUES[:30]
    model = Linear(ridge=2.0).fit(rows[:30], y)
    F = np.c_[StandardScaler().fit(rows[:30]).transform(rows), np.full(40, 10)]

    def posterior(seen, values):
        solved = np.linalg.solve(F[seen].T @ F[seen] + 2 * np.eye(columns + 1), F.T).T
        mean = y.mean() + solved @ F[seen].T @ (values - y.mean())
        return np.array([mean, np.sqrt(model.noise_ * (solved * F).sum(axis=1))])

    assert np.array(model.predict(rows, True)) == pytest.approx(posterior(range(30), y))
    more = np.array(model.condition(rows[30:31], [9.0]).predict(rows, True))
    assert more == pytest.approx(posterior(range(31), np.append(y, 9)))
    assert model.leave_one_out()[0][0] == pytest.approx(posterior(range(1, 30), y[1:])[0, 0])


def test_linear_learns_the_noise_and_fits_a_plane_exactly():
    assert np.sqrt(Linear().fit(X, VALUES).noise_) == pytest.approx(0.3, rel=0.15)
    assert Linear().fit(X[:12], X[:12, 1]).predict(X) == pytest.approx(X[:, 1], abs=0.05)


def test_they_work_in_cross_validation():
    assert cross_val_score(Linear(), X, VALUES).mean() > 0.9
    assert cross_val_score(Logistic(), X, CLASSES).mean() > 0.8
    assert cross_val_score(Committee(Logistic(), size=3), X, CLASSES).mean() > 0.8


@pytest.mark.parametrize("goal", ["regress", "minimize"])
def test_least_squares_agrees_with_curve_fit(goal):
    x = np.linspace(0.1, 8, 25)
    y = 5 * x / (2 + x) + np.random.default_rng(0).normal(0, 0.1, 25)
    model = LeastSquares(lambda X, p: p[0] * X[:, 0] / (p[1] + X[:, 0]), [1, 1])
    learner = wn.Learner(x[:, None], goal, model, "max-variance")
    learner.tell(range(25), y)
    (top, half), covariance = curve_fit(lambda x, a, b: a * x / (b + x), x, y)
    slope = np.array([3 / (half + 3), -top * 3 / (half + 3) ** 2])
    mean, deviation = learner.predict([[3.0]], return_std=True)
    assert mean == pytest.approx([top * 3 / (half + 3)])
    assert deviation == pytest.approx([np.sqrt(slope @ covariance @ slope)], rel=1e-3)
    fitted = learner.fitted().model
    higher = fitted.condition(np.array([[3.0]]), fitted.predict([[3.0]]) + 1)
    moved = higher.predict([[3.0]]) - fitted.predict([[3.0]])
    assert moved == pytest.approx(deviation**2 / (deviation**2 + fitted.noise_), rel=0.05)


class CountsRows(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        assert len(y) == 100
        self.distinct_ = len(set(y))
        return self

    def predict(self, X):
        return np.full(len(X), self.distinct_)


def test_a_bag_of_100_draws_holds_63_distinct_rows():
    committee = Committee(CountsRows(), size=200).fit(X[:100], VALUES[:100])
    assert committee.predict(X[:1]) == pytest.approx([63.4], abs=0.7)


class MissesTheLightest(ClassifierMixin, BaseEstimator):
    """Right about every row that it was shown but the first of the least weight."""

    def fit(self, X, y, sample_weight=None):
        self.classes_, self.weights_, self.answers_ = np.unique(y), sample_weight, y.copy()
        self.answers_[np.argmin(sample_weight)] ^= 1
        return self

    def predict(self, X):
        return self.answers_[X[:, 0].astype(int)]


def test_boosting_by_hand():
    rows, y = np.arange(4.0)[:, None], np.array([0, 0, 1, 1])
    committee = Committee(MissesTheLightest(), "boosting", 2).fit(rows, y)
    assert committee.member_weights_ == pytest.approx([1.0986, np.log(5)], abs=1e-4)
    weights = committee.members_[1].model.estimator_.weights_
    assert weights / 4 == pytest.approx([0.5, 1 / 6, 1 / 6, 1 / 6])


def test_boosting_falls_back_on_bagging_and_resamples_where_it_cannot_weigh():
    perfect = Committee(Logistic(), "boosting").fit(np.sign(X), X[:, 0] > 0)
    assert perfect.member_weights_ is None
    assert len(perfect.members_) == 10
    resampled = Committee(KNeighborsClassifier(3), "boosting", 2).fit(X, CLASSES)
    assert (resampled.member_weights_ > 0).all()


def test_members_that_missed_a_class_keep_the_columns_aligned():
    rows, y = np.array([[0.0], [5], [10]]), np.array(["a", "b", "c"])
    members = Committee(KNeighborsClassifier(1), size=30).fit(rows, y).predict_members(rows)
    saw = members.max(axis=1) > 0  # (members, classes)
    assert not saw.all()
    assert (np.diagonal(members, axis1=1, axis2=2) == saw).all()


def test_a_list_is_a_committee_whose_members_see_every_row():
    listed = [LogisticRegression(max_iter=999), GaussianNB()]
    learner = wn.Learner(X, "classify", listed, "vote-entropy")
    learner.tell(range(30), CLASSES[:30])
    each = [model.fit(X[:30], CLASSES[:30]).predict_proba(X) for model in listed]
    assert learner.predict_proba(X) == pytest.approx(np.mean(each, axis=0))
    pick = learner.ask().ids[0]
    assert each[0][pick].argmax() != each[1][pick].argmax()


def test_a_committee_of_regressors_by_name_gives_intervals():
    learner = wn.Learner(X, "regress", "committee:base=linear+svm", "committee-variance")
    learner.tell(range(50), VALUES[:50])
    low, high = learner.predict_interval(X[50:])
    assert 0.8 < ((low < VALUES[50:]) & (VALUES[50:] < high)).mean() < 1
    assert Committee([Ridge(), Linear()]).task == "regress"


def test_a_bagged_model_still_makes_its_own_predictions():
    bagged, plain = (wn.Learner(X, "classify", "logistic", s) for s in ("vote-entropy", "margin"))
    for learner in (bagged, plain):
        learner.tell(range(30), CLASSES[:30])
    assert (bagged.predict_proba(X) == plain.predict_proba(X)).all()
    assert bagged.fitted().model.predict_members(X).shape == (10, 120, 3)
