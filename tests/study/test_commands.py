"""new, ask, tell, status, export and edit, as a scientist with a spreadsheet uses them."""

import json
import subprocess
import sys
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import whichnext as wn


def sheet(path="round.csv", **options):
    return pl.read_csv(path, infer_schema=False, **options).to_dicts()


def write(rows, path="round.csv"):
    pl.DataFrame(rows).write_csv(path)
    return path


@pytest.fixture
def asked(lab, run):
    run("ask", "lab.study", "-n", 3, "--out", "round.csv")
    return [row | {"yield": str(50 + at)} for at, row in enumerate(sheet())]


def test_export_gives_back_the_users_file_with_the_answers_filled_in(lab, run):
    assert run("export", "lab.study") == Path("lab.csv").read_text()
    echo = run("tell", "lab.study", "20=41.5", "21=failed", "20.notes==cloudy")
    assert "021" in echo and "41.5" in echo
    rows = run.rows("export", "lab.study")
    assert [row["yield"] for row in rows[19:22]] == ["", "41.5", "failed"]
    assert rows[20]["notes"] == "'=cloudy"
    details = run.rows("export", "lab.study", "--details")[20]
    assert (details["id"], details["status"], details["by"]) == ("20", "answered", lab.by)


def test_ask_prints_ids_that_tell_takes_and_matches_suggest(lab, run):
    picks = json.loads(run("ask", "lab.study", "-n", 2, "--format", "json"))
    alone = run("suggest", "lab.csv", "--maximize", "yield", "-n", 2, "--format", "json")
    for pick, other in zip(picks, json.loads(alone), strict=True):
        assert all(pick[key] == other[key] for key in ("id", "inputs", "score", "prediction"))
    waiting = run.rows("ask", "lab.study", "--pending", "--format", "csv")
    assert sorted(int(row["id"]) for row in waiting) == sorted(pick["id"] for pick in picks)
    run("tell", "lab.study", "--cancel", picks[0]["id"])
    assert lab.pending.tolist() == [picks[1]["id"]]


def test_a_sheet_comes_back_reordered_with_the_inputs_really_used(lab, run, asked):
    asked[0] |= {"temp": "33", "base": " koac", "notes": "thermostat stuck"}
    asked[1]["yield"] = None
    run("tell", "lab.study", write([dict(reversed(row.items())) for row in reversed(asked)]))
    first, second, third = (int(row["id"]) for row in asked)
    assert lab.source.rows([first]).row(0) == (33.0, "KOAc")
    assert (lab.history.answers[third], lab.pending.tolist()) == ({"yield": 52}, [second])
    row = run.rows("export", "lab.study")[first]
    assert (row["temp"], row["yield"], row["notes"]) == ("33", "50", "thermostat stuck")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"yield": "4O.2"}, "'4O.2' is not a number"),
        ({"id": "400"}, "not an id"),
        ({"temp": "hot"}, "'hot' is not a number"),
        ({"temp": None}, "'temp' is empty"),
        ({"sample": "999"}, "another study"),
        ({"id": "0", "sample": None, "temp": "1", "base": "other"}, "another study"),
    ],
)
def test_a_sheet_with_one_bad_row_changes_nothing_and_names_it(lab, run, asked, change, words):
    asked[1] |= change
    before = lab.path.read_bytes()
    message = run.refused("tell", "lab.study", write(asked))
    assert "round.csv, row 3" in message and words in message
    assert lab.path.read_bytes() == before


def test_a_sheet_told_twice_counts_once_even_after_a_correction(lab, run, asked):
    replicate = asked[0] | {"id": None}
    run("tell", "lab.study", write([*asked, replicate, replicate]))
    run("tell", "lab.study", f"{asked[0]['id']}=77")
    before = lab.path.read_bytes()
    assert "Told before" in run("tell", "lab.study", "round.csv")
    assert lab.path.read_bytes() == before and lab.size == 42
    asked[1]["yield"] = "60"
    assert "had an answer already: yield 51" in run("tell", "lab.study", write(asked))
    assert [lab.history.answers[int(row["id"])]["yield"] for row in asked] == [77, 60, 52]


def test_an_undone_sheet_can_be_told_again(lab, run, asked):
    run("tell", "lab.study", write(asked))
    run("tell", "lab.study", "--undo")
    assert len(lab.pending) == 3
    run("tell", "lab.study", "round.csv")
    assert len(lab.history.answers) == 11


def test_a_new_sheet_never_replaces_answers_that_were_not_told(lab, run, asked):
    write(asked)
    for name in ("round.csv", "lab.csv"):
        assert "exists" in run.refused("ask", "lab.study", "--out", name)
    assert "never replaced" in run.refused("export", "lab.study", "--out", "lab.study")
    assert sheet() == asked and len(lab.pending) == 3
    run("tell", "lab.study", "round.csv")
    run("ask", "lab.study", "-n", 1, "--out", "round.csv")
    assert len(sheet()) == 1


def test_a_column_added_to_a_sheet_is_kept_and_can_become_a_goal(lab, run, asked):
    rows = [row | {"purity": f"9{at}"} for at, row in enumerate(asked)]
    run.refused("tell", "lab.study", write([*rows[:2], rows[2] | {"yield": "5O"}]))
    assert "purity" not in lab.table().columns
    run("tell", "lab.study", write(rows))
    assert "'purity' is a new column" in run.err
    ids = [int(row["id"]) for row in asked]
    assert lab.table()["purity"][ids].to_list() == ["90", "91", "92"]
    assert "Told before" in run("tell", "lab.study", "round.csv")
    run("edit", "lab.study", "--maximize", "purity")
    assert [lab.history.answers[i]["purity"] for i in ids] == [90, 91, 92]


def test_an_export_replaces_an_older_one_but_no_untold_answer(lab, run, asked):
    assert "exists" in run.refused("export", "lab.study", "--out", write(asked))
    own = sheet("lab.csv")
    own[39]["yield"] = "12"
    assert "exists" in run.refused("export", "lab.study", "--out", write(own, "lab.csv"))
    assert sheet() == asked and sheet("lab.csv") == own
    run("export", "lab.study", "--out", "all.csv")
    lab.retract([0])
    run("export", "lab.study", "--out", "all.csv")
    assert sheet("all.csv")[0]["yield"] is None


def test_an_export_with_details_can_be_filled_in_and_told(lab, run):
    rows, columns = run.rows("export", "lab.study", "--details"), lab.table().columns
    rows[20]["yield"] = "33"
    assert "Saved 1 row" in run("tell", "lab.study", write(rows))
    assert lab.history.answers[20] == {"yield": 33} and lab.table().columns == columns


@pytest.mark.parametrize(("goal", "known"), [("--classify", ["cat", ""]), ("--regress", ["", ""])])
def test_a_folder_of_images_takes_any_name_for_its_goal(run, folder, goal, known):
    image = pytest.importorskip("PIL.Image").new("RGB", (8, 8))
    (folder / "pictures/cat").mkdir(parents=True)
    for name in ("cat/a.png", "other.png"):
        image.save(folder / "pictures" / name)
    run("new", "p.study", "pictures", goal, "look")
    rows = run.rows("export", "p.study")
    assert list(rows[0]) == ["image", "look"] and [row["look"] for row in rows] == known


def test_an_input_or_a_note_is_corrected_alone(lab, run):
    before = lab.history.answers[2].copy()
    run("tell", "lab.study", "2.temp=61", "3.notes=dusty")
    assert (lab.source.rows([2])["temp"][0], lab.history.answers[2]) == (61, before)
    assert lab.table()["notes"][3] == "dusty"
    assert "no answer" in run.refused("tell", "lab.study", "30.temp=61")


def test_a_workbook_goes_round(lab, run):
    run("ask", "lab.study", "-n", 2, "--out", "round.xlsx")
    book = openpyxl.load_workbook("round.xlsx")
    book.active["F2"], book.active["F3"] = 61.25, "Failed"
    book.save("round.xlsx")
    assert "another" not in run("tell", "lab.study", "round.xlsx")
    assert lab.history.answers[book.active["A2"].value] == {"yield": 61.25}
    assert lab.history.failed == {book.active["A3"].value}


def test_decimal_commas_noise_and_the_users_own_id_column_go_round(run):
    rows = [f"s{i};{i},5;{f'{i},25;0,1' if i < 4 else ';'}" for i in range(9)]
    Path("de.csv").write_text("\n".join(["ID;dose;effect;sd", *rows]))
    run("new", "de.study", "de.csv", "--maximize", "effect", "--noise", "sd")
    run("ask", "de.study", "-n", 1, "--out", "r.csv")
    header, line = Path("r.csv").read_text().splitlines()
    assert header == "study id;ID;dose;effect;sd"
    Path("r.csv").write_text(f"{header}\n{line[:-1]}7,125;0,5\n")
    run("tell", "de.study", "r.csv")
    i, history = int(line[0]), wn.Study("de.study").history
    assert (history.answers[i], history.noise[i]) == ({"effect": 7.125}, {"effect": 0.5})
    run("export", "de.study", "--out", "all.csv")
    assert f"s{i};{i},5;7,125;0,5" in Path("all.csv").read_text()


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        (["9=1", "10=high"], "'high' is not a number"),
        (["9=1", "99=1"], "No row has the id 99"),
        (["9=1", "9=2"], "twice"),
        (["9="], "no answer"),
        (["9.yeild=1"], "Did you mean 'yield'"),
        (["9", "1"], "ID=VALUE"),
        (["lab.csv"], "no column 'id'"),
        (["--cancel", "9"], "not pending"),
        ([], "Give one of"),
    ],
)
def test_bad_answers_are_refused_whole(lab, run, answers, words):
    assert words in run.refused("tell", "lab.study", *answers)
    assert len(lab.history.answers) == 8


def test_classes_are_matched_whatever_their_spelling_and_can_be_added(run):
    Path("t.csv").write_text("x,z\n" + "\n".join(f"{i / 7},{i % 3}" for i in range(20)))
    run("new", "t.study", "t.csv", "--classify", "kind", "--class", "Spam")
    run("tell", "t.study", "0=spam", "1=Ham")
    assert "'Ham' is a new class" in run.err
    run("edit", "t.study", "--class", "Eggs", "--class", "HAM", "--class", "-")
    run("tell", "t.study", "2=ham ", "3=failed", "4=None", "5=-")
    classes = wn.Study("t.study").progress().classes
    assert classes == {"Spam": 1, "Eggs": 0, "Ham": 2, "failed": 1, "None": 1, "-": 1}


def test_rows_are_added_once_and_a_carried_column_becomes_a_goal(lab, run):
    Path("more.csv").write_text("Base,TEMP,yield,sample\nCsOAc,99,70,N1\nNaOH,10,,N2\n")
    for _ in range(2):
        run("edit", "lab.study", "--add", "more.csv")
    assert [row["sample"] for row in run.rows("export", "lab.study")[39:]] == ["040", "N1", "N2"]
    run("edit", "lab.study", "--maximize", "yield", "--minimize", "Cost")
    assert lab.history.answers[2]["cost"] == 28 and len(lab.history.answers) == 9
    assert "name each" in run.refused("tell", "lab.study", "41=5")
    run("tell", "lab.study", "41=500,1")
    assert lab.best().tolist() == [41]
    assert "Pareto front" in run("status", "lab.study")


def test_a_space_starts_from_nothing_and_its_bounds_change(run):
    text = '[variables]\ntemp = { low = %d, high = 90 }\nbase = { values = ["a", "b"] }\n'
    Path("space.toml").write_text(text % 20)
    run("new", "s.study", "--space", "space.toml", "--minimize", "drag")
    run("ask", "s.study", "-n", 4, "--out", "round.csv")
    rows = [row | {"drag": row["temp"], "temp": f"{float(row['temp']):.10g}"} for row in sheet()]
    assert "another" not in run("tell", "s.study", write(rows[:3]))
    run("tell", "s.study", "--cancel", rows[3]["id"])
    Path("space.toml").write_text(text % 80)
    run("edit", "s.study", "--space", "space.toml")
    picks = run.rows(
        "ask", "s.study", "-n", 1, "--replicates", 2, "--fix", "Base=b", "--format", "csv"
    )
    assert all(float(row["temp"]) >= 80 and row["base"] == "b" for row in picks)
    assert len(run.rows("export", "s.study")) == 5


def test_with_a_candidates_file_ids_count_its_rows(run):
    Path("done.csv").write_text("a,y\n1,1\n2,4\n3,9\n")
    Path("rest.csv").write_text("a,y\n2.5,100\n4,100\n")
    run("new", "s.study", "done.csv", "--candidates", "rest.csv", "--maximize", "y")
    run("tell", "s.study", "1=16")
    assert run("export", "s.study").split() == ["a,y", "2.5,", "4,16", "1,1", "2,4", "3,9"]


def test_a_misspelt_goal_is_refused_and_not_added(lab, run):
    assert "Did you mean 'yield'" in run.refused("new", "n", "lab.csv", "--maximize", "yeild")


def test_export_tell_and_counts_work_when_the_model_does_not(lab, run, monkeypatch):
    def broken(*args):
        raise RuntimeError("no luck")

    monkeypatch.setattr(type(lab.model), "fit", broken)
    assert "no luck" in run.refused("ask", "lab.study")
    run("tell", "lab.study", "9=1")
    assert "9 answered" in run("status", "lab.study") and "no luck" in run.err
    assert run.rows("export", "lab.study")[9]["yield"] == "1"


def test_tell_export_and_counts_load_no_model(lab):
    code = """
import sys
from whichnext.cli import main

main(["status", "lab.study", "--quick"])
assert "polars" not in sys.modules
assert main(["tell", "lab.study", "9=1", "9.temp=3"]) == main(["export", "lab.study"]) == 0
assert not {"scipy", "sklearn", "whichnext.learner"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_predict_and_report_take_a_study(lab, run):
    run("tell", "lab.study", "9=30")
    rows = run.rows("predict", "lab.study", "--format", "csv")
    assert [int(row["id"]) for row in rows] == [8, *range(10, 40)]
    run("report", "lab.study", "--out", "r.html")
    assert "yield" in Path("r.html").read_text()


def test_a_limit_on_an_input_keeps_it_an_input_and_rules_rows_out(lab, run):
    def offered():
        rows = run.rows("ask", "t.study", "-n", 40, "--format", "csv")
        study.cancel([int(row["id"]) for row in rows])
        return {int(row["id"]) for row in rows}

    run("new", "t.study", "lab.csv", "--maximize", "yield", "--require", "temp <= 50")
    study, temps = wn.Study("t.study"), [float(row["temp"]) for row in sheet("lab.csv")]
    assert run("export", "t.study") == Path("lab.csv").read_text()
    cool = {i for i in range(8, 40) if temps[i] <= 50}
    assert offered() == cool == offered() and len(cool) < 32
    first, second = sorted(cool)[:2]
    run("tell", "t.study", f"{first}=90", f"{second}=99", f"{second}.temp=70")
    assert study.best().tolist() == [first]
    run("tell", "t.study", f"{second}.temp=45")
    assert study.best().tolist() == wn.Study("t.study").best().tolist() == [second]
    run("edit", "t.study", "--require", "temp >= 60")
    assert offered() == {i for i in range(8, 40) if temps[i] >= 60}
    assert "is an input" in run.refused("edit", "t.study", "--maximize", "temp")


def test_a_listed_price_can_be_a_goal_and_takes_no_answer(run, folder):
    lines = [f"{i % 7},{10 + i},{i % 7 + i if i < 6 else ''}" for i in range(20)]
    (folder / "p.csv").write_text("\n".join(["x,price,yield", *lines]))
    run("new", "p.study", "p.csv", "--minimize", "price", "--maximize", "yield")
    run("ask", "p.study", "-n", 2, "--out", "round.csv")
    rows = [row | {"yield": "50"} for row in sheet()]
    run("tell", "p.study", write(rows))
    run("tell", "p.study", "0=1.5")
    answers = wn.Study("p.study").history.answers
    assert len(answers) == 8 and answers[0] == {"price": 10, "yield": 1.5}
    assert all(answers[int(row["id"])]["price"] == float(row["price"]) for row in rows)


def test_pending_rows_show_what_was_expected_and_are_cancelled_several_at_once(lab, run):
    asked = json.loads(run("ask", "lab.study", "-n", 3, "--format", "json"))
    again = json.loads(run("ask", "lab.study", "--pending", "--format", "json"))
    for name in ("id", "inputs", "prediction", "interval", "chance"):
        assert [row[name] for row in again] == [row[name] for row in asked]
    assert "Cancelled 3 rows" in run("tell", "lab.study", "--cancel", *(r["id"] for r in asked))


@pytest.mark.parametrize("cell", ["", "n/a"])
def test_a_sheet_cannot_erase_an_input(lab, run, folder, cell):
    (folder / "round.csv").write_text(f"id,temp,yield\n20,{cell},5\n")
    assert "'temp' is empty" in run.refused("tell", "lab.study", "round.csv")


def test_a_model_replaces_an_older_model_but_not_the_users_file(lab, run, folder):
    before = (folder / "lab.csv").read_bytes()
    assert "is not a model" in run.refused("export", "lab.study", "--model", "lab.csv")
    assert (folder / "lab.csv").read_bytes() == before
    for _ in range(2):
        run("export", "lab.study", "--model", "m.npz")


def test_rows_to_predict_may_spell_a_category_otherwise_and_lack_the_cost(run, folder):
    rows = [
        f"{i},{('fast', 'slow')[i % 2]},2,{i + 50 * (i % 2) if i < 12 else ''}" for i in range(16)
    ]
    (folder / "a.csv").write_text("\n".join(["temp,speed,price,y", *rows]))
    run("new", "a.study", "a.csv", "--regress", "y", "--cost", "price")
    (folder / "b.csv").write_text("temp,speed\n5,SLOW\n")
    (row,) = json.loads(run("predict", "a.study", "--candidates", "b.csv", "--format", "json"))
    assert row["prediction"] == pytest.approx(55, abs=2)
