import json
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import whichnext as wn
from whichnext.errors import InputError
from whichnext.features.encoder import Encoder
from whichnext.features.encoding import Encoding

TFIDF = Encoding(text_model="tfidf")
ROWS = range(100)


def fit(encoding=TFIDF, **columns):
    return Encoder.fit([pl.DataFrame(columns)], encoding)


@pytest.mark.parametrize(
    ("cells", "taken_for"),
    [
        ([f"S{i:04}" for i in ROWS], "not used"),
        ([f"Sample {i}" for i in ROWS], "not used"),
        ([str(uuid.uuid5(uuid.NAMESPACE_OID, str(i))) for i in ROWS], "not used"),
        ([f"scan {i}.png" for i in ROWS], "not used"),
        (["steel", "cast iron", "oak", None] * 25, "a category of 4"),
        ([f"L{i % 30}" for i in range(60)] + [f"once{i}" for i in range(40)], "a category of 30"),
        ([f"disk {i} is {'full' if i % 2 else 'slow'} again" for i in ROWS], "text"),
        ([f"今天天气{'很好' if i % 2 else '不好'}{i}" for i in ROWS], "text"),
        ([["red", "round"], ["green"]] * 50, "text"),
        ([[i, 1.5] for i in map(float, ROWS)], "an embedding of 2"),
        ([f"[{i}, -1e-3, 0.5]" for i in ROWS], "an embedding of 3"),
    ],
)
def test_what_a_column_is_taken_for(cells, taken_for):
    encoder = fit(column=cells, other=ROWS)
    assert encoder.describe()["column"].startswith(taken_for)
    frame = pl.DataFrame({"column": cells, "other": ROWS})
    again = Encoder.from_plain(json.loads(json.dumps(encoder.to_plain())))
    assert again == encoder
    assert abs(again.transform(frame) - encoder.transform(frame)).max() == 0
    assert encoder.transform(frame[:0]).shape == (0, encoder.groups[-1].stop)


def test_names_are_kept_when_they_are_all_there_is_or_the_user_says_so():
    names = [f"S{i}" for i in range(20)]
    assert "20 levels" in fit(name=names).describe()["name"]
    assert (
        "20 levels"
        in fit(Encoding(categories=["name"]), name=names, x=range(20)).describe()["name"]
    )


def test_words_are_scikit_learns_tfidf():
    texts = ["the cat sat on the mat", "a dog sat", "", "The end"]
    ours = fit(Encoding(text=["t"], text_model="tfidf"), t=texts).transform(
        pl.DataFrame({"t": texts})
    )
    theirs = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+").fit_transform(texts)
    np.testing.assert_allclose(ours.toarray(), theirs.toarray())


def test_added_rows_leave_a_large_pools_vocabulary_alone():
    pool = pl.DataFrame({"t": [f"line {i} says {'yes' if i % 3 else 'no'}" for i in range(5000)]})
    added = pl.DataFrame({"t": ["entirely new words"]})
    assert Encoder.fit([pool, added], TFIDF) == Encoder.fit([pool], TFIDF)


@pytest.mark.parametrize(
    "frame",
    [
        lambda V: pl.DataFrame({"v": V}),
        lambda V: pl.DataFrame({"v": V.tolist()}),
        lambda V: pd.DataFrame({"v": list(V)}),
        lambda V: pd.DataFrame({"v": V.tolist()}),
    ],
)
def test_a_learner_takes_a_column_of_vectors(frame):
    V = np.random.default_rng(0).normal(size=(200, 6))
    y = V[:, 0] > 0
    learner = wn.Learner(frame(V[:150]), "classify")
    learner.add(frame(V[150:]), y[150:])
    json.dumps(learner.history.events)
    assert len(learner.ask(3)) == 3
    assert np.mean(learner.predict(frame(V)) == y) > 0.85


def test_an_empty_vector_is_zeros():
    frame = pl.DataFrame({"v": [[1.0, 2.0], None, []]})
    assert Encoder.fit([frame], TFIDF).transform(frame).tolist() == [[1, 2], [0, 0], [0, 0]]


@pytest.mark.parametrize("wrong", ["[1]", "[1, two]", "[1, inf]"])
def test_a_wrong_vector_is_named(wrong):
    frame = pl.DataFrame({"v": ["[1, 2]", "[3 4]", wrong]})
    with pytest.raises(InputError, match=r"'v'.*position 2"):
        Encoder.fit([frame], Encoding(embeddings=["v"])).transform(frame)


def test_texts_without_words_and_no_texts_at_all_have_no_features():
    encoder = fit(Encoding(text=["t"], text_model="tfidf"), t=["?!", None, "", "a b"])
    frame = pl.DataFrame({"t": ["?!", None, "c", "b"]})
    assert encoder.transform(frame).toarray().tolist() == [[0, 0], [0, 0], [0, 0], [0, 1]]
    assert encoder.transform(frame[:0]).shape == (0, 2)
    assert not fit(Encoding(text=["t"], text_model="tfidf"), t=["?!"]).transform(frame).nnz
