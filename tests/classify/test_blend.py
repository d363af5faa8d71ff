import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs, make_classification, make_moons
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern
from sklearn.metrics import log_loss

import whichnext as wn
from whichnext.errors import FitError
from whichnext.features.domain import Domain
from whichnext.models import Setting
from whichnext.models.blend import Blend, classifier, forest
from whichnext.models.blend.kernels import CONSTANT, Pairs
from whichnext.models.blend.ridge import Ridge, fit_many, indicators
from whichnext.models.gp_classifier import GaussianProcessClassifier


def accuracy(model, X, y, labelled):
    """On the unlabelled rows, with all rows as the pool."""
    model.fit(X[:labelled], y[:labelled], Setting(Domain.of(X)))
    return np.mean(model.predict(X[labelled:]) == y[labelled:])


def told(rows, y, labelled, **options):
    learner = wn.Learner(rows, "classify", **options)
    learner.tell(range(labelled), y[:labelled])
    return learner


def test_one_kernel_is_scikit_learns_gaussian_process():
    X, y = make_blobs(80, 4, centers=3, cluster_std=4, random_state=0)
    model = Blend(*[False] * 6).fit(X[:60], y[:60])
    Z = (X - X[:60].mean(axis=0)) / X[:60].std(axis=0) / np.sqrt(2 * 4)
    kernel = Matern(1.0, "fixed", nu=0.5) + ConstantKernel(CONSTANT, "fixed")
    theirs = GaussianProcessRegressor(kernel, alpha=0.05).fit(Z[:60], indicators(y[:60], 3))
    ours = model.decision_function(X[60:]) / model.sharpness_
    np.testing.assert_allclose(ours, theirs.predict(Z[60:]), atol=1e-4)


def test_the_trend_helps_with_classes_that_overlap_and_takes_no_part_in_the_picks():
    gains = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1500, 6))
        y = X[:, :4].sum(axis=1) + 1.5 * rng.logistic(size=1500) > 0
        models = [Blend(trees=False, trend=trend) for trend in (True, False)]
        gains.append(np.subtract(*(accuracy(model, X, y, 150) for model in models)))
        assert (models[0].local().predict(X) == models[1].predict(X)).all()
    assert np.mean(gains) > 0.01


def small_problem():
    rng = np.random.default_rng(0)
    x, codes = np.arange(30) / 4, rng.integers(3, size=30)
    return np.exp(-np.abs(x[:, None] - x)) + CONSTANT, codes, indicators(codes, 3)


def test_held_out_scores_equal_refits():
    K, _, targets = small_problem()
    held_out = Ridge(K, targets, 0.1).held_out()
    for row in range(30):
        rest = np.arange(30) != row
        refit = Ridge(K[rest][:, rest], targets[rest], 0.1)
        np.testing.assert_allclose(held_out[row], K[row, rest] @ refit.weights, atol=1e-9)


def test_with_every_row_a_centre_the_fit_for_many_rows_is_the_exact_one():
    K, codes, targets = small_problem()
    exact = Ridge(K, targets, 0.1)
    weights, held_out = fit_many(lambda at: K[at], K, codes, 0.1, np.arange(30))
    np.testing.assert_allclose(K @ weights, K @ exact.weights, atol=0.02)  # it adds a jitter
    np.testing.assert_allclose(held_out, exact.held_out(), atol=0.05)


def test_lookahead_equals_solving_again_with_one_more_row():
    X, y = make_blobs(50, 3, centers=3, cluster_std=4, random_state=1)
    model = Blend(trees=False).fit(X[:40], y[:40])
    both, over = model._points(X[:41]), model._points(X[45:])
    for label in range(3):
        targets, logits = indicators(np.append(y[:40], label), 3), 0
        for share, member in zip(model.shares_, model._members, strict=True):
            K, k = (Pairs(A, both).kernel(member.kernel, member.smooth) for A in (both, over))
            logits += model.sharpness_ * share * k @ Ridge(K, targets, member.ridge.noise).weights
        ahead = model.lookahead(X[40:45], X[45:])(slice(0, 2))
        np.testing.assert_allclose(ahead[0, label], logits.T, atol=0.01)


def test_unlabelled_rows_help_to_read_digits():
    X, y = load_digits(return_X_y=True)
    assert accuracy(Blend(), X, y, 50) > accuracy(Blend(graph=False), X, y, 50) + 0.02


def test_relevance_finds_the_columns_that_matter():
    X = np.random.default_rng(0).normal(size=(600, 30))
    y = X[:, 0] > X[:, 1]
    assert accuracy(Blend(), X, y, 80) > accuracy(Blend(relevance=False), X, y, 80) + 0.08


def rules(seed=1):
    X = np.random.default_rng(seed).normal(size=(900, 8))
    return X, (X[:, 0] > 0.5) | (X[:, 1] < -1)


def test_trees_join_for_sharp_rules_and_stay_out_of_a_smooth_problem():
    gains = []
    for X, y in map(rules, range(6)):
        models = [Blend(trees=trees).fit(X[:200], y[:200]) for trees in (True, False)]
        with_trees, without = (log_loss(y[200:], model.predict_proba(X[200:])) for model in models)
        gains.append(without - with_trees)
        assert Blend().fit(X[:200], X[:200].sum(axis=1) > 0).forest_ is None
    assert sum(gains) > 0.02


def test_the_forests_arrays_predict_as_scikit_learns_trees():
    X, y = make_blobs(200, 5, centers=3, cluster_std=6, random_state=0)
    theirs = RandomForestRegressor(24, random_state=0).fit(X[:100], indicators(y[:100], 3))
    ours = forest._joined([tree.tree_ for tree in theirs.estimators_], 0.5)
    np.testing.assert_allclose(ours.scores(X.astype(np.float32)), theirs.predict(X), atol=1e-6)


def test_units_do_not_matter():
    X, y = make_classification(400, 6, random_state=0)
    moved = X * [1e-6, 1, 1e3, 7, 1e9, 0.1] + [0, 273, 1e6, 0, 0, -5]
    first, second = (told(rows, y, 40) for rows in (X, moved))
    np.testing.assert_allclose(first.predict_proba(X), second.predict_proba(moved), atol=0.01)


@pytest.mark.parametrize("flipped", [0.0, 0.3, 1.0])
def test_probabilities_are_no_worse_than_a_forests(flipped):
    losses = np.zeros(2)
    for seed in range(4):
        X, y = make_classification(900, 12, n_informative=5, flip_y=flipped, random_state=seed)
        for at, model in enumerate([Blend(), RandomForestClassifier(random_state=0)]):
            losses[at] += log_loss(y[150:], model.fit(X[:150], y[:150]).predict_proba(X[150:]))
    assert losses[0] < losses[1]


def test_more_labels_than_centres_are_all_used(monkeypatch):
    monkeypatch.setattr(classifier, "CENTRES", 100)
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    X, y = X[order], y[order]
    model = Blend()
    assert accuracy(model, X, y, 1200) > accuracy(Blend(graph=False), X, y, 100) + 0.02
    assert len(model.centres_) == 100


def test_a_class_with_one_row_keeps_a_centre(monkeypatch):
    monkeypatch.setattr(classifier, "CENTRES", 50)
    X, y = make_blobs([2000, 2000, 1], centers=[[0, 0], [8, 0], [4, 30]], random_state=0)
    assert X[y == 2].tolist()[0] in Blend().fit(X, y).centres_.rows.X.tolist()


def wide_sparse():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    columns = np.hstack([rng.integers(10**6, size=(400, 8)), rng.integers(6, size=(400, 4))])
    columns[:, 8:] += 6 * y[:, None]
    cells = np.ones(columns.size), (np.repeat(np.arange(400), 12), columns.ravel())
    return sparse.csr_matrix(cells, shape=(400, 10**6)), y


def test_a_million_sparse_columns():
    X, y = wide_sparse()
    learner = told(X, y, 40)
    assert np.mean(learner.predict(X) == y) > 0.95
    assert len(learner.ask(5)) == 5


@pytest.mark.parametrize("kind", [Blend, GaussianProcessClassifier])
@pytest.mark.parametrize(
    "data", [wide_sparse, rules, lambda: make_moons(400, noise=0.05, random_state=0)]
)
def test_saved_arrays_predict_the_same(kind, data, tmp_path):
    X, y = data()
    model = kind().fit(X[:200], y[:200], Setting(Domain.of(X)))
    if kind is Blend and data is rules:
        assert model.forest_ is not None
    np.savez(tmp_path / "model.npz", **model.to_arrays())
    loaded = kind.from_arrays(dict(np.load(tmp_path / "model.npz", allow_pickle=False)))
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("levels", [120, 400, 10**9])
def test_a_useless_column_of_many_levels_does_no_harm(levels):
    X, y = make_classification(1500, 5, random_state=0)
    frame = pl.DataFrame(X)
    codes = [f"K{code}" for code in np.random.default_rng(0).integers(levels, size=len(y))]
    clean, cluttered = (
        np.mean(told(rows, y, 100).predict(rows) == y)
        for rows in (frame, frame.with_columns(code=pl.Series(codes)))
    )
    assert cluttered > clean - 0.015


@pytest.mark.parametrize("useful", ["number", "vector"])
def test_the_evidence_weighs_a_table_against_an_embedding(useful):
    rng = np.random.default_rng(0)
    number, vectors = rng.normal(size=600), rng.normal(size=(600, 8))
    y = (number if useful == "number" else vectors.sum(axis=1)) > 0
    frame = pl.DataFrame({"number": number, "vector": vectors})
    assert np.mean(told(frame, y, 100).predict(frame[100:]) == y[100:]) > 0.9


def test_draws_of_the_gp_classifier_disagree_more_far_from_the_labels():
    X, y = make_moons(100, noise=0.1, random_state=0)
    model = GaussianProcessClassifier().fit(X, y)
    near, far = (model.predict_members(rows)[..., 0].std(axis=0).mean() for rows in (X, X + 3))
    assert far > 2 * near
    assert model.score(X, y) > 0.95


def test_one_class_is_refused():
    with pytest.raises(FitError, match="two classes"):
        Blend().fit(np.eye(3), np.zeros(3))


@pytest.mark.parametrize("model", [None, "gp"])
@pytest.mark.parametrize(
    "rows",
    [
        np.ones((12, 3)),
        np.arange(12.0)[:, None] * 1e150,
        np.repeat(np.eye(3), 100, axis=0),
        sparse.csr_matrix((300, 400)),
        pl.DataFrame({"kind": ["a", "b", None] * 4}),
        pl.DataFrame({"vector": [[1.0, 2.0]] * 300, "gap": [None, 1.0] * 150}),
    ],
    ids=["constant", "huge", "copies", "empty", "category", "constant vector"],
)
@pytest.mark.parametrize("labelled", [2, 9])
def test_degenerate_rows_give_probabilities_and_picks(rows, model, labelled):
    learner = told(rows, np.arange(9) % 3, labelled, model=model)
    np.testing.assert_allclose(learner.predict_proba(rows).sum(axis=1), 1)
    assert np.isfinite(learner.ask(3).scores).all()
