"""Error reduction and variance reduction, against worked values and brute force."""

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import entropy
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB

import whichnext as wn
from whichnext.candidates.rows import Rows
from whichnext.models.adapt import adapt
from whichnext.models.linear import newton
from whichnext.strategies.change import error_reduction, variance_reduction


@pytest.fixture(autouse=True)
def newton_steps_on_small_pools_too(monkeypatch):
    monkeypatch.setattr(error_reduction, "FITS", 0)
    monkeypatch.setattr(error_reduction, "FEWEST", 30)


class Thresholds(ClassifierMixin, BaseEstimator):
    """The exact Bayesian average over four equally likely thresholds."""

    def fit(self, X, y):
        cuts, self.classes_ = np.array([0.5, 1.5, 2.5, 3.5]), np.array([0, 1])
        self.cuts_ = cuts[((cuts < X) == y[:, None]).all(axis=0)]
        return self

    def predict_proba(self, X):
        above = (self.cuts_ < X).mean(axis=1)
        return np.c_[1 - above, above]


@pytest.mark.parametrize(
    ("loss", "now", "risks"),
    [("log", 1.8178, [0.9548, 0.6931, 0.9548]), ("zero-one", 1.0, [0.5, 0.5, 0.5])],
)
def test_error_reduction_by_hand(loss, now, risks):
    for row, risk in enumerate(risks):
        costs = np.where(np.arange(3) == row, 1, 1e6)  # to have this row's score shown
        pool, name = np.array([[1.0], [2], [3]]), f"error-reduction:loss={loss}"
        learner = wn.Learner(pool, "classify", Thresholds(), name, costs=costs)
        learner.add(np.array([[0.0], [4]]), [0, 1])
        assert now - learner.ask().scores[0] == pytest.approx(risk, abs=1e-4)


def problem(classes, columns=5, seed=0):
    X, y = make_classification(
        45, columns, n_informative=3, n_classes=classes, shuffle=False, random_state=seed
    )
    order = np.argsort(np.arange(45) % 3 != 0, kind="stable")  # 15 labelled, of every class
    return X[order], y[order]


def brute_risks(estimator, X, y, loss):
    known, pool = X[:15], X[15:]
    risks = np.zeros(pool.shape[0])
    for row, chances in enumerate(clone(estimator).fit(known, y[:15]).predict_proba(pool)):
        for label, chance in enumerate(chances):
            fit = clone(estimator).fit(np.vstack([known, pool[row]]), np.append(y[:15], label))
            p = fit.predict_proba(pool)
            risks[row] += chance * (entropy(p.T) if loss == "log" else 1 - p.max(axis=1)).sum()
    return risks


@pytest.mark.parametrize("loss", ["log", "zero-one"])
@pytest.mark.parametrize(
    ("estimator", "classes"),
    [(GaussianNB(), 3), (LogisticRegression(tol=1e-8), 2), (LogisticRegression(tol=1e-8), 3)],
)
def test_error_reduction_picks_the_least_risk(estimator, classes, loss):
    X, y = problem(classes)
    learner = wn.Learner(X, "classify", estimator, f"error-reduction:loss={loss}")
    learner.tell(range(15), y[:15])
    assert learner.ask().ids[0] == 15 + brute_risks(estimator, X, y, loss).argmin()


@pytest.mark.parametrize(("classes", "columns"), [(2, 5), (3, 5), (3, 300)])
def test_a_newton_step_lands_near_the_refit(classes, columns):
    X, y = problem(classes, columns)
    X /= np.sqrt(columns / 5)
    estimator = LogisticRegression(tol=1e-8)
    model = adapt(estimator, "classify").fit(X[:15], y[:15])
    form = sparse.csr_matrix if columns == 300 else np.asarray
    after = newton.lookahead(*model.logistic_form(), form(X[:15]), form(X[15:20]), form(X))
    odds, errors, moves = np.exp(after(slice(0, 5))), 0, 0
    for row, label in np.ndindex(5, classes):
        rows, labels = np.vstack([X[:15], X[15 + row]]), np.append(y[:15], label)
        exact = clone(estimator).fit(rows, labels).predict_proba(X)
        errors += abs((odds[row, label] / odds[row, label].sum(axis=0)).T - exact).sum()
        moves += abs(model.predict_proba(X) - exact).sum()
    assert errors < 0.25 * moves


def test_the_update_formula_spares_the_fits(monkeypatch):
    fits, fit = [], wn.models.Logistic.fit
    monkeypatch.setattr(wn.models.Logistic, "fit", lambda *given: fits.append(1) or fit(*given))
    X, y = problem(3)
    picks = []
    for name, most in [
        ("error-reduction", error_reduction.CHECKS),
        ("error-reduction:refit=true", 90),
    ]:
        learner = wn.Learner(X, "classify", "logistic", name)
        learner.tell(range(15), y[:15])
        fits.clear()
        picks.append(learner.ask().ids[0])
        assert len(fits) == 1 + most
    assert picks[0] == picks[1]


@pytest.mark.parametrize(
    ("criterion", "expected"), [("d-optimal", [0.3333, 2.3333]), ("integrated", [0.0833, 0.2333])]
)
def test_variance_reduction_by_hand(criterion, expected):
    known = np.array([[1.0, -1], [1, 0], [1, 1]])
    learner = wn.Learner(known, "regress", LinearRegression(fit_intercept=False), "max-variance")
    learner.tell(range(3), [0.0, 1.0, 3.0])
    strategy = wn.strategies.VarianceReduction(criterion)
    for candidate, score in zip([(1, 0), (1, 2)], expected, strict=True):
        rows = Rows(np.vstack([known, candidate]), np.array([3]), everyone=np.arange(3))
        context = learner.context(rows, np.random.default_rng(0))
        assert strategy.select(context, 1).scores == pytest.approx([score], abs=1e-4)


def decay(X, parameters):
    return parameters[0] * np.exp(-parameters[1] * X[:, 0]) + parameters[2] * X[:, 1]


@pytest.mark.parametrize("criterion", ["integrated", "d-optimal"])
@pytest.mark.parametrize("kind", ["linear", "wide", "nonlinear", "gp"])
def test_variance_reduction_is_greedy_brute_force(kind, criterion):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 2, (30, 260 if kind == "wide" else 2))
    model = {"nonlinear": wn.models.LeastSquares(decay, [1, 1, 1]), "gp": "gp"}.get(kind)
    name = f"variance-reduction:criterion={criterion},ridge=0.01"
    learner = wn.Learner(X, "regress", model or LinearRegression(), name)
    learner.tell(range(8), decay(X[:8], [2, 1.5, 1]) + rng.normal(0, 0.05, 8))
    learner.hold([8])
    fitted, F = learner.fitted().model, np.c_[X, np.ones(30)]
    if kind == "nonlinear":
        a, b, _ = fitted.parameters_
        F = np.c_[np.exp(-b * X[:, 0]), -a * X[:, 0] * np.exp(-b * X[:, 0]), X[:, 1]]

    def variances(taken):
        if kind == "gp":
            return fitted.condition(X[taken]).predict(X, return_std=True)[1] ** 2
        rows = F[[*range(8), *taken]]
        return np.diag(F @ np.linalg.solve(rows.T @ rows + 0.01 * np.eye(F.shape[1]), F.T))

    taken = [8]
    for _ in range(3):
        left = [row for row in range(9, 30) if row not in taken]
        if criterion == "d-optimal":
            taken.append(left[variances(taken)[left].argmax()])
        else:
            taken.append(min(left, key=lambda row: variances([*taken, row])[9:].mean()))
    assert learner.ask(3).ids.tolist() == taken[1:]


@pytest.mark.parametrize("model", [None, "gp"])
def test_the_built_in_update_moves_probabilities_as_a_refit_does(model):
    """A refit also chooses kernels and weights again, so the two cannot be equal."""
    X, y = make_classification(90, 4, n_informative=3, n_redundant=0, random_state=0)
    learner = wn.Learner(X, "classify", model, "error-reduction")
    learner.tell(range(50), y[:50])
    now = learner.predict_proba(X[50:])[:, 1]
    odds = np.exp(learner.fitted().model.lookahead(X[50:56], X[50:])(slice(0, 6)))
    updated, refitted = (odds[:, :, 1] / odds.sum(axis=2)).reshape(12, -1) - now, []
    for row, label in np.ndindex(6, 2):
        learner.tell([50 + row], [label])
        refitted.append(learner.predict_proba(X[50:])[:, 1] - now)
        learner.retract([50 + row])
    assert np.corrcoef(updated.ravel(), np.ravel(refitted))[0, 1] > 0.6


def test_error_reduction_takes_few_fits_with_many_classes_and_a_large_batch(monkeypatch):
    fits, fit = [], GaussianNB.fit
    monkeypatch.setattr(GaussianNB, "fit", lambda *given: fits.append(1) or fit(*given))
    X = np.random.default_rng(0).normal(size=(400, 2))
    learner = wn.Learner(X, "classify", GaussianNB(), "error-reduction")
    learner.tell(range(200), np.arange(200) % 50)
    assert len(set(learner.ask(100).ids)) == 100
    assert len(fits) == 1 + 30 * 2


def test_error_reduction_of_a_small_pool_is_exact(monkeypatch):
    monkeypatch.setattr(error_reduction, "FITS", 30)
    monkeypatch.setattr(error_reduction, "FEWEST", 2)
    X, y = problem(3, seed=1)
    learner = wn.Learner(X, "classify", GaussianNB(), "error-reduction")
    learner.tell(range(15), y[:15])
    assert learner.ask().ids[0] == 15 + brute_risks(GaussianNB(), X, y, "log").argmin()


def test_a_batch_too_large_to_design_still_covers_every_cluster(monkeypatch):
    monkeypatch.setattr(variance_reduction, "MOST_PICKS", 3)
    cluster = np.arange(200) % 10
    X = 50 * np.eye(10)[cluster] + np.random.default_rng(0).normal(size=(200, 10))
    learner = wn.Learner(X, "regress", LinearRegression(), "variance-reduction")
    learner.tell([0, 10], [1.0, 2.0])
    assert set(cluster[learner.ask(12).ids]) >= set(range(1, 10))
