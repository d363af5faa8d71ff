"""Halving the hypotheses: thresholds, planes and committees."""

import numpy as np
import pytest
from scipy.stats import ks_2samp
from strategies.stubs import bare_context

import whichnext as wn
from whichnext.errors import InputError
from whichnext.strategies import named
from whichnext.strategies.doubt import hypotheses


def queries_to_find(cut, k, strategy, ends=True, seed=0):
    """Labels asked until the two points on either side of the threshold are both known."""
    X = np.arange(k + 2.0)[:, None] ** 2  # uneven, so that the middle is not the median
    learner = wn.Learner(X, "classify", "logistic", strategy, seed)
    known = {0, k + 1} if ends else set()
    learner.tell(sorted(known), [int(i > cut) for i in sorted(known)])
    while not {cut, cut + 1} <= known:
        known.add(row := int(learner.ask().ids[0]))
        learner.tell([row], [int(row > cut)])
    return len(known) - 2 * ends


@pytest.mark.parametrize("cut", [0, 1, 300, 511, 1022, 1023])
def test_a_threshold_among_1023_points_takes_ten_labels(cut):
    assert queries_to_find(cut, 1023, "version-space") == 10


def test_labels_grow_with_log_k_where_random_choice_grows_with_k():
    for k, most in [(15, 4), (255, 8)]:
        assert queries_to_find(k // 3, k, "version-space") == most
        assert np.mean([queries_to_find(k // 3, k, "random", seed=s) for s in range(5)]) > k / 3


@pytest.mark.parametrize("cut", [3, 100, 200])
def test_an_unknown_direction_costs_one_more_label(cut):
    assert queries_to_find(cut, 253, "version-space", ends=False) <= 9


def test_a_batch_splits_the_undecided_points_evenly():
    learner = wn.Learner(np.arange(17.0)[:, None], "classify", strategy="version-space")
    learner.tell([0, 16], ["low", "high"])  # the codes fall as x rises
    assert learner.ask().ids == [8]
    assert sorted(learner.ask(2).ids) == [4, 12]


def test_planes_by_hand():
    context = bare_context([(0, 1), (1, 1)], [(1, 0)])
    scores = named("version-space:intercept=false").rank(context)
    assert scores == pytest.approx([0.5, 0.25], abs=0.04)


def test_planes_are_as_uniform_as_rejection_sampling():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(14, 4))
    signed = X * np.sign(X[:, :1])
    tried = rng.normal(size=(400_000, 4))
    kept = tried[(tried @ signed.T > 0).all(axis=1)]
    kept /= np.linalg.norm(kept, axis=1, keepdims=True)
    drawn = hypotheses.planes(signed, 1000, rng)
    assert (drawn @ signed.T > 0).all()
    assert min(ks_2samp(drawn[:, i], kept[:, i]).pvalue for i in range(4)) > 1e-3


def test_halving_planes_beats_random_choice():
    X = np.random.default_rng(0).normal(size=(600, 3))
    y, errors = X @ [1, -2, 0.5] > 0.3, {}
    for strategy in ("version-space:draws=200", "random"):
        learner = wn.Learner(X, "classify", "logistic:C=10000", strategy)
        for _ in range(30):
            ids = learner.ask().ids
            learner.tell(ids, y[ids])
        errors[strategy] = (learner.predict(X) != y).mean()
    assert errors["version-space:draws=200"] <= 0.005 < errors["random"]


@pytest.mark.parametrize("family", ["threshold", "linear"])
def test_an_empty_version_space_is_reported(family):
    X = np.arange(9.0)[:, None] if family == "threshold" else np.arange(9.0)[:, None] * [1, 2]
    strict, lenient = (
        wn.Learner(X, "classify", "logistic", f"version-space:family={f}") for f in (family, "auto")
    )
    for learner in (strict, lenient):
        learner.tell([0, 4, 8], [0, 1, 0])
    with pytest.raises(InputError, match="version space is empty"):
        strict.ask()
    with pytest.warns(UserWarning, match="version space is empty"):
        assert len(lenient.ask()) == 1


def test_three_classes_ask_the_committee():
    X = np.random.default_rng(0).normal(size=(60, 2))
    learner, planes = (
        wn.Learner(X, "classify", "forest:trees=8", f"version-space:family={family}")
        for family in ("auto", "linear")
    )
    for each in (learner, planes):
        each.tell(range(9), np.arange(9) % 3)
    votes = learner.fitted().model.predict_members(X[9:]).argmax(axis=2)
    least = min(np.bincount(column).max() for column in votes.T)
    assert learner.ask().scores == [1 - least / 8]
    with pytest.raises(InputError, match="two classes"):
        planes.ask()
