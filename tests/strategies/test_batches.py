"""Core-set, LCMD and BADGE against their plain definitions, and where an automatic batch ends."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import chisquare
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeClassifier
from strategies.stubs import bare_context

import whichnext as wn
from whichnext.candidates.rows import Rows
from whichnext.strategies import named
from whichnext.strategies.batch import apart
from whichnext.strategies.coverage import core_set


def started(X, strategy, labelled=6, **options):
    learner = wn.Learner(X, "classify", LogisticRegression(), strategy, **options)
    learner.tell(range(labelled), np.arange(labelled) % 3)
    return learner


def test_core_set_by_hand():
    X = np.array([[0.0], [1], [2], [6], [10]])
    for goal in ("regress", "classify"):  # the second has one class, and so no model
        learner = wn.Learner(X, goal, Ridge() if goal == "regress" else None, "core-set")
        learner.tell([0], [1])
        batch = learner.ask(4)
        assert batch.rows.ravel().tolist() == [10, 6, 2, 1]
        assert batch.scores / batch.scores[-1] == pytest.approx([10, 4, 2, 1])


def test_core_set_starts_at_random():
    starts = {
        named("core-set").select(bare_context(np.eye(9), [], s), 2).positions[0] for s in range(9)
    }
    assert len(starts) > 3


@pytest.mark.parametrize("columns", [2, 20])
@pytest.mark.parametrize("offset", [0, 1e6])
def test_core_set_is_exact_though_it_watches_few_rows(monkeypatch, columns, offset):
    monkeypatch.setattr(core_set, "WATCHED", 16)
    rng = np.random.default_rng(0)
    X, costs = rng.normal(size=(600, columns)) + offset, rng.uniform(1, 2, 600)
    learner = wn.Learner(X, "regress", Ridge(), "core-set", costs=costs)
    learner.tell(range(6), range(6))
    learner.hold([6, 7])
    taken = list(range(8))
    for _ in range(60):
        taken.append((cdist(X, X[taken]).min(axis=1) / costs).argmax())
    assert learner.ask(60).ids.tolist() == taken[8:]


def test_lcmd_is_its_definition_and_copies_add_mass():
    X = np.random.default_rng(0).normal(size=(200, 3))
    X = np.vstack([X, np.repeat(X[50:55], 30, axis=0)])
    learner = started(X, "lcmd")
    learner.hold([6])
    taken = list(range(7))
    for _ in range(25):
        squared = cdist(X, X[taken], "sqeuclidean")
        group, least = squared.argmin(axis=1), squared.min(axis=1)
        taken.append((least * (group == np.bincount(group, least).argmax())).argmax())
    assert (learner.ask(25).rows == X[taken[7:]]).all()


@pytest.mark.parametrize("pending", [[], [6]])
def test_badge_draws_as_k_means_plus_plus_on_explicit_gradients(pending):
    X = np.random.default_rng(1).normal(size=(13, 2))
    learner = started(X, "badge")
    learner.hold(pending)
    p, pool = learner.predict_proba(X), np.arange(6 + len(pending), 13)
    G = np.einsum("nc,nd->ncd", p - np.eye(3)[p.argmax(axis=1)], np.c_[X, np.ones(13)])
    G = G.reshape(13, -1)
    first = pending[0] if pending else pool[np.linalg.norm(G[pool], axis=1).argmax()]
    D = cdist(G, G[pool], "sqeuclidean")
    second = D[first] / D[first].sum()
    after = np.minimum(D[first], D[pool])
    third = second @ (after / after.sum(axis=1, keepdims=True))
    context = learner.context(Rows(X[pool]), np.random.default_rng(0))
    picks = np.array(
        [named("badge").select(context, 3 - len(pending)).positions for _ in range(200)]
    )
    assert pending or (pool[picks[:, 0]] == first).all()
    for drawn, chances in [(picks[:, -2], second), (picks[:, -1], third)]:
        counts = np.bincount(drawn, minlength=len(pool))
        assert chisquare(counts[chances > 0], 200 * chances[chances > 0]).pvalue > 1e-3


def test_badge_goes_on_when_every_gradient_is_zero():
    learner = wn.Learner(np.arange(20.0)[:, None], "classify", DecisionTreeClassifier(), "badge")
    learner.tell([0, 19], [0, 1])
    assert len(set(learner.ask(5).ids)) == 5


def islands(count):
    """Rows in a few tight groups, far from 40 labelled ones."""
    rng = np.random.default_rng(0)
    far = np.repeat(10 * np.eye(8)[:count], 30, axis=0)
    return np.vstack([rng.normal(0, 0.3, (40, 8)), far + rng.normal(0, 0.05, far.shape)])


@pytest.mark.parametrize("strategy", ["core-set", "lcmd", "variance-reduction", "max-variance"])
@pytest.mark.parametrize("count", [2, 5])
def test_an_automatic_batch_takes_one_row_of_each_group(strategy, count):
    X = islands(count)
    learner = wn.Learner(X, "regress", "linear" if "variance" in strategy else Ridge(), strategy)
    learner.tell(range(40), X[:40, 0] + np.random.default_rng(1).normal(0, 0.1, 40))
    assert sorted((learner.ask("auto").ids - 40) // 30) == list(range(count))


@pytest.mark.parametrize("strategy", ["margin", "random"])
def test_scores_that_ignore_earlier_picks_still_end_the_batch(strategy):
    assert len(started(islands(1), strategy, 40).ask("auto")) == 1
    spread_out = np.random.default_rng(0).normal(size=(400, 8))
    assert 20 < len(started(spread_out, strategy, 40).ask("auto")) <= 40


@pytest.mark.parametrize("strategy", ["ei", "ucb", "density:base=ei"])
def test_an_automatic_batch_ignores_the_goals_level_and_units(strategy):
    X = np.linspace(0, 1, 200)[:, None]
    sizes = []
    for level, unit in [(0, 1), (-1000, 1), (5, 1e-3)]:
        learner = wn.Learner(X, "maximize", "gp", strategy)
        learner.tell(range(0, 200, 25), level + unit * np.sin(9 * X[::25, 0]))
        sizes.append(len(learner.ask("auto")))
    assert sizes[0] == sizes[1] == sizes[2] <= 8


@pytest.mark.parametrize("goal", ["classify", "regress"])
def test_core_set_with_no_model_named_is_euclidean_over_the_ranges(goal):
    X = np.random.default_rng(0).random((80, 3)) ** 3
    X[0], X[1] = 0, 1
    learner = wn.Learner(X * [1, 50, 0.01], goal, strategy="core-set")
    learner.tell(range(20), X[:20, 0] > 0.1)  # two inputs seem idle
    taken = list(range(20))
    for _ in range(6):
        taken.append(np.linalg.norm(X[:, None] - X[taken], axis=2).min(axis=1).argmax())
    assert learner.ask(6).ids.tolist() == taken[20:]


def test_bagged_processes_score_a_sifted_pool(monkeypatch):
    X = np.random.default_rng(0).random((3000, 2))
    batches = []
    for size in (3000, 100):
        monkeypatch.setattr("whichnext.strategies.doubt.committee.SIFTED", size)
        learner = wn.Learner(X, "regress", "gp", "committee-variance")
        learner.tell(range(8), X[:8].sum(axis=1))
        batches.append(learner.ask())
    variances = learner.fitted().model.predict_members(X).var(axis=0, ddof=1)
    assert batches[0].ids == [8 + variances[8:].argmax()]
    assert batches[1].scores == pytest.approx(variances[batches[1].ids])
    assert batches[1].scores > 0.8 * batches[0].scores


@pytest.mark.parametrize("name", [None, "ei", "ucb", "max-variance"])
def test_scoring_only_the_leaders_again_gives_the_same_batch(name, monkeypatch):
    X = np.random.default_rng(0).random((600, 4))
    batches = []
    for rows in (4, 600):
        monkeypatch.setattr("whichnext.strategies.pointwise.RESCORED", rows)
        learner = wn.Learner(X, "maximize", strategy=name)
        learner.tell(range(25), np.sin(5 * X[:25]).sum(axis=1))
        batches.append(learner.ask(20))
    assert batches[0].ids.tolist() == batches[1].ids.tolist()
    assert batches[0].scores == pytest.approx(batches[1].scores)


@pytest.mark.parametrize("columns", [2, 30])
def test_a_large_batch_passes_over_near_copies_as_a_plain_loop_does(columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, columns))
    X = rng.permutation(np.vstack([X, X[:400] + rng.normal(0, 0.004, (400, columns))]))
    context = bare_context(X[200:], []).also_pending(X[:200])
    Z, kept = context.embed(X), list(range(200))
    near = cdist(Z, Z, "sqeuclidean") <= apart.NEAR_COPY**2 * apart._typical(context, context.embed)
    for row in range(200, len(X)):
        kept += [] if near[row, kept].any() else [row]
    taken = apart.Apart(context, 600).take(np.arange(1100), 600)
    assert (taken + 200).tolist() == kept[200:800] != list(range(200, 800))


def test_gradient_length_sifts_a_large_pool_and_scores_its_picks_in_full(monkeypatch):
    X = np.random.default_rng(0).normal(size=(3000, 3))
    strategy = named("gradient-length")
    monkeypatch.setattr(type(strategy), "first_pass", 2048)
    learner = wn.Learner(X, "classify", strategy=strategy)
    learner.tell(range(40), X[:40, 0] > 0)
    exact, batch = strategy.score(learner.fitted().model, X), learner.ask(3)
    assert batch.scores == pytest.approx(exact[batch.ids], rel=1e-3)
    assert batch.scores[0] >= np.quantile(exact[40:], 0.995)


@pytest.mark.parametrize(
    "model", [LogisticRegression(), DecisionTreeClassifier(), "forest:trees=3"]
)
def test_core_set_spares_a_fit_that_would_not_change_its_distances(model):
    X = np.random.default_rng(0).normal(size=(80, 3)) * [1, 10, 100]
    learner = wn.Learner(X, "classify", model, "core-set")
    learner.tell(range(9), np.arange(9) % 3)
    context = learner.context(Rows(X), np.random.default_rng(0))
    assert not context.outcomes
    assert context.embed(X) == pytest.approx(learner.fitted().model.embed(X))
