"""The adaptive process fitted again to transformed results. These fits only score points."""

from typing import Any, Self

import numpy as np

from whichnext.arrays import Array
from whichnext.models.gp import priors
from whichnext.models.gp.adaptive import AdaptiveProcess
from whichnext.models.gp.cone import Coned
from whichnext.models.gp.priors import Beliefs, Prior


class SqueezedProcess(AdaptiveProcess):
    """Its kernel is rougher, since a root or a logarithm makes a smooth peak a sharp one."""

    _profile = "matern32"

    @classmethod
    def of(cls, plain: AdaptiveProcess, y: Array, slopes: Array, warm: Any = None) -> Self:
        """A model of the same rows with y in place of `plain.y_`, where `slopes` is dy/dy_.

        Its `log_evidence_` is for `plain.y_`, so that the two can be compared.
        """
        model = cls(plain.search, plain.steps)
        model._reader = plain._reader
        model._learn(model._rows_of(plain, y), y, plain._known * slopes**2, warm)
        model.log_evidence_ += np.log(slopes[model._searched(len(y))]).sum()
        return model

    def _rows_of(self, plain: AdaptiveProcess, y: Array) -> Array:
        self.inputs_ = plain.inputs_
        return plain._Z

    def _beliefs(self) -> Beliefs:
        return priors.SQUEEZED


class ConeProcess(SqueezedProcess):
    """For a negative y whose trend is a cone, upside down, with its tip near zero."""

    def _rows_of(self, plain: AdaptiveProcess, y: Array) -> Array:
        columns = plain._Z[:, : len(plain.inputs_.ties)]
        self.inputs_ = Coned.fitted(plain.inputs_, columns, -y / y.std())
        return self.inputs_.extend(columns)

    def _origin(self, y: Array) -> float:
        return 0.0

    def _beliefs(self) -> Beliefs:
        return priors.BESIDE_A_CONE

    def _term_priors(self, beliefs: Beliefs, kinds: int) -> list[Prior]:
        return [*super()._term_priors(beliefs, kinds - 1), priors.CONE]
