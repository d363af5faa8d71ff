"""Turns the user's model and strategy into a pair that works, or says which would."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from whichnext import defaults, models, strategies
from whichnext.errors import IncompatibleError, InputError
from whichnext.features.encoding import Encoding
from whichnext.goals import Goal
from whichnext.models import Model
from whichnext.models.adapt import adapt, supply
from whichnext.strategies import Strategy, Wrapper

_WORDS = {
    "classify": "classifying",
    "find": "finding a class",
    "regress": "regression",
    "optimise": "optimising one goal",
    "several": "optimising several goals",
}


def task_of(goals: Sequence[Goal]) -> str:
    """One of `Strategy.goals`."""
    optimised = sum(goal.optimises for goal in goals)
    return ("optimise" if optimised == 1 else "several") if optimised else goals[0].kind


def pair(goals: Sequence[Goal], model: Any, strategy: Any) -> tuple[Model, Strategy]:
    task = task_of(goals)
    chosen = _strategy(strategy, task)
    kind = "classify" if goals[0].has_classes else "regress"
    if model is None:
        chosen = chosen.for_default_model()
        model = defaults.model(task, innermost(chosen))
    elif isinstance(model, str):
        model = models.named(model, kind)
    if not isinstance(model, Model):
        model = adapt(model, kind)
    if model.task != kind:
        raise models.wrong_task(model, kind)
    needs = _needs(chosen)
    if _lacking(model, needs):
        model = supply(model, needs)
    if lacking := _lacking(model, needs):
        able = [name for name in models.NAMES[kind] if _serves(name, kind, needs)]
        raise IncompatibleError(
            f"{chosen!r} needs a model with {', '.join(lacking)}, which {model!r} lacks. "
            f"Use it with the model {' or '.join(able)}, or keep your model and use the "
            f"strategy {' or '.join(_strategies_for(task, model))}."
        )
    return model, chosen


def encoding_for(model: Model, encoding: Encoding | None) -> Encoding | None:
    """A model of counts gets TF-IDF, since an embedding has negative entries."""
    if not getattr(model, "refuses_negatives", False):
        return encoding
    encoding = encoding or Encoding()
    return replace(encoding, text_model=encoding.text_model or "tfidf")


def innermost(strategy: Strategy) -> Strategy:
    return innermost(strategy.base) if isinstance(strategy, Wrapper) else strategy


def _strategy(strategy: Any, task: str) -> Strategy:
    if strategy is None:
        return defaults.strategy(task)
    if isinstance(strategy, str):
        strategy = strategies.named(strategy)
    if not isinstance(strategy, Strategy):
        raise InputError(
            f"A strategy is a name, or an instance of a subclass of whichnext.strategies.Strategy "
            f"or Pointwise, not {strategy!r}."
        )
    if task not in strategy.goals:
        raise IncompatibleError(
            f"{strategy!r} is not for {_WORDS[task]}. "
            f"These are: {', '.join(_strategies_for(task))}."
        )
    if isinstance(strategy, Wrapper):
        strategy = strategy.around(_strategy(strategy.base, task))
    return strategy.for_task(task)


def _needs(strategy: Strategy) -> list[str]:
    return [*strategy.needs, *(_needs(strategy.base) if isinstance(strategy, Wrapper) else ())]


def _lacking(model: Model, needs: Sequence[str]) -> list[str]:
    return [need for need in needs if not hasattr(model, need)]


def _serves(name: str, kind: str, needs: Sequence[str]) -> bool:
    try:
        return not _lacking(supply(adapt(models.named(name, kind), kind), needs), needs)
    except ImportError:
        return False


def _strategies_for(task: str, model: Model | None = None) -> list[str]:
    every = {name: strategies.named(name) for name in strategies.NAMES}
    return [
        name
        for name, strategy in every.items()
        if task in strategy.goals and not (model and _lacking(model, strategy.for_task(task).needs))
    ]
