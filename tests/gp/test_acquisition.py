import numpy as np
import pytest
from scipy import integrate, stats

import whichnext as wn
from whichnext.errors import InputError
from whichnext.models import GaussianProcess, Model
from whichnext.strategies import EI, PI, UCB, MaxVariance, named
from whichnext.strategies.search.acquisition import log_expected_approach, log_expected_improvement


class Stated(Model):
    """Each row holds its own mean and deviation."""

    noise_ = 0.0

    def fit(self, X, y, setting=None):
        self.domain_ = setting.domain
        return self

    def __init__(self):
        pass

    def predict(self, X, return_std=False):
        return (X[:, 0], X[:, 1]) if return_std else X[:, 0]


def score(strategy, mean, deviation, goal="maximize"):
    """With one measured row: its result is 0.8, and its predicted mean 0.3."""
    learner = wn.Learner(np.array([[mean, deviation]]), goal, Stated(), strategy)
    learner.add([[0.3, 0.1]], [0.8])
    return learner.ask().scores[0]


def test_worked_values():
    assert score(PI(xi=0.01), 1, 0.5) == pytest.approx(0.6480, abs=1e-4)
    assert score(UCB(), 1, 0.5) == 2
    assert score("ucb:kappa=3", 1, 0.5) == 2.5
    assert np.exp(score(EI(xi=0.01), 1, 0.5)) == pytest.approx(0.3087, abs=1e-4)
    assert np.exp(score("ei:xi=0.5", 1, 0.5)) == pytest.approx(0.0843, abs=1e-4)  # xi is in Z too
    assert score(MaxVariance(), 1, 0.5) == 0.5


def test_limits_without_doubt():
    assert (score(PI(xi=0.01), 1, 0), score(PI(xi=0.01), 0.805, 0)) == (1, 0)
    assert np.exp(score(EI(xi=0.01), 1, 0)) == pytest.approx(0.19)
    assert np.exp(score(EI(xi=0.01), 0.5, 0)) == 0
    assert score(UCB(), 1, 0) == 1


def test_doubt_lowers_pi_above_the_incumbent_and_raises_it_below():
    assert score(PI(), 1, 0.1) > score(PI(), 1, 1) > score(PI(), 0, 1) > score(PI(), 0, 0.1)


def test_the_incumbent_is_the_best_mean_only_by_choice():
    assert score("pi:xi=0", 0.8, 1) == 0.5
    assert score("pi:xi=0,incumbent=mean", 0.3, 1) == 0.5


def test_log_ei_is_exact_and_ranks_far_in_the_tail():
    z = np.array([3, 0.5, 0, -1, -5, -30.0])
    exact = [
        np.log(integrate.quad(lambda u, z=z: u * np.exp(z * u - u * u / 2), 0, 20)[0])
        + stats.norm.logpdf(z)
        for z in z
    ]
    np.testing.assert_allclose(
        log_expected_improvement(2 * z, np.full(6, 2.0), 0), exact + np.log(2)
    )
    far = log_expected_improvement(-np.logspace(0, 12, 500), np.ones(500), 0)
    assert np.isfinite(far).all() and (np.diff(far) < 0).all()


@pytest.mark.parametrize(("mean", "gap"), [(7.4, 0.5), (6, 0.5), (12, 0.3), (7, 1e-7), (7.5, 30)])
def test_matching_a_value_equals_the_integral(mean, gap):
    density = stats.norm(mean, 0.6).pdf
    exact = integrate.quad(
        lambda u: (gap - abs(u)) * density(7.4 + u), -gap, gap, points=[0], epsabs=0
    )[0]
    ours = log_expected_approach(np.array([mean], dtype=float), np.array([0.6]), 7.4, gap)
    assert ours[0] == pytest.approx(np.log(exact), abs=1e-4)


def test_pi_and_ucb_for_a_value_to_match():
    inside = stats.norm(1.5, 0.5).cdf([0.8, 1.2])
    assert score(PI(xi=0), 1.5, 0.5, "match=1") == pytest.approx(inside[1] - inside[0])
    assert score(UCB(), 1.5, 0.5, "match=1") == 0.5


@pytest.mark.parametrize("name", ["ei:xi=-1", "ucb:kappa=-2", "pi:incumbent=best", "ei:xi=big"])
def test_bad_options_are_refused(name):
    with pytest.raises(InputError):
        named(name)


LINE = np.linspace(0, 1, 201)[:, None]
KNOWN = [0, 45, 110, 130, 200]


def on_a_line(strategy, goal="maximize", seed=0, noise=1e-6):
    model = GaussianProcess("rbf", 0.12, 1.0, noise)
    learner = wn.Learner(LINE, goal, model, strategy, seed)
    learner.tell(KNOWN, np.sin(7 * LINE[KNOWN, 0]))
    return learner


def test_a_batch_conditions_on_earlier_picks_and_on_pending_rows():
    seen = list(KNOWN)
    for _ in range(4):
        model = GaussianProcess("rbf", 0.12, 1.0, 0.01).fit(LINE[seen], np.zeros(len(seen)))
        deviation = model.predict(LINE, return_std=True)[1]
        deviation[seen] = 0
        seen.append(deviation.argmax())
    assert on_a_line("max-variance", "regress", noise=0.01).ask(4).ids.tolist() == seen[5:]
    learner = on_a_line("max-variance", "regress", noise=0.01)
    assert [learner.ask().ids[0] for _ in range(4)] == seen[5:]


def test_a_noisy_batch_is_not_one_place_measured_four_times():
    assert np.diff(np.sort(on_a_line("ei", noise=0.5).ask(4).ids)).min() > 5


def test_the_named_score_is_the_formula_on_the_learners_own_predictions():
    X = np.random.default_rng(0).random((60, 2))
    y = np.exp(4 * X[:, 0]) + X[:, 1]
    learner = wn.Learner(X, "minimize", strategy="ei:xi=0.01")
    learner.tell(range(8), y[:8])
    mean, deviation = learner.predict(X[8:], return_std=True)
    z = (y[:8].min() - mean - 0.01) / deviation
    gains = deviation * (z * stats.norm.cdf(z) + stats.norm.pdf(z))
    batch = learner.ask()
    assert (batch.ids[0], np.exp(batch.scores[0])) == (
        8 + gains.argmax(),
        pytest.approx(gains.max()),
    )


def test_thompson_picks_each_row_as_often_as_it_is_the_best():
    X, counts = np.array([[0.0], [0.02], [0.04], [0.6]]), np.zeros(4)
    for seed in range(300):
        learner = wn.Learner(
            X, "maximize", GaussianProcess("rbf", 0.2, 1.0, 0.01), "thompson", seed
        )
        learner.add([[1.0]], [0.0])
        counts[learner.ask().ids] += 1
    model = learner.fitted().model
    draws = stats.multivariate_normal(model.predict(X), model.covariance(X, X), True).rvs(20_000, 0)
    chances = np.bincount(draws.argmax(axis=1), minlength=4) / 20_000
    assert chances[1] < 0.05  # independent draws would give it a quarter
    np.testing.assert_allclose(counts / 300, chances, atol=0.08)


@pytest.mark.parametrize("model", ["gp", "linear"])
def test_thompson_finds_the_top_of_a_large_pool(model):
    X = np.random.default_rng(0).random((100_000, 2))
    learner = wn.Learner(X, "maximize", model, "thompson")
    learner.tell(range(30), X[:30].sum(axis=1))
    assert X[learner.ask(3).ids].sum(axis=1).min() > 1.95
