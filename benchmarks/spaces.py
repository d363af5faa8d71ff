"""Search in a space beside Optuna's GPSampler, and two goals beside BoTorch's qLogNEHVI."""

import statistics
import time
import warnings

import numpy as np
from timing import compare, main, seconds

import whichnext as wn
from whichnext.strategies.pareto import hypervolume

STEPS = 60
BATCH, BATCHES, SEEDS = 8, 4, 5
TWO_GOALS = {
    "BraninCurrin": {},
    "DTLZ2": {"dim": 6},
    "ZDT1": {"dim": 5},
    "ZDT3": {"dim": 4},
}


def cube(d):
    return wn.Space({f"x{i}": wn.Real(0.0, 1.0) for i in range(d)})


def levy(x):
    w = 1 + (10 * np.asarray(x) - 5 - 1) / 4
    inner = (w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)
    last = (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
    return float(np.sin(np.pi * w[0]) ** 2 + inner.sum() + last)


def our_search(d, steps, known=(), f=levy):
    learner = wn.Learner(cube(d), "minimize")
    learner.add(known, [levy(x) for x in known])
    for _ in range(steps):
        batch = learner.ask()
        learner.tell(batch.ids, [f(list(batch.rows[0].values()))])
    return learner.history.answers[learner.best()[0]]["y"]


def optuna_search(d, steps, known=(), f=levy):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=0))
    ranges = {f"x{i}": optuna.distributions.FloatDistribution(0, 1) for i in range(d)}
    for x in known:
        params = dict(zip(ranges, x, strict=True))
        study.add_trial(optuna.create_trial(params=params, distributions=ranges, value=levy(x)))
    study.optimize(lambda t: f([t.suggest_float(name, 0, 1) for name in ranges]), steps)
    return study.best_value


def race(work, *problem):
    our_search(2, 12), optuna_search(2, 12)  # imports are not timed
    best = []
    ours = seconds(lambda: best.append(our_search(*problem)), 1)
    theirs = seconds(lambda: best.append(optuna_search(*problem)), 1)
    compare(work, ours, "Optuna", theirs, f"best {best[0]:.3g} against {best[1]:.3g}")


def search(data):
    for d in (3, 5, 8):
        race(f"{STEPS} steps in {d} dimensions", d, STEPS)


def bbob(data):
    import ioh

    for number, d in ((1, 8), (6, 4), (8, 4), (10, 3), (14, 6), (15, 5), (21, 3)):
        f = ioh.get_problem(number, instance=1, dimension=d)
        race(f"{STEPS} steps, BBOB f{number}", d, STEPS, (), lambda x, f=f: f(10 * np.array(x) - 5))


def wide(data):
    race(f"{STEPS} steps in 50 dimensions", 50, STEPS)


def long(data):
    for d in (8, 50):
        known = np.random.default_rng(0).random((1000, d))
        race(f"3 steps after 1,000 results in {d} dimensions", d, 3, known)


class TwoGoals:
    """One of BoTorch's test problems, to be maximised over the unit cube."""

    def __init__(self, name):
        from botorch.test_functions import multi_objective

        self.function = getattr(multi_objective, name)(negate=True, **TWO_GOALS[name])
        self.d, self.reference = self.function.dim, self.function.ref_point.numpy()

    def __call__(self, X):
        import torch

        return self.function(torch.tensor(X)).numpy()

    def start(self, seed, count=None):
        from scipy.stats import qmc

        return qmc.Halton(self.d, rng=seed).random(count or 2 * self.d + 2)


def our_batch(problem, X, seed):
    learner = wn.Learner(cube(problem.d), {"a": "maximize", "b": "maximize"}, seed=seed)
    learner.add(X, problem(X))
    return np.array([list(row.values()) for row in learner.ask(BATCH).rows])


def botorch_batch(problem, X, seed):
    """As in BoTorch's tutorial. It is told the problem's reference point, and whichnext is not."""
    import torch
    from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.optim import optimize_acqf
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.manual_seed(seed)
    inputs = torch.tensor(X)
    model = SingleTaskGP(inputs, torch.tensor(problem(X)))
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    score = qLogNoisyExpectedHypervolumeImprovement(
        model, problem.reference.tolist(), inputs, prune_baseline=True
    )
    bounds = torch.tensor([[0.0] * problem.d, [1.0] * problem.d], dtype=torch.double)
    return optimize_acqf(score, bounds, BATCH, 10, 512, sequential=True)[0].numpy()


def batch(data):
    for name in ("BraninCurrin", "DTLZ2"):
        problem = TwoGoals(name)
        X = problem.start(0, 30)
        ours = seconds(lambda: our_batch(problem, X, 0))  # noqa: B023
        theirs = seconds(lambda: botorch_batch(problem, X, 0), 1)  # noqa: B023
        compare(f"batch of {BATCH} after 30 results, {name}", ours, "BoTorch", theirs)


def campaign(problem, choose, seed):
    """The hypervolume reached, and the processor seconds that one batch took."""
    X, start = problem.start(seed), time.process_time()
    for _ in range(BATCHES):
        X = np.vstack([X, choose(problem, X, seed)])
    return hypervolume(problem(X), problem.reference), (time.process_time() - start) / BATCHES


def campaigns(data):
    for name in TWO_GOALS:
        problem = TwoGoals(name)
        for who, choose in (("whichnext", our_batch), ("BoTorch", botorch_batch)):
            volumes, times = zip(*(campaign(problem, choose, s) for s in range(SEEDS)), strict=True)
            mean, error = statistics.mean(volumes), statistics.stdev(volumes) / SEEDS**0.5
            line = f"hypervolume {mean:.4f} ± {error:.4f}, {statistics.mean(times):.2f} s a batch"
            print(f"{name:13} {who:10} {line}", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(__doc__, {part.__name__: part for part in (search, bbob, wide, long, batch, campaigns)})
