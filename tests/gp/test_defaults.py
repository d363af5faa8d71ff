import numpy as np
import pandas as pd
import pytest

import whichnext as wn
from whichnext.models import AdaptiveProcess, GaussianProcess


def box(dimensions):
    return wn.Space({f"x{i}": wn.Real(-5, 5) for i in range(dimensions)})


def points(batch):
    return np.array([list(row.values()) for row in batch.rows])


def lowest(function, dimensions, budget, strategy=None, model=None, seed=0, batch=1):
    learner, least = wn.Learner(box(dimensions), "minimize", model, strategy, seed), np.inf
    for _ in range(budget // batch):
        asked = learner.ask(batch)
        values = function(points(asked))
        learner.tell(asked.ids, values)
        least = min(least, values.min())
    return least


def test_ranks_are_used_for_the_column_that_needs_them():
    X = np.random.default_rng(0).lognormal(0, 1.5, (1000, 2))
    y = np.sin(np.log(X[:, 0])) + X[:, 1] / 20
    errors = []
    for model in (AdaptiveProcess(), GaussianProcess()):
        learner = wn.Learner(X, "regress", model)
        learner.tell(range(50), y[:50])
        errors.append(np.abs(learner.predict(X) - y).mean())
    assert errors[0] < errors[1] / 3


def test_a_stray_run_beside_a_level_makes_no_cliff():
    heat = np.append(np.repeat([40.0, 60, 80, 100, 120], 12), 102)
    y = heat / 2 + np.random.default_rng(0).normal(size=len(heat))
    low, high = AdaptiveProcess().fit(heat[:, None], y).predict(np.array([[100.0], [102]]))
    assert high - low == pytest.approx(1, abs=0.5)


def stairs(rows):
    X = np.random.default_rng(0).random((rows, 3))
    return X, np.floor(3 * X[:, 0]) + 2 * (X[:, 1] > 0.6) + X[:, 2]


def test_steps_help_with_thresholds_and_stay_out_of_a_smooth_function():
    X, y = stairs(1000)
    for values, most in ((y, 0.95), (np.sin(2 * X).sum(axis=1), 1.0001)):
        plain, stepped = (
            np.abs(AdaptiveProcess(steps=on).fit(X[:80], values[:80]).predict(X) - values).mean()
            for on in (False, True)
        )
        assert stepped < most * plain


def test_a_blend_with_steps_leaves_one_out_as_brute_force_does():
    X, y = stairs(40)
    model = AdaptiveProcess(steps=True).fit(X, y)
    blend, standard = model.posterior_, (y - model.centre_) / model.scale_
    guess = 0.0
    for part, share, noise in (
        (blend, 1 - blend.share, model._noise[0]),
        (blend.steps, blend.share, 0.01 + model._noise[0] / 2),
    ):
        K = part.kernel.against(part.Z)(part.Z)
        guess += share * K[0, 1:] @ np.linalg.solve(K[1:, 1:] + noise * np.eye(39), standard[1:])
    assert model.leave_one_out()[0][0] == pytest.approx(model.centre_ + model.scale_ * guess)
    again = AdaptiveProcess.from_arrays(model.to_arrays())
    assert again.predict(X + 0.01) == pytest.approx(model.predict(X + 0.01))
    assert model.condition(X[:3] + 0.02).predict(X) == pytest.approx(model.predict(X))


def test_picks_lean_to_where_the_model_has_been_wrong():
    X = np.random.default_rng(0).random((800, 2))
    y = X[:, 1] + (X[:, 0] > 0.5) * np.sin(25 * X[:, 0]) * np.sin(25 * X[:, 1])
    wavy = []
    for strategy in (None, "variance-reduction:shortlist=256"):
        learner = wn.Learner(X, "regress", strategy=strategy)
        learner.tell(range(80), y[:80])
        wavy.append((learner.ask(30).rows[:, 0] > 0.5).sum())
    assert wavy[0] >= wavy[1] + 5


@pytest.mark.parametrize("rows", [15, 60])
def test_intervals_cover_nine_in_ten(rows):
    covered = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.random((400, 5))
        y = 10 * np.sin(3 * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3]
        y += rng.normal(size=400)
        learner = wn.Learner(X, "regress")
        learner.tell(range(rows), y[:rows])
        low, high = learner.predict_interval(X[rows:])
        covered.append(np.mean((low < y[rows:]) & (y[rows:] < high)))
    assert 0.85 < np.mean(covered) < 0.95


@pytest.mark.parametrize("batch", [1, 4])
def test_a_bowl_is_solved_in_few_points(batch):
    def bowl(X):
        return ((X - [4.5, -3, 1, 0.3, -2]) ** 2).sum(axis=1)

    assert lowest(bowl, 5, 24, batch=batch) < 1e-2


def test_a_slanting_ridge_is_followed_better_than_by_textbook_ei():
    def ridge(X):
        return 30 * np.abs(X[:, 0] - X[:, 1] - 1) + (X[:, 0] + X[:, 1] - 3) ** 2

    ours, plain = (
        np.mean([np.log(lowest(ridge, 2, 25, *pair, seed)) for seed in range(16)])
        for pair in ((None, None), ("ei", "gp"))
    )
    assert ours < plain - np.log(1.5)


def test_a_deeper_valley_far_from_the_first_is_found():
    def valleys(X):
        return -np.exp(-(X[:, 0] ** 2)) - 2 * np.exp(-4 * (X[:, 0] - 4) ** 2)

    assert max(lowest(valleys, 1, 25, seed=seed) for seed in range(3)) < -1.95


def test_an_optimum_in_a_corner_is_reached_soon_after_the_opening():
    assert lowest(lambda X: (5 - X) @ [1, 3, 10, 2, 5], 5, 13) < 1e-6


def test_doubt_alone_leads_less_far_from_the_best_point_and_less_often_to_an_edge():
    def wandering(strategy, seed):
        learner, X = wn.Learner(box(6), "minimize", strategy=strategy, seed=seed), np.zeros((16, 6))
        y = np.random.default_rng(seed).normal(size=16)
        for at in range(16):
            batch = learner.ask(1)
            X[at] = points(batch)[0]
            learner.tell(batch.ids, y[[at]])
        strides = [np.linalg.norm(X[at] - X[np.argmin(y[:at])]) for at in range(5, 16)]
        return np.array([np.mean(strides), np.mean(np.abs(X[5:]) == 5)])

    near, free = (sum(wandering(s, k) for k in range(6)) for s in (None, "focused-ei:near=false"))
    assert (near < [0.95, 0.6] * free).all()


def test_turning_gets_much_deeper_into_a_narrow_rippled_bowl():
    def bowl(X):
        turned = (X - [2, -1, 3]) @ [[1, 20, 200], [1, -20, 200], [1, 0, -400]]
        return (turned**2).sum(axis=1) * (1 + 0.05 * np.sin(5 * X.sum(axis=1)))

    turned, straight = (
        np.mean([np.log(lowest(bowl, 3, 30, strategy, seed=seed)) for seed in range(6)])
        for strategy in (None, "focused-ei:turn=false")
    )
    assert turned < straight - np.log(10)


def test_results_that_span_many_orders_of_magnitude():
    def steep(X):
        return np.exp(((X - 1.5) ** 2).sum(axis=1) / 4)

    assert lowest(steep, 2, 25) < 1.01


def test_a_reopened_search_asks_what_the_first_would_have():
    first, second = (wn.Learner(box(3), "maximize") for _ in range(2))
    for _ in range(9):
        batch = first.ask()
        first.tell(batch.ids, -np.abs(points(batch) - 1).sum(axis=1))
    second.replay(first.history.events)
    assert first.ask(2).rows == second.ask(2).rows


def test_a_space_opens_at_its_centre_and_spreads_every_input():
    X = points(wn.Learner(box(6), "maximize").ask(8))
    assert (X[0] == 0).all()
    assert np.ptp(X, axis=0).min() > 4


def test_a_pool_opens_with_a_row_of_each_cluster():
    rng = np.random.default_rng(0)
    X = np.repeat(10 * np.eye(5), 40, axis=0) + rng.normal(size=(200, 5))
    assert sorted(wn.Learner(X, "regress").ask(5).ids // 40) == [0, 1, 2, 3, 4]


def test_a_batch_in_a_noisy_dense_pool_is_not_one_place():
    rng = np.random.default_rng(0)
    X = rng.random((20_000, 2))
    y = -((X - 0.4) ** 2).sum(axis=1) + 0.05 * rng.normal(size=len(X))
    learner = wn.Learner(X, "maximize")
    learner.tell(range(60), y[:60])
    rows = learner.ask(5).rows
    apart = np.linalg.norm(rows[:, None] - rows, axis=2)[np.triu_indices(5, 1)]
    assert np.median(apart) > 0.04  # the top five scores lie within 0.01


def test_the_next_mixes_beat_the_best_measured_concrete(data):
    measured, rest = (pd.read_csv(data / f"concrete_{part}.csv") for part in ("measured", "rest"))
    learner = wn.Learner(rest.iloc[:, :-1], "maximize")
    learner.add(measured.iloc[:, :-1], measured.Strength)
    assert (rest.Strength[learner.ask(5).ids] > measured.Strength.max()).sum() >= 3


def test_disagreement_is_high_where_nearby_results_differ_and_none_at_a_pending_row():
    X = np.linspace(0, 1, 41)[:, None]
    y = X[:, 0] + np.where(X[:, 0] > 0.5, (-1.0) ** np.arange(41), 0)
    model, between = AdaptiveProcess().fit(X, y), np.array([[0.2125], [0.8125]])
    calm, rough = model.disagreement(between)
    assert calm < 0.01
    assert rough == pytest.approx(1, abs=0.05)  # half the weight on +1 and half on -1
    assert model.condition(between[1:]).disagreement(between)[1] < 1e-9
