"""What was expected of each pick when it was made, and what set it apart from the other rows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, stack, take
from whichnext.features.containers import from_plain
from whichnext.goals import Goal
from whichnext.history import Event
from whichnext.learner import Learner
from whichnext.sheets.forecasts import Forecast, forecast
from whichnext.sheets.listing import percent
from whichnext.study.learning import untried

LIKELY = 5  # classes that are kept with a pick
AUDIT = "Drawn at random for the audit. Its answer tests the model and never trains it."


def picked(learner: Learner, events: Sequence[Event]) -> Features:
    """Features of the rows of an ask that has yet to take effect, so some may have no id yet."""
    ids = np.array(events[-1]["ids"])
    is_new = ids >= len(learner.source)
    parts = [learner.source.features(ids[~is_new])]
    parts += [learner.source.encode(from_plain(event["rows"])) for event in events[:-1]]
    return take(stack(parts), np.argsort(np.argsort(is_new, kind="stable")))


def explain(
    learner: Learner, expected: Sequence[Forecast], ask: Event, measured: Sequence[str]
) -> list[dict[str, Any]]:
    """Plain data for each pick, with a forecast for each of the `measured` results."""
    count = len(ask["ids"])
    if ask["audit"]:
        return [{"why": AUDIT}] * count
    if ask["strategy"] != repr(learner.strategy) or not expected or _has_one_class(expected):
        return [{"why": "Covers new ground, since there are too few answers for a model."}] * count
    if expected[0].goal.has_classes:
        return [_of_classes(expected[0], at) for at in range(count)]
    others = forecast(learner, untried.sample(learner), chances=False)
    return [
        {
            "why": _of_numbers(expected, others, at),
            "expected": {
                one.goal.name: _numbers(one, at) for one in expected if one.goal.name in measured
            },
        }
        for at in range(count)
    ]


def recalled(goals: Sequence[Goal], abouts: Sequence[dict[str, Any]]) -> list[Forecast]:
    """The forecasts that `explain` has kept, for each goal that all these picks have one for."""
    if abouts and goals[0].has_classes and all("likely" in about for about in abouts):
        return [Forecast(goals[0], np.array([about["likely"][0][0] for about in abouts], object))]
    found = []
    for goal in goals:
        kept = [about.get("expected", {}).get(goal.name) for about in abouts]
        if kept and all(kept):
            has = set(kept[0]).intersection(*kept)
            parts: dict[str, Any] = {name: np.array([one[name] for one in kept]) for name in has}
            value, interval = parts.pop("value"), (parts.pop("low"), parts.pop("high"))
            found.append(Forecast(goal, value, np.full(len(kept), np.nan), interval, **parts))
    return found


def _has_one_class(expected: Sequence[Forecast]) -> bool:
    return expected[0].goal.has_classes and expected[0].probabilities is None


def _of_classes(expected: Forecast, at: int) -> dict[str, Any]:
    assert expected.probabilities is not None and expected.classes is not None
    chances = expected.probabilities[at]
    likely = [[expected.classes[c], round(float(chances[c]), 3)] for c in np.argsort(-chances)]
    first, second = (f"{name} ({percent(chance)})" for name, chance in likely[:2])
    if expected.chance is not None:
        why = f"Has a {percent(expected.chance[at])} chance of being {expected.goal.target}."
    else:
        why = f"The model's guesses are {first} and {second}."
    return {"why": why, "likely": likely[:LIKELY]}


def _numbers(expected: Forecast, at: int) -> dict[str, float]:
    low, high = expected.interval or (None, None)
    parts = {"value": expected.predicted, "low": low, "high": high}
    parts |= {"chance": expected.chance, "within": expected.within}
    return {name: float(values[at]) for name, values in parts.items() if values is not None}


def _of_numbers(expected: Sequence[Forecast], others: Sequence[Forecast], at: int) -> str:
    pairs = [pair for pair in zip(expected, others, strict=True) if pair[0].goal.kind != "limit"]
    doubt = max(np.mean(_deviation(rest) < _deviation(one)[at]) for one, rest in pairs)
    unsure = f"less certain than {min(doubt, 0.99):.0%} of untried rows"
    ranks = {
        one.goal.name: float(np.mean(_merit(rest) > _merit(one)[at]))
        for one, rest in pairs
        if one.goal.optimises
    }
    if not ranks:
        return (
            f"Teaches the model: {unsure}."
            if doubt > 0.5
            else "Teaches the model about the many rows like it."
        )
    good = " and ".join(
        f"the best {max(1, math.ceil(100 * rank))}%{f' for {name}' * (len(ranks) > 1)}"
        for name, rank in ranks.items()
        if rank <= 0.3
    )
    if good:
        return f"Promising: predicted among {good}{f', and {unsure}' * bool(doubt > 0.7)}."
    if doubt > 0.5:
        return f"Explores: {unsure}, so it could surprise."
    return "Balances the goals." if len(ranks) > 1 else "Differs from the runs made or planned."


def _deviation(expected: Forecast) -> Array:
    return np.asarray(expected.deviation)


def _merit(expected: Forecast) -> Array:
    goal = expected.goal
    if goal.kind == "match":
        return -np.abs(expected.predicted - goal.target)
    return goal.sign * expected.predicted
