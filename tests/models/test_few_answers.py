"""An estimator that needs more rows does not stop a campaign, and a real fault still does."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, PoissonRegressor, RANSACRegressor
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

import whichnext as wn
from whichnext.errors import FitError, TooFewAnswersError

X = np.random.default_rng(0).normal(size=(120, 3))
Y = np.arange(120) % 2
TEXTS = [f"{'good' if y else 'bad'} item{i % 7}" for i, y in enumerate(Y)]


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:.*(zero standard|R.2 score)")
@pytest.mark.parametrize(
    ("rows", "goal", "model", "strategy"),
    [
        (X, "classify", LinearDiscriminantAnalysis(), "margin"),
        (X, "classify", QuadraticDiscriminantAnalysis(), "vote-entropy"),
        (X, "classify", NearestCentroid(), None),
        (X, "maximize", RANSACRegressor(max_trials=5), "ucb"),
        (TEXTS, "classify", make_pipeline(TfidfVectorizer(min_df=3), MultinomialNB()), "margin"),
    ],
)
def test_the_first_asks_go_on_without_the_model(rows, goal, model, strategy):
    learner = wn.Learner(rows, goal, model, strategy)
    learner.tell([0, 1], Y[:2])
    with pytest.warns(UserWarning, match="needs more answers than these 2"):
        assert len(learner.ask(3)) == 3
    with pytest.raises(TooFewAnswersError):
        learner.predict(rows)
    learner.tell(range(30), Y[:30])
    learner.ask()
    assert learner.history.events[-1]["strategy"] == repr(learner.strategy)


@pytest.mark.parametrize(
    ("goal", "model", "answers"),
    [
        ("classify", LogisticRegression(alpha=-1), [0, 1]),
        ("classify", MultinomialNB(), [0, 1]),  # the rows hold negative numbers
        ("maximize", PoissonRegressor(), [-1, 1]),
        ("classify", QuadraticDiscriminantAnalysis(), [1] + [0] * 99),  # no longer a first ask
    ],
)
def test_any_other_failure_is_an_error(goal, model, answers):
    learner = wn.Learner(X, goal, model)
    learner.tell(range(len(answers)), answers)
    with pytest.raises(FitError, match="could not be fitted"):
        learner.ask()
