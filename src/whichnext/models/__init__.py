"""Models predict with uncertainty. Each loads when it is first used."""

from whichnext import names
from whichnext.errors import IncompatibleError
from whichnext.models.base import Model, Setting

__all__ = ["NAMES", "Model", "Setting", "named"]

# What each name stands for, by task.
NAMES = {
    "regress": {
        "adaptive": "gp:AdaptiveProcess",
        "gp": "gp:GaussianProcess",
        "bnn": "neural.bnn:BayesianRegressor",
        "linear": "linear.regression:Linear",
        "committee": "ensemble.committee:of_regressors",
        "forest": "scikit.classic:forest_regressor",
        "svm": "scikit.classic:svm_regressor",
    },
    "classify": {
        "blend": "blend:Blend",
        "gp": "gp_classifier:GaussianProcessClassifier",
        "bnn": "neural.bnn:BayesianClassifier",
        "logistic": "linear.logistic:Logistic",
        "linear": "linear.logistic:Logistic",
        "committee": "ensemble.committee:of_classifiers",
        "forest": "scikit.classic:forest_classifier",
        "svm": "scikit.classic:svm_classifier",
    },
}
__getattr__ = names.lazy(
    __name__,
    (
        *NAMES["regress"].values(),
        *NAMES["classify"].values(),
        "ensemble.committee:Committee",
        "linear.least_squares:LeastSquares",
        "neural.torch_module:TorchModel",
    ),
)


def named(text: str, task: str) -> Model:
    """The model that a name such as `gp:kernel=rbf` stands for."""
    name = text.partition(":")[0].strip().lower()
    if name not in NAMES[task] and any(name in others for others in NAMES.values()):
        raise wrong_task(name, task)
    return names.build("model", text, __name__, NAMES[task])


def wrong_task(model: object, task: str) -> IncompatibleError:
    return IncompatibleError(
        f"The model {model!r} cannot {'classify' if task == 'classify' else 'predict numbers'}. "
        f"Models that work: {', '.join(NAMES[task])}."
    )
