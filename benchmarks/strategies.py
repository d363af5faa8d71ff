"""Pool strategies beside modAL and scikit-activeml, on a million rows, and what shortlists cost."""

import multiprocessing
import warnings
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
from matrix import TINY, Shape, activeml, modal
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances_argmin_min
from timing import compare, main, peak_megabytes, seconds, wanted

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


def race(strategy, rows, peer, run, batch=BATCH, repeats=1):
    """Construct, fit and query: with our logistic regression, and with scikit-learn's."""
    shape = Shape(rows=rows, columns=FEATURES, classes=CLASSES, labelled=LABELLED, batch=batch)
    vars(shape)["X"], vars(shape)["y"] = pool(rows)
    run(replace(TINY, rows=30, batch=1))  # imports are not timed
    theirs = seconds(partial(run, shape), repeats)
    for model in ("logistic", LogisticRegression()):
        mine = seconds(partial(ours, shape.X, shape.y, strategy, batch, model), 5)
        compare(f"{strategy}, {rows:,} rows, {model}", mine, peer, theirs)


def peers(_):
    def peer(name, **options):
        return "scikit-activeml", partial(activeml, name=name, **options)

    race("margin", 10**6, "modAL", partial(modal, model=LogisticRegression), repeats=3)
    race("core-set", 10**5, *peer("CoreSet"), repeats=3)
    race("badge", 10**5, *peer("Badge"))
    race("herding", 10**4, *peer("MaxHerding"))
    race("error-reduction", 500, *peer("MonteCarloEER", method="log_loss"), batch=1)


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

    for name in filter(wanted, wn.strategies.NAMES):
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
    for size in (512, 4096):
        sifted = patch.object(wn.strategies.GradientLength, "first_pass", size)
        with sifted, patch.object(pointwise, "SHORTLIST", 64):
            tops.append(ours(X, y, "gradient-length", 8, None).scores)
    print(f"gradient-length: {tops[2].sum() / tops[3].sum():.2f} of the same")
    with patch.object(herding_module, "EXACT_ROWS", 512):
        sampled = removed("herding")
    print(f"herding: removes {sampled / removed('herding'):.2f} of the exact batch's")
    for size in (512, 4096):
        with patch.object(density, "SAMPLE", (size, size)):
            picks.append(set(ours(X, y, "density:base=margin").ids))
    print(f"density: shares {len(picks[0] & picks[1])} of {BATCH} picks with the exact batch")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(__doc__, {part.__name__: part for part in (peers, million, shortlists, samples)})
