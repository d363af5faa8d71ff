import numpy as np
import polars as pl
import pytest

from whichnext.errors import InputError
from whichnext.sheets.job import Aim, Columns
from whichnext.sheets.opening import read_sheet

N, MEASURED = 24, 16
rng = np.random.default_rng(0)
BASE = {"a": rng.random(N).round(3), "y": [*rng.random(MEASURED), *[None] * (N - MEASURED)]}


def sheet(columns, kind="maximize", candidates=None, **given):
    data = pl.DataFrame(columns, strict=False).write_csv().encode()
    if candidates is not None:
        candidates = pl.DataFrame(candidates).write_csv().encode()
    return read_sheet(data, Aim({"y": kind}), Columns(**given), candidates=candidates)


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("", range(N), "id"),
        ("Unnamed: 0", rng.permutation(N), "id"),
        ("Versuch", range(1, N + 1), "id"),
        ("Run No.", range(100, 100 + 3 * N, 3), "id"),
        ("SampleID", [f"S{i // 3}" for i in range(N)], "id"),
        ("vial", [f"{i + 7:03}" for i in range(N)], "id"),
        ("formulation", [f"F-{i}" for i in range(N)], "id"),
        ("Sample", [f"{i // 3 + 1}.{i % 3 + 1}" for i in range(N)], "id"),
        ("Sample", [f"{i}{'b' * (i % 7 == 0)}" for i in range(N)], "id"),
        ("lot_number", rng.integers(10**5, 10**6, N), "id"),
        ("Experiment ID", [f"2026-03-{i + 1:02}" for i in range(N)], "id"),
        ("replicate", [1, 2, 3] * 8, "id"),
        ("photo", [f"{i}.png" for i in range(N)], "id"),
        ("Notes", ["fine", "cloudy", None] * 8, "notes"),
        ("seen", ["it boiled over at the end", *[None] * (N - 1)], "notes"),
        ("purity", [*range(MEASURED), *["n/a"] * (N - MEASURED)], "result"),
        ("measured on", [*["03/04/2026"] * MEASURED, *[None] * (N - MEASURED)], "result"),
        ("status", ["done"] * MEASURED + ["planned"] * (N - MEASURED), "result"),
        ("purity", [*range(MEASURED), "failed", "pending", *[None] * 6], "result"),
        ("rate", [*range(MEASURED), *["#DIV/0!"] * (N - MEASURED)], "result"),
        ("spare", [None] * N, "empty"),
        ("n_carbons", range(1, N + 1), "number"),
        ("solvent", ["oil"] * MEASURED + ["water"] * (N - MEASURED), "category"),
        ("temperature", range(20, 20 + N), "number"),
        ("dose", range(1, N + 1), "number"),
        ("Age (days)", range(N), "number"),
        ("stirring", range(100, 100 + 10 * N, 10), "number"),
        ("run time", rng.permutation(N), "number"),
        ("refractive index", rng.random(N), "number"),
        ("NO", rng.random(N), "number"),
        ("order", [1, 2, 3] * 8, "number"),
        ("batch", list("ABC") * 8, "category"),
        ("catalyst_id", [3, 17, 40] * 8, "category"),
        ("additive", ["None", "NA", "salt"] * 8, "category"),
        ("made", [f"2026-03-{i + 1:02}" for i in range(N)], "date"),
        ("review", [f"this is the {'very ' * i}best of them" for i in range(N)], "text"),
    ],
)
def test_each_column_gets_its_role(name, cells, role):
    found = sheet({name: list(cells), **BASE})
    assert next(iter(found.roles.values())) == role
    assert found.inputs.width == 1 + (role in ("number", "category", "date", "text"))


@pytest.mark.parametrize(
    ("measured", "untried", "role"),
    [
        (range(1, 17), [0] * 8, "result"),  # a formula on the goal
        (range(16), [3, 4, *[None] * 6], "result"),
        ([0, 1] * 8, [0] * 8, "number"),
        (range(16), [3, 4] * 4, "number"),
    ],
)
def test_a_column_after_the_goal_is_a_result_while_untried_rows_wait(measured, untried, role):
    assert sheet({**BASE, "b": [*measured, *untried]}).roles["b"] == role


def test_candidates_may_lack_the_record_of_a_run_but_no_input():
    record = {"date": ["2026-03-04", "2026-03-05"], "Operator": ["x", "z"]}
    found = sheet({**record, "a": [1, 3], "y": [1, 2]}, candidates={"a": [2]})
    assert found.named("result") == list(record)
    for first in ({"name": ["p", "q"]}, {"c": [3, 4]}):
        columns = {**first, "y": [1, 2], "a": [1, 3], "b": [5, 9]}
        with pytest.raises(InputError, match="has 'b', but not"):
            sheet(columns, candidates={"a": [2, 4], **first})


def test_codes_are_ids_in_a_small_file_too():
    columns = {"paint": [f"F-{i}" for i in range(6)], "a": [2, 7] * 3, "y": [1, None] * 3}
    assert sheet(columns).roles["paint"] == "id"


def test_the_only_input_is_an_input_whatever_it_is_called():
    assert sheet({"run": range(N), "y": BASE["y"]}).roles["run"] == "number"


def test_the_user_overrules_and_one_line_tells():
    columns = {"run": range(N), "mode": [1, 2] * 12, "b": range(N), **BASE}
    found = sheet(columns, use=["RUN"], category=["mode"], ignore=["a,b"])
    assert found.notes == [
        "Inputs: run (number); mode (category). Read: y (goal). "
        "Kept out of the model: b, a (ignored)."
    ]
    with pytest.raises(InputError, match="Did you mean 'mode'"):
        sheet(columns, ignore=["mod"])
    with pytest.raises(InputError, match="cannot be both goal and ignored"):
        sheet(columns, ignore=["y"])


def test_one_slip_never_makes_categories_of_numbers():
    with pytest.raises(InputError, match=r"row 3, column 'b': '4O.2'.*--category"):
        sheet({"b": ["10", "4O.2", *["20"] * (N - 2)], **BASE})


def test_a_lone_candidate_with_an_empty_cell_does_not_cost_an_input():
    assert sheet({"a": [1, 2, 5], "b": [4, 2, None], "y": [1, 2, None]}).roles["b"] == "number"


def test_categories_are_joined_across_case_spaces_and_files():
    found = sheet({"s": ["Water", "Water", " oil"], "y": [1, 2, 3]}, candidates={"S ": ["WATER"]})
    assert found.inputs["s"].to_list() == ["Water", "Water", "Water", "oil"]
    assert found.cells["s"][0] == "WATER"


def test_two_files_are_matched_by_name_and_must_share_their_inputs():
    measured = {"a": [1, 3], "b": [5, 9], "y": [1, 2], "slump": [7, 8]}
    found = sheet(measured, candidates={"y": ["junk"], "b": [6], "a": [2]})
    assert found.inputs.rows() == [(2, 6), (1, 5), (3, 9)]
    assert found.roles["slump"] == "result"
    with pytest.raises(InputError, match="has 'b', but not"):
        sheet(measured, candidates={"a": [2]})
    with pytest.raises(InputError, match="may be a fraction"):
        sheet({"a": ["45%", "60%"], "y": [1, 2]}, candidates={"a": [0.5]})


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["1", "1.0", "2", "NA", None], [1, 1, 2, None, None]),
        (["None", "NA", "mild", "?", None], ["None", "NA", "mild", None, None]),
        (["None", "NA", "mild", "mild", "MILD"], ["None", None, "mild", "mild", "mild"]),
        (["+", "-", "n/a", "pending", None], ["+", "-", None, None, None]),
        (["01", "02", "-", "01", None], ["01", "02", None, "01", None]),
    ],
)
def test_classes_and_marks_for_no_answer(cells, classes):
    found = sheet({"a": [5, 3, 8, 1, 9], "y": cells}, "classify")
    assert found.results.values["y"].to_list() == classes


def test_goal_cells_say_answered_pending_failed_or_untried():
    results = sheet({"a": [5, 3, 8, 1, 9], "y": ["0", " Pending", "FAILED", "-", None]}).results
    masks = [results.answered, results.pending, results.failed, results.untried]
    assert [np.flatnonzero(mask).tolist() for mask in masks] == [[0], [1], [2], [3, 4]]


def answered(header, **own):
    """Twelve answered rows. The goal is y, and each other column holds unrelated numbers."""
    columns = {name: rng.uniform(1, 9, 12).round(2) for name in header.split(",")}
    return columns | {name: make(columns) for name, make in own.items()}


@pytest.mark.parametrize(
    ("header", "results"),
    [
        ("a,b,y,Conversion (%),y_sd", "Conversion (%),y_sd"),
        ("a,b,y,purity,c", "purity"),
        ("a,run_notes,b,y,c,d,e", "b,c,d,e"),
        # One sign alone costs no input.
        ("a,b,y,c,d", ""),
        ("a,y,b,c", ""),
        ("a,b,y,ionic strength", ""),
        ("a,b,y,feed purity", ""),
        ("a,b,purity,y", ""),
        ("y,purity,a,b", ""),
        ("a,y,purity,b,c", ""),
    ],
)
def test_other_results_are_told_by_place_and_name_where_every_row_is_answered(header, results):
    assert ",".join(sheet(answered(header)).named("result")) == results


@pytest.mark.parametrize(
    ("header", "name", "role"),
    [("a,b,y,c", "c", "result"), ("a,mass,b,y", "mass", "result"), ("a,b,y", "b", "number")],
)
@pytest.mark.parametrize("sign", ["multiple", "failed"])
def test_a_results_cells_count_with_its_place_or_name(header, name, role, sign):
    columns = answered(header)
    if sign == "multiple":
        columns[name] = (columns["y"] * 2.5).round(2)
    else:
        columns |= {name: [None, *columns[name][1:]], "y": ["failed", *"1" * 11]}
    assert sheet(columns).roles[name] == role


def test_candidates_may_lack_a_multiple_of_the_goal():
    columns = answered("a,b,y", b=lambda c: c["y"] * 4)
    assert sheet(columns, candidates={"a": [1.5, 2.5]}).named("result") == ["b"]


@pytest.mark.parametrize(("planned", "role"), [(99.5, "number"), (0, "result")])
def test_untried_rows_may_share_one_value_of_an_input_named_like_a_result(planned, role):
    columns = answered("a,purity,y", y=lambda c: [*c["y"][:8], *[None] * 4])
    columns["purity"][8:] = planned
    assert sheet(columns).roles["purity"] == role


def test_a_pending_row_shows_that_a_column_after_the_goal_is_an_input():
    columns = answered("a,b,y,c", y=lambda c: ["pending", *map(str, c["y"][1:])])
    assert sheet(columns).named("number") == ["a", "b", "c"]


def test_text_after_its_class_is_an_input():
    texts = [f"this is the {'very ' * i}best of them" for i in range(12)]
    columns = answered("a,y,review", y=lambda _: [*"pq"] * 6, review=lambda _: texts)
    assert sheet(columns, "classify").roles["review"] == "text"


def test_inputs_after_the_goal_are_named():
    columns = answered("a,b,y,c")
    assert "--ignore 'c'" in sheet(columns).notes[0]
    assert "--ignore" not in "".join(sheet(columns, use=["c"]).notes)


def test_a_lone_candidate_shows_up_a_named_result_before_the_goal():
    columns = answered("a,purity,y")
    columns |= {name: [*columns[name][1:], None] for name in ("purity", "y")}
    assert sheet(columns).named("result") == ["purity"]
