"""The one place that picks a model and a strategy when the user names none."""

from whichnext import models, strategies
from whichnext.models import Model
from whichnext.strategies import Strategy

_STRATEGIES = {
    "classify": "frontier",
    "find": "likeliest",
    "regress": "variance-reduction:shortlist=256,local=true",
    "optimise": "focused-ei",
    "several": "hypervolume",
}
_ON_A_STREAM = {"find": "likeliest", "regress": "max-variance", "optimise": "ei"}


def strategy(task: str) -> Strategy:
    return strategies.named(_STRATEGIES[task])


def stream_strategy(task: str, budgeted: bool) -> Strategy:
    """A stream needs a score for each row alone. A threshold reads best on least confidence."""
    return strategies.named(_ON_A_STREAM.get(task, "margin" if budgeted else "least-confidence"))


def opening(task: str) -> Strategy:
    """What picks rows until a model can be fitted."""
    return strategies.named("scout" if task in ("classify", "find") else "spread")


def model(task: str, strategy: Strategy) -> Model:
    if task not in ("classify", "find"):
        part = "steps" if task == "regress" else "search"
        return models.named(f"adaptive:{part}=true", "regress")
    # Bagging the blend to give it members would be slow, and the Gaussian process has draws.
    for name in ("blend", "gp"):
        chosen = models.named(name, "classify")
        if all(hasattr(chosen, need) for need in strategy.needs):
            return chosen
    return models.named("logistic", "classify")
