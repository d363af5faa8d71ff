"""The model named `gp` for classes."""

import numpy as np

from whichnext.arrays import Array, Features
from whichnext.errors import check_count
from whichnext.models.blend import Blend
from whichnext.models.blend.choosing import Member, Trial
from whichnext.models.linear.logistic import softmax
from whichnext.seeds import generator

STRETCHES = (1 / 8, 1, 8)  # of squared distances
NOISES = (0.02, 0.3)


class GaussianProcessClassifier(Blend):
    """A Gaussian process for each class's indicator, with one Matérn-1/2 kernel for them all.

    The evidence picks the length and the noise. A calibrated softmax gives probabilities, and
    `draws` posterior draws serve as a committee.
    """

    def __init__(self, relevance: bool = True, draws: int = 32) -> None:
        super().__init__(relevance, ranks=False, axes=False, graph=False, trees=False, trend=False)
        self.draws = draws

    def predict_members(self, X: Features) -> Array:
        """(draws, n, C). Each row's draws follow its posterior; rows are not drawn jointly."""
        member = self._members[0]
        variance = self._posterior(self._points(X), member)[2] * member.ridge.amplitude
        shape = (check_count("draws", self.draws), 1, len(self.classes_))
        noise = generator(0, "draws").standard_normal(shape)
        spread = self.sharpness_ * np.sqrt(variance)[:, None]
        return softmax(self.decision_function(X) + spread * noise, axis=2)

    def _choose(self, trial: Trial) -> list[Member]:
        kernel = trial.plainest().kernel
        tried = (trial(kernel * stretch, noise) for stretch in STRETCHES for noise in NOISES)
        return [max(tried, key=lambda member: member.ridge.evidence)]
