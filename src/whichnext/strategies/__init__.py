"""Strategies score candidates and make a batch. Each family loads when it is first used."""

from whichnext import names
from whichnext.strategies.base import Scale, Selection, Strategy, Wrapper
from whichnext.strategies.context import Context
from whichnext.strategies.pointwise import Pointwise

__all__ = ["NAMES", "Context", "Pointwise", "Scale", "Selection", "Strategy", "Wrapper", "named"]

NAMES = {
    "random": "random:Random",
    "spread": "coverage.spread:Spread",
    "scout": "coverage.scout:Scout",
    "least-confidence": "doubt.uncertainty:LeastConfidence",
    "margin": "doubt.uncertainty:Margin",
    "entropy": "doubt.uncertainty:Entropy",
    "vote-entropy": "doubt.committee:VoteEntropy",
    "committee-kl": "doubt.committee:CommitteeKL",
    "committee-variance": "doubt.committee:CommitteeVariance",
    "bald": "doubt.committee:BALD",
    "version-space": "doubt.version_space:VersionSpace",
    "gradient-length": "change.gradient_length:GradientLength",
    "error-reduction": "change.error_reduction:ErrorReduction",
    "variance-reduction": "change.variance_reduction:VarianceReduction",
    "density": "coverage.density:Density",
    "core-set": "coverage.core_set:CoreSet",
    "herding": "coverage.herding:Herding",
    "badge": "change.badge:BADGE",
    "lcmd": "coverage.lcmd:LCMD",
    "epsilon": "exploring.epsilon:Epsilon",
    "eg-active": "exploring.epsilon:EGActive",
    "thompson-clusters": "exploring.thompson_clusters:ThompsonClusters",
    "max-variance": "search.acquisition:MaxVariance",
    "pi": "search.acquisition:PI",
    "ucb": "search.acquisition:UCB",
    "ei": "search.acquisition:EI",
    "focused-ei": "search.focused:FocusedEI",
    "thompson": "search.thompson:Thompson",
    "hypervolume": "search.hypervolume:Hypervolume",
    "frontier": "doubt.frontier:Frontier",
    "likeliest": "doubt.likeliest:Likeliest",
}
__getattr__ = names.lazy(
    __name__,
    (
        *NAMES.values(),
        "exploring.bandit:LinearThompson",
        "exploring.bandit:cumulative_regret",
    ),
)


def named(text: str) -> Strategy:
    """The strategy that a name such as `ucb:kappa=3` stands for."""
    return names.build("strategy", text, __name__, NAMES)
