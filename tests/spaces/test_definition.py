import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from whichnext import Choice, Integer, Learner, Real, Space
from whichnext.candidates.source import Wanted
from whichnext.errors import InputError

EXAMPLE = Path(__file__).parents[2] / "examples" / "space.toml"


def matrix(rows):
    return np.array([list(row.values()) for row in rows], dtype=float)


def parts(count, **options):
    names = [f"p{i}" for i in range(count)]
    return {name: Real(0, 1, **options) for name in names}, " + ".join(names) + " == 1"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Real(2, 1), "above high"),
        (lambda: Real(0, 1, log=True), "above 0"),
        (lambda: Real(0, np.inf), "must be a number"),
        (lambda: Real(0, np.nan), "must be a number"),
        (lambda: Real(0, 1, step=2), "step must be"),
        (lambda: Integer(0, 1.5), "whole number"),
        (lambda: Choice("ab"), "as a list"),
        (lambda: Choice([]), "one or more"),
        (lambda: Choice([1, 1.0]), "each once"),
        (lambda: Choice([(1, 2)]), "text or a finite number"),
        (lambda: Space({}), "from 1 to"),
        (lambda: Space({"a": (0, 1)}), "Real, Integer or Choice"),
        (lambda: Space({"a": Real(0, 1)}, ["a <= 1"] * 201), "up to 200"),
    ],
)
def test_malformed_spaces_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    ("variable", "constraints", "culprit"),
    [
        (Real(0, 1), ["a <= 0.9", "a + b >= 3", "b >= 0"], r"a \+ b >= 3"),
        (Real(0, 1), ["a + b <= 0.5", "a <= 1", "a + b >= 0.6"], r"a \+ b >= 0.6"),
        (Integer(0, 1000), ["2*a + 2*b == 101"], "== 101"),
        (Integer(0, 3), ["a + b < 0"], "< 0"),
        (Real(0, 1), [lambda row: row["a"] > 2], "lambda"),
    ],
)
def test_an_impossible_space_names_the_constraint(variable, constraints, culprit):
    with pytest.raises(InputError, match=f"No point meets the constraint '[^']*{culprit}"):
        Space({"a": variable, "b": variable}, constraints)


def test_a_step_of_a_tenth_from_8_reaches_9_8_in_tidy_numbers():
    values = {row["pH"] for row in Space({"pH": Real(8, 9.8, step=0.1)}).sample(19)}
    assert values == {float(f"{tenths / 10:.1f}") for tenths in range(80, 99)}
    assert {row["x"] for row in Space({"x": Real(0, 1, step=0.3)}).sample(9)} == {0, 0.3, 0.6, 0.9}


def test_samples_are_even_on_each_variables_own_scale():
    space = Space({"x": Real(1e-4, 1, log=True), "k": Integer(1, 4), "c": Choice([1, 2, 50, 99])})
    x, k, c = matrix(space.sample(400)).T
    assert np.histogram(np.log10(x), 4, (-4, 0))[0].tolist() == [100] * 4
    assert np.unique(k, return_counts=True)[1].tolist() == [100] * 4
    assert np.unique(c, return_counts=True)[1].tolist() == [100] * 4
    assert space.sample(3, seed=1) == space.sample(3, seed=1) != space.sample(3, seed=2)
    assert type(space.sample(1)[0]["k"]) is type(space.sample(1)[0]["c"]) is int


@pytest.mark.parametrize("count", [3, 7, 30])
def test_a_mixture_is_sampled_uniformly(count):
    P = matrix(Space(*parts(count)).sample(1000))
    assert np.abs(P.sum(axis=1) - 1).max() < 1e-12
    for column in P.T[:: count // 3]:
        assert stats.kstest(column, stats.beta(1, count - 1).cdf).statistic < 0.07


def test_a_thin_slab_is_crossed():
    variables, _ = parts(6)
    P = matrix(Space(variables, "0.999 <= p0 + p1 + p2 + p3 + p4 + p5 <= 1.001").sample(1000))
    assert np.abs(P.sum(axis=1) - 1).max() <= 0.001
    assert stats.kstest(P[:, 2], stats.beta(1, 5).cdf).statistic < 0.1


def test_a_vast_grid_is_not_enumerated():
    P = matrix(Space(*parts(20, step=0.01)).sample(300))
    assert (np.rint(P * 100).sum(axis=1) == 100).all()
    assert (P.round(2) == P).all()
    assert len(np.unique(P, axis=0)) == 300


def test_a_needle_among_integers_is_found():
    variables = dict.fromkeys("abc", Integer(0, 10_000))
    rows = Space(variables, ["9973*a + 7919*b + 104729*c == 1318887"]).sample(1)
    assert matrix(rows) @ [9973, 7919, 104729] == 1318887


VARIABLES = st.sampled_from(
    [
        Real(-1, 3),
        Real(0.01, 10, log=True),
        Real(0, 2, step=0.1),
        Real(0.25, 40, step=0.25, log=True),
        Integer(-3, 30),
        Integer(0, 20, step=5),
        Choice([1, 2, 4, 16]),
    ]
)


def on_grid(variable, value):
    if isinstance(variable, Choice):
        return value in variable.values
    steps = (value - variable.low) / variable.step if variable.step else 0
    return variable.low <= value <= variable.high and abs(steps - round(steps)) < 1e-9


@settings(max_examples=40)
@given(st.lists(VARIABLES, min_size=2, max_size=5), st.integers(0, 999))
def test_every_offer_and_refinement_is_allowed_after_rounding(kinds, seed):
    rng = np.random.default_rng(seed)
    variables = {f"v{i}": kind for i, kind in enumerate(kinds)}
    witness = matrix(Space(variables).sample(1, seed))[0]  # so that the space is not empty
    A = rng.choice([-2, -1, 1, 1, 3], (rng.integers(1, 3), len(kinds)))
    signs = rng.choice(["<=", "=="], len(A), p=[0.6, 0.4])
    sides = [" + ".join(f"{w} * {v}" for w, v in zip(a, variables, strict=True)) for a in A]
    bounds = (A @ witness).tolist()
    source = Space(
        variables, list(map("{} {} {}".format, sides, signs, bounds, strict=True))
    ).as_source()
    none = np.empty(0, dtype=int)
    offer = source.offer(Wanted(1, none, {}, np.inf, none), rng)
    slope = rng.normal(size=len(kinds))
    offer.best(lambda X: X @ slope, rng)
    columns = source.claim(offer, np.arange(len(offer)))[1]["columns"]
    assert all(on_grid(variables[name], v) for name in variables for v in columns[name])
    excess = np.array(list(columns.values())).T @ A.T - bounds
    assert np.where(signs == "==", np.abs(excess), excess).max() < 1e-9


def test_the_example_survives_json():
    space = Space.from_toml(EXAMPLE)
    again = Space.from_plain(json.loads(json.dumps(space.to_plain())))
    assert again == space
    assert again.sample(5) == space.sample(5)
    with pytest.raises(InputError, match="cannot be saved"):
        Space({"a": Real(0, 1)}, lambda row: True).to_plain()


HEAD = "# b and a + b >= 9\n[variables]\na = { low = 0, high = 1 }\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "b = { low = 2, high = 1 }", "line 4: The variable 'b': low"),
        (HEAD + "b = { low = 0, hihg = 1 }", "line 4: .*Did you mean 'high'"),
        (HEAD + "b = [0, 1]", "line 4: .*Write it like"),
        (HEAD + "\n[variables.b]\nlow = 0", "line 5: .*Give 'high'"),
        (HEAD + "b = { low = 0 high = 1 }", "not valid TOML.*line 4"),
        ('constraints = [\n"a <= 1",\n"a >= 9",\n]\n' + HEAD, "line 3: No point"),
        (HEAD + 'constraints = ["a + z <= 1"]', "line 4: .*No variable 'z'"),
        (HEAD + '[variables.b]\nvalues = [1]\nconstraints = ["a<1"]', "top of the file"),
        ("a = { low = 0, high = 1 }", r"line 1: .*under \[variables\]"),
        ("constraints = [3]\n" + HEAD, "line 1: A constraint is text"),
        ("a = " + "[" * 5000, "too deeply"),
        ("#" * 300_000, "too long"),
        ("", "from 1 to"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_faulty_file_is_refused_by_line(tmp_path, text, message):
    (tmp_path / "space.toml").write_text(text)
    with pytest.raises(InputError, match=f"space.toml.*{message}"):
        Space.from_toml(tmp_path / "space.toml")


def test_bounds_may_be_numpy_numbers():
    assert Real(np.float32(0.5), np.int64(2)) == Real(0.5, 2)


def test_pandas_rows_are_matched_by_name():
    pd = pytest.importorskip("pandas")
    learner = Learner(Space({"a": Real(0, 9), "b": Real(0, 9)}), "maximize")
    ids = learner.add([pd.Series({"b": 1.0, "a": 2.0})], [0])
    assert learner.source.rows(ids) == [{"a": 2, "b": 1}]


def test_a_point_on_a_bound_lies_exactly_on_it():
    space = Space({f"x{i}": Real(0.1 * i, 32.2 + i) for i in range(6)})
    learner = Learner(space, "maximize")
    rows = space.sample(20)
    learner.add(rows, [row["x0"] - row["x1"] + row["x2"] - row["x3"] for row in rows])
    gaps = np.array(
        [
            min(row[name] - variable.low, variable.high - row[name])
            for row in learner.ask(6).rows
            for name, variable in space.variables.items()
        ]
    )
    assert (gaps == 0).any()
    assert not ((gaps != 0) & (gaps < 1e-11)).any()
