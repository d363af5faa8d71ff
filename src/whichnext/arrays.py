"""Array types, and the few operations that must treat dense and sparse rows alike."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Scores = NDArray[np.floating[Any]]
type Positions = NDArray[np.integer[Any]]
# What a model is given: a 2-D array or a CSR matrix of finite numbers. A user's pipeline that
# does its own encoding gets the user's frame or texts instead.
type Features = Any
type Scorer = Callable[[Features], Scores]


def is_sparse(X: object) -> bool:
    return hasattr(X, "tocsr")  # spares importing scipy.sparse for dense work


def dense(X: Features) -> Array:
    return X.toarray() if is_sparse(X) else np.asarray(X)


def take(X: Features, positions: Positions | slice) -> Features:
    """Rows by position, never by a frame's index labels."""
    return X.iloc[positions] if hasattr(X, "iloc") else X[positions]


def stack(parts: Sequence[Features]) -> Features:
    """Rows of several parts, one under another."""
    filled = [part for part in parts if part.shape[0]] or [parts[0]]
    if len(filled) == 1:
        return filled[0]
    if any(is_sparse(part) for part in filled):
        from scipy import sparse

        return sparse.vstack([sparse.csr_matrix(part) for part in filled], format="csr")
    if isinstance(filled[0], np.ndarray):
        return np.concatenate(filled)
    import narwhals as nw

    return nw.concat([nw.from_native(part, eager_only=True) for part in filled]).to_native()


def side_by_side(parts: Sequence[Features], dtype: Any = None) -> Features:
    """Columns of several parts; sparse if any of them is."""
    if not any(map(is_sparse, parts)):
        return np.hstack(parts, dtype=dtype)
    from scipy import sparse

    return sparse.hstack([sparse.csr_matrix(part) for part in parts], format="csr", dtype=dtype)


def divided(X: Features, scale: Array) -> Features:
    """A copy of sparse X with each column divided by its scale."""
    scaled = X.tocsr().astype(float)
    scaled.data /= scale[scaled.indices]
    return scaled


class Packed:
    """A dense matrix that is mostly zeros, and is kept sparse until some rows are taken."""

    def __init__(self, cells: Features) -> None:
        self.cells, self.shape = cells, cells.shape

    def __getitem__(self, rows: Positions | slice) -> Array:
        return dense(self.cells[rows])


def squared_norms(X: Features) -> Array:
    if not is_sparse(X):
        return np.einsum("ij,ij->i", X, X)
    X = X.tocsr()
    X = X if X.has_canonical_format else X.tocoo().tocsr()  # adds up a cell's repeated entries
    sums = np.add.reduceat(np.append(X.data**2, X.dtype.type(0)), X.indptr[:-1])
    return sums * (X.indptr[1:] > X.indptr[:-1])


def products_with(B: Features) -> Callable[[Features], Array]:
    """A -> A Bᵀ as an array, with the work on B done once.

    A sparse product is slow on common words, or an embedding beside them, so those go to BLAS.
    """
    if not is_sparse(B):
        return lambda A: A @ B.T
    rest = B.T.tocsr(copy=True)
    counts = np.diff(rest.indptr)
    is_common = counts > max(B.shape[0] / 10, 4)
    common = np.flatnonzero(is_common)
    full = dense(rest[common])
    rest.data[is_common.repeat(counts)] = 0
    rest.eliminate_zeros()

    def products(A: Features) -> Array:
        result = dense(A @ rest)
        if len(common):
            result += dense(A[:, common]) @ full
        return result

    return products


def squared_distances(A: Features, B: Features) -> Array:
    """(len(A), len(B)) squared Euclidean distances. Keep one side small."""
    distances = products_with(B)(A)
    distances *= -2
    distances += squared_norms(A)[:, None]
    distances += squared_norms(B)
    return np.maximum(distances, 0, out=distances)


def summed_distances(A: Array, B: Array, total: Array | None = None) -> Array:
    """(len(A), len(B)) Σ|a - b|, added in place to `total` if that is given.

    SciPy's `cdist` takes longer to import than a small job takes to run.
    """
    total = np.zeros((len(A), len(B))) if total is None else total
    gaps = np.empty_like(total)
    for a, b in zip(A.T, np.ascontiguousarray(B.T), strict=True):
        total += np.abs(np.subtract(a[:, None], b, out=gaps), out=gaps)
    return total


def top(scores: Scores, n: int, rng: np.random.Generator) -> Positions:
    """Positions of the n highest scores, best first. The generator breaks ties, not the order."""
    n = min(n, len(scores))
    if n == 0:
        return np.empty(0, dtype=np.intp)
    cut = np.partition(scores, -n)[-n]
    above, tied = np.flatnonzero(scores > cut), np.flatnonzero(scores == cut)
    chosen = rng.permutation(np.append(above, rng.choice(tied, n - len(above), replace=False)))
    return chosen[np.argsort(-scores[chosen], kind="stable")]
