"""The main job as a whole process, beside the scripts that people write for it; and reading.

`botorch` and `classroom` need --data and the peers. The others make their own files.
"""

import compileall
import subprocess
import sys
import tempfile
from pathlib import Path

import timing

import whichnext

LOAD = """
import sys
import numpy as np
known, rest = (np.loadtxt(path, delimiter=",", skiprows=1) for path in sys.argv[1:])
X, y, C = known[:, :-1], known[:, -1], rest[:, :-1]
"""
# The five highest of a pointwise score: cheaper than BoTorch's own conditioned batch.
BOTORCH = """
import torch
from botorch.acquisition import LogExpectedImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from gpytorch.mlls import ExactMarginalLogLikelihood
model = SingleTaskGP(torch.tensor(X), torch.tensor(y)[:, None])
fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
with torch.no_grad():
    print(LogExpectedImprovement(model, y.max())(torch.tensor(C)[:, None]).topk(5).indices)
"""
CLASSROOM = """
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
box = (1e-3, 1e3)
kernel = ConstantKernel(1, box) * Matern(1, box, nu=1.5) + WhiteKernel(1, box)
model = GaussianProcessRegressor(kernel, n_restarts_optimizer=40, random_state=0).fit(X, y)
mean, deviation = model.predict(C, return_std=True)
gain = mean - model.predict(X).max() - 0.01
print(np.argsort(-gain * norm.cdf(gain / deviation) - deviation * norm.pdf(gain / deviation))[:5])
"""
READ = """
import sys, time
import timing
from whichnext.sheets.job import Aim
from whichnext.sheets.opening import read_sheet
start = time.perf_counter()
rows = len(read_sheet(sys.argv[1], Aim({"y": "maximize"})).inputs)
print(f"{rows:12,} rows {time.perf_counter() - start:6.1f} s {timing.peak_megabytes():6.0f} MB")
"""
WRITE = """
import sys
import numpy as np, polars as pl
rows, rng = int(sys.argv[2]), np.random.default_rng(0)
frame = pl.DataFrame(rng.uniform(0, 100, (rows, 7)).round(2), schema=[*"abcdef", "y"])
frame = frame.with_row_index("run").with_columns(
    solvent=pl.Series(["water", "ethanol", "acetone"]).gather(rng.integers(0, 3, rows)),
    y=pl.when(pl.col("run") < 500).then("y"),
)
style = {"plain": {}, "quoted": {"quote_style": "non_numeric"}}
style["semicolons"] = {"separator": ";", "decimal_comma": True}
frame.write_csv(sys.argv[1], **style[sys.argv[3]])
"""


def python(*args):
    command = [sys.executable, *map(str, args)]
    folder = Path(__file__).parent
    return subprocess.run(command, check=True, capture_output=True, text=True, cwd=folder).stdout


def compiled():
    """As pip leaves an installed package, and as the peers are."""
    compileall.compile_dir(Path(whichnext.__file__).parent, quiet=1)


def commands(sizes):
    """Each command as a whole process, on simulated files with 500 rows measured at most."""
    compiled()
    goal = ["--maximize", "y"]
    print(f"{'--help':44} {timing.seconds(lambda: python('-m', 'whichnext', '--help'), 5):6.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        for rows in sizes:
            csv, xlsx = Path(folder, "a.csv"), Path(folder, "a.xlsx")
            python("-c", WRITE, csv, rows, "plain")
            jobs = [
                ["suggest", csv, *goal],
                ["suggest", csv, *goal, "--out", Path(folder, f"{rows}.csv")],
                ["predict", csv, *goal, "--out", Path(folder, f"p{rows}.csv")],
                ["report", csv, *goal, "--out", Path(folder, "a.html")],
                ["compare", csv, *goal, "--repeats", 5, "--workers", 1],
            ]
            if rows <= 10**5:
                jobs.append(["suggest", csv, *goal, "--out", xlsx])
                jobs.append(["suggest", xlsx, *goal, "--out", Path(folder, f"{rows}.xlsx")])
            for job in jobs:
                took = timing.seconds(lambda job=job: python("-m", "whichnext", *job), 1)
                kinds = " to ".join(word.suffix for word in job if isinstance(word, Path))
                print(f"{job[0]:8} {kinds:20} {rows:9,} rows {took:6.2f} s", flush=True)


def beside(data, peer, script, repeats):
    compiled()
    files = [(data / f"concrete_{part}.csv").resolve() for part in ("measured", "rest")]
    job = ["suggest", files[0], "--maximize", "Strength", "--candidates", files[1], "-n", 5]
    ours = timing.seconds(lambda: python("-m", "whichnext", *job), 5)
    theirs = timing.seconds(lambda: python("-c", LOAD + script, *files), repeats)
    timing.compare("suggest on concrete, whole process", ours, peer, theirs)


def reading(rows, styles):
    """From a CSV file of nine columns to typed inputs with their roles."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pool.csv")
        for style in styles:
            python("-c", WRITE, path, rows, style)
            found = python("-c", READ, path).rstrip()
            print(f"{style:10} {path.stat().st_size / 2**20:4.0f} MB file {found}", flush=True)


STYLES = ("plain", "quoted", "semicolons")

if __name__ == "__main__":
    timing.main(
        __doc__,
        {
            "botorch": lambda data: beside(data, "BoTorch script", BOTORCH, 3),
            "classroom": lambda data: beside(data, "classroom recipe", CLASSROOM, 1),
            "commands": lambda _: commands([1000, 20_000, 10**6]),
            "reading-1m": lambda _: reading(10**6, STYLES),
            "reading-10m": lambda _: reading(10**7, STYLES),
        },
    )
