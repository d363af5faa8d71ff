"""The format is a promise: these files must open in every later release, and are never remade."""

import json
import re
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import whichnext as wn

HERE = Path(__file__).parent


def fixture(name):
    return wn.Study(shutil.copy(HERE / "fixtures" / f"{name}.study", "."), by="b")


def test_a_version_1_pool_opens_with_all_that_it_held(run):
    study = fixture("v1-pool")
    assert run("export", study.path).splitlines() == [
        "sample,temp,base,yield,sd,notes",
        "001,20.0,KOAc,10.50,0.2,",
        "002,30.0,CsOAc,14,0.3,",
        "003,40.0,KOAc,failed,,",
        "004,52,CsOAc,21.5,0.4,ran hot",
        "005,60.0,KOAc,,,",
        "006,70.0,CsOAc,,,",
        "007,80.0,KOAc,19,,",
        "008,90.0,CsOAc,,,",
        "009,25,KOAc,,,late",
    ]
    history = study.history
    assert (history.pending, history.skipped, history.audit) == ({5}, {4}, {6})
    assert (study.seed, study.budget, history.noise[3]) == (5, 20, {"yield": 0.4})
    assert study.best().tolist() == [3] and study.source.rows([3]).row(0) == (52.0, "CsOAc")
    assert study.undo() == ("tell", [1]) and study.history.answers[1] == {"yield": 13}
    assert sorted(study.ask(5).ids) == [7, 8]


def test_a_version_1_space_opens_and_goes_on():
    study = fixture("v1-space")
    assert study.history.answers == {0: {"a": 1, "b": 4}, 1: {"a": 2, "b": 3}, 2: {"a": 0.5}}
    assert study.best().tolist() == [1]
    batch = study.ask(2)
    assert batch.ids.tolist() == [3, 4] and all(row["x"] + row["n"] <= 4 for row in batch.rows)


def released(name):
    """A study of simulated rows from the first release, its model file, and what they gave."""
    with zipfile.ZipFile(HERE / "fixtures" / "v1-goals.zip") as archive:
        archive.extractall(members=[f"{name}.study", f"{name}.npz"])
        return json.loads(archive.read("expected.json"))[name]


RELEASED = [
    "maximize", "minimize-space", "match", "regress", "regress-space", "classify", "classify-space",
    "classify-gp", "find", "text", "pareto", "limit-space", "eg-active", "thompson-clusters",
]  # fmt: skip


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_study_goes_on_from_its_warm_starts_and_strategy_state(name):
    expected, study = released(name), wn.Study(f"{name}.study")
    assert study.table(details=True).write_csv() == expected["csv"]
    answers = study.history.answers
    assert (len(answers), len(study.pending)) == (29, 1)
    batch = study.ask(3)
    assert len(set(batch.ids) - answers.keys()) == 3
    rows, goal = study.source.rows(list(answers)), study.goals[0]
    told, guesses = (
        [row[goal.name] for row in answers.values()],
        study.predict(rows, goal=goal.name),
    )
    if goal.has_classes:
        assert np.mean(guesses == told) > 0.7
    else:
        assert np.std(guesses - told) < 0.5 * np.std(told)
    assert study.quality().why


@pytest.mark.filterwarnings("ignore:.*outside what the model has seen")
@pytest.mark.parametrize("name", RELEASED)
def test_a_released_model_file_predicts_as_it_did(name):
    expected, model = released(name), wn.load_model(f"{name}.npz")
    has_classes = wn.Study(f"{name}.study").goals[0].has_classes
    found = (model.predict_proba if has_classes else model.predict_interval)(expected["rows"])
    assert np.allclose(found, expected["predictions"], atol=1e-4)


def test_what_another_releases_default_left_in_the_history_is_not_used(study):
    ask = {"kind": "ask", "ids": [0], "scores": [1.0], "audit": False, "model": "Gone()"}
    ask |= {"strategy": "Gone()", "warm": {"y": "its own"}, "state": "its own", "notes": ["x"]}
    with study.writing() as log:
        log.append([ask], "a", "ask")
    study.tell(range(6), range(6))
    assert (study.history.warm, study.history.state, study.history.notes) == ({}, None, {})
    assert len(study.ask(2)) == 2


def test_the_schema_is_still_the_fixtures_and_is_documented(study):
    def schema(path):
        with closing(sqlite3.connect(path)) as db:
            return db.execute("SELECT sql FROM sqlite_master WHERE sql > '' ORDER BY 1").fetchall()

    assert schema(study.path) == schema(fixture("v1-pool").path)
    manual = (HERE.parents[1] / "docs" / "study-format.md").read_text()
    tables = " ".join(sql for (sql,) in schema(study.path) if sql.startswith("CREATE TABLE"))
    names = {*re.findall(r"(\w+) (?:INTEGER|TEXT|BLOB|REAL)", tables), *vars(study.settings)}
    assert {name for name in names if f"`{name}`" not in manual} == set()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("PRAGMA user_version = 2", "newer study"),
        ("PRAGMA application_id = 0; PRAGMA journal_mode = WAL", "not a whichnext study"),
        (b"cos\nsystem\n(S'false'\ntR.", "not a whichnext study"),
        (b"", "not a whichnext study"),
        (5000, "damaged"),
    ],
)
def test_a_newer_foreign_or_damaged_file_is_refused_untouched(study, run, folder, change, words):
    if isinstance(change, str):
        with closing(sqlite3.connect(study.path)) as db:
            db.executescript(change)
    else:
        study.path.write_bytes(study.path.read_bytes()[:change] if change == 5000 else change)
    before = study.path.read_bytes()
    for command in (["tell", "1=1"], ["ask"], ["status"], ["export"], ["edit", "--budget", 3]):
        assert words in run.refused(command[0], study.path, *command[1:])
    assert [path.read_bytes() for path in folder.iterdir()] == [before]
