"""What has been found of a study's model. It is kept until the study changes."""

import hashlib
import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from whichnext.features import cache


@dataclass(frozen=True)
class Audit:
    """Accuracy, or root mean squared error, on rows drawn at random; with its 95% interval."""

    goal: str
    measure: str  # "accuracy" or "error"
    rows: int
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        value, low, high = (
            f"{x:.0%}" if self.measure == "accuracy" else f"{x:.3g}"
            for x in (self.value, self.low, self.high)
        )
        interval = "" if math.isnan(self.low) else f" (95% interval {low} to {high})"
        return (
            f"Audit of {self.goal}: {self.measure} {value}{interval} on {self.rows:,} random rows."
        )


@dataclass(frozen=True)
class Quality:
    best: list[int]  # the best measured row, or the Pareto front
    standing: list[str]  # that, and how the model does on the answered rows, in words
    warnings: list[str]
    audits: list[Audit]
    pays: bool | None  # None while it is too early to say
    why: str
    expected_accuracy: float | None = None  # on untried rows, by the model's own probabilities

    @property
    def verdict(self) -> str:
        words = {True: "More answers still pay", False: "More answers add little now"}
        return words.get(self.pays, "Too early to say whether more answers pay")  # type: ignore[arg-type]

    @property
    def lines(self) -> list[str]:
        return [*self.standing, *map(str, self.audits), f"{self.verdict}: {self.why}"]


def remembered(identity: str, moment: str, judge: Callable[[], Quality]) -> Quality:
    """`judge()`, unless the cache has its result for this study at this moment."""
    name = hashlib.sha256(identity.encode()).hexdigest()[:32]
    path = cache.folder() / f"quality-{name}.json"
    moment += f" {Path(__file__).stat().st_mtime_ns}"  # another installation has other models
    with suppress(OSError, ValueError, LookupError, TypeError):
        kept = json.loads(path.read_text())[moment]
        return Quality(**kept | {"audits": [Audit(**audit) for audit in kept["audits"]]})
    quality = judge()
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_text(json.dumps({moment: asdict(quality)}))
    return quality
