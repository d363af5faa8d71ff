"""Rows with their forecasts, laid out as a table for people or as records for programs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import Array, Positions, Scores
from whichnext.sheets.forecasts import Forecast
from whichnext.tables.spelling import as_text

LISTED_NUMBERS = 30  # numeric inputs in a table for people
LISTED_CLASSES = 10  # with more, a table shows the likeliest class's probability alone


@dataclass(frozen=True)
class Listing:
    ids: Positions
    places: pl.DataFrame  # how people find each row: its "row" and maybe "file", or a study's "id"
    cells: pl.DataFrame  # the user's columns as spelled, without the results
    inputs: pl.DataFrame  # typed
    forecasts: Sequence[Forecast]
    level: float
    scores: Scores | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def frame(self, readable: bool = False) -> pl.DataFrame:
        """A row for each id. `readable` makes text of intervals and chances, for a terminal."""
        added = [c for forecast in self.forecasts for c in self._columns(forecast, readable)]
        if self.scores is not None:
            added.append(pl.Series("score", self.scores))
        taken = {name.casefold() for name in self.cells.columns}

        def unique(column: pl.Series) -> pl.Series:
            name = column.name
            while name.casefold() in taken:  # the user's own "score" keeps its name
                name = f"whichnext {name}"
            taken.add(name.casefold())
            return column.alias(name)

        # As text, an input keeps more digits in a table than a prediction does.
        cells = [
            as_text(c).str.strip_suffix(".0") if readable and c.dtype.is_float() else c
            for c in (self._narrowed() if readable else self.cells)
        ]
        return pl.DataFrame([*map(unique, self.places), *cells, *map(unique, added)])

    def records(self) -> list[dict[str, Any]]:
        """Plain data. With several results, each field of the forecast is a dict by result."""
        carried = self.cells.drop(self.inputs.columns, strict=False)
        fields: dict[str, list[Any]] = {"id": self.ids.tolist()}
        fields |= self.places.to_dict(as_series=False)
        fields["inputs"] = pl.DataFrame(map(_whole, self.inputs)).to_dicts()
        if carried.width:
            fields["carried"] = carried.to_dicts()
        if self.scores is not None:
            fields["score"] = self.scores.tolist()
        by_goal = {forecast.goal.name: dict(_fields(forecast)) for forecast in self.forecasts}
        for key in dict.fromkeys(["prediction", *(k for found in by_goal.values() for k in found)]):
            parts = {name: found[key] for name, found in by_goal.items() if key in found}
            if len(by_goal) > 1:
                rows = zip(*parts.values(), strict=True)
                fields[key] = [dict(zip(parts, row, strict=True)) for row in rows]
            else:
                fields[key] = next(iter(parts.values()), [None] * len(self))
        return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]

    def _narrowed(self) -> pl.DataFrame:
        """Nobody reads hundreds of inputs across a terminal."""
        inputs = self.inputs.select(pl.selectors.numeric()).columns
        if len(rest := inputs[LISTED_NUMBERS:]) < 2:
            return self.cells
        shown = self.cells.drop(rest, strict=False)
        return shown.with_columns(pl.lit("...").alias(f"{len(rest):,} more (--format csv)"))

    def _columns(self, forecast: Forecast, readable: bool) -> Iterator[pl.Series]:
        goal = forecast.goal
        of = f"{goal.name} " if len(self.forecasts) > 1 else ""

        def chance(name: str, values: Any) -> pl.Series:
            return pl.Series(name, list(map(percent, values)) if readable else values)

        title = "predicted" if readable and not of else f"predicted {goal.name}"
        if forecast.interval is None:
            yield pl.Series(title, forecast.predicted.tolist(), strict=False)
        elif readable:
            spell = speller(*forecast.interval)
            spans = [f"{spell(a)} to {spell(b)}" for a, b in zip(*forecast.interval, strict=True)]
            yield pl.Series(title, list(map(spell, forecast.predicted)))
            yield pl.Series(f"{of}{100 * self.level:g}% interval", spans)
        else:
            yield pl.Series(title, forecast.predicted)
            yield pl.Series(f"{of}std", forecast.deviation)
            yield pl.Series(f"{of}low", forecast.interval[0])
            yield pl.Series(f"{of}high", forecast.interval[1])
        if forecast.chance is not None:
            name = f"chance of {goal.target}" if goal.has_classes else "chance to beat best"
            yield chance(name, forecast.chance)
        elif forecast.probabilities is not None and forecast.classes is not None:
            yield chance("probability", forecast.probabilities.max(axis=1))
            if not readable and len(forecast.classes) <= LISTED_CLASSES:
                for label, column in zip(forecast.classes, forecast.probabilities.T, strict=True):
                    yield pl.Series(f"p({label})", column)
        if forecast.within is not None:
            yield chance(f"chance {goal.name} in limits", forecast.within)


def _whole(column: pl.Series) -> pl.Series:
    """170, not 170.0, for a program that takes a whole number."""
    is_whole = column.dtype.is_float() and ((column % 1 == 0) & (column.abs() < 2**53)).all()
    return column.cast(pl.Int64) if is_whole else column


def _fields(forecast: Forecast) -> Iterator[tuple[str, list[Any]]]:
    yield "prediction", forecast.predicted.tolist()
    if forecast.interval is not None:
        yield "interval", np.column_stack(forecast.interval).tolist()
    if forecast.probabilities is not None and forecast.classes is not None:
        names = list(map(str, forecast.classes))
        rows = forecast.probabilities.tolist()
        yield "probabilities", [dict(zip(names, row, strict=True)) for row in rows]
    optional = {"std": forecast.deviation, "chance": forecast.chance, "within": forecast.within}
    yield from ((key, values.tolist()) for key, values in optional.items() if values is not None)


def percent(chance: float) -> str:
    return "<1%" if chance < 0.005 else ">99%" if chance > 0.995 else f"{chance:.0%}"


def speller(low: Array, high: Array) -> Callable[[float], str]:
    """Writes numbers to the decimal place that shows a usual interval's width to three digits."""
    width = np.median(high - low) if len(low) else 0
    if not 1e-4 < width < 1e9:
        return "{:.5g}".format
    decimals = max(0, 2 - int(np.floor(np.log10(width))))
    return f"{{:z.{decimals}f}}".format
