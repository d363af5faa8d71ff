import io
import json
import runpy
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier

import whichnext as wn
from whichnext.cli import main
from whichnext.errors import InputError
from whichnext.strategies import Pointwise

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 2))
CLASSES = np.where(X.sum(axis=1) > 0, "up", "down")
BOWL = -((X - 0.5) ** 2).sum(axis=1)
EXAMPLES = Path(__file__).parents[2] / "examples"


def compare(*args, **options):
    return wn.compare(*args, **{"workers": 1, "repeats": 2, "budget": 12} | options)


class Spy(wn.Learner):
    made: ClassVar = []

    def __init__(self, candidates, goal, seed):
        super().__init__(candidates, goal, "linear", "random", seed)
        self.pool, self.examined = candidates, None
        self.made.append(self)

    def predict(self, X):
        self.examined = X
        return super().predict(X)


@pytest.fixture
def spies():
    Spy.made.clear()
    return Spy.made


class MostCertain(Pointwise):
    def score(self, model, X):
        return model.predict_proba(X).max(axis=1)


def test_a_good_strategy_is_better_and_a_users_bad_one_worse():
    strategies, options = (
        ["margin", MostCertain()],
        {"repeats": 12, "budget": 99, "batch": [5, 10], "start": 30},
    )
    rows = np.random.default_rng(1).normal(size=(1000, 5))
    result = compare(rows, rows.sum(axis=1) > 0, "classify", strategies, "logistic", **options)
    good, bad = result.differences["margin"], result.differences["MostCertain"]
    assert (good.verdict, bad.verdict) == ("better", "worse")
    assert result.labels.tolist() == [30, *range(35, 99, 10), 99]
    assert good.saved > 0 > bad.saved
    assert result.findings()[-1] == "margin leads, ahead of MostCertain by more than noise."


def test_chance_against_chance_is_within_noise():
    def other(candidates, goal, seed):
        return wn.Learner(candidates, goal, strategy="random", seed=seed + 1)

    result = compare(X, BOWL, "maximize", "random", learners={"other": other}, repeats=10)
    assert "within noise" in result.findings()[0]


def test_starts_are_shared_and_repeats_differ():
    curves = compare(X, BOWL, "maximize", "ucb", "linear", repeats=4).curves["best"]
    assert (curves["ucb"][:, 0] == curves["random"][:, 0]).all()
    assert len(set(curves["ucb"][:, 0])) > 1


def test_no_held_out_row_or_copy_of_one_reaches_a_learner(spies):
    frame = pl.DataFrame({"name": np.arange(120), "a": np.repeat(X[:40, 0], 3)})
    encoding = wn.Encoding(ignore=["name"])
    options = {"learners": {"spy": Spy}, "encoding": encoding, "repeats": 3}
    compare(frame, np.repeat(BOWL[:40], 3), "regress", "random", "linear", **options)
    assert len(spies) == 3
    for spy in spies:
        assert (len(spy.pool), len(spy.examined)) == (82, 36)
        assert not set(spy.pool["a"]) & set(spy.examined["a"])


def test_a_rare_class_is_held_out_in_proportion(spies):
    rare = X[:, 0] >= np.sort(X[:, 0])[-10]
    compare(X, rare, "classify", "random", "logistic", learners={"spy": Spy}, repeats=4)
    assert [np.isin(spy.examined[:, 0], X[rare, 0]).sum() for spy in spies] == [3] * 4


@pytest.mark.parametrize("given", ["name", "series", "frame"])
def test_the_answers_are_never_an_input(given, spies):
    frame = pd.DataFrame({"a": X[:, 0], "depth": BOWL}, index=np.arange(200)[::-1])
    answers = {"name": "depth", "series": frame["depth"], "frame": frame[["depth"]]}[given]
    compare(frame, answers, "regress", "random", "linear", learners={"spy": Spy})
    assert list(spies[0].pool.columns) == ["a"]
    told = [spies[0].history.answers[i].popitem()[1] for i in range(3)]
    assert told == frame.loc[spies[0].pool.index[:3], "depth"].tolist()


def test_each_model_has_its_own_baseline():
    models = {"near": KNeighborsClassifier(1), "line": "logistic"}
    result = compare(sparse.csr_matrix(X), CLASSES, "classify", "margin", models, batch=5)
    assert result.baselines == {"margin, near": "random, near", "margin, line": "random, line"}


def test_names_may_be_joined_by_commas():
    result = compare(X, BOWL, "maximize", "ei:xi=0,incumbent=mean,ucb:kappa=3, pi", budget=4)
    assert list(result.baselines) == ["ei:xi=0,incumbent=mean", "ucb:kappa=3", "pi"]


def test_minimising_mirrors_maximising():
    up, down = (
        compare(X, s * BOWL, g, "ucb", "linear") for s, g in ((1, "maximize"), (-1, "minimize"))
    )
    assert np.allclose(up.curves["best"]["ucb"], -down.curves["best"]["ucb"])
    assert np.allclose(up.curves["regret"]["ucb"], down.curves["regret"]["ucb"])
    assert up.differences["ucb"].gain == pytest.approx(down.differences["ucb"].gain)


@pytest.mark.parametrize(
    ("answers", "goal", "metric", "final"),
    [
        (BOWL, "maximize", "top-found", 1),
        (BOWL, "match=-1", "best", np.abs(BOWL[:14] + 1).min()),
        (CLASSES, "find=up", "found", 1),
        ({"p": BOWL, "q": X[:, 0]}, {"p": "maximize", "q": "minimize"}, "hypervolume", 1),
    ],
)
def test_a_search_of_the_whole_pool_finds_everything(answers, goal, metric, final):
    answers = {k: v[:14] for k, v in answers.items()} if isinstance(goal, dict) else answers[:14]
    result = compare(X[:14], answers, goal, budget=99, batch=6, repeats=1)
    assert result.labels[-1] == 14
    for curves in result.curves[metric].values():
        assert curves[0, -1] == pytest.approx(final)


def test_failed_and_off_limits_runs_are_no_result_and_empty_rows_are_left_out():
    answers = {"gain": [None, "failed", *range(2, 14)], "dirt": [0, 0, *[0] * 10, 5, 5]}
    goal = {"gain": "maximize"}
    answers["dirt"][0] = None
    result = compare(X[:14], answers, goal, require="dirt <= 1", budget=13, batch=5, repeats=1)
    assert result.curves["best"]["default"][0, -1] == 11
    assert "13 rows (1 without an answer left out)" in result.protocol


def test_several_outputs_are_judged_by_r2():
    goal = {"p": "regress", "q": "regress"}
    result = compare(X, X * [1, 1000], goal, "random", "linear", batch=6)
    assert list(result.curves) == ["r2"]
    assert result.curves["r2"]["random"][:, -1].min() > 0.99


def test_a_function_over_a_space():
    seen = []

    def bowl(row, repeat):
        seen.append((repeat, row["x"]))
        return (row["x"] - 0.1 * repeat) ** 2

    space = wn.Space({"x": wn.Real(-1.0, 1.0)})
    result = compare(space, bowl, "minimize", optimum=0, start=3)
    regret = result.curves["regret"]
    assert regret["default"][:, -1].max() < 1e-3
    assert np.allclose(regret["random"], result.curves["best"]["random"])
    assert seen[:3] == seen[12:15] != seen[24:27]
    line = compare(space, lambda row: 2 * row["x"], "regress", "random", "linear", batch=6)
    assert line.curves["rmse"]["random"][:, -1].max() < 0.05


def test_processes_change_nothing_and_progress_is_told():
    calls = []
    one = compare(X, BOWL, "maximize", "ucb", "linear")
    two = compare(
        X, BOWL, "maximize", "ucb", "linear", workers=2, progress=lambda *a: calls.append(a)
    )
    assert one.curve_table().equals(two.curve_table())
    assert calls == [(1, 4), (2, 4), (3, 4), (4, 4)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"metrics": "rmse"}, "accuracy"),
        ({"start": 12}, "leaves nothing"),
        ({"repeats": 0}, "repeats"),
        ({"test": 1.5}, "share of rows"),
        ({"strategies": "ei"}, "not for classifying"),
        ({"answers": ["up"] * 200}, "nothing to learn"),
        ({"answers": ["up", "down"] + [None] * 198}, "Only 2 of the 200"),
        ({"answers": CLASSES[:5]}, "5 values"),
        ({"answers": "class"}, "frame"),
        ({"goal": "find=sideways"}, "sideways"),
        ({"learners": {"random": Spy}}, "name of its own"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        compare(**{"candidates": X, "answers": CLASSES, "goal": "classify"} | change)


def test_the_command(tmp_path, capsys):
    file, page, table, curves = (tmp_path / n for n in ("in.csv", "a.html", "a.csv", "b.csv"))
    pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "depth": BOWL}).write_csv(file)
    base = f"compare {file} --maximize depth --strategy ucb --model linear --labels 8 --workers 1"
    assert main(f"{base} --repeats 5 --out {page} --out {table} --curves {curves}".split()) == 0
    assert "labels saved" in capsys.readouterr().out
    assert page.read_text().count("<svg") == 3
    expected = compare(X, BOWL, "maximize", "ucb", "linear", repeats=5, budget=8).summary()
    assert pl.read_csv(table)["area"].to_list() == pytest.approx(expected["area"].to_list())
    assert set(pl.read_csv(curves)["metric"]) == {"best", "regret", "top-found"}
    assert main(f"{base} --repeats 1 --format json".split()) == 0
    assert json.loads(capsys.readouterr().out)[0]["verdict"] == "too few repeats"
    assert main(f"{base} --repeats 1 --format csv".split()) == 0
    assert pl.read_csv(io.StringIO(capsys.readouterr().out))["strategy"].to_list() == [
        "ucb",
        "random",
    ]
    before = file.read_bytes()
    for bad in (f"--out {file}", f"--out {tmp_path}/a.pdf", "--cost a"):
        assert main(f"{base} {bad}".split()) == 2
    assert file.read_bytes() == before


def test_two_gaussians():
    accuracy = runpy.run_path(str(EXAMPLES / "two_gaussians.py"))["true_accuracy"]
    chosen, drawn = accuracy("margin", 30, 20), accuracy("random", 30, 100)
    assert (chosen, drawn) == pytest.approx((0.976, 0.971), abs=0.002)


def test_no_strategy_leads_where_all_are_behind_random_choice():
    rows = np.random.default_rng(1).normal(size=(400, 5))
    strategies = {"one": MostCertain(), "other": MostCertain()}
    options = {"repeats": 5, "budget": 60, "batch": 25}
    result = compare(rows, rows.sum(axis=1) > 0, "classify", strategies, "logistic", **options)
    assert result.differences["one"].gain < 0
    assert "lead" not in repr(result)
    assert result.plot()._repr_png_().startswith(b"\x89PNG")


def test_the_plot_is_saved_as_a_picture(tmp_path):
    rows = np.arange(20.0)[:, None]
    result = wn.compare(rows, rows[:, 0], "maximize", budget=4, repeats=1, workers=1)
    for name, start in (("a.png", b"\x89PNG"), ("a.svg", b"<svg")):
        result.save(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
