"""Ranges proposed from a sheet."""

import numpy as np
import polars as pl
import pytest

import whichnext as wn
from whichnext.study.serving.proposing import propose


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([8.0, 8.3, 9.8, 9.1], {"type": "real", "low": 8, "high": 9.8, "step": 0.1}),
        ([100.0, 125, 150, 250], {"type": "integer", "step": 25}),
        ([40.0, 60, 80], {"step": 10}),
        ([0.001, 0.01, 0.1, 1.0], {"log": True, "step": None}),
        ([0.123456789, 0.9, 0.5], {"log": False, "step": None}),
        ([7.0, 7.0], {"low": 7, "high": 7}),
        (["b", "a", "b"], {"values": ["a", "b"]}),
    ],
)
def test_a_column_gets_the_range_and_step_of_its_values(values, expected):
    space = propose(pl.DataFrame({"x": values}))
    assert space["variables"]["x"].items() >= expected.items()
    assert len(wn.Space.from_plain(space).sample(2)) == 2


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [0, 3, 1, 4, 2]])
def test_a_mixtures_total_is_found_among_other_columns_though_its_parts_were_rounded(order):
    rng = np.random.default_rng(0)
    parts = (100 * rng.dirichlet([2, 2, 2], 25)).round(1)
    names = ["oil (%)", "water", "wax", "temp", "trace"]
    table = np.c_[parts, rng.integers(20, 90, 25), rng.uniform(0, 0.05, 25)]
    space = propose(pl.DataFrame(table, names, orient="row")[:, order])
    assert space["constraints"] == ["`oil (%)` + water + wax == 100"]
    assert propose(pl.DataFrame(table[:, 1:], orient="row"))["constraints"] == []


def test_a_sum_that_the_runs_nearly_kept_to_rules_out_the_corners_and_no_run():
    rng = np.random.default_rng(0)
    cement, water = rng.uniform(100, 500, 200).round(), rng.uniform(120, 340, 200).round()
    sand = 1500 - cement - water + rng.integers(-40, 41, 200)
    runs = pl.DataFrame({"cement": cement, "water": water, "sand": sand, "age": rng.random(200)})
    assert propose(runs)["constraints"] == ["1460 <= cement + water + sand <= 1540"]


def test_unrelated_columns_get_no_rule():
    rng = np.random.default_rng(0)
    tables = [pl.DataFrame(rng.random((rows, 6)), orient="row") for rows in [16, 30, 200] * 10]
    assert not any(propose(table)["constraints"] for table in tables)
