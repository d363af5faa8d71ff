"""A user's own torch module as a model."""

import copy
import math
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from whichnext import seeds
from whichnext.arrays import Array, Features, dense, is_sparse
from whichnext.errors import FitError, InputError, check_count, check_range, unknown
from whichnext.models.base import Model, Setting, prepared
from whichnext.models.ensemble import members
from whichnext.models.neural import modules
from whichnext.models.neural.torching import to_array, torch
from whichnext.models.scaling import Standard

Tensor = torch.Tensor
LEAST_STEPS, EPOCHS = 300, 20  # by default, whichever is longer

# Hooks, gradient transforms and torch's generator are shared, and blocks of rows come in threads.
_lock = threading.RLock()


class TorchModel(Model):
    """Trains a copy of the module from its present weights, on the device where it lives.

    Args:
        module: gives a logit for each class (or one for two classes), or one number. Whole-number
            classes name its outputs; other classes take them in sorted order.
        task: "classify" or "regress".
        shape: of one row as the module takes it, such as (1, 28, 28).
        epochs: of Adam. 0 leaves a trained module as it is.
        train: your own `train(module, X, y)` instead, given tensors on the module's device.
        standardize: whether the inputs are standardised for the module.
        draws: by dropout if the module has any, and otherwise from that many bagged copies.
    """

    def __init__(
        self,
        module: torch.nn.Module,
        task: str = "classify",
        shape: Sequence[int] | None = None,
        epochs: int | None = None,
        learning_rate: float = 3e-3,
        batch_size: int = 64,
        train: Callable[[Any, Tensor, Tensor], object] | None = None,
        standardize: bool = False,
        draws: int | None = None,
    ) -> None:
        if not isinstance(module, torch.nn.Module) or next(module.parameters(), None) is None:
            raise InputError(f"Give a torch module that has weights, not {module!r:.60}.")
        if task not in ("classify", "regress"):
            raise unknown("task", task, ("classify", "regress"))
        self.module, self.task, self.shape, self.train = module, task, shape, train
        self.epochs = epochs and check_count("epochs", epochs)
        self.learning_rate = check_range("learning_rate", learning_rate)
        self.batch_size = check_count("batch_size", batch_size)
        self.standardize = standardize
        self.draws = None if draws is None else check_count("draws", draws)

    def __repr__(self) -> str:
        return f"TorchModel({type(self.module).__name__}, task={self.task!r})"

    def fit(self, X: Features, y: Array, setting: Setting | None = None) -> Self:
        X, y, setting = prepared(X, y, setting)
        for name in ("_bagged", "noise_"):
            self.__dict__.pop(name, None)
        self.domain_, self._standard = setting.domain, None
        if self.standardize:
            self._standard = Standard.of(setting.domain)
        with _lock, modules.seeded(setting.seed, self.module):
            self.module_ = copy.deepcopy(self.module).eval()
            width, self._ending = self._probe(X)
            target = self._targets(y, setting, width)
            codes = y if self.task == "regress" else np.unique(y, return_inverse=True)[1]
            self._data = X, codes, setting
            if self.train is not None:
                self.train(self.module_.train(), self._tensor(X), target)
            elif self.epochs != 0:
                self._descend(X, target, seeds.generator(setting.seed, "batches"))
            self.module_.eval().zero_grad()
        return self

    def predict(self, X: Features, return_std: bool = False) -> Any:
        if self.task == "classify":
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        mean = self._map(self._answer, X)
        return (mean, members.spread(self.predict_members(X))) if return_std else mean

    def predict_proba(self, X: Features) -> Array:
        return self._map(self._answer, X)

    def predict_members(self, X: Features) -> Array:
        if self._has_dropout:
            return np.stack([self._thinned(X, draw) for draw in range(self.draws or 25)])
        return members.ask_all(self._bagged, X)

    def embed(self, X: Features) -> Features:
        """What the last linear layer takes in."""
        return self._map(partial(modules.last_features, self.module_), X)

    def gradient_lengths(self, X: Features) -> Array:
        """Norms in all trainable weights: (n, C) of each class's log-loss, or (n,) of the value."""

        def values(outputs: Tensor) -> Tensor:
            if self.task == "regress":
                return self._unit * outputs.reshape(-1, 1)
            return self._logits(outputs).log_softmax(1)

        count = len(self.classes_) if self.task == "classify" else 1
        lengths = self._map(partial(modules.gradient_lengths, self.module_, values, count), X)
        return lengths if self.task == "classify" else lengths[:, 0]

    @cached_property
    def noise_(self) -> float:  # type: ignore[override]
        def doubt(fold: TorchModel, X: Features) -> Array:  # bagging each fold would take 25 fits
            return (fold if self._has_dropout else self).predict(X, return_std=True)[1]

        return members.held_out_noise(self, *self._data, doubt)

    @property
    def _has_dropout(self) -> bool:
        return bool(modules.dropouts(self.module_))

    @cached_property
    def _bagged(self) -> list[members.Member]:
        if self.epochs == 0 and self.train is None:
            raise FitError(
                "A module that has no dropout and is never trained gives no draws. Use a strategy "
                "that needs none, or give a list of trained modules as a committee."
            )
        return members.bag(self, *self._data, self.draws or 5)

    def _probe(self, X: Features) -> tuple[int, str | None]:
        try:
            return modules.probe(self.module_, self._tensor(X[:1]))
        except InputError:
            raise
        except (RuntimeError, ValueError, IndexError) as error:
            raise InputError(
                f"The module cannot turn a row of {X.shape[1]} features into a tensor: {error}. "
                "If it takes another shape, say so, as in TorchModel(module, shape=(1, 28, 28))."
            ) from error

    def _targets(self, y: Array, setting: Setting, width: int) -> Tensor:
        """Settles what the outputs mean, and gives y as the module is to learn it."""
        like = next(self.module_.parameters())
        if self.task == "regress":
            if width != 1:
                raise InputError(f"To predict a number, the module needs one output, not {width}.")
            self._level, self._unit = self._scale(y, setting.sign)
            return like.new_tensor((y - self._level) / self._unit)
        self.classes_, codes = np.unique(y, return_inverse=True)
        names, width = self.classes_ if setting.classes is None else setting.classes, max(width, 2)
        if len(names) > width:
            raise InputError(f"There are {len(names)} classes, and the module has only {width}.")
        numbered = names.dtype.kind in "biuf" and np.isin(names, np.arange(width)).all()
        units = names.astype(int) if numbered else np.arange(len(names))
        self._units = torch.tensor(units, device=like.device)
        return torch.tensor(units[codes], device=like.device)

    def _scale(self, y: Array, sign: float) -> tuple[float, float]:
        """The level and unit of the module's output. With (0, sign) it is the user's own value."""
        if self.train is None and self.epochs != 0:
            if self._ending is None:
                return float(y.mean()), float(y.std() or 1)
            if self._ending in modules.POSITIVE:  # it could never reach a centred target
                return 0.0, sign * float(np.abs(y).mean() or 1)
        return 0.0, sign

    def _descend(self, X: Features, target: Tensor, rng: np.random.Generator) -> None:
        weights = [weight for weight in self.module_.parameters() if weight.requires_grad]
        batches = max(len(target) // self.batch_size, 1)  # none is of one row, for batch norms
        epochs = self.epochs or max(EPOCHS, math.ceil(LEAST_STEPS / batches))
        optimiser = torch.optim.AdamW(weights, self.learning_rate)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs * batches)
        self.module_.train(len(target) > 1)
        for _ in range(epochs):
            for rows in np.array_split(rng.permutation(len(target)), batches):
                outputs, y = self.module_(self._tensor(X[rows])), target[torch.from_numpy(rows)]
                if self.task == "classify":
                    logits = modules.logits(outputs, self._ending)
                    loss = torch.nn.functional.cross_entropy(logits, y)
                else:
                    loss = torch.nn.functional.mse_loss(outputs.reshape(-1), y)
                optimiser.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                optimiser.step()
                schedule.step()
        if not all(weight.isfinite().all() for weight in weights):
            raise FitError("Training diverged. Lower learning_rate, or set standardize=True.")

    def _logits(self, outputs: Tensor) -> Tensor:
        """Of the classes that have been seen."""
        return modules.logits(outputs, self._ending)[:, self._units]

    def _answer(self, rows: Tensor) -> Tensor:
        outputs = self.module_(rows)
        if self.task == "regress":
            return self._level + self._unit * outputs.cpu().double().reshape(-1)
        return self._logits(outputs).cpu().double().softmax(1)

    def _thinned(self, X: Features, draw: int) -> Array:
        with _lock, modules.thinned(self.module_, self._data[2].seed, draw):
            return self._map(self._answer, X)

    def _tensor(self, X: Features) -> Tensor:
        rows = dense(X if self._standard is None else self._standard(X))
        return modules.as_input(
            self.module_, rows.reshape(len(rows), *(self.shape or rows.shape[1:]))
        )

    def _map(self, function: Callable[[Tensor], Tensor], X: Features) -> Array:
        X, rows = X.tocsr() if is_sparse(X) else np.asarray(X), 16 * self.batch_size
        with _lock, torch.no_grad():
            starts = range(0, max(X.shape[0], 1), rows)
            return np.concatenate(
                [to_array(function(self._tensor(X[s : s + rows]))) for s in starts]
            )
