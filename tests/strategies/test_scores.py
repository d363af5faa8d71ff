"""Pointwise scores on values worked out by hand, and their weighting by density and cost."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from strategies.stubs import Given

import whichnext as wn
from whichnext.errors import InputError
from whichnext.strategies import Pointwise, Scale, named
from whichnext.strategies.coverage import density

D1, D2 = (0.9, 0.09, 0.01), (0.2, 0.5, 0.3)


def score(name, answers, rows=((3.0, 4.0),)):
    return named(name).score(Given(answers), np.array(rows))


def close(expected):
    return pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("least-confidence", [0.1, 0.5]), ("margin", [0.19, 0.8]), ("entropy", [0.3576, 1.0297])],
)
def test_uncertainty(name, expected):
    assert score(name, [D1, D2]) == close(expected)
    assert score(name, [(0.5, 0.5, 0), (0.4, 0.3, 0.3)]).argmax() == (name != "margin")
    assert score(name, [(0, 1, 0)]) == 0
    p = np.random.default_rng(0).random(50)
    assert (score(name, np.c_[p, 1 - p]).argsort() == (-abs(p - 0.5)).argsort()).all()


def test_committees():
    votes = np.eye(3)[[[0, 0], [1, 0], [2, 2]]]
    assert score("vote-entropy", votes) == close([1.0986, 0.6365])
    assert score("committee-kl", [[D1], [D2]]) == score("bald", [[D1], [D2]]) == close([0.2843])
    assert score("committee-variance", [(1, 1), (1.03, 1.1), (1.18, 1.4)]) == close(
        [0.0093, 0.0433]
    )


def test_boosted_votes_carry_their_weights():
    model = Given(np.eye(2)[[[0], [1]]])
    model.member_weights_ = np.array([2.0, 1.0])
    assert named("vote-entropy").score(model, np.zeros((1, 1))) == close([0.6365])


def test_gradient_length():
    assert score("gradient-length", [D1, D2]) == close([1.2501, 3.8558])
    assert score("gradient-length", [(0.8, 0.2)]) == close([1.6])


def test_gradient_length_is_that_of_the_numerical_gradient():
    X = np.random.default_rng(0).normal(size=(13, 2))
    learner = wn.Learner(X, "classify", LogisticRegression(), "gradient-length")
    learner.tell(range(12), np.arange(12) % 3)
    fit = LogisticRegression().fit(X[:12], np.arange(12) % 3)
    weights, x = np.c_[fit.coef_, fit.intercept_], np.append(X[12], 1)

    def loss(W, y):
        return log_loss([y], [np.exp(W @ x) / np.exp(W @ x).sum()], labels=[0, 1, 2])

    steps = 1e-6 * np.eye(9).reshape(9, 3, 3)
    slopes = [[loss(weights + h, y) - loss(weights, y) for h in steps] for y in range(3)]
    expected = fit.predict_proba(X[12:]) @ np.linalg.norm(slopes, axis=1) / 1e-6
    assert learner.ask().scores == close(expected)


@pytest.mark.parametrize("name", ["gradient-length", "bald"])
def test_the_regression_forms(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 2))
    learner = wn.Learner(X, "regress", "linear", name)
    learner.tell(range(10), X[:10, 0] + rng.normal(size=10))
    deviation = learner.predict(X[10:], return_std=True)[1]
    if name == "bald":
        expected = 0.5 * np.log1p(deviation**2 / learner.fitted().model.noise_)
    else:
        lengths = np.sqrt(1 + (((X - X.mean(axis=0)) / X.std(axis=0))[10:] ** 2).sum(axis=1))
        expected = np.sqrt(2 / np.pi) * deviation * lengths
    batch = learner.ask()
    assert (batch.ids[0], batch.scores[0]) == (10 + expected.argmax(), close(expected.max()))


class Sigmoid(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return 10 * (X[:, 0] - 0.3)


def test_entropy_over_a_space_peaks_on_the_boundary():
    learner = wn.Learner(wn.Space({"x": wn.Real(0.0, 1.0)}), "classify", Sigmoid(), "entropy")
    learner.add([{"x": 0.0}, {"x": 1.0}], [0, 1])
    assert learner.ask().rows[0]["x"] == pytest.approx(0.3, abs=1e-3)


class Listed(Pointwise):
    """Looks each row's score up by its first column."""

    def __init__(self, scores, scale=Scale.NONNEGATIVE):
        self.scores, self.scale = scores, scale

    def score(self, model, X):
        return np.array([self.scores.get(x, 0.0) for x in X[:, 0]])


def asked(strategy, pool, n=1, **options):
    pool = np.array(pool, dtype=float).reshape(len(pool), -1)
    learner = wn.Learner(pool, "classify", LogisticRegression(), strategy, **options)
    learner.add(np.outer([-50, 50], np.ones(pool.shape[1])), [0, 1])
    return learner.ask(n)


def test_density_counts_copies_and_the_row_itself():
    base = Listed({0: 0.4, 10: 0.5})
    batch = asked(wn.strategies.Density(base), [0, 0, 10], 2)
    assert (batch.rows.ravel().tolist(), batch.scores) == ([0, 10], close([0.2667, 0.1667]))
    assert asked(wn.strategies.Density(base, beta=0), [0, 0, 10]).scores == close([0.5])


@pytest.mark.parametrize(("sample", "tolerance"), [((512, 4096), 1e-5), ((300, 300), 0.25)])
def test_density_is_the_mean_similarity(monkeypatch, sample, tolerance):
    monkeypatch.setattr(density, "SAMPLE", sample)
    X = np.random.default_rng(0).normal(size=(900, 2))
    base = Listed(dict.fromkeys(X[:, 0], 1.0))
    batch = asked(wn.strategies.Density(base, beta=2, length=1.5), X, 20)
    expected = rbf_kernel(X, gamma=0.5 / 1.5**2).mean(axis=1) ** 2
    assert batch.scores == pytest.approx(expected[batch.ids], rel=tolerance)


def test_density_still_tells_rows_apart_in_many_dimensions():
    X = np.random.default_rng(0).normal(size=(200, 64))
    X[:100] *= 3
    assert (
        asked(wn.strategies.Density(Listed(dict.fromkeys(X[:, 0], 1.0))), X, 9).ids >= 100
    ).all()


def test_a_cost_divides_the_score_on_every_scale():
    batch = asked(Listed({0: 0.6, 1: 0.4}), [0, 1], 2, costs=[3, 1])
    assert (batch.ids.tolist(), batch.scores) == ([1, 0], close([0.4, 0.2]))
    logs = Listed({0: np.log(0.6), 1: np.log(0.4)}, Scale.LOGARITHMIC)
    assert asked(logs, [0, 1], 2, costs=[3, 1]).scores == close(np.log([0.4, 0.2]))
    # Dividing a negative score by a cost would favour the dear row.
    signed = Listed({0: -1.0, 1: -1.0, 2: -2.0}, Scale.SIGNED)
    assert asked(signed, [0, 1, 2], costs=[3, 1, 1]).ids == [1]


@pytest.mark.parametrize(
    "text",
    [
        "density:beta=-1",
        "density:length=0",
        "density:length=far",
        "error-reduction:loss=hinge",
        "error-reduction:shortlist=0",
        "variance-reduction:criterion=a-optimal",
        "variance-reduction:ridge=0",
        "version-space:family=circles",
        "version-space:draws=1",
    ],
)
def test_a_bad_option_is_refused_by_name(text):
    with pytest.raises(InputError, match=text.split(":")[1].split("=")[0]):
        named(text)
