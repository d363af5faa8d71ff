"""A goal that a workbook works out from measurements, filled down into the untried rows."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from whichnext.errors import InputError
from whichnext.tables.formulas import sources_of
from whichnext.tables.numbers import read_numbers
from whichnext.tables.reader import read_table

TEMPS = [40, 47, 55, 61, 68, 72, 80, 85, 93, 99]
WEIGHED = [0, 2, 3, 5, 4, 1]  # the first run gave nothing; the last four are not done


def save(formula, value, typed=None):
    with xlsxwriter.Workbook("runs.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 0, ["temp", "charge", "first", "second", "share", "yield"])
        for at, temp in enumerate(TEMPS):
            row, mass = at + 3, WEIGHED[at] if at < len(WEIGHED) else None
            sheet.write_row(row - 1, 0, [temp, 8, mass, mass if at % 2 else None])
            sheet.write_formula(f"E{row}", f"=C{row}/B{row}", None, (mass or 0) / 8)
            sheet.write_formula(f"F{row}", formula.format(row), None, value(mass))
        if typed is not None:
            sheet.write("F12", typed)


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("=100*C{0}/$B{0}", lambda mass: 12.5 * (mass or 0)),
        ("=100*E{0}", lambda mass: 12.5 * (mass or 0)),
        ("=AVERAGE(C{0}:D{0})", lambda mass: "#DIV/0!" if mass is None else mass),
        ("=(B{0}-C{0})/B{0}", lambda mass: 1 - (mass or 0) / 8),
    ],
)
def test_rows_whose_formula_reads_empty_cells_are_candidates(run, formula, value):
    save(formula, value)
    picks = run("suggest runs.xlsx --maximize yield -n 3 --format json --out next.csv")
    assert {pick["id"] for pick in picks} < {6, 7, 8, 9}
    assert "Such rows (4) count as not measured" in run.notes
    assert set(picks[0]["inputs"]) == {"temp", "charge"}  # "share" is worked out from a result
    written = read_table("next.csv").cells["yield"]
    assert written[:6].cast(pl.Float64).to_list() == list(map(value, WEIGHED))
    assert sorted(written[6:].fill_null("")) == ["", "pending", "pending", "pending"]


def test_a_zero_typed_over_the_formula_is_a_result(run):
    save("=C{0}", lambda mass: mass or 0, typed=0)
    listed = run("predict runs.xlsx --maximize yield --format json")
    assert [row["id"] for row in listed] == [6, 7, 8]


def test_only_cells_of_the_formulas_own_row_are_its_sources():
    assert sources_of("SUM(C5:E5)/$A5*$H$5+G4+G55+Other!J5+LOG10(B5)", 5) == [0, 1, 2, 3, 4]


def export(shown, spelled="{:.1f}".format, untried=4):
    """As a CSV file, in which only the values are left."""
    mass = [2.2, 3.1, 5.4, 4.0, 1.3, 0, *[None] * untried]
    charge = [8, 9, 7, 11, 8, 9, 7, 11, 8, 9][: len(mass)]
    values = [shown(m, c) for m, c in zip(mass, charge, strict=True)]
    columns = {"temp": TEMPS[: len(mass)], "charge": charge, "mass": mass}
    columns["twice"] = [2 * (m or 0) for m in mass]
    columns["yield"] = [v if isinstance(v, str | None) else spelled(v) for v in values]
    pl.DataFrame(columns).write_csv("runs.csv")


@pytest.mark.parametrize(
    ("shown", "spelled"),
    [
        (lambda mass, _: 12.5 * (mass or 0), "{:.2f}".format),
        (lambda mass, charge: (mass or 0) / charge, "{:.1%}".format),
        (lambda mass, _: "#DIV/0!" if mass is None else 1 / (1 + mass), str),
    ],
)
def test_an_exported_formula_is_known_by_its_values(run, shown, spelled):
    export(shown, spelled)
    listed = run("predict runs.csv --maximize yield --format json")
    assert [row["id"] for row in listed] == [6, 7, 8, 9]  # the run that gave nothing is measured
    assert set(listed[0]["inputs"]) == {"temp", "charge"}


def test_zeros_that_only_lack_another_result_are_measured_and_named(run):
    export(lambda mass, _: (mass or 0) ** 0.5)
    assert "over 10 rows" in run("report runs.csv --maximize yield")
    assert "row 8, column 'yield'" in run.notes


@pytest.mark.parametrize(("zeros", "more"), [(3, ""), (9, "--space space.toml")])
def test_runs_that_gave_nothing_to_weigh_are_measured(run, zeros, more):
    mass = [2.2, *[None] * zeros, 3.1, 5.4, 4.0, 1.3]
    columns = {"temp": np.linspace(40, 90, len(mass)), "mass": mass}
    pl.DataFrame(columns | {"yield": [10 * (m or 0) for m in mass]}).write_csv("runs.csv")
    Path("space.toml").write_text("[variables]\ntemp = {low = 40, high = 100}")
    command = "suggest" if more else "report"
    assert f"over {len(mass)} rows" in run(f"{command} runs.csv --maximize yield {more}")


def test_a_control_run_is_measured(run):
    rows = "0,0,,0\n1,5,91,40\n2,5,95,55\n3,9,93,20\n4,2,90,44\n"
    Path("runs.csv").write_text(f"acid,base,purity,yield\n{rows}")
    assert "over 5 rows" in run("report runs.csv --maximize yield")


def test_a_lone_zero_that_lacks_another_result_is_measured(run):
    export(lambda mass, _: (mass or 0) ** 0.5, untried=1)
    assert "over 7 rows" in run("report runs.csv --maximize yield")


def test_an_old_workbook_is_read_as_it_is_shown():
    cells = read_table(Path(__file__).with_name("shown.xls")).cells
    assert cells.rows() == [
        ("007", "water", "45%", "0.5"),
        ("008", "water", "7.5%", "#DIV/0!"),
        ("012", "oil", "100%", "0.25"),
    ]


def test_an_old_workbook_whose_sectors_run_in_a_circle_is_refused():
    data = Path(__file__).with_name("shown.xls").read_bytes()
    links = np.arange(1, 4, dtype="<i4")
    circle = data.replace(links.tobytes(), (links % 3).tobytes())
    with pytest.raises(InputError, match="damaged"):
        read_table(circle)


def test_durations_in_a_workbook_are_hours(run):
    with xlsxwriter.Workbook("runs.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(
            "A1", ["stirred", 1.5 / 24, 30 / 24], book.add_format({"num_format": 46})
        )
    assert read_numbers(read_table("runs.xlsx"), "stirred").to_list() == [1.5, 30]


def test_a_zero_is_measured_if_its_row_has_settings(run):
    rows = "a,91,80,40\nb,,,0\nc,95,70,55\nd,93,99,20\na,90,85,44\n,,,0\n"
    Path("runs.csv").write_text(f"base,purity,ee,yield\n{rows}")
    assert "over 5 rows" in run("report runs.csv --maximize yield")
