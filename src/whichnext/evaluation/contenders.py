"""Who takes part in a comparison, and which random baseline each is held against."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from whichnext import defaults, pairing
from whichnext.errors import InputError
from whichnext.goals import Goal
from whichnext.learner import Learner

DEFAULT, RANDOM = "default", "random"
Factory = Callable[[Any, Any, int], Any]  # (candidates, goal, seed) to something like a Learner


@dataclass(frozen=True)
class Contender:
    make: Factory
    baseline: str | None  # None for a baseline itself


def line_up(
    goals: Sequence[Goal],
    strategies: Any,
    models: Any,
    learners: Mapping[str, Factory],
    **options: Any,
) -> dict[str, Contender]:
    """Every strategy with every model, the outside learners, and the baselines, by name.

    A strategy is held against random choice with its own model, so that it is not credited with
    the model's merit. In a search the model plays no part in random choice, so one baseline serves.
    """
    task = pairing.task_of(goals)
    named_models = _named(models, "model")
    entries: dict[str, Contender] = {}
    baselines: dict[str, Contender] = {}

    def baseline_for(model: Any, label: str) -> str:
        plain = task not in ("classify", "regress") or not label
        name = RANDOM if plain else f"{RANDOM}, {label}"
        baselines.setdefault(name, Contender(partial(_learner, model, RANDOM, options), None))
        return name

    for model_name, model in named_models.items():
        suffix = model_name if len(named_models) > 1 else ""
        for name, strategy in _named(strategies, "strategy").items():
            chosen = pairing.pair(goals, model, strategy)[1]  # refuses a bad pair before any work
            own = _own_model(task, chosen) if model is None and strategy is not None else None
            baseline = baseline_for(model, suffix) if own is None else baseline_for(own, _name(own))
            if name != RANDOM:
                make = partial(_learner, model, strategy, options)
                entries[f"{name}, {suffix}" if suffix else name] = Contender(make, baseline)
    for name, factory in learners.items():
        if name in entries | baselines or not callable(factory):
            raise InputError(
                f"The learner {name!r} needs a name of its own, and must be a function of "
                "(candidates, goal, seed)."
            )
        entries[name] = Contender(factory, next(iter(baselines)))
    return entries | baselines


def _learner(
    model: Any, strategy: Any, options: dict[str, Any], candidates: Any, goal: Any, seed: int
) -> Learner:
    return Learner(candidates, goal, model, strategy, seed, **options)


def _own_model(task: str, strategy: Any) -> Any:
    """The model that a named strategy gets by default, if it is not the goal's usual one."""
    usual = defaults.model(task, defaults.strategy(task))
    own = defaults.model(task, pairing.innermost(strategy))
    return None if repr(own) == repr(usual) else own


def _named(given: Any, what: str) -> dict[str, Any]:
    """One, a list, or a dict by name. None stands for the default."""
    if not isinstance(given, Mapping):
        listed = given if isinstance(given, list | tuple) else [given]
        given = {}
        for item in chain.from_iterable(map(_parts, listed)):
            name = _name(item)
            if name in given and not isinstance(item, str) and item is not None:
                name = f"{name} {len(given) + 1}"
            given[name] = item
    if not given:
        raise InputError(f"Give at least one {what}, or None for the default.")
    return {
        str(name): None if isinstance(item, str) and item == DEFAULT else item
        for name, item in given.items()
    }


def _parts(item: Any) -> list[Any]:
    """Names may be joined by commas, which also part the options in "ucb:kappa=3"."""
    return re.split(r"\s*,\s*(?![^,:]*=)", item) if isinstance(item, str) else [item]


def _name(item: Any) -> str:
    if item is None or isinstance(item, str):
        return item or DEFAULT
    text = " ".join(repr(item).split()).removesuffix("()")
    return type(item).__name__ if len(text) > 40 or text.startswith("<") else text
