"""`Stream` beside scikit-activeml's stream strategies, and over ten million arrivals.

python benchmarks/streams.py [speed] [accuracy] [unattended] [memory]
"""

import time

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import GaussianNB
from timing import main, peak_megabytes

import whichnext as wn

BUDGET, KNOWN = 0.1, 20
OVERSPENT = 0.104  # what the thriftiest peer really buys on that budget
MODELS = {
    "SGDClassifier": SGDClassifier(
        loss="log_loss", learning_rate="constant", eta0=0.05, random_state=0
    ),
    "GaussianNB": GaussianNB(),
}
GENERAL = {"any other": SGDClassifier(loss="modified_huber", random_state=0)}  # has no shortcut
PEERS = ("VariableUncertainty", "RandomVariableUncertainty", "Split")


def arrivals(count, drift, seed):
    """Simulated: a noisy hyperplane in 10 inputs, which stands, turns slowly, or jumps twice."""
    rng = np.random.default_rng(seed)
    X, time = rng.normal(size=(count, 10)), np.linspace(0, 1, count, endpoint=False)
    turn = {"none": 0 * time, "gradual": np.pi * time, "abrupt": np.floor(3 * time) * np.pi / 2}
    axes = np.linalg.qr(rng.normal(size=(10, 2)))[0]
    normals = np.column_stack([np.cos(turn[drift]), np.sin(turn[drift])]) @ axes.T
    return X, ((X * normals).sum(axis=1) + 0.2 * rng.normal(size=count) > 0).astype(int)


class Ours:
    def __init__(self, model, X, y, seed, budget=BUDGET):
        self.stream = wn.Stream("classify", model, seed=seed, budget=budget)
        self.stream.add(X, y)
        self.predict = self.stream.predict

    def step(self, X, y):
        first, batch = self.stream.seen, self.stream.offer(X)
        self.stream.tell(batch.ids, y[batch.ids - first])
        return len(batch)


class Theirs:
    def __init__(self, name, model, X, y, seed):
        from skactiveml import stream
        from skactiveml.classifier import SklearnClassifier

        self.strategy = getattr(stream, name)(budget=BUDGET, random_state=seed)
        self.model = SklearnClassifier(clone(model), classes=[0, 1], random_state=seed).fit(X, y)
        self.predict = self.model.predict

    def step(self, X, y):
        chosen = self.strategy.query(X, self.model)
        self.strategy.update(X, chosen)
        if len(chosen):
            self.model.partial_fit(X[chosen], y[chosen])
        return len(chosen)


def contenders(model, X, y, seed):
    yield "whichnext", Ours(model, X[:KNOWN], y[:KNOWN], seed)
    for name in PEERS:
        yield name, Theirs(name, model, X[:KNOWN], y[:KNOWN], seed)


def speed(_):
    for title, model in (MODELS | GENERAL).items():
        for chunk, count in ((1, 2000), (10, 5000), (100, 20_000), (1000, 100_000)):
            X, y = arrivals(KNOWN + count, "none", 0)
            rates = {}
            for name, contender in contenders(model, X, y, 0):
                contender.predict(X[:1])
                start = time.perf_counter()
                for at in range(KNOWN, len(X), chunk):
                    contender.step(X[at : at + chunk], y[at : at + chunk])
                rates[name] = count / (time.perf_counter() - start)
            ours, peer = rates.pop("whichnext"), max(rates, key=rates.get)
            print(
                f"{title:14} chunks of {chunk:4}: {ours:9,.0f} rows/s | {peer} {rates[peer]:,.0f} "
                f"rows/s | {ours / rates[peer]:.1f}x",
                flush=True,
            )


def accuracy(_, count=6000, chunk=20, seeds=10):
    """Each chunk is predicted before any of its labels is bought."""
    for title, model in MODELS.items():
        for drift in ("none", "gradual", "abrupt"):
            results = {}
            for seed in range(seeds):
                X, y = arrivals(KNOWN + count, drift, seed)
                level = Ours(model, X[:KNOWN], y[:KNOWN], seed, OVERSPENT)
                for name, contender in (*contenders(model, X, y, seed), ("whichnext again", level)):
                    right = bought = 0
                    for at in range(KNOWN, len(X), chunk):
                        rows = slice(at, at + chunk)
                        right += (contender.predict(X[rows]) == y[rows]).sum()
                        bought += contender.step(X[rows], y[rows])
                    results.setdefault(name, []).append((right / count, bought / count))
            cells = (
                "{} {:.4f} (spent {:.3f})".format(name, *np.mean(runs, axis=0))
                for name, runs in results.items()
            )
            print(f"{title:14} drift {drift:8}", " | ".join(cells), flush=True)


def unattended(_, count=20_000, chunk=100, seeds=10):
    """Only every tenth chunk is predicted, so `Stream` chooses with a model that lags a little."""
    for drift in ("none", "gradual", "abrupt"):
        results = {}
        for seed in range(seeds):
            X, y = arrivals(KNOWN + count, drift, seed)
            for name, contender in contenders(MODELS["SGDClassifier"], X, y, seed):
                for step, at in enumerate(range(KNOWN, len(X), chunk), 1):
                    rows = slice(at, at + chunk)
                    if step % 10 == 0:
                        results.setdefault(name, []).append(contender.predict(X[rows]) == y[rows])
                    contender.step(X[rows], y[rows])
        cells = (f"{name} {np.mean(right):.4f}" for name, right in results.items())
        print(f"drift {drift:8}", " | ".join(cells), flush=True)


def memory(_, chunk=10_000):
    X, y = arrivals(KNOWN, "none", 0)
    ours, start, furthest = Ours(MODELS["SGDClassifier"], X, y, 0), time.perf_counter(), 0.0
    for step in range(1, 10_000_000 // chunk + 1):
        ours.step(*arrivals(chunk, "none", step // 100 * 1000 + step % 7))
        furthest = max(furthest, abs(ours.stream.share - BUDGET))
        if ours.stream.seen in (100_000, 1_000_000, 10_000_000):
            print(
                f"{ours.stream.seen:11,} arrivals: peak {peak_megabytes():.0f} MB, spent "
                f"{ours.stream.share:.4f}, never off by more than {furthest:.4f}, "
                f"{time.perf_counter() - start:.1f} s"
            )


if __name__ == "__main__":
    main(
        __doc__, {"speed": speed, "accuracy": accuracy, "unattended": unattended, "memory": memory}
    )
