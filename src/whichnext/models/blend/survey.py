"""What is learned from a pool's rows alone. It is worked out once, and serves every later fit."""

from functools import cached_property

import numpy as np

from whichnext.arrays import Features
from whichnext.features.domain import Domain
from whichnext.models.blend.graph import Graph
from whichnext.models.blend.inputs import Inputs, Rows, spread

FEW = 500


class Survey:
    def __init__(self, domain: Domain) -> None:
        self.inputs, self._sample = Inputs.of(domain), domain.sample
        self.few = Rows(self.inputs, self._sample[:: -(-self._sample.shape[0] // FEW)])
        self.table_factor = np.array((spread(self.few.ranked) or 1) ** -0.5, dtype=np.float32)

    @staticmethod
    def of(domain: Domain) -> Survey:
        # Kept on the domain, as a cached property would be, so that the two end together.
        if "survey" not in vars(domain):
            vars(domain)["survey"] = Survey(domain)
        return vars(domain)["survey"]

    def embed(self, X: Features) -> Features:
        """X with every column counting alike."""
        return Rows(self.inputs, X).joined(self.table_factor)

    @cached_property
    def graph(self) -> Graph | None:
        return Graph.of(Rows(self.inputs, self._sample), self.table_factor)
