import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whichnext as wn
from whichnext.candidates.rows import Rows
from whichnext.candidates.source import Wanted
from whichnext.features.domain import Domain
from whichnext.strategies import Context, feasibility, pareto
from whichnext.strategies.context import Outcome
from whichnext.strategies.search import hypervolume
from whichnext.strategies.search.hypervolume import Hypervolume

SQUARE = wn.Space({"x": wn.Real(0, 1), "y": wn.Real(0, 1)})
CANDIDATES = pytest.mark.parametrize(
    "candidates", [SQUARE, SQUARE.sample(600)], ids=["space", "pool"]
)
MERITS = st.tuples(st.integers(0, 999), st.integers(1, 12), st.integers(1, 4)).map(
    lambda drawn: np.random.default_rng(drawn[0]).integers(0, 5, drawn[1:]).astype(float)
)


def play(learner, oracle, rounds, n=1):
    answers = []
    for _ in range(rounds):
        batch = learner.ask(n)
        answers += [oracle(**row) for row in batch.rows]
        learner.tell(batch.ids, answers[-n:])
    return answers


@given(MERITS)
def test_the_front_is_the_rows_that_nothing_beats(merit):
    beaten = [((merit >= row).all(1) & (merit > row).any(1)).any() for row in merit]
    assert sorted(pareto.front(merit)) == np.flatnonzero(~np.array(beaten)).tolist()


@given(MERITS)
def test_hypervolume_counts_the_dominated_cells(merit):
    cells = itertools.product(range(2, 5), repeat=merit.shape[1])
    count = sum((merit >= cell).all(axis=1).any() for cell in cells)
    assert pareto.hypervolume(merit, np.ones(merit.shape[1])) == count


def test_the_estimate_for_many_goals_is_near_the_exact_volume(monkeypatch):
    merit = np.random.default_rng(0).dirichlet(np.ones(5), 40) ** 0.5 * [1, 10, 100, 1, 1]
    exact = pareto.hypervolume(merit, np.zeros(5))
    monkeypatch.setattr(pareto, "EXACT_BOXES", 10)
    assert 0 < abs(pareto.hypervolume(merit, np.zeros(5)) / exact - 1) < 0.02


class Column:
    """A model whose mean is a column of X."""

    def __init__(self, column, deviation):
        self.column, self.deviation = column, deviation

    def predict(self, X, return_std):
        return X[:, self.column], np.full(len(X), self.deviation)


def shown(X, results, deviation, targets=(None, None, None), **limits):
    outcomes = tuple(
        Outcome(Column(at, deviation), None, y, None, target=target, **limits)
        for at, (y, target) in enumerate(zip(results.T, targets, strict=False))
    )
    rng = np.random.default_rng(0)
    return Context(Rows(X), X[:0], rng, Domain.of(X), outcomes, X[:0], results)


@pytest.mark.parametrize("targets", [(None, None), (None, 0.4), (None, None, None)])
def test_expected_gain_agrees_with_simulation(targets, monkeypatch):
    monkeypatch.setattr(hypervolume, "TURNS", ((0.1, 1.0),))
    monkeypatch.setattr(hypervolume, "TRIFLE", 0)
    rng = np.random.default_rng(0)
    results = rng.random((6, len(targets)))
    X = np.array([[0.8, 0.6, 0.7]])[:, : len(targets)]

    def merits(Y):
        return np.column_stack(
            [y if t is None else -np.abs(y - t) for y, t in zip(Y.T, targets, strict=True)]
        )

    known = merits(results)
    reference = known[pareto.front(known)].min(axis=0) - 0.1 * np.ptp(known, axis=0)
    # The gain is the share of a box that the new result dominates and no known one does.
    probes = rng.uniform(reference, 1.6, (400_000, len(targets)))
    drawn = merits(rng.normal(X, 0.2, probes.shape))
    gained = (drawn > probes).all(axis=1) & ~(known[:, None] > probes).all(axis=2).any(axis=0)
    score = Hypervolume().scorer(shown(X, results, 0.2, targets))(X)
    assert np.exp(score) == pytest.approx(gained.mean() * np.prod(1.6 - reference), rel=0.06)


def test_hopeless_rows_are_still_ranked():
    X = np.array([[0.4, 0.4], [0.3, 0.3], [-5, -5]])
    scores = Hypervolume().scorer(shown(X, np.array([[0, 1], [0.5, 0.5], [1, 0]]), 1e-4))(X)
    assert np.isfinite(scores).all()
    assert scores[0] > scores[1] > scores[2]


def trade_off(x, y):
    return {"yield": x, "cost": x**2 + 3 * (y - 0.3) ** 2}


@CANDIDATES
def test_batches_spread_along_the_front(candidates):
    learner = wn.Learner(candidates, {"yield": "maximize", "cost": "minimize"})
    merit = np.array([[r["yield"], -r["cost"]] for r in play(learner, trade_off, 6, 4)])
    assert pareto.hypervolume(merit, [0, -1]) > 0.93 * 2 / 3  # the whole front holds 2/3
    assert sorted(merit[pareto.front(merit), 0]) == sorted(
        learner.history.answers[i]["yield"] for i in learner.best()
    )


def test_eight_goals_are_served():
    corners = np.random.default_rng(0).random((8, 2))
    learner = wn.Learner(SQUARE, {f"g{i}": "minimize" for i in range(8)})
    rows = SQUARE.sample(40)
    learner.add(rows, np.linalg.norm(pl.DataFrame(rows).to_numpy()[:, None] - corners, axis=2))
    picks = pl.DataFrame(learner.ask(2).rows).to_numpy()
    assert (picks > corners.min(axis=0)).all()
    assert (picks < corners.max(axis=0)).all()


def test_each_goal_is_fitted_on_the_rows_that_have_it():
    learner = wn.Learner(SQUARE, {"yield": "maximize", "cost": "minimize"})
    rows = SQUARE.sample(12)
    halves = [
        {name: trade_off(**row)[name]}
        for row, name in zip(rows, ["yield", "cost"] * 6, strict=True)
    ]
    learner.add(rows, halves)
    assert learner.fitted("yield").ids.tolist() == [0, 2, 4, 6, 8, 10]
    assert learner.fitted("cost").ids.tolist() == [1, 3, 5, 7, 9, 11]
    assert np.isfinite(learner.ask(3).scores).all()  # though no row is complete


@CANDIDATES
@pytest.mark.parametrize("strategy", [None, "ei", "ucb", "thompson"])
def test_a_limit_on_another_result_is_respected(candidates, strategy):
    learner = wn.Learner(candidates, {"gain": "maximize"}, strategy=strategy, require="dirt <= 0.5")
    answers = play(learner, lambda x, y: {"gain": x + y, "dirt": x**2 + y**2}, 18)
    assert 0.95 < learner.history.answers[learner.best()[0]]["gain"] <= 1
    assert np.median([answer["dirt"] for answer in answers[9:]]) < 0.55


def test_the_search_heads_for_a_limit_that_nothing_has_met():
    learner = wn.Learner(SQUARE, {"gain": "maximize"}, require="miss <= 0.004")
    play(learner, lambda x, y: {"gain": x + y, "miss": (x - 0.1) ** 2 + (y - 0.2) ** 2}, 20)
    assert len(learner.best()) == 1


def test_the_weight_of_a_limit_is_its_chance():
    X = np.array([[0.0], [1.0], [9.0], [900.0]])
    context = shown(X, np.array([[0.0], [1.0]]), 1.0, low=-1.0, high=1.0)
    weights = feasibility.apply(context, *np.zeros((2, 0), dtype=bool)).weights()
    assert weights[:2] == pytest.approx([0.6827, 0.4772], abs=1e-4)
    assert 1e-100 > weights[2] > weights[3] > 0


@CANDIDATES
def test_a_value_is_matched_alone_and_beside_another_goal(candidates):
    def oracle(x, y):
        return {"pH": 4 + 5 * x + y, "cost": (y - 0.7) ** 2}

    alone = wn.Learner(candidates, "match=7.4")
    assert np.abs(np.array(play(alone, lambda x, y: oracle(x, y)["pH"], 12)) - 7.4).min() < 0.02
    both = wn.Learner(candidates, {"pH": "match=7.4", "cost": "minimize"})
    assert any(abs(r["pH"] - 7.4) < 0.1 and r["cost"] < 0.01 for r in play(both, oracle, 20))


@CANDIDATES
@pytest.mark.parametrize("strategy", [None, "ei", "ucb", "thompson"])
def test_the_search_does_not_keep_returning_to_where_runs_fail(candidates, strategy):
    def oracle(x, y):  # the lowest point lies deep in the failing region
        return "failed" if x > 0.6 else (x - 0.9) ** 2 + (y - 0.4) ** 2

    answers = play(wn.Learner(candidates, "minimize", strategy=strategy), oracle, 30)
    assert answers[10:].count("failed") <= 6  # 8 of random points would
    assert min(answer for answer in answers if answer != "failed") < 0.15  # 0.09 at the edge


@pytest.mark.parametrize("second", ["minimize", "regress", "limit"])
def test_the_search_leaves_a_region_where_one_result_is_never_given(second):
    def oracle(x, y):
        return {"a": x - (y - 0.5) ** 2, "b": np.nan if x > 0.7 else y + x**2 / 2}

    if second == "limit":
        learner = wn.Learner(SQUARE, {"a": "maximize"}, require="b <= 2")
    else:
        learner = wn.Learner(SQUARE, {"a": second.replace("min", "max"), "b": second})
    answers = play(learner, oracle, 25)
    assert sum(np.isnan(answer["b"]) for answer in answers[10:]) <= 6
    assert len(learner.fitted("a").ids) == 25


def test_old_rows_that_lack_a_result_do_not_repel_the_search():
    learner = wn.Learner(SQUARE, {"a": "maximize", "b": "minimize"})
    rows = sorted(SQUARE.sample(20), key=lambda row: row["x"])
    learner.add(rows, [{"a": r["x"], "b": r["y"] if r["x"] < 0.5 else None} for r in rows])
    assert learner.ask(1).rows[0]["x"] > 0.9


def test_failures_at_random_do_not_rule_out_the_optimum():
    rng = np.random.default_rng(0)

    def oracle(x, y):
        return "failed" if rng.random() < 0.3 else (x - 0.2) ** 2 + (y - 0.7) ** 2

    runs = [play(wn.Learner(SQUARE, "minimize", seed=seed), oracle, 20) for seed in range(11)]
    assert np.median([min(a for a in answers if a != "failed") for answers in runs]) < 1e-3


@CANDIDATES
def test_when_everything_has_failed_the_search_goes_elsewhere(candidates):
    learner = wn.Learner(candidates, "maximize")
    learner.add([{"x": x, "y": y} for x in (0.1, 0.5) for y in (0.1, 0.5, 0.9)], ["failed"] * 6)
    assert all(row["x"] > 0.7 for row in learner.ask(2).rows)


def test_a_cancelled_run_teaches_nothing():
    learner = wn.Learner(SQUARE, "maximize")
    play(learner, lambda x, y: x, 1, 4)
    ids, rng = learner.ask(2).ids, np.random.default_rng(0)
    offer = learner.source.offer(Wanted(1, ids[:0], {}, np.inf, ids[:0]), rng)
    learner.cancel(ids[:1])
    assert learner.context(offer, rng).weight is None
    learner.fail(ids[1:])
    assert learner.context(offer, rng).weight(learner.source.features(ids[1:])) < 0.5


def test_the_suzuki_campaign_has_its_front_and_goes_on_with_the_best_ligand(data):
    table = pl.read_csv(data / "optimise" / "olympus_suzuki_i.csv")
    ranges = {c.name: wn.Real(c.min(), c.max()) for c in table[:, 1:4]}
    space = wn.Space({"ligand": wn.Choice(sorted(set(table["ligand"])))} | ranges)
    learner = wn.Learner(space, {"yield": "maximize", "turnover": "maximize"})
    learner.add(table, table[:, 4:])
    assert table[learner.best(), 4:].rows() == [(98.7, 39.4), (92.8, 83.9), (43.4, 84.7)]
    assert "L3" in [row["ligand"] for row in learner.ask(4).rows]
