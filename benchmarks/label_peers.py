"""Other libraries, each with its own defaults, behind the ask, tell and predict of a learner."""

from types import SimpleNamespace

import numpy as np
import pandas as pd


class PoolPeer:
    """Keeps the answers. Categories are one-hot, gaps take the median, and inputs span 0..1."""

    def __init__(self, candidates, goal, seed):
        self.sign = -1 if goal == "minimize" else 1
        self.goal, self.seed, self.rng = goal, seed, np.random.default_rng(seed)
        self.X = self.learn_encoding(as_pandas(candidates))
        self.answers, self.model = {}, None

    def learn_encoding(self, frame):
        table = pd.get_dummies(frame, dtype=float)
        self.columns, self.fill = table.columns, table.median().fillna(0)
        self.low, self.span = table.min(), (table.max() - table.min()).replace(0, 1)
        return self.encode(frame)

    def encode(self, rows):
        table = pd.get_dummies(as_pandas(rows), dtype=float)
        table = table.reindex(columns=self.columns, fill_value=0).fillna(self.fill)
        return ((table - self.low) / self.span).fillna(0).to_numpy(float)

    def tell(self, ids, y):
        self.answers.update(zip(map(int, ids), y, strict=True))
        self.model = self.fit(self.X[list(self.answers)], np.array(list(self.answers.values())))

    def ask(self, n):
        left = np.setdiff1d(np.arange(len(self.X)), list(self.answers))
        picks = self.choose(self.X[left], n) if self.model else self.rng.permutation(len(left))[:n]
        return SimpleNamespace(ids=left[picks])


class BoTorch(PoolPeer):
    """SingleTaskGP. It optimises by log EI, and regresses by the largest conditioned variance."""

    def fit(self, X, y):
        import torch
        from botorch.fit import fit_gpytorch_mll
        from botorch.models import SingleTaskGP
        from gpytorch.mlls import ExactMarginalLogLikelihood

        torch.manual_seed(self.seed)
        self.best = (self.sign * y).max()
        model = SingleTaskGP(torch.tensor(X), torch.tensor(self.sign * y, dtype=float)[:, None])
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        return model

    def choose(self, X, n):
        import torch
        from botorch.acquisition import LogExpectedImprovement

        X, model, picks = torch.tensor(X), self.model, []
        with torch.no_grad():
            for _ in range(n):
                if picks:
                    last = X[picks[-1:]]
                    model = model.condition_on_observations(last, model.posterior(last).mean)
                if self.goal == "regress":
                    scores = torch.cat([model.posterior(b).variance[:, 0] for b in X.split(512)])
                else:
                    scores = LogExpectedImprovement(model, self.best)(X[:, None])
                scores[picks] = -torch.inf
                picks.append(int(scores.argmax()))
        return picks

    def predict(self, rows):
        import torch

        with torch.no_grad():
            blocks = torch.tensor(self.encode(rows)).split(512)
            return torch.cat([self.model.posterior(b).mean[:, 0] for b in blocks]).numpy()


class ForestMargin(PoolPeer):
    """scikit-activeml's margin score on scikit-learn's random forest."""

    def estimator(self):
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(random_state=self.seed)

    def fit(self, X, y):
        self.only_class = y[0]
        return self.estimator().fit(X, y) if len(set(y)) > 1 else None

    def choose(self, X, n):
        from skactiveml.pool import uncertainty_scores

        scores = uncertainty_scores(self.model.predict_proba(X), method="margin_sampling")
        return np.lexsort([self.rng.random(len(X)), -scores])[:n]

    def predict(self, rows):
        if self.model is None:
            return np.repeat(self.only_class, len(rows))
        return self.model.predict(self.encode(rows))


class EmbeddingMargin(ForestMargin):
    """The same score on logistic regression over all-MiniLM-L6-v2 embeddings of one column."""

    embeddings = {}  # noqa: RUF012 - shared by all repeats

    def estimator(self):
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(alpha=1 / 30, max_iter=1000)

    def learn_encoding(self, frame):
        return self.encode(frame)

    def encode(self, rows):
        texts = as_pandas(rows).iloc[:, 0].fillna("").tolist()
        if new := sorted(set(texts) - self.embeddings.keys()):
            from sentence_transformers import SentenceTransformer

            vectors = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(new)
            self.embeddings.update(zip(new, vectors, strict=True))
        return np.array([self.embeddings[text] for text in texts])


class Optuna:
    """Optuna's GPSampler, minimising over a box given as {name: (low, high)}."""

    def __init__(self, bounds, seed):
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.box = {name: optuna.distributions.FloatDistribution(*b) for name, b in bounds.items()}
        self.study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=seed))

    def ask(self, n):
        trials = [self.study.ask(self.box) for _ in range(n)]
        return SimpleNamespace(ids=[t.number for t in trials], rows=[t.params for t in trials])

    def tell(self, ids, y):
        for number, value in zip(ids, y, strict=True):
            self.study.tell(int(number), float(value))


def as_pandas(rows):
    if hasattr(rows, "to_dict") and not hasattr(rows, "iloc"):  # Polars, without needing pyarrow
        return pd.DataFrame(rows.to_dict(as_series=False))
    return pd.DataFrame(rows)
