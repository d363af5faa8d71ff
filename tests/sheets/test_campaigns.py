"""Several rounds in a workbook, filled in between them as a person would."""

import datetime
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest

from whichnext.tables.reader import read_table

rng = np.random.default_rng(0)
PLAN = pl.DataFrame(
    {
        "Sample": range(1, 25),
        "temp": rng.permutation(24) * 2.5 + 40,
        "load": rng.choice([0.05, 0.075, 0.1], 24),
    }
)
FORMATS = {"Sample": "000", "load": "0.0%", "Yield": "0%"}
SPACE = "[variables]\ntemp = {low = 40, high = 100, step = 0.5}\nload = {low = %s, high = %s}"


def truth(temp):
    return round(0.9 - (temp - 75) ** 2 / 5000, 3)


def save(frame, name):
    book = openpyxl.Workbook()
    for row in [frame.columns, *frame.rows()]:
        book.active.append(row)
    for title, *cells in book.active.columns:
        for cell in cells:
            cell.number_format = FORMATS.get(title.value, cell.number_format)
    book.save(name)


def measured(count):
    rows = PLAN.head(count)
    return rows.select(
        "Sample",
        pl.lit(datetime.date(2026, 3, 4)).alias("Date"),
        "temp",
        "load",
        Yield=pl.Series([truth(temp) for temp in rows["temp"]]),
    )


def fill_in(name):
    """Every run comes out a degree too hot. Excel turns what is typed under a % into a share."""
    book = openpyxl.load_workbook(name)
    for _, date, temp, _, result in book.active.iter_rows(min_row=2):
        if result.value == "pending":
            temp.value += 1
            date.value = datetime.date(2026, 3, 5)
            result.value = truth(temp.value) * (1 if "%" in result.number_format else 100)
    book.save(name)


@pytest.mark.parametrize("source", ["", "--candidates plan.xlsx", "--space space.toml"])
def test_rounds_keep_percentages_dates_and_ids_and_repeat_no_run(run, source):
    rest = PLAN.tail(-4)
    save(measured(4) if source else pl.concat([measured(4), rest], how="diagonal"), "0.xlsx")
    save(rest, "plan.xlsx")
    Path("space.toml").write_text(SPACE % (5, 10))
    for done in range(4):
        run(f"suggest {done}.xlsx --maximize Yield -n 3 {source} --out {done + 1}.xlsx")
        fill_in(f"{done + 1}.xlsx")
    rows = list(openpyxl.load_workbook("4.xlsx").active.values)[1:]
    rows = [row for row in rows if row[4] is not None]
    names = read_table("4.xlsx").cells["Sample"].drop_nulls().to_list()
    assert {len(name) for name in names} == {3}
    assert len(rows) == 16 and names[0] == "001" and len(set(names)) == len(names)
    for _, date, temp, load, result in rows:
        assert isinstance(date, datetime.datetime) and 0.05 <= load <= 0.1
        assert result == pytest.approx(truth(temp))


def test_a_space_in_fractions_is_refused_beside_a_sheet_in_percent(run):
    save(measured(4), "0.xlsx")
    Path("space.toml").write_text(SPACE % (0.05, 0.1))
    run("suggest 0.xlsx --maximize Yield --space space.toml", 2)
    assert "range in percent" in run.notes


def test_new_rows_get_their_columns_unit(run):
    Path("a.csv").write_text("temp,load,y\n50,5 mg,1\n70,7 mg,2\n")
    Path("space.toml").write_text(SPACE % (5, 10))
    run("suggest a.csv --maximize y --space space.toml --out b.csv")
    assert read_table("b.csv").cells["load"].str.ends_with(" mg").all()
    run("suggest b.csv --maximize y --space space.toml")


def test_an_empty_sheet_with_semicolons_gets_decimal_commas(run):
    Path("a.csv").write_text("temp;load;y\n")
    Path("space.toml").write_text(SPACE % (5, 10))
    run("suggest a.csv --maximize y --space space.toml --out b.csv")
    assert "," in Path("b.csv").read_text() and "." not in Path("b.csv").read_text()


def test_predictions_do_not_replace_a_sheet_of_results(run):
    for name in ("0.xlsx", "1.xlsx"):
        save(pl.concat([measured(4), PLAN.tail(-4)], how="diagonal"), name)
    run("predict 0.xlsx --maximize Yield --out 1.xlsx", 2)
    assert "would be lost" in run.notes
    for _ in range(2):
        run("predict 0.xlsx --maximize Yield --out predicted.xlsx")


def test_a_price_that_every_candidate_has_can_be_a_goal(run):
    rows = pl.concat([measured(6), PLAN.tail(-6)], how="diagonal")
    rows.with_columns(price=rng.permutation(24) + 1).write_csv("a.csv")
    goals = "--maximize Yield --minimize price -n 3 --format json"
    first = {pick["id"] for pick in run(f"suggest a.csv {goals} --out b.csv")}
    picks = run(f"suggest b.csv {goals}")
    assert all(pick["prediction"]["price"] == pick["inputs"]["price"] for pick in picks)
    second = {pick["id"] for pick in picks}
    assert len(first | second) == 6 and min(first | second) >= 6
    assert pl.read_csv("b.csv")["price"].equals(pl.read_csv("a.csv")["price"])


@pytest.mark.parametrize("files", ["all.csv", "known.csv --candidates plan.csv"])
def test_a_limit_on_a_setting_is_kept_exactly(run, files):
    pl.concat([measured(6), PLAN.tail(-6)], how="diagonal").write_csv("all.csv")
    measured(6).write_csv("known.csv")
    PLAN.tail(-6).write_csv("plan.csv")
    picks = run(f"suggest {files} --maximize Yield --require temp<=60 -n 20 --format json")
    allowed = PLAN.tail(-6).filter(pl.col("temp") <= 60)["temp"]
    assert sorted(pick["inputs"]["temp"] for pick in picks) == sorted(allowed)
    run(f"suggest {files} --maximize Yield --require temp<=6", 2)
    assert "within the limits" in run.notes


def test_a_report_keeps_a_limited_setting_among_the_inputs(run):
    pl.concat([measured(10).drop("Date"), PLAN[10:]], how="diagonal").write_csv("runs.csv")
    said = run("report runs.csv --maximize Yield --require temp<=80")
    assert "leans most on temp" in said
    assert "Model of temp" not in said


def test_a_report_is_not_flattered_by_another_result(run):
    measured(12).drop("Date").with_columns(mass=pl.col("Yield") * 3).write_csv("runs.csv")
    assert "mass" not in run("report runs.csv --maximize Yield")
    assert "--use 'mass'" in run.notes
    assert "mass" in run("report runs.csv --maximize Yield --use mass")


def test_measurements_are_refused_as_classes(run):
    PLAN.with_columns(size=np.linspace(0.1, 9.3, 24)).write_csv("runs.csv")
    run("report runs.csv --classify size", 2)
    assert "--regress" in run.notes


def test_another_files_rows_are_predicted_through_a_space(run):
    measured(12).write_csv("runs.csv")
    PLAN[12:].write_csv("new.csv")
    pl.concat([measured(12), PLAN[12:]], how="diagonal").write_csv("both.csv")
    Path("space.toml").write_text(SPACE % (0.05, 0.1))
    line = "--regress Yield --space space.toml --format json"
    ours, theirs = (
        run(f"predict runs.csv --candidates new.csv {line}"),
        run(f"predict both.csv {line}"),
    )
    assert [row["id"] for row in ours] == list(range(12))
    assert [r["prediction"] for r in ours] == pytest.approx([r["prediction"] for r in theirs])


@pytest.mark.parametrize(
    ("options", "rows"),
    [("temp<=70", 13), ("load>=0.07", 24), ("load>=0.07 --use load", (PLAN["load"] > 0.07).sum())],
)
def test_a_comparison_replays_only_the_settings_that_are_allowed(run, options, rows):
    measured(24).drop("Date").write_csv("runs.csv")
    run(f"compare runs.csv --maximize Yield --labels 4 --repeats 1 --workers 1 --require {options}")
    assert f"{rows} rows: {rows} to choose from" in run.notes
    assert ("also an input" in run.notes) == (rows < 24)  # next to the goal, it may be a result


def test_a_gap_in_the_goal_does_not_make_a_limited_result_an_input(run):
    runs = measured(24).drop("Date").with_columns(impurity=pl.col("Yield") * 3)
    runs[3, "Yield"] = None
    runs.write_csv("runs.csv")
    assert "Model of impurity" in run("report runs.csv --maximize Yield --require impurity<=2.5")
