import gc
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import torch
from scipy import sparse

import whichnext as wn
from whichnext.errors import InputError
from whichnext.models import BayesianClassifier, BayesianRegressor
from whichnext.models.neural.bnn.networks import Networks, Subspace

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (1400, 3))
TRUTH = 100 + 10 * np.sin(3 * X[:, 0]) * X[:, 1]
Y = TRUTH + RNG.normal(size=1400)
CLASSES = np.array(["a", "b", "c"])[(X[:, 0] > 0) * 1 + (X[:, 1] > 0.3)]


@pytest.fixture(scope="module")
def regressor():
    return BayesianRegressor().fit(X[:400], Y[:400])


def test_the_one_weight_case():
    model = BayesianRegressor(layers=0, noise=1, prior=1, standardize=False).fit([[1.0]], [1.0])
    mean, deviation = model.predict([[1.0], [3.0]], return_std=True)
    assert mean == pytest.approx([0.5, 1.5])
    assert deviation**2 == pytest.approx([0.5, 4.5])
    draws = model.sample([[1.0]], 4000, np.random.default_rng(0))
    assert (draws.mean(), draws.var()) == pytest.approx((0.5, 0.5), abs=0.05)


def test_gradients_and_slopes_agree_with_autograd():
    rng = np.random.default_rng(0)
    sizes, Z = (3, 20, 20, 2), torch.tensor(X[:4], dtype=torch.float32)
    networks = Networks(sizes, torch.tensor(rng.normal(0, 0.3, (2, 542)), dtype=torch.float32))
    true = torch.func.jacrev(lambda flat: Networks(sizes, flat).forward(Z).sums[-1])(networks.flat)
    true = true.sum(3)  # (M, n, C, weights); no network depends on another's weights
    trace, each = networks.forward(Z), torch.eye(2).expand(2, 4, 2, 2)
    torch.testing.assert_close(networks.lengths(trace, each), true.norm(dim=3))
    torch.testing.assert_close(networks.gradient(trace, torch.ones(2, 4, 2)), true.sum((1, 2)))
    subspace = Subspace.drawn(networks, rng, biases=True)
    basis = torch.block_diag(*((u[:, None] * v).flatten(0, 1) for u, v in subspace.directions))
    torch.testing.assert_close(subspace.linearise(networks, Z)[1], true @ basis)


def test_it_learns_the_function_and_the_noise(regressor):
    low, high = regressor.predict_interval(X[400:], 0.9)
    assert 0.85 < ((low < Y[400:]) & (high > Y[400:])).mean() < 0.95
    assert np.std(regressor.predict(X[400:]) - TRUTH[400:]) < 0.6
    assert regressor.noise_ == pytest.approx(1, rel=0.3)
    assert regressor.networks_.flat.is_cuda == torch.cuda.is_available()


def test_uncertainty_grows_away_from_the_data(regressor):
    near, further, far = (regressor.predict(X[400:] * k, True)[1].mean() for k in (1, 2, 4))
    assert 4 * near < 2 * further < far


def test_draws_and_covariance_describe_one_posterior(regressor):
    A = X[:4] * 2
    mean, deviation = regressor.predict(A, return_std=True)
    covariance, draws = regressor.covariance(A, A), regressor.sample(A, 3000, RNG)
    assert covariance.diagonal() == pytest.approx(deviation**2, rel=1e-3)
    assert np.cov(draws.T) == pytest.approx(covariance, abs=0.1 * covariance.max())
    members = regressor.predict_members(A)
    assert members.mean(axis=0) == pytest.approx(mean)
    assert members[:, :1] == pytest.approx(regressor.predict_members(A[:1]), rel=1e-5)


def test_conditioning_removes_doubt_and_leaves_the_model_alone(regressor):
    far = np.array([[3.0, 3, 3]])
    before = regressor.predict(far, True)[1]
    mean, deviation = regressor.condition(far, [90.0]).predict(far, True)
    assert deviation < 1.2 < before == regressor.predict(far, True)[1]
    assert mean == pytest.approx(90, abs=1)


def test_known_noise_discounts_a_row():
    learner = wn.Learner(X[:30], "regress", "bnn:layers=0")
    learner.tell(range(30), np.append(50, X[1:30, 0]), noise=np.append(1000, np.full(29, 0.01)))
    assert learner.predict(X[:30]) == pytest.approx(X[:30, 0], abs=0.05)


def test_the_classifier_is_accurate_and_its_draws_disagree_at_the_boundary():
    model = BayesianClassifier().fit(X[:200], CLASSES[:200])
    assert model.score(X[400:], CLASSES[400:]) > 0.92
    members = model.predict_members([[0.0, -0.5, 0], [-0.7, -0.5, 0]])
    assert members.shape == (100, 2, 3)
    assert members[:, 0, 0].std() > 3 * members[:, 1, 0].std()
    assert model.gradient_lengths(X[:5]).shape == (5, 3)


def test_a_fit_starts_where_the_last_one_ended_and_rows_keep_their_folds():
    learner = wn.Learner(X[:300], "regress", "bnn", "max-variance")
    learner.tell(range(100, 200), Y[100:200])
    ids, first = learner.ask(5).ids, learner.fitted().model._end
    learner.tell(ids, Y[ids])
    second = learner.fitted().model
    assert second._start is first
    assert first.folds.items() < second._end.folds.items()
    events = learner.history.events
    assert len(str(events[1])) < 1000
    del learner, first, second
    gc.collect()
    again = wn.Learner(X[:300], "regress", "bnn", "max-variance")
    again.replay(events)
    assert again.fitted().model._start is None


@pytest.mark.parametrize("strategy", ["pi", "ucb", "ei", "thompson", "max-variance", "bald"])
def test_it_drives_each_strategy_in_a_space(strategy):
    space, classify = wn.Space({"x": wn.Real(0.0, 1.0)}), strategy == "bald"
    goal = {"bald": "classify", "max-variance": "regress"}.get(strategy, "maximize")
    known = np.array([0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.7, 0.8, 0.85, 0.9, 0.95, 1])
    learner = wn.Learner(space, goal, "bnn", strategy)
    learner.add([{"x": x} for x in known], known > 0.5 if classify else -((known - 0.55) ** 2))
    assert 0.4 < learner.ask(2).rows[0]["x"] < 0.7


def test_one_row_a_constant_target_and_many_sparse_columns():
    for rows in (1, 2, 6):
        mean, deviation = BayesianRegressor().fit(X[:rows], [7.0] * rows).predict(X[:9], True)
        assert mean == pytest.approx(7, abs=0.1)
        assert (deviation > 0).all()
    words = sparse.random(40, 20_000, 0.001, "lil", rng=0)
    words[:20, 5] = words[20:, 6] = 3
    y = np.repeat([0, 1], 20)
    assert BayesianClassifier(width=16).fit(words[::2].tocsr(), y[::2]).score(words, y) > 0.9


@pytest.mark.parametrize("option", ["width=0", "layers=1.5", "noise=0", "device=abacus"])
def test_bad_options_are_refused(option):
    with pytest.raises(InputError):
        wn.models.named(f"bnn:{option}", "regress").fit(X[:5], Y[:5])


def test_without_torch_the_message_names_the_extra():
    code = "import sys, whichnext as wn; sys.modules['torch'] = None; wn.models.BayesianRegressor"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "'torch' extra" in done.stderr


@pytest.mark.parametrize(("name", "mlp"), [("concrete.csv", 5.5), ("regress/power_plant.csv", 4.2)])
def test_intervals_and_error_on_public_data(data, name, mlp):
    table = np.random.default_rng(0).permutation(pl.read_csv(data / name).to_numpy())
    test, train = np.split(table, [len(table) // 5])
    model, y = BayesianRegressor().fit(train[:, :-1], train[:, -1]), test[:, -1]
    low, high = model.predict_interval(test[:, :-1], 0.9)
    assert 0.85 <= ((low <= y) & (y <= high)).mean() <= 0.95
    assert np.sqrt(np.mean((model.predict(test[:, :-1]) - y) ** 2)) < mlp
