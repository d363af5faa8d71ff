"""What the two Bayesian networks share: inputs, training, warm starts and the device."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from whichnext import seeds
from whichnext.arrays import Array, Features, dense, is_sparse
from whichnext.errors import InputError, check_count, check_range
from whichnext.features.domain import Domain
from whichnext.models.base import Model, Setting
from whichnext.models.neural.bnn import training
from whichnext.models.neural.bnn.networks import Networks, Subspace, Tensor
from whichnext.models.neural.torching import to_array, torch
from whichnext.models.scaling import Standard

MODES = 5
DRAWS = 20  # from each mode, as `predict_members`
WIDEST = 1024  # more columns than this, such as words, are hashed into this many
CELLS = 2**19  # slopes held at a time on the CPU; a GPU takes 256 times as many


@dataclass(frozen=True)
class Inputs:
    """Rows as the networks see them: centred, and with a mean square of 1."""

    standard: Standard
    hashing: Features = None
    centre: Any = 0.0
    scale: float = 1.0

    @classmethod
    def of(cls, domain: Domain) -> Inputs:
        hashing, width = None, domain.width
        if width > WIDEST:
            from scipy import sparse

            rng = seeds.generator(0, "hashing")
            places = np.arange(width), rng.permutation(width) % WIDEST
            hashing = sparse.csr_matrix((rng.choice([-1.0, 1.0], width), places))
        standard = Standard.of(domain)
        sample = cls(standard, hashing)(domain.sample)
        return cls(
            standard, hashing, sample.mean(axis=0), math.sqrt(sample.var(axis=0).mean()) or 1
        )

    def __call__(self, X: Features) -> Array:
        Z = self.standard(X)
        return (dense(Z if self.hashing is None else Z @ self.hashing) - self.centre) / self.scale


@dataclass(frozen=True, eq=False)
class Start:
    """Networks that have never seen their own folds, so the next fit can go on judging by them."""

    networks: Networks
    folds: dict[bytes, int]  # by the row's content
    rounds: int


# Weights are too large for the history, which holds only their digest. They last as long as a
# model that was fitted from them or to them; after that, a fit starts afresh.
_starts: WeakValueDictionary[str, Start] = WeakValueDictionary()


class BayesianNetwork(Model):
    networks_: Networks
    _end: Start

    def __init__(self, width: int = 64, layers: int = 2, device: str | None = None) -> None:
        self.width, self.layers, self.device = width, layers, device
        check_count("width", width)
        if check_range("layers", layers, 8) % 1:
            raise InputError(f"layers must be a whole number, not {layers!r}.")

    def embed(self, X: Features) -> Features:
        """The last hidden layers of all modes, side by side."""
        return self._map(
            lambda Z: self.networks_.forward(Z).inputs[-1].transpose(0, 1).flatten(1), X
        )

    def warm_state(self) -> str:
        digest = hashlib.sha256(to_array(self._end.networks.flat).tobytes())
        digest.update(repr((self._end.folds, self._end.rounds)).encode())
        # An equal start may be registered already, and must then live as long as this model.
        self._end = _starts.setdefault(name := digest.hexdigest()[:24], self._end)
        return name

    def _train(
        self, X: Features, y: Array, outputs: int, setting: Setting, raw: bool = False
    ) -> tuple[Tensor, Tensor, Array]:
        """Sets the networks. Returns the rows and targets as tensors, and each row's fold."""
        self.domain_, rng = setting.domain, seeds.generator(setting.seed, "networks")
        width = setting.domain.width
        self._inputs = (
            Inputs(Standard(np.zeros(width), np.ones(width))) if raw else Inputs.of(setting.domain)
        )
        device = _device(self.device)
        Z = torch.tensor(self._inputs(X), dtype=torch.float32, device=device)
        targets = torch.tensor(
            y, dtype=torch.float32 if y.dtype.kind == "f" else None, device=device
        )
        sizes = (Z.shape[1], *[self.width] * self.layers, outputs)
        start = Start(Networks.drawn(sizes, MODES, rng, device), {}, 0)
        self._subspace = Subspace.drawn(start.networks, rng, biases=not raw)
        self._start = _starts.get(setting.warm) if isinstance(setting.warm, str) else None
        if self._start and self._start.networks.sizes == sizes:
            start = self._start
        known, folds = _folds(X, start.folds, rng)
        judged, rounds = start.networks, 0
        # Without a hidden layer a regression is linear, so its linearisation is exact anywhere.
        if len(known) > 1 and (self.layers or outputs > 1):
            judged, rounds = training.train(start.networks, Z, targets, folds, rng)
        self._end = Start(judged, known, max(rounds, start.rounds))
        more = max(math.ceil(self._end.rounds / 4), outputs > 1)
        self.networks_, self._seed = training.finish(judged, Z, targets, more, rng), setting.seed
        return Z, targets, folds

    def _blocks(self, count: int) -> list[slice]:
        cells = CELLS * (1 if self.networks_.flat.is_cpu else 256)
        rows = max(cells // (MODES * self.networks_.sizes[-1] * self._subspace.size), 16)
        return [slice(start, start + rows) for start in range(0, max(count, 1), rows)]

    def _tensor(self, X: Features) -> Tensor:
        return self.networks_.flat.new_tensor(self._inputs(X if is_sparse(X) else np.asarray(X)))

    def _map(self, function: Callable[[Tensor], Tensor], X: Features) -> Array:
        """`function` gives a tensor whose first axis is the rows'."""
        X = X.tocsr() if is_sparse(X) else np.asarray(X, dtype=float)
        return np.concatenate(
            [to_array(function(self._tensor(X[b]))) for b in self._blocks(X.shape[0])]
        )

    def _normal(self, rng: np.random.Generator, draws: int) -> Tensor:
        """(M, D, draws) standard normal numbers, in pairs of opposite sign."""
        half = rng.standard_normal((MODES, self._subspace.size, -(-draws // 2)))
        return self.networks_.flat.new_tensor(np.concatenate([half, -half], axis=2)[..., :draws])


def _device(name: str | None) -> torch.device:
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.zeros(1, dtype=torch.float64, device=device)
    except (RuntimeError, AssertionError, TypeError) as error:
        raise InputError(f"The device {name!r} cannot be used: {error}. Try device=cpu.") from error
    return device


def _folds(
    X: Features, earlier: dict[bytes, int], rng: np.random.Generator
) -> tuple[dict[bytes, int], Array]:
    """Rows keep their earlier folds, and copies of a row share one."""
    contents = (
        row.indices.tobytes() + row.data.tobytes() if is_sparse(X) else row.tobytes() for row in X
    )
    keys = [hashlib.blake2b(content, digest_size=8).digest() for content in contents]
    known = {key: earlier[key] for key in keys if key in earlier}
    for at in rng.permutation(len(keys)).tolist():
        known.setdefault(keys[at], len(known) % MODES)
    return known, np.array([known[key] for key in keys])
