import csv
import io
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from whichnext.tables.reader import read_table
from whichnext.tables.writer import write_table

EXAMPLES = Path(__file__).parents[2] / "examples"
COATING = pl.read_csv(EXAMPLES / "coating.csv")
GOAL = "--maximize hardness"


@pytest.fixture
def run(run):
    shutil.copy(EXAMPLES / "coating.csv", "c.csv")
    COATING.head(30).write_csv("known.csv")
    COATING.tail(-30).write_csv("rest.csv")
    return run


def ids(run, line):
    return [pick["id"] for pick in run(f"suggest {line} --format json")]


def test_the_example_is_what_its_generator_writes(tmp_path):
    subprocess.run([sys.executable, EXAMPLES / "make_coating.py", tmp_path / "c.csv"], check=True)
    assert pl.read_csv(tmp_path / "c.csv").equals(COATING)


def test_people_get_the_best_so_far_the_trust_and_rows_as_their_spreadsheet_numbers_them(run):
    first = ids(run, f"c.csv {GOAL} -n 3")[0]
    lines = run(f"suggest c.csv {GOAL} -n 3").splitlines()
    best = COATING["hardness"].arg_max()
    assert lines[0] == f"Best measured: hardness 97.3, row {best + 2} (C{best + 1:03})."
    assert lines[1].startswith("Best predicted") and " error " in lines[2]
    assert lines[-3].split()[:2] == [str(first + 2), COATING["sample"][first]]
    assert "90% interval" in lines[-5] and "chance to beat best" in lines[-5]
    assert "sample (id)" in run.notes
    assert Path("c.csv").read_bytes() == (EXAMPLES / "coating.csv").read_bytes()


def test_programs_get_ids_in_the_candidates_file_and_typed_inputs(run):
    for pick in run(f"suggest known.csv {GOAL} --candidates rest.csv --format json"):
        row = COATING.row(30 + pick["id"], named=True)
        assert pick["inputs"] == {k: v for k, v in row.items() if k not in ("sample", "hardness")}
        assert pick["carried"] == {"sample": row["sample"]}
        assert pick["interval"][0] < pick["prediction"] < pick["interval"][1]
        assert 0 <= pick["chance"] <= 1


@pytest.mark.parametrize("suffix", ["tsv", "xlsx", "parquet"])
def test_every_format_and_every_bystander_gives_the_same_picks(run, suffix):
    leak = pl.col("hardness") * 2
    notes = pl.when(pl.col("hardness") > 80).then(pl.lit("good one"))
    write_table(COATING.with_row_index("run").with_columns(gloss=leak, notes=notes), f"m.{suffix}")
    assert ids(run, f"m.{suffix} {GOAL}") == ids(run, f"c.csv {GOAL} --ignore sample")


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("files", ["c.csv", "known.csv --candidates rest.csv"])
def test_round_two(run, files, suffix):
    again = f"next.{suffix} {files.partition(' ')[2]} {GOAL}"
    picks = run(f"suggest {files} {GOAL} -n 3 --out next.{suffix} --format json")
    names = {pick["carried"]["sample"] for pick in picks}
    cells = read_table(f"next.{suffix}").cells
    assert cells.columns == COATING.columns
    assert set(cells.filter(hardness="pending")["sample"]) == names
    assert cells["hardness"].head(30).cast(float).equals(COATING["hardness"].head(30))
    assert len(ids(run, f"{again} -n 999 --strategy random")) == 267
    write_table(cells.with_columns(pl.col("hardness").replace("pending", "101")), f"next.{suffix}")
    assert not set(ids(run, again)) & {pick["id"] for pick in picks}
    assert "Best measured: hardness 101," in run.notes


def test_a_pending_row_is_known_again_after_excel_has_rounded_it(run):
    Path("k.csv").write_text("x,y\n0.1,1\n0.9,2\n0.333333333333333,pending\n")
    Path("r.csv").write_text(f"x\n{1 / 3}\n0.7\n")
    assert ids(run, "k.csv --maximize y --candidates r.csv") == [1]


def test_a_slip_is_named_by_its_row(run):
    COATING.with_columns(COATING["hardness"].clone().scatter(5, 4020.0)).write_csv("slip.csv")
    for command in ("suggest", "predict"):
        run(f"{command} slip.csv {GOAL}")
        assert "Check row 7 (C006): hardness is 4020" in run.notes


@pytest.mark.parametrize(
    "rows",
    ["1,5,2", "1,5,2\n2,5,2\n3,5,2\n4,5,2", "1,5,2\n1,5,2.2\n1,5,1.9\n1,5,2", "1,5,", "1,5,failed"],
)
@pytest.mark.parametrize("goal", ["--minimize y", "--regress y", "--match y=3"])
def test_one_result_or_none_constants_and_replicates_just_work(run, rows, goal):
    Path("few.csv").write_text(f"a,b,y\n{rows}\n7,5,\n9,,\n")
    assert len(set(ids(run, f"few.csv {goal} -n 2"))) == 2
    assert "nan" not in run(f"suggest few.csv {goal} -n 2")


def test_a_space_starts_from_no_file_and_goes_on_from_its_own_sheet(run):
    Path("s.toml").write_text('[variables]\nt = {low = 0, high = 1}\nb = {values = ["K", "Cs"]}')
    job = "--space s.toml --maximize y -n 4"
    picks = run(f"suggest runs.csv {job} --out one.csv --fix B=cs --format json")
    cells = read_table("one.csv").cells
    assert cells.rows() == [
        (repr(p["inputs"]["t"]).removesuffix(".0"), "Cs", "pending") for p in picks
    ]
    cells.with_columns(y=pl.Series(["1", "2", "failed", "pending"])).write_csv("one.csv")
    run(f"suggest one.csv {job} --replicates 2 --out two.csv")
    assert read_table("two.csv").cells["y"].to_list() == ["1", "2", "failed", *["pending"] * 9]


def test_replicates_get_rows_of_their_own(run):
    first, second, *_ = ids(run, f"c.csv {GOAL} -n 2 --replicates 2 --out next.csv")
    pending = read_table("next.csv").cells.filter(hardness="pending")
    assert first == second
    assert pending["sample"].value_counts()["count"].to_list() == [2, 2]


def test_costs_budget_and_fixed_settings(run):
    picks = run(f"suggest c.csv {GOAL} --cost minutes --budget 45 --fix passes=2 --format json")
    assert 0 < sum(float(pick["carried"]["minutes"]) for pick in picks) <= 45
    assert {pick["inputs"]["passes"] for pick in picks} == {2}


def test_known_noise_reaches_the_model(run):
    def width(noise):
        COATING.with_columns(sd=noise).write_csv("n.csv")
        first = run(f"predict n.csv {GOAL} --noise sd --model gp --format json")[0]
        return first["interval"][1] - first["interval"][0]

    assert width(50.0) > 2 * width(0.1)


def test_kappa_is_an_option_of_ucb(run):
    by_option = ids(run, f"c.csv {GOAL} --kappa 9")
    assert by_option == ids(run, f"c.csv {GOAL} --strategy ucb:kappa=9")
    assert by_option != ids(run, f"c.csv {GOAL} --kappa 0")


def test_an_adaptive_strategy_says_that_it_cannot_adapt_here(run):
    run(f"suggest c.csv {GOAL} --strategy eg-active")
    assert "does not adapt" in run.notes


def test_several_goals_show_the_front_and_limits_rule_out_the_best(run):
    Path("g.csv").write_text("x,gain,cost\n1,1,1\n2,5,2\n3,4,3\n4,9,8\n5,2,\n2.5,,\n6,,\n")
    out = run("suggest g.csv --maximize gain --minimize cost")
    front = [line.split()[-1] for line in out.splitlines() if line.startswith("  gain")]
    assert front == ["5", "3", "2"]
    assert "gain 5, cost 2, row 3" in run("suggest g.csv --maximize gain --require COST<=3")


def test_predict_lists_every_unanswered_row(run):
    rows = list(csv.DictReader(io.StringIO(run("predict c.csv --regress hardness --format csv"))))
    assert [row["sample"] for row in rows] == COATING["sample"].tail(-30).to_list()
    assert all(float(r["low"]) < float(r["predicted hardness"]) < float(r["high"]) for r in rows)
    run("predict c.csv --regress hardness --out p.xlsx")
    assert len(read_table("p.xlsx")) == 270


def test_classes_and_finding_one(run):
    kind = pl.when(pl.col("temperature") > 170).then(pl.lit("hot")).otherwise(pl.lit("None"))
    COATING.select(
        "temperature", "filler", kind=pl.when(pl.int_range(300) < 60).then(kind)
    ).write_csv("k.csv")
    found = run("predict k.csv --classify kind --format json")
    right = [(p["prediction"] == "hot") == (p["inputs"]["temperature"] > 170) for p in found]
    assert sum(right) > 0.9 * 240
    assert sum(found[0]["probabilities"].values()) == pytest.approx(1)
    picks = run("suggest k.csv --find kind=HOT --format json")
    assert all(pick["inputs"]["temperature"] > 170 and pick["chance"] > 0.5 for pick in picks)
    assert " more among the 240 unanswered rows" in run.notes
    assert "No row has the class" in run("suggest k.csv --find kind=hto")


def test_predict_takes_a_study(run):
    run(f"new s.db c.csv {GOAL}")
    ours, theirs = (run(f"predict {job} --format json") for job in ("s.db", f"c.csv {GOAL}"))
    assert [p["prediction"] for p in ours] == pytest.approx([p["prediction"] for p in theirs])


def test_users_text_stays_text_and_their_names_stay_theirs(run):
    Path("t.csv").write_text("id,score,y\n007,1,1\n\x1b[2J=1,5,\n=2+2,3,\n")
    assert "\x1b" not in run("suggest t.csv --maximize y")
    out = run("suggest t.csv --maximize y --format csv")
    assert ",'=2+2," in out
    assert out.startswith("row,id,score,") and ",whichnext score\n" in out


@pytest.mark.parametrize(
    ("line", "why"),
    [
        (f"none.csv {GOAL}", "no file none.csv"),
        ("c.csv --maximize hardnes", "Did you mean 'hardness'"),
        ("c.csv --maximize binder", "row 2, column 'binder': 'epoxy' is not a number"),
        (f"known.csv {GOAL}", "No candidates are left"),
        (f"known.csv {GOAL} --candidates other.csv", "columns differ"),
        (f"c.csv {GOAL} --out ./c.csv", "never replaced"),
        (f"c.csv {GOAL} --out next.doc", ".xlsx"),
        (f"c.csv {GOAL} --cost filler", "column 'filler': '0.0' is no price"),
        (f"c.csv {GOAL} -n 0", "-n takes"),
        (f"c.csv {GOAL} --fix pases=1", "Did you mean 'passes'"),
        (f"c.csv {GOAL} --minimize hardness", "two goals"),
        ("c.csv", "Name a goal"),
    ],
)
def test_bad_input_exits_2_with_one_message(run, line, why):
    COATING.drop("filler").write_csv("other.csv")
    assert run(f"suggest {line}", 2) == ""
    assert why in run.notes and len(run.notes.splitlines()) == 1


def test_the_main_job_loads_no_heavy_library():
    code = (
        "import sys; from whichnext.cli import main; main(sys.argv[1:]);"
        "sys.exit(' '.join({'sklearn', 'scipy.stats', 'pandas', 'torch'} & set(sys.modules)) or 0)"
    )
    job = ["suggest", EXAMPLES / "coating.csv", *GOAL.split()]
    done = subprocess.run([sys.executable, "-c", code, *job], capture_output=True, text=True)
    assert done.returncode == 0 and "Best measured" in done.stdout, done.stderr


def test_concrete_picks_beat_the_best_measured(run, data):
    known, rest = (data / f"concrete_{part}.csv" for part in ("measured", "rest"))
    picks = ids(run, f"{known} --maximize Strength --candidates {rest}")
    assert pl.read_csv(rest)["Strength"][picks].max() > 68.5
    assert "Check row" not in run.notes


def test_last_rounds_command_does_not_wipe_a_sheet_that_was_filled_in(run):
    for _ in range(2):
        run(f"suggest c.csv {GOAL} --out next.csv")
    filled = Path("next.csv").read_text().replace("pending", "9O.5", 1)
    Path("next.csv").write_text(filled)
    run(f"suggest c.csv {GOAL} --out next.csv", 2)
    assert Path("next.csv").read_text() == filled


def test_a_folder_with_prices_gives_the_picks_of_one_file(run):
    rng = np.random.default_rng(1)
    rows = pl.DataFrame(rng.uniform(1, 9, (300, 3)).round(2), ["a", "b", "price"], orient="row")
    rows[:20].with_columns(y=pl.col("a") - pl.col("b")).write_csv("done.csv")
    Path("library").mkdir()
    rows[20:].write_parquet("library/0.parquet")
    line = "suggest done.csv --maximize y --cost price --budget 12 --format json --candidates"
    ours, theirs = (run(f"{line} {source}") for source in ("library", "library/0.parquet"))
    assert [pick["id"] for pick in ours] == [pick["id"] for pick in theirs]
    assert 0 < sum(float(pick["carried"]["price"]) for pick in ours) <= 12


def test_people_see_the_first_of_many_inputs_and_programs_all(run):
    rows = pl.DataFrame(np.random.default_rng(0).random((9, 50)), orient="row")
    rows.with_columns(y=pl.Series([1, 2, 3, *[None] * 6])).write_csv("wide.csv")
    shown = run("suggest wide.csv --maximize y")
    assert "column_29" in shown and "column_30" not in shown and "20 more" in shown
    assert "column_49" in run("suggest wide.csv --maximize y --format csv")
