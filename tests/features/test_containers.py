"""Columns as NumPy, pandas and databases hand them over, and pools that are costly to encode."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import whichnext as wn
from whichnext.arrays import Packed
from whichnext.errors import InputError
from whichnext.features import encoder


@pytest.mark.parametrize(
    ("cells", "features"),
    [
        (np.array([0, 86_400], "M8[s]"), [[0], [1]]),
        (np.array([0, 1], "M8[M]"), [[0], [31]]),
        ([dt.date(1970, 1, 2), dt.datetime(1970, 1, 2, 12)], [[1], [1.5]]),
        ([dt.timedelta(microseconds=3), dt.timedelta(microseconds=5)], [[3], [5]]),
        ([Decimal("0.25"), Decimal(2)], [[0.25], [2]]),
        ([np.True_, np.False_], [[1], [0]]),
        ([10**60, 1], [[1e60], [1]]),
        (np.array([1, 2], np.longdouble), [[1], [2]]),
        ([[1, 2.5], [3, 4]], [[1, 2.5], [3, 4]]),
        ([(1, 2), float("nan")], [[1, 2], [0, 0]]),
        (pd.Categorical(["b", "a"]), [[0, 1], [1, 0]]),
    ],
)
def test_a_column_keeps_its_values(cells, features):
    assert wn.Learner({"x": cells}, "regress").source.features(np.arange(2)).tolist() == features


def test_a_cell_that_cannot_be_read_is_named_by_its_column():
    with pytest.raises(InputError, match="column 'x'"):
        wn.Learner({"x": [[1, 2], [3, "four"]]}, "regress")


def test_a_replicate_of_a_pandas_row_keeps_its_embedding():
    frame = pd.DataFrame({"v": list(np.random.default_rng(0).normal(size=(9, 3)))})
    batch = wn.Learner(frame, "regress").ask(1, replicates=2)
    assert np.array(batch.rows["v"].tolist()) == pytest.approx(
        np.tile(frame["v"][batch.ids[0]], (2, 1))
    )


def test_an_encoding_applies_to_an_array_and_is_refused_for_a_sparse_matrix():
    X = np.array([[1.0, 7, 0.5], [2, 8, 0.1], [1, 9, 0.2]])
    encoding = wn.Encoding(ignore=["x1"], categories=["x0"])
    features = wn.Learner(X, "regress", encoding=encoding).source.features(np.arange(3))
    assert features.tolist() == [[1, 0, 0.5], [0, 1, 0.1], [1, 0, 0.2]]
    with pytest.raises(InputError, match="sparse"):
        wn.Learner(sparse.csr_matrix(X), "regress", encoding=encoding)


@pytest.mark.parametrize("goal", ["classify", "regress", "maximize"])
def test_one_hot_columns_kept_packed_give_the_same_picks(monkeypatch, goal):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"c": rng.choice(list("abcdefgh"), 300), "x": rng.normal(size=300)})
    y = (frame["x"] + (frame["c"] < "d")).to_numpy()

    def picks(packed):
        learner = wn.Learner(frame, goal)
        learner.tell(range(30), y[:30] > 0.5 if goal == "classify" else y[:30])
        first = learner.ask(4)
        learner.add(frame[:5].with_columns(x=pl.col("x") + 3))
        second = learner.ask(4)
        assert isinstance(learner.source._matrix, Packed) == packed
        return [*first.ids, *second.ids]

    expected = picks(False)
    monkeypatch.setattr(encoder, "MOST_CELLS", 0)
    assert picks(True) == expected


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize(("goal", "model"), [("classify", "logistic"), ("regress", "linear")])
def test_extreme_units_change_no_prediction(goal, model, unit):
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = X[:, 0] > 0 if goal == "classify" else X[:, 0]

    def predicted(X):
        learner = wn.Learner(X, goal, model)
        learner.tell(range(20), y[:20])
        return learner.predict_proba(X) if goal == "classify" else learner.predict(X)

    assert predicted(X * unit) == pytest.approx(predicted(X), abs=1e-5)
