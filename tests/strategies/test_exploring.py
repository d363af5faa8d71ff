import json
import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.neighbors import KNeighborsClassifier

import whichnext as wn
from whichnext.candidates.source import Wanted
from whichnext.errors import InputError
from whichnext.strategies import EGActive, Epsilon, Pointwise, ThompsonClusters
from whichnext.strategies.exploring import adapts
from whichnext.strategies.exploring.bandit import LinearThompson, cumulative_regret
from whichnext.strategies.exploring.surprise import angle, prediction_angles
from whichnext.strategies.exploring.thompson_clusters import arm_contexts, class_shares, spread

RNG = np.random.default_rng(0)
X = RNG.random((120, 2))
Y = (X[:, 0] > 0.5) + (X[:, 1] > 0.8) * 1
NESTED = [
    "eg-active:base=margin",
    "eg-active:reward=angle,base=margin",
    "thompson-clusters",
    "thompson-clusters:base=eg-active",
    "epsilon:epsilon=0.5,base=thompson-clusters",
]


class FirstColumn(Pointwise):
    def score(self, model, X):
        return X[:, 0]


def started(strategy, seed=0, known=12):
    learner = wn.Learner(X, "classify", "logistic", strategy, seed)
    learner.tell(range(known), Y[:known])
    return learner


def context_of(learner, seed=0):
    rng = np.random.default_rng(seed)
    closed = np.array(sorted(learner.history.closed))
    return learner.context(
        learner.source.offer(Wanted(1, closed, {}, math.inf, closed[:0]), rng), rng
    )


def test_the_top_row_is_picked_with_the_stated_probability():
    context = context_of(started("margin")).among(np.arange(10))
    strategy, best = Epsilon(FirstColumn(), 0.2), context.candidates[:][:, 0].argmax()
    picks = [strategy.select(context, 1).positions[0] for _ in range(2000)]
    assert np.mean(np.array(picks) == best) == pytest.approx(0.82, abs=0.025)
    assert len(set(picks)) == 10


def test_a_rate_of_zero_is_the_base_strategy():
    wrapped = started("epsilon:epsilon=0,base=margin").ask(8)
    assert wrapped.ids.tolist() == started("margin").ask(8).ids.tolist()


def test_random_picks_in_a_space_do_not_crowd_around_the_best():
    learner = wn.Learner(wn.Space({"x": wn.Real(0.0, 1.0)}), "maximize", None, "epsilon:epsilon=1")
    learner.add([{"x": x} for x in (0.02, 0.5, 0.9)], [3, 2, 1])
    assert np.mean([row["x"] for row in learner.ask(200).rows]) == pytest.approx(0.5, abs=0.06)


def test_one_exponentiated_gradient_step():
    strategy = EGActive(rates=(0, 1))
    after = strategy.probabilities(strategy.updated(np.zeros(2), 0, 0.5, 1.0))
    assert after == pytest.approx([0.5453, 0.4547], abs=5e-5)


def test_rates_stay_finite_and_above_their_floor_over_10000_rounds():
    strategy, rng, weights = EGActive(tau=5), np.random.default_rng(0), np.zeros(5)
    for _ in range(10_000):
        chances = strategy.probabilities(weights)
        arm = int(np.searchsorted(chances.cumsum(), rng.random()))
        weights = strategy.updated(weights, arm, chances[arm], float(arm == 2))
    assert np.isfinite(weights).all()
    assert chances == pytest.approx([0.02, 0.02, 0.92, 0.02, 0.02])


def test_a_late_answer_pays_the_rate_that_drew_it_once():
    learner = started(EGActive(FirstColumn()))
    first = learner.ask()
    note = learner.history.notes[first.ids[0]]
    scores = np.delete(X[:, 0], range(12))
    assert note["reward"] == pytest.approx((X[first.ids[0], 0] - scores.min()) / np.ptp(scores))
    learner.ask(2)
    assert learner.history.state["log_weights"] == [0] * 5  # asking alone teaches nothing
    for _ in range(2):  # the second time it is a correction
        learner.tell(first.ids, Y[first.ids])
        learner.ask()
        weights = np.array(learner.history.state["log_weights"])
        assert weights.argmax() == note["arm"]
        assert np.ptp(weights) == pytest.approx(0.1 * (note["reward"] + 0.01) / 0.2)


@pytest.mark.parametrize("strategy", NESTED)
def test_a_replayed_learner_asks_the_same_after_late_and_shuffled_answers(strategy):
    live, rng = started(strategy), np.random.default_rng(1)
    for _ in range(5):
        live.ask(4)
        late = rng.permutation(live.pending)[:3]
        live.tell(late, Y[late])
    events = json.loads(json.dumps(live.history.events, allow_nan=False))
    assert max(len(json.dumps(event)) for event in events) < 4000
    again = wn.Learner(X.copy(), "classify", "logistic", strategy)
    again.replay(events)
    assert again.ask(4).ids.tolist() == live.ask(4).ids.tolist()
    assert again.history.state == live.history.state


def test_nested_wrappers_each_learn_even_in_rounds_that_only_explore():
    learner = started(Epsilon(ThompsonClusters(EGActive("margin")), 0.7))
    inner = 0
    for _ in range(12):
        batch = learner.ask()
        inner += learner.history.notes.get(batch.ids[0]) is not None
        learner.tell(batch.ids, Y[batch.ids])
    learner.ask()
    state = learner.history.state
    assert 0 < inner < 12
    assert any(state["bandit"]["moment"])
    assert np.ptp(state["base"]["log_weights"]) > 0


@pytest.mark.parametrize(("before", "after"), [(NESTED[i - 2], NESTED[i]) for i in range(5)])
def test_the_history_of_another_strategy_does_no_harm(before, after):
    first = started(before)
    batch = first.ask(3)
    first.tell(batch.ids, Y[batch.ids])
    second = wn.Learner(X, "classify", "logistic", after)
    second.replay(first.history.events)
    assert len(second.ask(3)) == 3


def test_a_class_first_seen_late_widens_the_contexts():
    learner = wn.Learner(X, "classify", "logistic", "thompson-clusters")
    learner.tell([0, 1], ["b", "c"])
    batch = learner.ask(2)
    learner.tell(batch.ids, ["a", "b"])
    learner.ask()
    moment = learner.history.state["bandit"]["moment"]
    assert len(moment) == 4 + 3
    assert any(moment[:4])


def test_unasked_labels_do_not_reach_the_contexts():
    learner = started("thompson-clusters", known=4)
    learner.ask(30)
    shares = np.array([note["context"][4:] for note in learner.history.notes.values()]).sum(axis=1)
    assert set(shares.round(5)) == {0, 1}


def test_the_reward_is_the_angle_between_successive_predictions():
    learner = started("thompson-clusters")
    before, batch = learner.predict_proba(X), learner.ask()
    learner.tell(batch.ids, Y[batch.ids])
    expected = angle(before, learner.predict_proba(X))
    assert prediction_angles(context_of(learner)) == pytest.approx([expected], rel=1e-6)
    played = np.array(learner.history.notes[batch.ids[0]]["context"])
    learner.ask()
    moment = learner.history.state["bandit"]["moment"]
    assert moment == pytest.approx(math.exp(0.121) * expected * played)


def test_worked_contexts_and_rewards():
    assert spread(np.array([[0.0], [1.0], [3.0]])) == pytest.approx((2, 2 / 3))
    assert spread(X[:1]) == (0, 0)
    assert spread(X + 1e7) == pytest.approx((pdist(X).mean(), pdist(X).var()))
    shares = class_shares(np.array([1, 1, 1]), np.array([0, 1, 1]), 2)
    table = arm_contexts(np.array([[2, 0.0], [4, 0]]), np.array([3, 6]), np.array([0, 3]), shares)
    assert table == pytest.approx(np.array([[0.5, 0, 0.5, 0, 0, 0], [1, 0, 1, 0.5, 1 / 3, 2 / 3]]))
    strategy = ThompsonClusters()
    assert strategy.reward(angle([1, 0], [1, 1]), 1) == pytest.approx(0.8864, abs=5e-5)
    assert strategy.reward(1.0, 10_000) == pytest.approx(math.exp(2))
    assert angle([0, 0], [1, 1]) == 0
    assert angle([0.1, 0.7], [0.1, 0.7]) < 1e-7


def test_the_bandit_after_one_reward():
    bandit = LinearThompson(2)
    bandit.update([1, 2], 3)
    covariance = np.array([[0.2083, -0.0833], [-0.0833, 0.0833]])
    assert bandit.mean == pytest.approx([0.5, 1])
    assert bandit.covariance == pytest.approx(covariance, abs=5e-5)
    draws = np.array([bandit.sample() for _ in range(4000)])
    assert draws.mean(axis=0) == pytest.approx([0.5, 1], abs=0.03)
    assert np.cov(draws.T) == pytest.approx(covariance, abs=0.015)
    assert LinearThompson(2).restore(bandit.to_plain()).mean == pytest.approx([0.5, 1])


def test_regret_is_measured_with_the_true_weights_and_grows_sublinearly():
    assert cumulative_regret(np.eye(2), [1, 0, 1], [1, 0]).tolist() == [1, 1, 2]
    rng, bandit, played = np.random.default_rng(0), LinearThompson(4), []
    contexts, weights = rng.normal(size=(10_000, 6, 4)), rng.normal(size=4)
    for arms in contexts:
        played.append(bandit.choose(arms))
        bandit.update(arms[played[-1]], arms[played[-1]] @ weights + rng.normal(0, 0.5))
    regret = cumulative_regret(contexts, played, weights)
    assert (np.diff(regret) >= 0).all()
    assert 0 < regret[-1] < 3 * regret[999]


def test_exploring_finds_a_cluster_that_uncertainty_misses():
    def finds(strategy, seed):
        rng = np.random.default_rng(seed)
        group = np.repeat([0, 1, 2], [270, 270, 60])
        pool = rng.normal(size=(600, 2)) + np.array([[-1.5, 0], [1.5, 0], [-9, 0]])[group]
        model = KNeighborsClassifier(5, weights="distance")
        learner = wn.Learner(pool, "classify", model, strategy, seed)
        first = np.append(np.arange(8), np.arange(270, 278))
        learner.tell(first, group[first] > 0)
        for _ in range(5):
            batch = learner.ask(10)
            learner.tell(batch.ids, group[batch.ids] > 0)
        return learner.predict(pool[540:]).mean() > 0.5

    assert sum(finds("margin", seed) for seed in range(4)) <= 1
    for strategy in (
        "epsilon:epsilon=0.5,base=margin",
        "eg-active:base=margin",
        "thompson-clusters",
    ):
        assert sum(finds(strategy, seed) for seed in range(4)) >= 3


def test_which_strategies_need_a_history():
    assert [adapts(started(name).strategy) for name in ("margin", "epsilon")] == [False, False]
    assert all(adapts(started(name).strategy) for name in NESTED)


@pytest.mark.parametrize(
    "name",
    [
        "epsilon:epsilon=1.5",
        "eg-active:rates=0/2",
        "eg-active:rates=low",
        "eg-active:kappa=0",
        "eg-active:reward=luck",
        "eg-active:reward=score,base=core-set",
        "thompson-clusters:clusters=0",
        "thompson-clusters:cap=9000",
    ],
)
def test_bad_options_are_refused(name):
    with pytest.raises(InputError):
        started(name)


def test_bad_input_to_the_bandit_changes_nothing():
    bandit = LinearThompson(2)
    for context, reward in (([1, 2, 3], 1), ([1, math.nan], 1), ([1, 2], math.inf)):
        with pytest.raises(InputError):
            bandit.update(context, reward)
    assert bandit.to_plain() == LinearThompson(2).to_plain()
