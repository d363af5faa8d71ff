"""The outcome of a comparison: its curves, and what may be concluded from them."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import Array, Positions
from whichnext.errors import unknown
from whichnext.evaluation import intervals, page, plots
from whichnext.evaluation.drawing import Plot
from whichnext.evaluation.intervals import Difference, area, mean_band
from whichnext.evaluation.metrics import Metric
from whichnext.evaluation.page import Grid, Panel, Section
from whichnext.goals import Goal
from whichnext.tables import writer

READING = (
    "Area is the curve's mean height over the labels used. The verdict compares it with that of "
    "random choice, repeat by repeat.",
    "Labels saved are counted where both mean curves reach the lower of their final values.",
    "Intervals hold with 95% confidence for all rows of the table at once. They cover the luck of "
    "the start, the split and the seed on this data. Other data may rank the strategies otherwise.",
)


@dataclass(frozen=True, repr=False)
class Comparison:
    goals: Sequence[Goal]
    protocol: str
    labels: Positions  # (steps,)
    metrics: Sequence[Metric]  # the first is judged
    curves: dict[str, dict[str, Array]]  # [metric][contender]: (repeats, steps)
    baselines: dict[str, str]  # the random choice that each other contender is held against
    seconds: dict[str, float]  # of one replay

    def versus(self, ours: str, theirs: str, metric: str | None = None) -> Difference:
        """Any two contenders. A positive gain favours ours, also where lower is better."""
        return self._difference(ours, theirs, self._metric(metric), 1)

    @cached_property
    def differences(self) -> dict[str, Difference]:
        """Each contender against its baseline. The intervals hold for all of them at once."""
        judged, among = self.metrics[0], len(self.baselines)
        return {n: self._difference(n, base, judged, among) for n, base in self.baselines.items()}

    def summary(self) -> pl.DataFrame:
        """A row for each contender."""
        judged, rows = self.metrics[0].name, []
        for name, curves in self.curves[judged].items():
            mean, *band = map(float, mean_band(area(self.labels, curves)))
            row: dict[str, Any] = {"strategy": name, "metric": judged}
            row |= _with_interval("area", mean, band)
            row |= {f"final_{m}": each[name][:, -1].mean() for m, each in self.curves.items()}
            if (found := self.differences.get(name)) is not None:
                row |= {"against": self.baselines[name], "verdict": found.verdict}
                row |= _with_interval("gain", found.gain, found.gain_interval)
                row |= _with_interval("labels_saved", found.saved, found.saved_interval)
            rows.append(row)
        return pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)

    def curve_table(self) -> pl.DataFrame:
        """Every mean curve with its 95% band, a row for each point."""
        parts = []
        for metric, contenders in self.curves.items():
            for name, curves in contenders.items():
                band = dict(zip(("mean", "low", "high"), mean_band(curves), strict=True))
                keys = {"metric": metric, "strategy": name, "labels": self.labels}
                parts.append(pl.DataFrame(keys | band))
        return pl.concat(parts).fill_nan(None)

    def table(self) -> Grid:
        """`summary`, shortened for reading."""
        finals = [f"final {metric.name}" for metric in self.metrics]
        rows = []
        for name, curves in self.curves[self.metrics[0].name].items():
            found = self.differences.get(name)
            ends = [float(each[name][:, -1].mean()) for each in self.curves.values()]
            judged = [_saved(found), found.verdict] if found else ["", ""]
            rows.append([name, float(area(self.labels, curves).mean()), *ends, *judged])
        return Grid(["strategy", "area", *finals, "labels saved", "against random"], rows)

    def findings(self) -> list[str]:
        """What the comparison shows, in a sentence for each contender and one on the leaders."""
        lines = [self._finding(name, found) for name, found in self.differences.items()]
        judged = self.metrics[0]
        heights = {
            name: judged.sign * area(self.labels, self.curves[judged.name][name]).mean()
            for name in self.baselines
        }
        if len(heights) > 1 and any(found.gain > 0 for found in self.differences.values()):
            first, second = sorted(heights, key=heights.__getitem__, reverse=True)[:2]
            # The two were picked by their results, out of all these pairs.
            lead = self._difference(first, second, judged, math.comb(len(heights), 2)).verdict
            if lead == "better":
                lines.append(f"{first} leads, ahead of {second} by more than noise.")
            elif lead == "within noise":
                lines.append(f"{first} and {second} lead; their difference is within noise.")
        return lines

    def plot(self, metric: str | None = None) -> Plot:
        chosen = self._metric(metric)
        curves = self.curves[chosen.name]
        return plots.learning_curves(
            self.labels, curves, chosen.title, curves.keys() - self.baselines.keys()
        )

    def html(self) -> str:
        panels = [
            Panel(
                metric.title[0].upper() + metric.title[1:],
                f"{'Higher' if metric.sign > 0 else 'Lower'} is better.",
                self.plot(metric.name),
            )
            for metric in self.metrics
        ]
        bands = "Each line is the mean over the repeats, in the 95% confidence band of that mean."
        sections = [
            Section("Findings", self.findings(), table=self.table()),
            Section("Learning curves", [bands], panels=panels),
            Section("How to read this", READING),
        ]
        aims = ", ".join(f"{goal.kind} {goal.name}" for goal in self.goals if goal.kind != "limit")
        return page.render(f"Which way of choosing works best to {aims}?", self.protocol, sections)

    def save(self, path: writer.PathLike, inputs: Iterable[writer.PathLike] = ()) -> None:
        """By the name's ending: the page, the `plot`, or else `summary`. No input is replaced."""
        if make := _NOT_TABLES.get(Path(path).suffix.lower()):
            writer.write_bytes(make(self), path, inputs)
        else:
            writer.write_table(self.summary(), path, inputs)

    def __repr__(self) -> str:
        return "\n".join([self.protocol, *self.findings()])

    def _metric(self, name: str | None) -> Metric:
        for metric in self.metrics:
            if name in (None, metric.name):
                return metric
        raise unknown("metric", name, self.curves, "this comparison")

    def _difference(self, ours: str, theirs: str, metric: Metric, among: int) -> Difference:
        curves = self.curves[metric.name]
        for name in {ours, theirs} - curves.keys():
            raise unknown("contender", name, curves)
        pair = metric.sign * np.array([curves[ours], curves[theirs]])
        return intervals.difference(self.labels, pair[0], pair[1], among)

    def _finding(self, name: str, found: Difference) -> str:
        if found.verdict == "too few repeats":
            fewest = intervals.FEWEST_REPEATS
            return f"{name}: too few repeats to tell it from random choice. Run {fewest} or more."
        mean, low, high = (f"{float(f'{x:.2g}'):g}" for x in (found.gain, *found.gain_interval))
        gain = f"gain in area {mean}, interval {low} to {high}"
        if found.verdict == "within noise":
            return f"{name}: the difference from random choice is within noise ({gain})."
        cost = "saves" if found.saved >= 0 else "costs an extra"
        sure = found.saved_interval[0] > 0 or found.saved_interval[1] < 0
        doubt = "" if sure else ", but that number is within noise"
        return (
            f"{name} is {found.verdict} than random choice ({gain}). For the same result it "
            f"{cost} {abs(found.saved):.0f} labels{doubt}."
        )


_NOT_TABLES: dict[str, Callable[[Comparison], bytes]] = {
    **dict.fromkeys(page.PAGES, lambda result: result.html().encode()),
    ".png": lambda result: result.plot().png(),
    ".svg": lambda result: result.plot().svg().encode(),
}


def check_target(path: Path, inputs: Iterable[writer.PathLike]) -> None:
    """Refuse what `save` would, before the replays start."""
    writer.check_target(path, inputs)
    if path.suffix.lower() not in _NOT_TABLES:
        writer.table_suffix(path.name)


def _with_interval(name: str, value: float, interval: Sequence[float]) -> dict[str, float]:
    return {name: value, f"{name}_low": interval[0], f"{name}_high": interval[1]}


def _saved(found: Difference) -> str:
    low, high = found.saved_interval
    span = "" if math.isnan(low) else f" ({math.floor(low + 1e-9)} to {math.ceil(high - 1e-9)})"
    return f"{round(found.saved)}{span}"
