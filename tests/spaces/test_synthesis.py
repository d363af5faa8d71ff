import json

import numpy as np
import pandas as pd
import pytest

import whichnext as wn
from whichnext import Choice, Integer, Real, Space
from whichnext.candidates.source import Wanted
from whichnext.errors import ExhaustedError, InputError
from whichnext.strategies import Pointwise

NONE = np.empty(0, dtype=int)
REACTION = Space(
    {"temp": Real(20.0, 90.0), "passes": Integer(1, 8), "base": Choice(["KOAc", "CsOAc"])},
    constraints=["temp + 5 * passes <= 100"],
)


def cube(d, constraints=()):
    return Space({f"x{i}": Real(0, 1) for i in range(d)}, constraints)


def reaction(row):
    return (
        -(((row["temp"] - 85) / 20) ** 2) - (row["passes"] - 6) ** 2 / 9 + (row["base"] == "CsOAc")
    )


def play(learner, oracle, rounds, n=1):
    rows = []
    for _ in range(rounds):
        batch = learner.ask(n)
        learner.tell(batch.ids, [oracle(row) for row in batch.rows])
        rows += batch.rows
    return rows


def climb(space, score):
    rng = np.random.default_rng(0)
    offer = space.as_source().offer(Wanted(1, NONE, {}, np.inf, NONE), rng)
    position, value = offer.best(score, rng)
    assert value == pytest.approx(score(offer[position])[0])
    return offer[position][0]


def test_refinement_finds_the_floor_of_a_narrow_slanted_valley():
    R = np.linalg.qr(np.random.default_rng(1).normal(size=(6, 6)))[0] * np.logspace(0, 2, 6)
    peak = np.linspace(0.2, 0.8, 6)
    found = climb(cube(6), lambda X: -(((X - peak) @ R) ** 2).sum(axis=1))
    assert found == pytest.approx(peak, abs=1e-5)


def test_refinement_in_fifty_dimensions_reaches_bounds_exactly():
    peak = np.linspace(-0.2, 1.2, 50)
    found = climb(cube(50), lambda X: -((X - peak) ** 2).sum(axis=1))
    assert found == pytest.approx(peak.clip(0, 1), abs=1e-4)
    assert (found[0], found[-1]) == (0, 1)


@pytest.mark.parametrize("sign", ["==", "<="])
def test_refinement_slides_along_a_constraint(sign):
    peak = np.array([0.9, 0.6, 0.1, 0.05])
    found = climb(cube(4, f"x0 + x1 + x2 + x3 {sign} 1"), lambda X: -((X - peak) ** 2).sum(axis=1))
    assert found == pytest.approx([0.65, 0.35, 0, 0], abs=1e-5)  # its projection on the simplex


def test_refinement_searches_choices_and_integers():
    space = Space({f"c{i}": Choice(list("abcde")) for i in range(6)} | {"k": Integer(0, 999)})
    wanted = np.eye(5)[[0, 3, 1, 4, 2, 2]].ravel()
    found = climb(space, lambda X: X[:, :30] @ wanted - ((X[:, 30] - 617) / 500) ** 2)
    assert found.tolist() == [*wanted, 617]


def test_entropy_is_synthesised_at_the_class_boundary():
    def entropy(X):
        p = 1 / (1 + np.exp(-10 * (X[:, 0] - 0.3)))
        return -p * np.log(p) - (1 - p) * np.log1p(-p)

    assert climb(cube(1), entropy) == pytest.approx([0.3], abs=1e-5)


def test_a_search_ends_at_the_constrained_optimum_and_never_breaks_the_constraint():
    learner = wn.Learner(REACTION, "maximize")
    rows = play(learner, reaction, 10, 3)
    assert all(row["temp"] + 5 * row["passes"] <= 100 for row in rows)
    assert len({tuple(row.values()) for row in rows}) == 30
    assert max(map(reaction, rows)) > reaction({"temp": 75, "passes": 5, "base": "CsOAc"}) - 0.02


def test_the_first_point_is_allowed_where_the_centre_is_not():
    for constraint, allowed in [
        ("x0 + x1 <= 0.3", lambda row: row["x0"] + row["x1"] <= 0.3),
        (ring := lambda row: np.hypot(row["x0"] - 0.5, row["x1"] - 0.5) > 0.45, ring),
    ]:
        learner = wn.Learner(cube(2, constraint), "maximize")
        assert all(map(allowed, play(learner, lambda row: row["x0"], 4, 2)))


def test_the_first_batch_fills_the_space():
    X = pd.DataFrame(wn.Learner(cube(2), "regress").ask(16).rows).to_numpy()
    probes = np.random.default_rng(0).random((2000, 1, 2))
    assert np.linalg.norm(probes - X, axis=2).min(axis=1).mean() < 0.125  # random points give 0.14


def test_a_surrogate_is_learned_for_each_of_several_outputs():
    def truth(row):
        return {"lift": np.sin(5 * row["x0"]), "drag": row["x0"] * np.cos(4 * row["x1"])}

    learner = wn.Learner(cube(2), {"lift": "regress", "drag": "regress"})
    play(learner, truth, 6, 5)
    rows = cube(2).sample(200, seed=9)
    errors = learner.predict(rows) - pd.DataFrame(map(truth, rows)).to_numpy()
    assert np.sqrt((errors**2).mean(axis=0)).max() < 0.03


def test_a_class_boundary_is_traced():
    def side(row):
        return "above" if row["x1"] > 0.2 + 0.6 * row["x0"] ** 2 else "below"

    learner = wn.Learner(cube(2), "classify")
    late = play(learner, side, 10, 4)[20:]
    assert np.median([abs(row["x1"] - 0.2 - 0.6 * row["x0"] ** 2) for row in late]) < 0.08
    rows = cube(2).sample(500, seed=9)
    assert np.mean(learner.predict(rows) == np.array(list(map(side, rows)))) > 0.95


@pytest.mark.parametrize(
    ("space", "count"),
    [
        (Space({"k": Integer(1, 5), "c": Choice(["a", "b"])}, "k <= 4"), 8),
        (Space(dict.fromkeys("abcd", Integer(0, 500)), "a + b + c + d == 2"), 10),
        (cube(2, ["x0 + x1 == 1", "x0 == x1"]), 1),
    ],
)
def test_a_space_of_few_points_is_exhausted_cleanly(space, count):
    learner = wn.Learner(space, "maximize")
    rows = play(learner, lambda row: next(iter(row.values())), -(-count // 3), 3)
    assert len(rows) == len({tuple(row.values()) for row in rows}) == count
    with pytest.raises(ExhaustedError, match="No candidates are left"):
        learner.ask()


def test_a_corner_is_not_offered_twice_and_pending_points_repel():
    learner = wn.Learner(cube(2), "maximize")
    rows = play(learner, lambda row: row["x0"] + row["x1"], 10)
    rows += [learner.ask().rows[0] for _ in range(3)]
    assert {"x0": 1, "x1": 1} in rows
    assert len({tuple(row.values()) for row in rows}) == 13


def test_old_results_outside_the_bounds_teach_and_suggestions_stay_inside():
    learner = wn.Learner(Space({"x": Real(0, 1), "base": Choice(["new"])}), "maximize")
    x = np.array([-2, -1.5, -1, -0.5, 1.5, 2, 2.5, 3])
    learner.add(
        pd.DataFrame({"note": "", "base": ["new", "new", "new", "gone"] * 2, "x": x}), 2 * x
    )
    assert learner.predict([{"x": 0.5, "base": "new"}]) == pytest.approx([1], abs=0.2)
    assert all(0 <= row["x"] <= 1 and row["base"] == "new" for row in learner.ask(3).rows)


def test_inputs_that_never_varied_are_scaled_by_the_bounds():
    learner = wn.Learner(cube(2), "regress")
    learner.add([[x, 0.5] for x in np.linspace(0, 1, 8)], np.linspace(0, 4, 8))
    assert learner.predict([[1, 0.501]]) == pytest.approx([4], abs=0.1)


def test_the_values_really_used_replace_the_suggested_ones():
    learner = wn.Learner(REACTION, "maximize")
    batch = learner.ask(2)
    learner.tell(batch.ids, [1, 2], inputs=[{"temp": 95.5}, {"base": " csoac"}])
    used = [batch.rows[0] | {"temp": 95.5}, batch.rows[1] | {"base": "CsOAc"}]
    assert learner.source.rows(batch.ids) == used
    assert (learner.source.encode(used) == learner.fitted().X).all()
    learner.retract(batch.ids)
    assert learner.source.rows(batch.ids) == batch.rows


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"temp": "hot", "passes": 1, "base": "KOAc"}, "'temp'.*'hot' is not a number"),
        ({"temp": None, "passes": 1, "base": "KOAc"}, "empty cell"),
        ({"tmp": 30, "passes": 1, "base": "KOAc"}, "No input column 'temp'"),
    ],
)
def test_a_faulty_row_is_refused_whole(row, message):
    learner = wn.Learner(REACTION, "maximize")
    with pytest.raises(InputError, match=message):
        learner.add([row], [1])
    assert not learner.history.events


def test_fixed_settings_hold_for_one_batch():
    learner = wn.Learner(REACTION, "maximize")
    play(learner, reaction, 2, 4)
    rows = learner.ask(4, fix={"temp": "81.3", "base": "KOAc"}).rows
    assert {tuple(row.values()) for row in rows} == {(81.3, k, "KOAc") for k in (1, 2, 3)}
    assert learner.ask().rows[0]["temp"] != 81.3
    for fix, message in [
        ({"temp": 95}, "nearest value that it allows is 90"),
        ({"passes": 2.5}, "does not allow"),
        ({"base": "NaOH"}, "No choice 'NaOH'"),
        ({"temp": 90, "passes": 8}, "No point meets"),
    ]:
        with pytest.raises(InputError, match=message):
            learner.ask(fix=fix)


def test_replicates_teach_the_noise_level():
    learner, rng = wn.Learner(cube(1), "maximize"), np.random.default_rng(0)
    for _ in range(3):
        batch = learner.ask(4, replicates=4)
        assert len(set(batch.ids)) == 16
        assert len({row["x0"] for row in batch.rows}) == 4
        learner.tell(batch.ids, [np.sin(5 * row["x0"]) + rng.normal(0, 0.2) for row in batch.rows])
    low, high = learner.predict_interval(batch.rows[:1], 0.68)
    assert (high - low) / 2 == pytest.approx(0.2, rel=0.4)


def test_a_known_error_discounts_a_wild_result():
    x, y = np.linspace(0, 1, 9), np.linspace(0, 2, 9)
    y[4] = 6
    learner = wn.Learner(cube(1), "regress")
    learner.add(x[:, None], y, noise=np.where(y == 6, 10, 0.01))
    assert learner.predict([[0.5]]) == pytest.approx([1], abs=0.05)


def test_a_replayed_history_asks_for_the_same_points():
    learner, twin = (wn.Learner(REACTION, "minimize", seed=3) for _ in range(2))
    play(learner, reaction, 3, 3)
    twin.replay(json.loads(json.dumps(learner.history.events)))
    assert twin.ask(2).rows == learner.ask(2).rows


class Flat(Pointwise):
    def score(self, model, X):
        return np.ones(len(X))


def test_costs_steer_the_search_and_bound_the_spending():
    learner = wn.Learner(cube(1), "maximize", strategy=Flat(), costs="1 + 9 * x0", budget=12)
    learner.add([[0.4], [0.5]], [1, 2])
    assert learner.ask().rows == [{"x0": 0}]
    with pytest.raises(ExhaustedError, match="budget"):
        play(learner, lambda row: 1.0, 20)
    assert 11 <= learner.spent <= 12


def test_a_pipeline_is_given_named_columns():
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import BayesianRidge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    encode = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["base"]), remainder="passthrough"
    )
    learner = wn.Learner(REACTION, "maximize", model=make_pipeline(encode, BayesianRidge()))
    rows = REACTION.sample(12)
    learner.add(rows, [row["passes"] - row["temp"] / 10 + (row["base"] == "KOAc") for row in rows])
    assert learner.ask().rows == [{"temp": 20, "passes": 8, "base": "KOAc"}]
