"""Notices drift from the labels bought at random, which alone show how good the model is."""

import math
from collections import deque

import numpy as np

ALARM = 6.0  # log-odds for a change, in a young stream
JUMP = 0.4  # the share of its right answers that a change is taken to cost the model
MEMORY = 200  # checks that the usual rate of mistakes rests on
LARGE = 0.85  # for a number, an error beyond this quantile of the earlier ones is a mistake


class Watch:
    """Page's cumulative-sum test for a rise in the rate of mistakes."""

    def __init__(self) -> None:
        self.alarms = 0
        self._evidence = 0.0
        self._calm = 0  # checks since the last alarm
        self._since = 0  # the id at which the evidence began to build
        self._usual, self._checks = 0.25, 4  # the rate of mistakes, and what it rests on
        self._errors: deque[float] = deque(maxlen=MEMORY)

    @property
    def suspicion(self) -> float:
        """From 0 to 1."""
        return min(2 * self._evidence / ALARM, 1) ** 2

    def is_large(self, error: float) -> bool:
        large = len(self._errors) >= 10 and error > np.quantile(self._errors, LARGE)
        self._errors.append(error)
        return bool(large)

    def check(self, arrival: int, mistake: bool) -> int | None:
        """At an alarm, the id from which labels still hold."""
        if not self._evidence:
            self._since = arrival
        odds = 1 + JUMP * (1 / self._usual - 1) if mistake else 1 - JUMP
        self._evidence = max(self._evidence + math.log(odds), 0)
        self._checks = min(self._checks + 1, MEMORY)
        self._usual = max(self._usual + (mistake - self._usual) / self._checks, 0.02)
        self._calm += 1
        # Chance would reach any fixed bar again and again. One that rises like this is reached in
        # few streams, however long, and delays a true alarm by only some checks.
        if self._evidence < ALARM + 2 * math.log(max(self._calm / MEMORY, 1)):
            return None
        self.alarms += 1
        self._evidence, self._calm = 0.0, 0
        return self._since
