"""What a run reports, as it goes and at its end."""

from dataclasses import dataclass, field
from typing import Any

from whichnext.running.evaluations import Evaluation


@dataclass(frozen=True)
class Progress:
    """The counts include evaluations from before a resume."""

    finished: int
    failed: int
    # The best measured row, or the Pareto front, as inputs and results by name.
    best: list[dict[str, Any]]
    quality: float | None  # the latest validated R² or accuracy
    latest: Evaluation | None


@dataclass(frozen=True)
class Summary:
    reason: str  # budget, cost, time, target, quality, patience or exhausted
    message: str
    finished: int
    failed: int
    best: list[dict[str, Any]]
    quality: float | None
    evaluations: list[Evaluation] = field(repr=False)  # of this call, as they finished

    def __str__(self) -> str:
        failures = f", {self.failed} of them failed" if self.failed else ""
        plural = "s" * (self.finished != 1)
        return f"Stopped after {self.finished} evaluation{plural}{failures}. {self.message}"
