"""Whatever holds the user's rows and answers, each value reaches the right row and column."""

import datetime
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ARDRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder

import whichnext as wn
from whichnext.errors import InputError

X = np.random.default_rng(0).normal(size=(30, 3))
Y = (X[:, 0] > 0).astype(int)
TWO = {"yield": "maximize", "cost": "minimize"}
ROW = pd.Series({"cost": 1, "yield": 9})
RECORDS = np.array([(1, 9)], dtype=[("cost", float), ("yield", float)])


def frame():
    columns = {
        "x": X[:, 0],
        "passes": np.arange(30) % 4,
        "line": pd.Categorical(Y + np.arange(30) % 2, categories=[2, 1, 0]),
        "age": pd.array([None, *range(29)], dtype="Int64"),
        "coated": X[:, 1] > 0,
    }
    return pd.DataFrame(columns, index=np.arange(30) % 7)


@pytest.mark.parametrize("outcomes", [ROW, [ROW], RECORDS, RECORDS[0], list(RECORDS)])
def test_results_that_carry_names_are_matched_by_them(outcomes):
    learner = wn.Learner(X, TWO)
    learner.tell([3], outcomes)
    assert learner.history.answers == {3: {"yield": 9, "cost": 1}}


def test_a_masked_cell_is_empty():
    learner = wn.Learner(np.ma.masked_equal([[1.0, -999], [2, 5], [3, 7]], -999), TWO)
    learner.tell([1], np.ma.masked_equal([[4, -999]], -999))
    assert learner.history.answers == {1: {"yield": 4}}
    assert learner.source.features(np.arange(3)).min() >= 0


@pytest.mark.parametrize("form", [set, iter, lambda ids: dict.fromkeys(ids).keys(), np.object_])
def test_ids_are_taken_in_the_order_that_a_loop_sees(form):
    learner = wn.Learner(X, "maximize")
    learner.tell(form([16, 1, 9]), (10.0 * i for i in form([16, 1, 9])))
    assert learner.history.answers == {i: {"y": 10 * i} for i in (16, 1, 9)}


def test_a_flat_list_for_several_rows_and_results_is_refused():
    with pytest.raises(InputError, match="a list of yield, cost"):
        wn.Learner(X, TWO).tell([1, 2], [1, 2, 3, 4])


@pytest.mark.parametrize("count", [2, 3])
def test_one_noise_for_each_row_serves_every_result(count):
    learner = wn.Learner(X, TWO)
    learner.tell(range(count), X[:count, :2], noise=np.arange(count) + 1.0)
    assert learner.history.noise[1] == {"yield": 2, "cost": 2}


def test_a_single_row_needs_no_brackets():
    learner = wn.Learner(X, "regress", "linear")
    learner.tell(range(9), X[:9, 0])
    learner.tell(9, 1.0, inputs=X[20])
    assert learner.source.features(learner.add(X[21], 2.0)).tolist() == [X[21].tolist()]
    assert learner.predict(X[5]) == learner.predict(X[5:6])
    rows = frame()
    learner = wn.Learner(rows, "regress", "linear")
    learner.tell(range(9), X[:9, 0])
    assert learner.predict(rows.iloc[3].iloc[::-1]) == pytest.approx(learner.predict(rows[3:4]))


def test_added_rows_come_back_in_the_pools_own_types():
    rows = frame()
    learner = wn.Learner(rows[:10], "classify")
    learner.add(rows[10:])
    batch = learner.ask(30)
    pd.testing.assert_frame_equal(batch.rows, rows.iloc[batch.ids].reset_index(drop=True))


def test_added_values_that_the_type_cannot_hold_are_kept():
    learner = wn.Learner(frame(), "classify")
    new = {"x": 0, "passes": 2.5, "line": 7, "age": 0.5, "coated": None}
    row = learner.source.rows(learner.add([new])).iloc[0]
    assert (row["passes"], row["line"], row["age"], row["coated"]) == (2.5, 7, 0.5, None)


@pytest.mark.parametrize("kind", [sparse.coo_array, sparse.csc_matrix])
def test_sparse_rows_keep_their_format(kind):
    learner = wn.Learner(kind(X), "classify")
    assert type(learner.ask(2).rows) is kind
    learner.add(X[:2] + 1)
    assert type(learner.ask(30).rows) is kind


@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_rows_with_durations_and_times_can_be_added(unit):
    cure = pl.Series([datetime.timedelta(hours=h) for h in (1, 2)]).cast(pl.Duration(unit))
    rows = pl.DataFrame({"cure": cure, "at": [datetime.time(9), datetime.time(17, 30)]})
    learner = wn.Learner(rows, "maximize")
    assert learner.source.rows(learner.add(rows, [1, 2])).equals(rows)
    json.dumps(learner.history.events)


@pytest.mark.parametrize("added", [False, True])
def test_a_pipeline_sees_the_frames_own_types(added):
    by_type = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_include="category")),
        ("passthrough", make_column_selector(dtype_include="bool")),
    )
    model, rows = make_pipeline(by_type, LogisticRegression()), frame()
    learner = wn.Learner(rows, "classify", model, "margin")
    learner.add(rows[:15], Y[:15]) if added else learner.tell(range(15), Y[:15])
    expected = clone(model).fit(rows[:15], Y[:15]).predict_proba(rows)
    assert learner.predict_proba(rows) == pytest.approx(expected)
    assert learner.ask().scores[0] == pytest.approx(1 - abs(np.diff(expected[15:])).min())


@pytest.mark.parametrize("strategy", [None, "core-set", "badge"])
def test_a_pipeline_fills_an_arrays_gaps_itself(strategy):
    gappy = np.where(np.arange(90).reshape(30, 3) % 7, X, np.nan)
    model = make_pipeline(SimpleImputer(strategy="constant", fill_value=-9), LogisticRegression())
    learner = wn.Learner(gappy, "classify", model, strategy)
    learner.ask(2)
    learner.tell(range(15), Y[:15])
    expected = clone(model).fit(gappy[:15], Y[:15]).predict_proba(gappy)
    assert learner.predict_proba(gappy) == pytest.approx(expected)
    assert len(learner.ask(3)) == 3


@pytest.mark.parametrize("encoder", [OneHotEncoder(), OrdinalEncoder()])
def test_a_pipeline_meets_levels_and_types_that_no_labelled_row_has(encoder):
    rows = pl.DataFrame({"kind": [f"k{i % 10}" for i in range(30)], "n": range(30)})
    rows = rows.cast({"kind": pl.Enum([f"k{i}" for i in range(10)])})
    steps = make_column_transformer((encoder, ["kind"]), remainder="passthrough")
    learner = wn.Learner(rows, "classify", make_pipeline(steps, LogisticRegression()))
    learner.tell([0, 1], ["a", "b"])
    learner.add([{"kind": "new", "n": 0.5}], ["a"])
    assert len({*learner.ask(3).ids, *learner.ask(3).ids}) == 6


@pytest.mark.parametrize("container", [pd.DataFrame, list])
def test_rows_that_the_user_drops_afterwards_shift_no_id(container):
    rows = container(X.tolist())
    learner = wn.Learner(rows, "maximize")
    rows.pop(0)  # the list's first row, or the frame's first column
    batch = learner.ask(3)
    assert np.array_equal(batch.rows, X[batch.ids])


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(FunctionTransformer(lambda rows: rows[["x"]]), LogisticRegression()),
        HistGradientBoostingClassifier(categorical_features=["passes"], max_iter=2),
    ],
)
def test_a_model_that_names_columns_gets_the_frame(model):
    learner = wn.Learner(frame(), "classify", model)
    learner.tell(range(15), Y[:15])
    expected = clone(model).fit(frame()[:15], Y[:15]).predict_proba(frame())
    assert learner.predict_proba(frame()) == pytest.approx(expected)
    assert len(learner.ask(2)) == 2


@pytest.mark.parametrize(
    ("goal", "model"), [("classify", GaussianNB()), ("regress", ARDRegression())]
)
def test_an_estimator_that_refuses_sparse_rows_gets_dense_blocks(goal, model, monkeypatch):
    monkeypatch.setattr("whichnext.models.scikit.adapter.DENSE_CELLS", 12)
    learner = wn.Learner(sparse.csr_matrix(X), goal, model)
    learner.tell(range(15), Y[:15])
    assert learner.predict(X) == pytest.approx(clone(model).fit(X[:15], Y[:15]).predict(X))
    assert sparse.issparse(learner.ask(2).rows)


def test_a_counting_model_gets_the_words_of_a_text():
    texts = [f"{'long dull war film' if y else 'hot tasty fish meal'} {i}" for i, y in enumerate(Y)]
    learner = wn.Learner(pd.DataFrame({"note": texts}), "classify", MultinomialNB())
    learner.tell(range(24), Y[:24])
    assert learner.source.encoding.text_model == "tfidf"
    assert (learner.predict(pd.DataFrame({"note": texts})) == Y).mean() > 0.9
