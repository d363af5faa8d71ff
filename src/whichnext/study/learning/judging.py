"""How good a study's model is, and whether more answers still pay."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import stdtrit

from whichnext import asking, seeds
from whichnext.arrays import Array, Positions
from whichnext.fitted import Fitted
from whichnext.learner import Learner
from whichnext.sheets import standing, trust
from whichnext.sheets.forecasts import Forecast, forecast
from whichnext.sheets.listing import percent
from whichnext.study.learning import untried
from whichnext.study.learning.quality import Audit, Quality

FEWEST_ANSWERS = 12
# With fewer answers, in all or for each class, the model's own probabilities are too hopeful.
FEWEST_TO_EXPECT, EACH_TO_EXPECT = 100, 5
FEWEST_AUDITED = 30  # to compare two models on
FEWEST_PER_CLASS = 25  # with fewer, predictions can stand still only because little is learned
DRAWS = 100
LATEST = 0.25  # the share of the answers whose effect is judged
# Below these, the latest answers count as having changed nothing.
CHANGED_CLASSES, MOVED_NUMBERS, GAIN, CHANCE = 0.03, 0.08, 0.02, 0.1


def assess(learner: Learner, name_of: Callable[[int], str]) -> Quality:
    found = standing.assess(learner, name_of)
    audits = [audit for goal in learner.goals if (audit := _audit(learner, goal.name))]
    lines, others = list(found.lines), untried.sample(learner)
    is_unaudited = bool(found.held and not audits and not learner.goals[0].optimises)
    if is_unaudited:
        lines.append(
            "That figure is biased where rows were chosen and not drawn at random. An audit "
            "gives a fair one."
        )
    if expected := _expected_accuracy(learner, others) if is_unaudited else None:
        lines.append(f"The model itself expects to be right on {percent(expected)} of the rest.")
    best, pays = found.best.tolist(), _pays(learner, others)
    return Quality(best, lines, found.warnings, audits, *pays, expected)


def _expected_accuracy(learner: Learner, others: Any) -> float | None:
    if learner.task != "classify" or not others.shape[0]:
        return None
    fit = learner.fitted()
    if len(fit.y) < max(FEWEST_TO_EXPECT, EACH_TO_EXPECT * len(fit.classes)):
        return None
    return float(fit.predict_proba(others).max(axis=1).mean())


def _in_order(learner: Learner, ids: Positions) -> Positions:
    """As first answered. To compare models, those told together are shuffled: files come sorted."""
    turn: dict[int, int] = {}
    for at, event in enumerate(learner.history.events):
        for i in event["ids"] if "outcomes" in event else ():
            turn.setdefault(i, at)
    if learner.task in ("classify", "regress"):
        ids = seeds.generator(0, "order").permutation(ids)
    return ids[np.argsort([turn[i] for i in ids.tolist()], kind="stable")]


def _losses(learner: Learner, fit: Fitted) -> Array:
    """On the audit's rows: 1 for a wrong class, or the squared error."""
    history, name = learner.history, fit.goal.name
    ids = [i for i in sorted(history.audit) if name in history.answers.get(i, ())]
    guesses = fit.predict(learner.source.features(np.array(ids, dtype=np.intp))).tolist()
    pairs = zip(guesses, (history.answers[i][name] for i in ids), strict=True)
    return np.array([a != b if fit.goal.has_classes else (a - b) ** 2 for a, b in pairs], float)


def _audit(learner: Learner, name: str) -> Audit | None:
    if not learner.history.audit or not len(learner.history.labelled(name)):
        return None
    fit = learner.fitted(name)
    losses = _losses(learner, fit)
    if not (count := len(losses)):
        return None
    if fit.goal.has_classes:
        from whichnext.evaluation.intervals import wilson

        low, high = wilson(count - int(losses.sum()), count)
        return Audit(name, "accuracy", count, float(1 - losses.mean()), float(low), float(high))
    return Audit(name, "error", count, *root_mean_interval(losses))


def root_mean_interval(squares: Array) -> tuple[float, float, float]:
    """On a log scale, as squares are skewed; and never narrower than for normal errors."""
    mean, count = float(squares.mean()), len(squares)
    spread = max(squares.std() / (mean or 1), math.sqrt(2))
    factor = math.exp(stdtrit(count - 1, 0.975) * spread / math.sqrt(count) / 2)
    return math.sqrt(mean), math.sqrt(mean) / factor, math.sqrt(mean) * factor


def _pays(learner: Learner, others: Any) -> tuple[bool | None, str]:
    goal = learner.goals[0]
    ids = _in_order(learner, learner.history.labelled(goal.name))
    if not others.shape[0]:
        return False, "no untried row is left."
    if len(ids) < FEWEST_ANSWERS:
        return None, f"that takes {FEWEST_ANSWERS} answers."
    latest = ids[-math.ceil(LATEST * len(ids)) :]
    if goal.optimises:
        return _search_pays(learner, latest, others)
    fit = learner.fitted()
    if fit.model is None:
        return None, "only one class has been seen."
    if goal.kind == "find":
        code = asking.class_code(fit.classes, goal.target)
        hits = int(np.sum(fit.y[np.isin(fit.ids, latest)] == code))
        return None if code is None else hits > 0, f"the last {len(latest):,} found {hits:,}."
    verdicts = [_model_pays(learner, g.name, latest, others) for g in learner.goals]
    return max(verdicts, key=lambda verdict: bool(verdict[0]))


def _search_pays(learner: Learner, latest: Positions, others: Any) -> tuple[bool | None, str]:
    best, last = learner.best(), f"the last {len(latest):,} results"
    if not len(best):
        return True, "no result meets every limit yet."
    what = "the best" if learner.task == "optimise" else "the Pareto front"
    if np.isin(best, latest).any():
        return True, f"{last} improved {what}."
    expected = forecast(learner, others)
    if expected[0].chance is None:
        chances = _chances_to_join(learner, best, expected)
    else:
        chances = expected[0].chance
    within = [one.within for one in expected[1:] if one.within is not None]
    chance = float(np.prod([chances, *within], axis=0).max())
    why = f"the likeliest of {others.shape[0]:,} untried rows has a {percent(chance)} chance to"
    return chance >= CHANCE, f"{last} did not improve {what}, and {why} do so."


def _chances_to_join(learner: Learner, best: Positions, expected: list[Forecast]) -> Array:
    """That no row of the front beats a new row on every goal, from draws of its results."""
    ids, results = asking.usable_results(learner.history, learner.goals)
    front = asking.merits(results[np.isin(ids, best)], learner.goals)
    rng, chances = seeds.generator(0, "front"), []
    for _ in range(DRAWS):
        draws = [
            one.goal.sign * rng.normal(one.predicted, np.asarray(one.deviation))
            for one in expected[: front.shape[1]]
        ]
        merits = asking.merits(np.column_stack(draws), learner.goals)
        chances.append(~(front[:, None] >= merits).all(axis=2).any(axis=0))
    return np.mean(chances, axis=0)


def _model_pays(
    learner: Learner, name: str, latest: Positions, others: Any
) -> tuple[bool | None, str]:
    """Compares the model with one fitted without the latest answers."""
    if len(ids := learner.history.labelled(name)) - np.isin(ids, latest).sum() < 2:
        return True, f"{name} has hardly any."
    now = learner.fitted(name)
    before = trust.without(learner, now, np.flatnonzero(np.isin(now.ids, latest)))
    last, has_classes = f"the last {len(latest):,}", now.goal.has_classes
    old = _losses(learner, before)
    if len(old) >= FEWEST_AUDITED and old.any():
        from whichnext.evaluation.intervals import mean_band

        gains = (old - _losses(learner, now)) / (1 if has_classes else old.mean())
        gain, low, high = (100 * float(x) for x in mean_band(gains))
        if low > 0 or (high < 100 * GAIN and gains.any()):
            what = (
                f"accuracy by {gain:+.0f} points"
                if has_classes
                else f"squared error by {-gain:+.0f}%"
            )
            return low > 0, f"on the audit's rows, {last} changed the {what}."
    new, earlier = now.predict(others), before.predict(others)
    if has_classes:
        share = float(np.mean(new.astype(object) != earlier.astype(object)))
        if share < CHANGED_CLASSES and len(ids) < FEWEST_PER_CLASS * len(now.classes):
            return None, f"that takes {FEWEST_PER_CLASS} answers for each class."
        return share >= CHANGED_CLASSES, f"{last} changed {percent(share)} of the predictions."
    moved = float(np.sqrt(np.mean((new - earlier) ** 2)) / (now.values.std() or 1))
    return moved >= MOVED_NUMBERS, f"{last} moved predictions by {moved:.0%} of {name}'s spread."
