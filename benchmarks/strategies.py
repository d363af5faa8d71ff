"""Pool strategies beside modAL and scikit-activeml, on a million rows, and what shortlists cost."""

import multiprocessing
import warnings
from unittest.mock import patch

import numpy as np
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances_argmin_min
from timing import compare, main, peak_megabytes, seconds

import whichnext as wn
from whichnext.strategies import pointwise
from whichnext.strategies.coverage import density, lcmd
from whichnext.strategies.coverage import herding as herding_module
from whichnext.strategies.doubt import committee

FEATURES, CLASSES, LABELLED, BATCH = 64, 10, 200, 100


def pool(rows, seed=0):
    """Simulated: ten overlapping Gaussian classes. It is filled in place, to hold no spare copy."""
    rng = np.random.default_rng(seed)
    y, centres = rng.integers(CLASSES, size=rows), rng.normal(0, 0.4, (CLASSES, FEATURES))
    X = rng.standard_normal((rows, FEATURES))
    for start in range(0, rows, 10_000):
        X[start : start + 10_000] += centres[y[start : start + 10_000]]
    return X, y


def ours(X, y, strategy, n=BATCH, model="logistic", goal="classify", labelled=LABELLED, **options):
    learner = wn.Learner(X, goal, model, strategy, **options)
    learner.tell(np.arange(labelled), y[:labelled])
    return learner.ask(n)


def modal(X, y):
    from modAL.models import ActiveLearner
    from modAL.uncertainty import margin_sampling

    known = {"X_training": X[:LABELLED], "y_training": y[:LABELLED]}
    ActiveLearner(LogisticRegression(), margin_sampling, **known).query(X[LABELLED:], BATCH)


def activeml(X, y, name, n=BATCH, **options):
    from skactiveml import pool as strategies
    from skactiveml.classifier import SklearnClassifier

    known = np.where(np.arange(len(y)) < LABELLED, y, np.nan)
    model = SklearnClassifier(LogisticRegression(), classes=np.arange(CLASSES), random_state=0)
    models = () if name in ("CoreSet", "MaxHerding") else (model,)
    getattr(strategies, name)(random_state=0, **options).query(X, known, *models, batch_size=n)


def race(strategy, rows, peers, n=BATCH, repeats=1):
    """Construct, fit and query: with our logistic regression, and with scikit-learn's."""
    X, y = pool(rows)
    theirs = {name: seconds(lambda run=run: run(X, y), repeats) for name, run in peers.items()}
    for label, model in [("logistic", "logistic"), ("LogisticRegression()", LogisticRegression())]:
        mine = seconds(lambda model=model: ours(X, y, strategy, n, model), 5)
        for name, time in theirs.items():
            compare(f"{strategy}, {rows:,} rows, {label}", mine, name, time)


def peer(name, n=BATCH, **options):
    activeml(*pool(220), name, 1, **options)  # imports are not timed
    return {"scikit-activeml": lambda X, y: activeml(X, y, name, n, **options)}


def margin(_):
    peers = {"modAL": modal}
    race("margin", 10**6, peers | peer("UncertaintySampling", method="margin_sampling"), repeats=3)


def core_set(_):
    race("core-set", 10**5, peer("CoreSet"), repeats=3)


def badge(_):
    race("badge", 10**5, peer("Badge"))


def herding(_):
    race("herding", 10**4, peer("MaxHerding"))


def error_reduction(_):
    race("error-reduction", 500, peer("MonteCarloEER", 1, method="log_loss"), n=1)


def million(_):
    """Every strategy under its default model, each in a new process so that its peak shows."""
    X, y = pool(10**6)
    values = X[:LABELLED, 0] + np.sin(X[:LABELLED, 1])
    jobs = {
        "classify": ("classify", y),
        "find": ("find=1", y),
        "regress": ("regress", values),
        "optimise": ("maximize", values),
        "several": ({"a": "maximize", "b": "minimize"}, np.c_[values, X[:LABELLED, 2]]),
    }

    def one(name):
        goal, answers = next(jobs[t] for t in jobs if t in wn.strategies.named(name).goals)
        before = peak_megabytes()
        time = seconds(lambda: ours(X, answers, name, model=None, goal=goal), 1)
        print(f"{name:20} {time:6.2f} s {peak_megabytes() - before:5.0f} MB", flush=True)

    for name in wn.strategies.NAMES:
        process = multiprocessing.get_context("fork").Process(target=one, args=(name,))
        process.start()
        process.join()


def shortlists(_):
    """The exact score of a shortcut's first pick, as a share of the best exact score."""
    for exact, shortcut, rows, goal, model in [
        (
            "error-reduction:refit=true,shortlist=120",
            "error-reduction",
            160,
            "classify",
            "logistic",
        ),
        ("error-reduction", "error-reduction:shortlist=125", 1000, "classify", "logistic"),
        ("variance-reduction", "variance-reduction:shortlist=250", 2000, "regress", "gp"),
        ("variance-reduction", "variance-reduction:shortlist=250", 2000, "regress", "linear"),
    ]:
        shares = []
        for seed in range(10):
            X, y = make_classification(rows, 8, n_informative=5, n_classes=3, random_state=seed)
            y = y if goal == "classify" else X[:, 0] + np.sin(X[:, 1])
            job = {"model": model, "goal": goal, "labelled": 40}
            best, pick = (ours(X, y, name, 1, **job) for name in (exact, shortcut))
            if pick.ids != best.ids:  # price the others out, so that the exact form scores it
                pick = ours(
                    X, y, exact, 1, costs=np.where(np.arange(rows) == pick.ids, 1, 1e9), **job
                )
            shares.append(1.0 if pick.ids == best.ids else pick.scores[0] / best.scores[0])
        print(f"{shortcut}, {model}: mean {np.mean(shares):.2f}, least {min(shares):.2f}")


def samples(_):
    """What standing a sample in for the pool costs: an eighth of it, or for density 512 rows."""
    X, y = make_classification(32_768, 8, n_informative=5, n_classes=3, random_state=0)

    def left(ids):
        return pairwise_distances_argmin_min(X, X[np.r_[:LABELLED, ids]])[1] ** 2

    def removed(name):
        return (left(np.arange(0)) - left(ours(X, y, name, model=LogisticRegression()).ids)).sum()

    with patch.object(lcmd, "CELLS", 0):
        sampled = removed("lcmd")
    print(f"lcmd: removes {sampled / removed('lcmd'):.2f} of the exact batch's squared distance")
    X, y, picks = X[:4096], y[:4096], []
    job, tops = {"model": None, "goal": "regress", "labelled": 40}, []
    for size in (512, 4096):
        with patch.object(committee, "SIFTED", size), patch.object(pointwise, "SHORTLIST", 64):
            tops.append(ours(X, X[:, 0] + np.sin(X[:, 1]), "committee-variance", 8, **job).scores)
    print(f"committee-variance: {tops[0].sum() / tops[1].sum():.2f} of the exact batch's score")
    with patch.object(herding_module, "EXACT_ROWS", 512):
        sampled = removed("herding")
    print(f"herding: removes {sampled / removed('herding'):.2f} of the same")
    for size in (512, 4096):
        with patch.object(density, "SAMPLE", (size, size)):
            picks.append(set(ours(X, y, "density:base=margin").ids))
    print(f"density: shares {len(picks[0] & picks[1])} of {BATCH} picks with the exact batch")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = (margin, core_set, badge, herding, error_reduction, million, shortlists, samples)
    main(__doc__, {part.__name__.replace("_", "-"): part for part in parts})
