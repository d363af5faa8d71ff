"""Problems with known answers, and the ones on which the defaults were developed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

import whichnext as wn

SIDE = 5.0  # BBOB functions are defined on -5..5


@dataclass(frozen=True)
class Table:
    """A public data set whose last column is the result. Without `make`, `name` is its file."""

    name: str
    goal: str
    budget: int
    batch: int = 10
    make: Callable[[], pl.DataFrame] | None = None

    def __str__(self):
        return Path(self.name).name.partition(".")[0]

    def read(self, data):
        return self.make() if self.make else pl.read_csv(data / self.name, infer_schema_length=None)

    def compare(self, data, **options):
        table = self.read(data)
        X, y = table[:, :-1], table[:, -1]
        if self.goal in ("maximize", "minimize"):
            options |= {"start": 5, "batch": 1, "metrics": "best"}
        else:
            metric = "accuracy" if self.goal == "classify" else "rmse"
            options |= {"start": 0, "batch": self.batch, "pool": 5000, "metrics": metric}
        return wn.compare(X, y, self.goal, budget=self.budget, **options)

    def quality(self, curves):
        if self.goal == "regress":
            return -np.log(curves)
        return -curves if self.goal == "minimize" else curves


@dataclass(frozen=True)
class Function:
    """A BBOB function (Hansen et al.), in a new instance for each repeat."""

    number: int
    dimension: int
    budget: int = 60
    ripple: float = 0.0  # each value is off by a random factor with this logarithmic deviation
    edge: bool = False  # moves the optimum to 2% from a corner

    def __str__(self):
        return (
            f"f{self.number}/{self.dimension}" + " noisy" * bool(self.ripple) + " edge" * self.edge
        )

    def gap(self, row, repeat):
        import ioh

        problem = ioh.get_problem(self.number, instance=repeat + 1, dimension=self.dimension)
        x = np.array(list(row.values()))
        rng = np.random.default_rng(x.view(np.uint64))
        if self.edge:
            x += problem.optimum.x - 0.96 * SIDE * np.sign(problem.optimum.x)
        return (problem(x) - problem.optimum.y) * rng.lognormal(0, self.ripple)

    def compare(self, data, **options):
        space = wn.Space({f"x{i}": wn.Real(-SIDE, SIDE) for i in range(self.dimension)})
        plan = {"budget": self.budget, "start": 0, "batch": 1, "metrics": "regret", "optimum": 0}
        return wn.compare(space, self.gap, "minimize", **plan, **options)

    def quality(self, curves):
        return -np.log10(np.maximum(curves, 1e-4))


DEVELOPMENT = {
    "pool": [
        Table("concrete.csv", "maximize", 50),
        Table("optimise/crossed_barrel.csv", "maximize", 50),
        Table("optimise/p3ht.csv", "maximize", 40),
        Table("optimise/perovskite.csv", "minimize", 24),
        Table("optimise/direct_arylation.csv", "maximize", 50),
        Table("optimise/olympus_hplc.csv", "maximize", 50),
        Table("optimise/olympus_photo_pce10.csv", "minimize", 50),
    ],
    "space": [Function(*f) for f in ((1, 8), (6, 4), (8, 4), (10, 3), (14, 6), (15, 5), (21, 3))],
    "regress": [
        Table(f"{name}.csv", "regress", 200)
        for name in ("concrete", "regress/airfoil", "regress/power_plant", "regress/abalone")
    ],
    "classify": [
        Table(f"classify/{name}.csv", "classify", 300)
        for name in ("pendigits", "satimage", "spambase", "phoneme", "sick", "splice")
    ],
    "text": [
        Table("text/news_baseball_hockey.csv.gz", "classify", 200),
        Table("text/trec.csv", "classify", 400, 20),
        Table("text/banking77.csv.gz", "classify", 600, 30),
    ],
}
