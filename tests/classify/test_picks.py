import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs, make_classification

import whichnext as wn
from whichnext.errors import InputError
from whichnext.screening import remaining
from whichnext.strategies.batch import design
from whichnext.strategies.coverage.herding import Herding
from whichnext.strategies.doubt import frontier


def replay(learner, y, labels, batch=10):
    for _ in range(labels // batch):
        ids = learner.ask(batch).ids
        learner.tell(ids, y[ids])
    return learner


@pytest.mark.parametrize("rows", [60, 400])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_herding_equals_its_definition(rows, weighted, container):
    X, y = make_blobs(rows, 3, centers=3, cluster_std=3, random_state=0)
    learner = wn.Learner(container(X), "classify", "logistic", Herding(weighted, length=0.8))
    learner.tell(range(10), y[:10])
    Z = sparse.csr_matrix(learner.fitted().model.embed(container(X))).toarray()
    K = np.exp(-cdist(Z, Z, "sqeuclidean") / (2 * 0.8**2))[10:]  # (open, all)
    p = np.sort(learner.predict_proba(container(X[10:])), axis=1)
    weights = 1 - (p[:, -1] - p[:, -2]) if weighted else np.ones(rows - 10)
    chosen, batch = list(range(10)), learner.ask(8)
    for pick, score in zip(batch.ids, batch.scores, strict=True):
        gains = weights @ np.maximum(K - K[:, chosen].max(axis=1, keepdims=True), 0)
        assert [gains[pick], score] == pytest.approx([gains.max()] * 2, rel=1e-3)
        chosen.append(pick)


def test_the_design_equals_conditioning_afresh_for_each_pick():
    rng = np.random.default_rng(0)
    points, importance, worth = rng.normal(size=(45, 2)), rng.random(40), rng.uniform(1, 2, 40)
    squares = cdist(points, points, "sqeuclidean")
    K = np.exp(-np.sqrt(design.STRETCH * squares / squares.mean())) + design.CONSTANT

    def variance(seen):
        noisy = K[np.ix_(seen, seen)] + design.NOISE * np.eye(len(seen))
        left = np.diag(K - K[:, seen] @ np.linalg.solve(noisy, K[seen]))
        return np.average(left[:40], weights=importance)

    seen = list(range(40, 45))
    for pick in design.design(points[:40], points[40:], importance, worth, 6, rng)[0]:
        falls = [(variance(seen) - variance([*seen, x])) * (x not in seen) for x in range(40)]
        assert pick == np.argmax(falls * worth)
        seen.append(pick)


def test_the_defaults_beat_a_forests_margin_with_half_the_labels():
    X, y = load_digits(return_X_y=True)
    ours = replay(wn.Learner(X[:1200], "classify"), y, 50)
    forest = replay(wn.Learner(X[:1200], "classify", "forest:trees=50", "margin"), y, 100)
    assert np.mean(ours.predict(X[1200:]) == y[1200:]) > np.mean(
        forest.predict(X[1200:]) == y[1200:]
    )


def test_a_rare_class_at_the_edge_is_met_early():
    X = np.random.default_rng(0).normal(size=(2000, 4))
    y = X[:, 2] < -2.2  # one row in 70
    learner = replay(wn.Learner(X, "classify"), y, 80)
    assert np.mean(learner.predict(X[y])) > 0.7


def test_a_first_pass_over_a_large_pool_still_ends_at_the_boundary(monkeypatch):
    monkeypatch.setattr(frontier.Frontier, "first_pass", 1000)
    X = np.random.default_rng(0).normal(size=(12_000, 3))
    learner = wn.Learner(X, "classify")
    learner.tell(range(150), X[:150, 0] > 0)
    assert np.abs(learner.ask(20).rows[:, 0]).mean() < 0.25


def test_a_batch_larger_than_one_design(monkeypatch):
    monkeypatch.setattr(frontier, "MOST_PICKS", 5)
    X, y = make_classification(80, 4, random_state=0)
    learner = wn.Learner(X, "classify")
    learner.tell(range(20), y[:20])
    assert sorted(learner.ask(60).ids) == list(range(20, 80))


def test_a_class_boundary_in_a_space():
    learner = wn.Learner(wn.Space({"x": wn.Real(-1, 1), "y": wn.Real(-1, 1)}), "classify")
    for _ in range(15):
        batch = learner.ask(4)
        learner.tell(batch.ids, [np.hypot(row["x"], row["y"]) < 0.6 for row in batch.rows])
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 2000))
    assert np.mean(learner.predict({"x": x, "y": y}) == (np.hypot(x, y) < 0.6)) > 0.96


def screening():
    X, y = make_classification(1500, 8, weights=[0.95], flip_y=0, class_sep=1.5, random_state=1)
    y = np.where(y, "hit", "miss")
    return wn.Learner(X, "find=hit"), y


def test_screening_finds_most_members_and_estimates_the_rest():
    learner, y = screening()
    assert "at least 3" in str(remaining(learner))
    members = np.sum(y == "hit")
    early, late = (remaining(replay(learner, y, labels)) for labels in (40, 260))
    assert early.low <= members - early.found <= early.high
    assert members - late.found <= late.high < early.high / 4
    assert late.found > 0.9 * members
    assert late.unanswered == 1200


def test_nothing_remains_once_every_row_is_answered():
    learner, y = screening()
    learner.tell(range(len(y)), y)
    assert remaining(learner).high == 0


def test_screening_goes_on_while_only_other_classes_are_seen():
    X, y = make_blobs([300, 300, 8], centers=[[0, 0], [6, 0], [3, 9]], random_state=0)
    learner = wn.Learner(X, "find=2")
    known = np.flatnonzero(y < 2)[:20]
    learner.tell(known, y[known])
    assert remaining(replay(learner, y, 30, 5)).found == 8


def test_only_screening_has_an_estimate():
    with pytest.raises(InputError, match="find"):
        remaining(wn.Learner(np.eye(3), "classify"))
