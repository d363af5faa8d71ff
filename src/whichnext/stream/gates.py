"""Which scores are high enough. A decision never depends on how arrivals are cut into chunks."""

import math

import numpy as np

from whichnext.arrays import Positions, Scores

UNKNOWN = math.inf  # the score of a row that no model can judge yet
SLACK = 0.008  # how far the spent share may stray from the budget
MEMORY = 25  # the threshold rests on about this many purchases' worth of scores
LONGEST = 2048  # or, in an old stream, which has room to stray, on up to this many


class FixedGate:
    """Passes scores at or above the threshold, and a share `explore` of all rows at random."""

    def __init__(self, threshold: float, explore: float, rng: np.random.Generator) -> None:
        self.threshold, self.explore, self._rng = threshold, explore, rng
        self.seen = self.bought = 0
        self.checks: list[int] = []  # the rows of the last chunk that passed at random

    def admit(self, scores: Scores) -> Positions:
        passes = scores >= self.threshold
        if self.explore:
            drawn = self._rng.random(len(scores)) < self.explore
            self.checks = np.flatnonzero(drawn & (scores != UNKNOWN)).tolist()
            passes |= drawn
        chosen = np.flatnonzero(passes)
        self.seen += len(scores)
        self.bought += len(chosen)
        return chosen

    def heed(self, suspicion: float) -> None:
        """The rule is the user's own, and stays."""


class BudgetGate(FixedGate):
    """Passes a share `budget` of the rows, the random ones included.

    The threshold is the quantile of recent scores that would spend the budget and make up for
    what has been over- or underspent. Where scores move faster than it can follow, a purchase is
    refused or forced, so that the spent share never strays by more than SLACK.
    """

    def __init__(self, budget: float, explore: float, rng: np.random.Generator) -> None:
        super().__init__(UNKNOWN, explore, rng)
        self.budget, self._least = budget, explore
        self._slack = min(SLACK, budget / 4)
        self._memory = int(np.clip(MEMORY / max(budget, 1e-9), 256, 100_000))
        self._recent: Scores = np.empty(0)
        self._latest: list[float] = []  # the scores since the threshold was set
        self._due = 1  # the arrival after which it is set again
        self._tie = budget  # the chance that a score exactly on it passes

    def admit(self, scores: Scores) -> Positions:
        draws, first, chosen = self._rng.random(len(scores)), self.seen, []
        while (start := self.seen - first) < len(scores):
            part = slice(start, start + max(self._due - self.seen, 1))  # under one threshold
            passed = self._at_once(scores[part], draws[part])
            if passed is None:
                passed = self._in_turn(scores[part].tolist(), draws[part].tolist())
            chosen += [start + at for at in passed]
            self.seen, self.bought = first + min(part.stop, len(scores)), self.bought + len(passed)
            if self.seen >= self._due and self._latest:
                self._adapt()
        self.checks = [at for at in chosen if draws[at] < self.explore and scores[at] != UNKNOWN]
        return np.array(chosen, dtype=np.intp)

    def heed(self, suspicion: float) -> None:
        """A model that may be out of date is a poor judge of rows, so pass more at random."""
        explore = max(self._least, self.budget * suspicion) if self._least else 0.0
        if explore != self.explore:
            self.explore, self._due = explore, self.seen

    def _in_turn(self, scores: list[float], draws: list[float]) -> list[int]:
        """The rule itself. On a few rows, plain floats are also quicker than arrays."""
        passed: list[int] = []
        for at, (score, draw) in enumerate(zip(scores, draws, strict=True)):
            if score == UNKNOWN:
                wanted = draw < self.budget
            else:
                self._latest.append(score)
                chance = self._tie if score == self.threshold else self.explore
                wanted = score > self.threshold or draw < chance
            seen = self.seen + at + 1
            credit, room = self.budget * seen - self.bought - len(passed), self._slack * seen
            if (credit - 1 > -max(room, 1)) if wanted else (credit > room and credit >= 1):
                passed.append(at)
        return passed

    def _at_once(self, scores: Scores, draws: Scores) -> list[int] | None:
        """What `_in_turn` would give, or None if a purchase might have to be refused or forced."""
        credit, room = self.budget * self.seen - self.bought, self._slack * self.seen
        if (
            len(scores) < 32
            or credit + self.budget * len(scores) >= room
            or scores.max() == UNKNOWN
        ):
            return None
        chances = np.where(scores == self.threshold, self._tie, self.explore)
        passed = np.flatnonzero((scores > self.threshold) | (draws < chances)).tolist()
        if credit - len(passed) <= -room:
            return None
        self._latest += scores.tolist()
        return passed

    def _adapt(self) -> None:
        """Sets the threshold anew."""
        memory = max(self._memory, min(self.seen // 32, LONGEST))
        self._recent = recent = np.concatenate([self._recent, self._latest])[-memory:]
        self._latest.clear()
        self._due = self.seen + max(min(len(recent), self.seen // 32), 1)
        # Early on there is little room, and a brisk correction is better than forced purchases.
        horizon = min(memory, max(self._slack * self.seen, 1) / max(2 * self.budget, 1e-9))
        rate = self.budget + (self.budget * self.seen - self.bought) / max(horizon, 1)
        # Rows that pass at random come from the top as well.
        share = (rate - self.explore) / (1 - self.explore) if self.explore < 1 else 1.0
        wanted = min(max(share, 0.0), 1.0) * len(recent)
        place = max(len(recent) - 1 - int(wanted), 0)
        self.threshold = float(np.partition(recent, place)[place])
        above = int(np.count_nonzero(recent > self.threshold))
        tied = int(np.count_nonzero(recent == self.threshold))
        self._tie = self.explore + (1 - self.explore) * (wanted - above) / tied
