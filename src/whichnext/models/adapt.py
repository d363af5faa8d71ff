"""Makes a `Model` of whatever the user passes, and adds what a strategy needs of it."""

import sys
from collections.abc import Sequence
from typing import Any

from whichnext import models
from whichnext.errors import InputError
from whichnext.models.base import Model


def adapt(estimator: Any, task: str) -> Model:
    """`task` settles it only for an estimator that does not say whether it classifies."""
    if isinstance(estimator, Model):
        return estimator
    if isinstance(estimator, list | tuple):
        return models.Committee(estimator, task=task)
    torch = sys.modules.get("torch")  # whoever holds a module has imported it
    if torch is not None and isinstance(estimator, torch.nn.Module):
        return models.TorchModel(estimator, task=task)
    if isinstance(estimator, type):
        raise InputError(f"Give an instance as the model: {estimator.__name__}(), with brackets.")
    if not hasattr(estimator, "fit"):
        raise InputError(
            f"A model is a name ({', '.join(models.NAMES[task])}), a scikit-learn estimator, a "
            f"list of them or a torch module, not {estimator!r}."
        )
    if not any(
        hasattr(estimator, way) for way in ("predict", "predict_proba", "decision_function")
    ):
        raise InputError(f"{estimator!r} cannot predict. Put a classifier or a regressor after it.")
    from whichnext.models.scikit.classifier import Classifier
    from whichnext.models.scikit.regressor import Regressor

    return (Classifier if task_of(estimator, task) == "classify" else Regressor)(estimator)


def task_of(estimator: Any, otherwise: str | None = None) -> str:
    """What a model or an estimator says that it is for."""
    if isinstance(estimator, Model):
        return estimator.task
    kind = None
    if hasattr(estimator, "__sklearn_tags__"):
        kind = estimator.__sklearn_tags__().estimator_type
    task = {"classifier": "classify", "regressor": "regress"}.get(kind or "", otherwise)
    if task is None:
        raise InputError(f"Say what {estimator!r} is for: task='classify' or task='regress'.")
    return task


def supply(model: Model, needs: Sequence[str]) -> Model:
    """The model, bagged if members are needed and it has none."""
    if "predict_members" in needs and not hasattr(model, "predict_members"):
        from whichnext.models.ensemble.committee import WithMembers

        return WithMembers(model)
    return model
