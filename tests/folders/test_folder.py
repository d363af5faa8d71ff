import json

import numpy as np
import polars as pl
import pytest
from folders.parquet_pool import picks, rows, truth, write
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import whichnext as wn
from whichnext.candidates.folder import files
from whichnext.cli import main
from whichnext.errors import ExhaustedError, InputError
from whichnext.sheets import predicting

FRAME = rows()
PIPELINE = make_pipeline(
    make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["kind"]), ("passthrough", ["a"])
    ),
    LogisticRegression(),
)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 200_000)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(FRAME, tmp_path_factory.mktemp("pool"))


@pytest.mark.parametrize(
    ("goal", "model", "strategy", "asking"),
    [
        ("maximize", None, None, {}),
        ("minimize", "gp", "ei", {"fix": {"kind": "Q"}}),
        ("maximize", "gp", "pi", {}),
        ("regress", "gp", "max-variance", {}),
        ("classify", None, None, {}),
        ("regress", None, None, {}),
        ("classify", "logistic", "margin", {}),
        ("classify", "logistic", "density:base=entropy", {}),
        ("classify", DecisionTreeClassifier(max_depth=1), "margin", {}),  # nearly all ties
        ("classify", PIPELINE, "least-confidence", {}),
        ("classify", "logistic", "margin", {"costs": "passes"}),
        ("maximize", "gp", "ei", {"costs": "passes"}),
        ("maximize", "gp", "ucb", {"costs": "passes"}),
    ],
)
def test_picks_equal_those_in_memory(folder, goal, model, strategy, asking):
    expected = picks(FRAME, FRAME, goal, model, strategy, **asking)
    assert picks(folder, FRAME, goal, model, strategy, **asking) == expected


def test_a_budget_holds_on_a_folder_and_the_command_takes_a_cost(folder, tmp_path, capsys):
    learner = wn.Learner(wn.Folder(folder), "maximize", costs="passes", budget=7)
    batch = learner.ask(10)
    assert 0 < learner.spent == batch.rows["passes"].sum() <= 7

    known = FRAME[:30].with_columns(y=truth(FRAME[:30], "maximize"))
    known.write_csv(tmp_path / "known.csv")
    FRAME.write_parquet(tmp_path / "whole.parquet")

    def suggested(candidates, *options):
        job = [tmp_path / "known.csv", "--regress", "y", "--candidates", candidates, *options]
        main(
            ["suggest", *map(str, job), "-n", "4", "--strategy", "max-variance", "--format", "json"]
        )
        return [pick["id"] for pick in json.loads(capsys.readouterr().out)]

    thrifty = suggested(folder, "--cost", "passes")
    assert thrifty == suggested(tmp_path / "whole.parquet", "--cost", "passes")
    assert thrifty != suggested(folder, "--ignore", "passes")


def test_picks_equal_where_nearly_every_row_is_a_copy(tmp_path):
    frame = FRAME.with_columns(pl.selectors.float().round(1))
    job = frame, "classify", "logistic", "margin"
    assert picks(write(frame, tmp_path), *job) == picks(frame, *job)


def test_the_encoder_and_domain_are_those_of_all_rows(tmp_path):
    rng = np.random.default_rng(1)
    frame = FRAME.with_columns(
        maker=pl.Series([f"m{code}" for code in rng.geometric(0.05, len(FRAME))]),  # some once
        story=pl.Series(list(map(" ".join, rng.choice(list("abcdefgh"), (len(FRAME), 6))))),
    )
    encoding, pools = wn.Encoding(text_model="tfidf"), (write(frame, tmp_path), frame)
    ours, theirs = (wn.Learner(pool, "regress", encoding=encoding).source for pool in pools)
    assert ours.encoder == theirs.encoder
    assert np.array_equal(ours.domain.scaling, theirs.domain.scaling)
    assert (ours.domain.sample != theirs.domain.sample).nnz == 0


@pytest.mark.parametrize(("strategy", "sampled"), [("core-set", True), ("margin", False)])
def test_a_set_strategy_works_on_a_sample_and_says_so(folder, strategy, sampled):
    learner = wn.Learner(folder, "classify", "logistic", strategy)
    learner.tell(np.arange(30), truth(FRAME[:30], "classify"))
    assert len(learner.ask(5)) == 5
    assert ("a random 20," in "".join(learner.source.notes)) == sampled


def test_a_small_folder_runs_out(tmp_path):
    learner = wn.Learner(write(FRAME[:9], tmp_path), "maximize")
    assert sorted(learner.ask(20).ids) == list(range(9))
    with pytest.raises(ExhaustedError):
        learner.ask()


def test_files_as_other_tools_leave_them(tmp_path):
    root = tmp_path / "run=1" / "[pool]"
    for name, columns in {
        "site=x/0.parquet": {"a": [1, 2], "b": [None, None]},
        "site=y/0.parquet": {"b": ["u"], "a": [2.5]},
        "_temporary/0.parquet": {"other": [0]},
    }.items():
        (root / name).parent.mkdir(parents=True)
        pl.DataFrame(columns).write_parquet(root / name)
    (root / "_SUCCESS").touch()
    found = wn.Folder(root).files.take(np.array([2, 0])).to_dicts()
    assert found == [{"a": 2.5, "b": "u", "site": "y"}, {"a": 1, "b": None, "site": "x"}]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-20]), "Cannot read .*part-1"),
        (lambda path: FRAME[:5].drop("b").write_parquet(path), "has the column 'b'"),
        (lambda path: FRAME[:5].with_columns(a=pl.lit("x")).write_parquet(path), "one type"),
        (lambda path: FRAME[:5].with_columns(a=np.inf).write_parquet(path), "inf"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, spoil, message):
    spoil(write(FRAME[:30], tmp_path) / "part-1.parquet")
    with pytest.raises(InputError, match=message):
        wn.Learner(tmp_path, "maximize").ask()


def test_the_command_treats_a_folder_as_one_file(tmp_path, capsys):
    pool = FRAME.with_row_index("serial").with_columns(
        pl.when(pl.col("serial") % 1000 == 999)
        .then(pl.col("kind").str.to_uppercase())
        .otherwise("kind"),
        position=pl.int_range(pl.len()),
    )
    pool[20_001, "a"] = pool[20_001, "b"] = pool[20_001, "kind"] = pool[20_001, "passes"] = None
    known = pool[::1000].with_columns(size=truth(pool[::1000], "maximize"))
    known.write_csv(sheet := tmp_path / "known.csv")
    pool.with_columns(size=0.0).write_parquet(single := tmp_path / "all.parquet")
    folder = write(pool.with_columns(size=0.0), tmp_path / "parts")

    def suggest(candidates, more=""):
        line = f"suggest {sheet} --maximize size --candidates {candidates} --format json {more}"
        status, said = main(line.split()), capsys.readouterr()
        return json.loads(said.out) if status == 0 else said.err

    ours, theirs = suggest(folder, f"--out {tmp_path}/next.csv"), suggest(single)
    for key in ("id", "inputs", "carried"):
        assert [pick[key] for pick in ours] == [pick[key] for pick in theirs]
    assert [p["prediction"] for p in ours] == pytest.approx([p["prediction"] for p in theirs])
    for pick in ours:
        part, at = divmod(pick["id"], 10_000)
        assert (pick["file"], pick["row"]) == (f"part-{part}.parquet", at + 2)
    assert "replaced" in suggest(folder, f"--out {folder}/part-0.parquet")
    assert len(pl.read_parquet(folder / "part-0.parquet")) == 10_000
    sheet = tmp_path / "next.csv"  # whose pending rows must not come again
    assert not {pick["id"] for pick in suggest(folder)} & {pick["id"] for pick in ours}


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a line on a folder and on one file with the same rows."""
    monkeypatch.chdir(tmp_path)
    pool, known = FRAME[:900], FRAME[1000:1030]
    known = known.with_columns(size=truth(known, "maximize"))
    pl.concat([known, FRAME[2000:2002]], how="diagonal").write_csv("known.csv")
    pool.write_parquet("all.parquet")
    for part in write(pool, tmp_path / "parts").iterdir():
        part.rename(part.with_suffix(".pq"))

    def command(line, candidates, status=0):
        name, more = line.split(" ", 1)
        words = f"{name} known.csv --maximize size --candidates {candidates} {more}".split()
        assert main(words) == status
        return capsys.readouterr()

    return command


def test_a_limit_on_an_input_holds_exactly(command):
    ours, theirs = (
        json.loads(command("suggest --require a<=0.1 --format json", where).out)
        for where in ("parts", "all.parquet")
    )
    assert all(pick["inputs"]["a"] == pick["prediction"]["a"] <= 0.1 for pick in ours)
    assert [pick["id"] for pick in ours] == [pick["id"] for pick in theirs]


@pytest.mark.parametrize("part", [400, 900])
def test_predictions_equal_those_for_one_file(command, monkeypatch, part):
    monkeypatch.setattr(predicting, "PART_ROWS", part)
    command("predict --out ours.parquet", "parts")
    command("predict --out theirs.parquet", "all.parquet")
    ours, theirs = pl.read_parquet("ours.parquet"), pl.read_parquet("theirs.parquet")
    assert ours["predicted size"].to_numpy() == pytest.approx(theirs["predicted size"].to_numpy())
    assert ours.select("file", "row")[[0, 899, 901]].rows() == [
        ("part-0.pq", 2),
        ("part-2.pq", 301),
        ("known.csv", 33),
    ]
    said = command("predict --format csv", "parts", status=2 * (part < 900))
    assert ("--out predictions.parquet" in said.err) == (part < 900)
