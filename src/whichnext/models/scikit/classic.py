"""The named models that come from scikit-learn, freed of the user's units."""

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, SVR

from whichnext.errors import InputError
from whichnext.models.base import Model
from whichnext.models.scikit.classifier import Classifier
from whichnext.models.scikit.regressor import Regressor


def forest_classifier(trees: int = 100) -> Model:
    return Classifier(RandomForestClassifier(_trees(trees)), standardise=True)


def forest_regressor(trees: int = 100) -> Model:
    return Regressor(RandomForestRegressor(_trees(trees)), standardise=True)


def svm_classifier(C: float = 10.0, kernel: str = "rbf") -> Model:
    # SVC's own decision values for several classes are vote counts, too coarse for a margin.
    return Classifier(OneVsRestClassifier(SVC(C=C, kernel=kernel, tol=1e-6)), standardise=True)


def svm_regressor(C: float = 10.0, kernel: str = "rbf") -> Model:
    return Regressor(SVR(C=C, kernel=kernel, tol=1e-6), standardise=True)


def _trees(count: int) -> int:
    if not isinstance(count, int) or count < 2:
        raise InputError(f"A forest needs 2 trees or more, not {count!r}.")
    return count
