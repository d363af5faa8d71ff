import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier, SGDRegressor
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline

import whichnext as wn
from whichnext.errors import FitError, IncompatibleError, InputError
from whichnext.models.scikit.shortcuts import quick_probabilities
from whichnext.strategies import Pointwise
from whichnext.stream.drift import Watch
from whichnext.stream.gates import BudgetGate

RNG = np.random.default_rng(0)
X = RNG.normal(size=(6000, 3))
Y = (X[:, 0] + 0.2 * RNG.normal(size=6000) > 0) * 1
SGD = SGDClassifier(loss="log_loss", learning_rate="constant", eta0=0.05)


class FirstColumn(Pointwise):
    def score(self, model, X):
        return X[:, 0]


class Told(wn.models.Model):
    """Its first input is the probability of the second class."""

    task = "classify"

    def fit(self, X, y, setting=None):
        return self

    def predict_proba(self, X):
        return np.column_stack([1 - X[:, 0], X[:, 0]])


def started(model="logistic", strategy=None, **options):
    stream = wn.Stream("classify", model, strategy, **options)
    stream.add(X[:20], Y[:20])
    return stream


def run(stream, X, y, chunk=50):
    first = stream.seen
    for at in range(0, len(y), chunk):
        batch = stream.offer(X[at : at + chunk])
        stream.tell(batch.ids, y[batch.ids - first])


def test_by_default_a_least_confidence_of_03_is_bought():
    stream = started(Told())
    assert [bool(stream.offer([p, 0, 0])) for p in (0.6, 0.9)] == [True, False]
    assert (stream.seen, stream.bought, stream.pending.tolist()) == (2, 1, [0])


@pytest.mark.parametrize("budget", [0.0, 0.005, 0.1, 0.6, 1.0])
@pytest.mark.parametrize(
    "scores",
    [
        RNG.random(5000),
        np.zeros(5000),
        RNG.integers(3, size=5000) * 1.0,
        np.arange(5000.0),
        -np.arange(5000.0),
        np.repeat([0.0, 9, -9, 0], 1250) + RNG.random(5000),
        np.full(5000, np.inf),
        np.full(5000, -np.inf),
    ],
    ids=["steady", "equal", "ties", "rising", "falling", "jumping", "no model", "hopeless"],
)
def test_the_spent_share_stays_within_a_point_of_the_budget(scores, budget):
    bought = np.zeros(5000)
    bought[BudgetGate(budget, budget / 10, np.random.default_rng(0)).admit(scores)] = 1
    shares = bought.cumsum() / np.arange(1, 5001)
    assert np.abs(shares[100:] - budget).max() <= 0.01


def test_the_budget_goes_to_the_highest_scores_and_a_few_random_rows():
    batch = started(strategy=FirstColumn(), budget=0.1).offer(X)
    assert 0.04 < (batch.scores < np.quantile(X[:, 0], 0.8)).mean() < 0.16
    assert np.array_equal(batch.rows, X[batch.ids])
    assert started(strategy=FirstColumn(), budget=0.1, explore=0).offer(X).scores[100:].min() > 0.5


@pytest.mark.parametrize("rule", [{"budget": 0.2}, {"threshold": 0.4, "explore": 0.1}])
def test_decisions_do_not_depend_on_the_chunks(rule):
    whole, single = started(**rule), started(**rule)
    one_by_one = [i for row in X[:400] for i in single.offer(row).ids]
    assert one_by_one == whole.offer(X[:400]).ids.tolist()


def test_partial_fit_gets_each_label_once_however_late():
    stream = started(GaussianNB(), budget=0.2)
    for at in range(0, 600, 100):
        stream.offer(X[at : at + 100])
    ids = RNG.permutation(stream.pending)
    for part in np.array_split(ids, 5):
        stream.tell(part, Y[part])
        stream.predict(X[:1])
    seen = np.append(np.arange(20), ids)
    expected = GaussianNB().fit(X[seen], Y[seen]).predict_proba(X[:50])
    assert stream.predict_proba(X[:50]) == pytest.approx(expected, abs=1e-6)
    assert not len(stream.pending)


@pytest.mark.parametrize("count", [1500, 6000])
@pytest.mark.parametrize("model", [GaussianNB(), LogisticRegression()])
def test_all_of_a_large_start_is_learned(model, count):
    order = np.argsort(Y[:count])  # as in a file sorted by class
    stream = wn.Stream("classify", model)
    stream.add(X[order], Y[order])
    expected = clone(model).fit(X[order], Y[order]).predict_proba(X[:50])
    assert stream.predict_proba(X[:50]) == pytest.approx(expected, abs=1e-6)


def test_a_window_refits_on_the_latest_labels_and_takes_corrections():
    stream = started(LogisticRegression(), budget=1, explore=0, window=100)
    run(stream, X[:300], Y[:300])
    stream.tell([299], [1 - Y[299]])
    expected = LogisticRegression().fit(X[200:300], np.append(Y[200:299], 1 - Y[299]))
    assert stream.predict_proba(X[:50]) == pytest.approx(expected.predict_proba(X[:50]))


@pytest.mark.parametrize("model", ["logistic", SGD])
def test_random_queries_notice_drift_that_the_model_is_sure_about(model):
    watchful, blind = started(model, budget=0.1), started(model, budget=0.1, explore=0)
    for stream in (watchful, blind):
        run(stream, X, Y)
        assert stream.drifts == 0
        run(stream, X[:2000], 1 - Y[:2000])
    assert watchful.drifts >= 1
    assert (watchful.predict(X) == 1 - Y).mean() > 0.85 > (blind.predict(X) == 1 - Y).mean()


@pytest.mark.parametrize("model", ["logistic", SGD])
def test_it_starts_from_nothing_and_takes_on_a_late_class(model):
    stream, names = wn.Stream("classify", model, budget=0.3, window=None), np.array(["b", "c", "a"])
    with pytest.raises(FitError, match="no model"):
        stream.predict(X[:1])
    run(stream, X[:300], names[Y[:300]], chunk=10)
    stream.add(X[:30] + np.array([0, 9, 0]), ["a"] * 30)
    assert stream.classes_.tolist() == ["a", "b", "c"]
    assert stream.predict([[0, 9, 0], [-3, 0, 0], [3, 0, 0]]).tolist() == ["a", "b", "c"]


def test_a_rare_class_outlasts_the_window():
    stream = started(budget=1, explore=0, window=30)
    run(stream, X[:200], np.zeros(200, dtype=int))
    assert stream.classes_.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("goal", "model", "sign"),
    [("maximize", "gp", 1), ("minimize", "linear", -1), ("maximize", SGDRegressor(), 1)],
)
def test_optimising_buys_the_promising_arrivals(goal, model, sign):
    stream = wn.Stream(goal, model, "ucb", budget=0.1)
    stream.add(X[:30], X[:30, 0])
    run(stream, X[:400], X[:400, 0], chunk=100)
    assert sign * stream.offer(X[400:1400]).rows[:, 0].mean() > 1
    assert stream.predict(X[:20]) == pytest.approx(X[:20, 0], abs=0.3)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_and_dicts_are_matched_by_name(frame):
    stream = wn.Stream("classify", SGD, threshold=0)
    stream.add(frame({"x": X[:20, 0], "kind": ["p", "q"] * 10}), Y[:20])
    batch = stream.offer(frame({"kind": ["new", None], "x": [None, 1.0], "extra": [1, 2]}))
    assert isinstance(batch.rows, frame)
    assert list(batch.rows["extra"]) == [1, 2]
    lone = stream.offer({"kind": "q", "x": 2})
    assert lone.rows == [{"kind": "q", "x": 2}]
    stream.tell([2, 0, 1], [1, 0, 1])
    assert stream.predict([{"kind": "p", "x": -3}, {"x": 3, "kind": "p"}]).tolist() == [0, 1]


def test_sparse_rows_texts_and_empty_cells():
    stream = wn.Stream("classify", SGD, budget=0.5)
    run(stream, sparse.csr_matrix(X[:200]), Y[:200])
    assert (stream.predict(sparse.csr_matrix(X)) == Y).mean() > 0.8
    stream = wn.Stream("classify", make_pipeline(CountVectorizer(), LogisticRegression()))
    stream.add(["good film", "bad film"] * 20, ["yes", "no"] * 20)
    assert [len(stream.offer(text)) for text in ("good", "film")] == [0, 1]
    assert started().predict([[3, np.nan, 0]]).tolist() == [1]


@pytest.mark.parametrize("labels_come", [True, False])
def test_memory_is_flat(labels_come):
    stream, sizes = started(GaussianNB(), budget=0.1, max_pending=700), []
    tracemalloc.start()
    for _ in range(16):
        run(stream, X, Y, 3000) if labels_come else stream.offer(X)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(sizes[10:]) < max(sizes[3:10]) + 50_000


def test_bad_input_is_refused_and_loses_nothing():
    stream = started(threshold=0, max_pending=2)
    stream.offer(X[:3])
    for wrong in (
        lambda: stream.offer([[1.0, np.inf, 0]]),
        lambda: stream.offer(X[:2, :2]),
        lambda: stream.tell([1, 0], [1, 1]),  # 0 was given up
        lambda: stream.tell([1, 2], [1, None]),
        lambda: stream.tell([7], [1]),
        lambda: stream.cancel([1, 0]),
        lambda: started(budget=10),
        lambda: started(budget=0.1, threshold=0.3),
        lambda: started(budget=0.1, explore=0.2),
    ):
        with pytest.raises(InputError):
            wrong()
    stream.cancel([2])
    assert (stream.seen, stream.pending.tolist()) == (3, [1])


@pytest.mark.parametrize("name", ["core-set", "badge", "eg-active", "epsilon:base=herding"])
def test_a_set_strategy_is_refused(name):
    with pytest.raises(IncompatibleError, match="pointwise"):
        wn.Stream("classify", "logistic", name)


@pytest.mark.parametrize("name", ["random", "epsilon", "entropy", "bald", "gradient-length"])
def test_other_strategies_hold_the_budget(name):
    stream = started(SGD, name, budget=0.1)
    run(stream, X[:600], Y[:600], 200)
    assert stream.share == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize(
    "estimator", [SGD, SGDClassifier(loss="log_loss", average=True), GaussianNB()]
)
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("rows", [X[:300], X[:300].astype(np.float32)], ids=["double", "single"])
def test_quick_probabilities_are_the_estimators_own(estimator, classes, rows):
    fitted = type(estimator)(**estimator.get_params()).fit(rows[:99], np.arange(99) % classes)
    fitted.partial_fit(rows[99:], np.arange(201) % classes)
    assert quick_probabilities(fitted, rows) == pytest.approx(fitted.predict_proba(rows), abs=1e-6)


def test_an_estimator_is_asked_itself_where_it_might_differ():
    class Own(GaussianNB):
        pass

    assert quick_probabilities(Own().fit(X[:99], Y[:99]), X[:1]) is None
    fitted = SGDClassifier(loss="log_loss").fit(X[:99], np.arange(99) % 3)
    fitted.intercept_ -= 1e4  # every class underflows
    assert quick_probabilities(fitted, X[:1]) is None


def test_partial_fit_waits_for_a_twentieth_of_new_labels_but_not_for_a_prediction():
    lessons = []

    class Counting(GaussianNB):
        def partial_fit(self, X, y):
            lessons.append(len(y))
            return super().partial_fit(X, y)

    stream = wn.Stream("classify", Counting(), threshold=0)
    stream.add(X[:200], Y[:200])
    run(stream, X[:15], Y[:15], chunk=1)
    assert lessons == [11]
    stream.predict(X[:1])
    assert lessons == [11, 4]


def test_partial_fit_takes_on_categories_that_come_after_the_window_is_full():
    kinds = np.array(["p", "q", "v", "w"])[Y[:2400] + 2 * (np.arange(2400) >= 2000)]
    rows = pl.DataFrame({"kind": kinds, "noise": X[:2400, 1]})
    stream = wn.Stream("classify", GaussianNB(), threshold=0)
    run(stream, rows, Y[:2400], chunk=200)
    assert (stream.predict(rows[-200:]) == Y[2200:2400]).all()


def test_a_flat_list_with_a_number_in_it_is_one_row():
    stream = wn.Stream("classify", "logistic", threshold=0)
    assert stream.offer(["p", 0.5]).rows == [["p", 0.5]]
    assert stream.offer([None, np.int64(2)]).ids.tolist() == [1]


def test_a_model_of_counts_gets_words():
    stream = wn.Stream("classify", MultinomialNB(), encoding=wn.Encoding(text=["x0"]))
    stream.add(["a good film", "a bad film"] * 5, ["yes", "no"] * 5)
    assert stream.predict("good").tolist() == ["yes"]
    assert "TF-IDF" in stream.encoder.summary()


def test_a_long_calm_stream_seldom_raises_an_alarm_and_a_change_still_does():
    watch, rng = Watch(), np.random.default_rng(0)
    for at, mistake in enumerate((rng.random(100_000) < 0.1).tolist()):
        watch.check(at, mistake)
    assert watch.alarms == 0
    assert any(watch.check(100_000 + at, at % 3 > 0) for at in range(40))


def test_a_long_chunk_passes_the_gate_as_its_rows_would_one_by_one():
    rng = np.random.default_rng(0)
    scores = (rng.random(20_000) * np.repeat([1, 0.2, 3, 1], 5000)).round(2)
    whole, single = (BudgetGate(0.1, 0.01, np.random.default_rng(1)) for _ in range(2))
    expected = [at for at in range(len(scores)) if len(single.admit(scores[at : at + 1]))]
    assert whole.admit(scores).tolist() == expected
