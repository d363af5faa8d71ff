import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_info

from whichnext.arrays import squared_distances, top
from whichnext.blocks import map_blocks, one_blas_thread
from whichnext.errors import InputError
from whichnext.goals import parse_requirement


@given(st.lists(st.integers(0, 4), min_size=1, max_size=30), st.integers(1, 40))
def test_top_agrees_with_sorting(values, n):
    scores = np.array(values, dtype=float)
    chosen = top(scores, n, np.random.default_rng(0))
    assert len(set(chosen)) == len(chosen)
    assert scores[chosen].tolist() == sorted(values, reverse=True)[:n]


def test_ties_follow_the_seed_and_not_the_order():
    assert len({top(np.zeros(50), 1, np.random.default_rng(seed))[0] for seed in range(20)}) > 10


def test_blocks_cover_every_row_in_order():
    X = np.arange(2006.0).reshape(-1, 2)
    nested = map_blocks(lambda block: map_blocks(lambda B: B.sum(axis=1), block, 7), X, 100)
    np.testing.assert_array_equal(nested, X.sum(axis=1))


def test_blas_threads_are_given_back():
    def threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    before = threads()
    with one_blas_thread(), one_blas_thread():
        assert set(threads()) == {1}
    assert threads() == before


def test_requirements():
    assert parse_requirement("impurity (%) <= 2") == ("impurity (%)", -math.inf, 2.0)
    assert parse_requirement("pH>=-1e1") == ("pH", -10.0, math.inf)
    assert parse_requirement("a < 2")[2] < 2
    for text in ("a <= b", "1 <= a <= 2", "1 < a < 2", "a == 2", "<= 2", "a <= nan"):
        with pytest.raises(InputError):
            parse_requirement(text)


def test_optimising_loads_no_heavy_library():
    script = (
        "import sys, whichnext as wn\n"
        "assert 'numpy' not in sys.modules\n"
        "learner = wn.Learner([[0.0], [1.0], [2.0], [3.0]], 'maximize')\n"
        "learner.tell([0, 1], [0.0, 1.0])\n"
        "learner.ask()\n"
        "print(*{name.split('.')[0] for name in sys.modules})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "numpy" in loaded
    assert not {"sklearn", "torch", "matplotlib", "pandas", "onnxruntime"} & set(loaded)


def test_sparse_distances_agree_with_dense_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 40)) * (rng.random((90, 40)) < np.linspace(0, 1, 40) ** 4)
    X[[0, 45, 89]] = 0
    rows = sparse.csr_matrix(X)
    twice = sparse.csr_matrix(
        (rows.data.repeat(2) / 2, rows.indices.repeat(2), 2 * rows.indptr), X.shape
    )
    for A in (X, rows, twice):
        assert squared_distances(A, rows[30:]) == pytest.approx(cdist(X, X[30:], "sqeuclidean"))
