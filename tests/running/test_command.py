import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest

import whichnext as wn
from whichnext.cli import main
from whichnext.running import Command

START = ["run", "--space", "space.toml", "--minimize", "drag"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HERE", str(tmp_path))
    Path("space.toml").write_text(
        "[variables]\nangle = { low = -5, high = 5 }\n"
        'speed = { type = "integer", low = 1, high = 9 }'
    )


def program(text):
    Path("simulate").write_text(f"#!/bin/sh\n{text}\n")
    Path("simulate").chmod(0o755)
    return ["--", "./simulate", "{angle}", "{speed}"]


def evaluate(text, row=None, timeout=None, arguments=()):
    program(text)
    return Command(["./simulate", *arguments], timeout=timeout).prepare(1, row or {}, False)()


def until(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def lines(name):
    return Path(name).read_text().splitlines() if Path(name).exists() else []


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


def test_a_program_is_driven_and_each_evaluation_has_its_folder(capsys):
    words = program('echo meshing; echo careful >&2; echo "{\\"drag\\": $2, \\"lift\\": $1}"; echo')
    assert main([*START, "--budget", "6", "--workers", "3", "--results", "r.csv", *words]) == 0
    table = pl.read_csv("r.csv")
    assert table.columns == ["run_id", "angle", "speed", "run_notes", "drag", "lift"]
    assert table["run_id"].to_list() == [1, 2, 3, 4, 5, 6]
    assert (table["drag"] == table["speed"]).all()
    assert (table["lift"] == table["angle"]).all()
    assert lines("r-logs/0006/stdout.log")[0] == "meshing"
    assert lines("r-logs/0006/stderr.log") == ["careful"]
    assert "Stopped after 6 evaluations. The budget of 6 is spent." in capsys.readouterr().out
    assert main(["suggest", "r.csv", *START[1:], "-n", "1"]) == 0


def test_values_arrive_as_single_arguments_untouched():
    value, arguments = "a b; $(touch x) {n} '*'", ["--name={v}", "{n}", "{{n}}", '{"k": {n}}']
    evaluate('printf "%s\\n" "$@"', {"v": value, "n": 1e-5}, arguments=arguments)
    assert lines("runs/0001/stdout.log") == [f"--name={value}", "1e-05", "{n}", '{"k": 1e-05}']


def test_files_named_in_the_arguments_are_found_from_the_evaluations_folder():
    Path("data").mkdir()
    for name, text in (("a.txt", "1"), ("data/b.txt", "2")):
        Path(name).write_text(text)
    arguments = ["a.txt", "--in=a.txt", "data/{k}.txt", "data"]
    script = 'cat "$1" "${2#--in=}" "$3" && test "$4" = data'
    assert evaluate(script, {"k": "b"}, arguments=arguments).results == 112


@pytest.mark.parametrize(
    ("text", "status", "why"),
    [
        ("echo 1; exit 3", "failed", "status 3"),
        ("kill -SEGV $$", "failed", "crashed"),
        ("true", "failed", "printed nothing"),
        ("kill -KILL $$", "lost", "killed"),
        ("exit 143", "lost", "killed"),
    ],
)
def test_endings_are_told_apart(text, status, why):
    evaluation = evaluate(text)
    assert evaluation.status == status
    assert why in evaluation.why


def test_the_time_limit_ends_the_whole_process_group():
    evaluation = evaluate(
        '(trap "" TERM; exec sleep 900) & echo $! > child; sleep 900', timeout=0.5
    )
    assert (evaluation.status, evaluation.why) == ("failed", "It ran past the time limit of 0.5 s.")
    until(lambda: all(map(is_gone, lines("runs/0001/child"))))


def test_a_kill_from_outside_is_retried_and_teaches_nothing():
    words = program('if mkdir tried; then kill -KILL $$; fi; echo "$1"')
    assert main([*START, "--budget", "2", *words]) == 0
    table = pl.read_csv("runs.csv")
    assert (table["drag"] == table["angle"]).all()


def test_a_point_that_is_always_killed_is_set_aside(capsys):
    words = program('echo >> "$HERE/calls"; case $PWD in *0002) kill -KILL $$;; esac; echo 1')
    assert main([*START, "--budget", "3", *words]) == 0
    assert pl.read_csv("runs.csv")["drag"].to_list() == [1, None, 1]
    assert len(lines("calls")) == 2 + 4


def test_when_the_first_runs_all_fail_their_output_is_shown(capsys):
    words = program("printf 'no \\033[31mlicence\\n' >&2; exit 1")
    assert main([*START, "--budget", "60", *words]) == 2
    error = capsys.readouterr().err
    assert "first 5 evaluations all failed" in error
    assert "licence" in error
    assert "\033" not in error


def test_a_new_results_file_never_takes_an_old_folders_answer():
    for answer in (1, 2):
        Path("runs.csv").unlink(missing_ok=True)
        main([*START, "--budget", "1", *program(f"echo {answer}")])
        assert pl.read_csv("runs.csv")["drag"].to_list() == [answer]
    assert lines("runs-logs/0001/stdout.log") == ["1"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_the_same_command_resumes_and_repeats_no_finished_evaluation(how, capsys):
    words = program(
        'echo $$ >> "$HERE/started"\n'
        'case $PWD in *000[34]) until [ -e "$HERE/go" ]; do sleep 0.05; done;; esac\n'
        'echo "$1 $2" >> "$HERE/finished"; echo "$1"'
    )
    command = [*START, "--budget", "6", "--workers", "2", *words]
    # A background job inherits an ignored SIGINT, and a terminal's does not.
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        [sys.executable, "-m", "whichnext", *command], preexec_fn=restore
    ) as first:
        try:
            until(lambda: len(lines("started")) == 4)
            assert main(command) == 2
            assert "Another run" in capsys.readouterr().err
            os.kill(first.pid, how)
            assert first.wait(200) == (130 if how == signal.SIGINT else -how)
            if how == signal.SIGINT:
                assert all(map(is_gone, lines("started")))
        finally:
            Path("go").touch()
    assert main(command) == 0
    table = pl.read_csv("runs.csv")
    assert (table["drag"] == table["angle"]).all()
    assert len(table) == len(lines("finished")) == len(set(lines("finished"))) == 6
    assert len(lines("started")) == (8 if how == signal.SIGINT else 6)


def test_a_study_keeps_the_results(capsys):
    wn.Study.create("wing.db", wn.Space.from_toml("space.toml"), {"drag": "minimize"})
    words = program('echo "{\\"drag\\": $2, \\"lift\\": 7}"')
    assert main(["run", "wing.db", "--target", "1", "--format", "json", *words]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["reason"], printed["best"][0]["speed"]) == ("target", 1)
    answers = wn.Study("wing.db").history.answers
    assert [answer["lift"] for answer in answers.values()] == [7] * printed["finished"]


def test_candidates_from_a_file_reach_the_program_with_their_names():
    Path("wings.csv").write_text("name,span\n" + "".join(f"wing-{k},{k}.5\n" for k in range(8)))
    program('echo "${1#wing-}"')
    command = ["run", "--candidates", "wings.csv", "--maximize", "lift"]
    for budget in ("3", "20"):
        assert main([*command, "--budget", budget, "--", "./simulate", "{name}"]) == 0
    table = pl.read_csv("runs.csv")
    assert len(table) == 8
    assert (table["lift"] + 0.5 == table["span"]).all()


def test_a_surrogate_stops_at_a_quality_measured_on_a_file(capsys):
    Path("test.csv").write_text("speed,angle,drag\n1,-4,-4\n5,0.5,0.5\n8,3,3\n2,2,\n")
    options = ["--regress", "drag", "--quality", "0.99", "--validate", "test.csv"]
    assert main([*START[:3], *options, "--budget", "30", *program('echo "$1"')]) == 0
    assert "validated R²" in capsys.readouterr().out


@pytest.mark.parametrize("source", ["--candidates pool.csv --regress drag", "study.db"])
def test_rows_to_validate_on_are_read_like_the_pool(capsys, source):
    rows = "".join(f"{at / 2},{('slow', 'fast')[at % 2]}\n" for at in range(8))
    Path("pool.csv").write_text(f"angle,speed\n{rows}")
    Path("plain.csv").write_text("angle,speed,drag\n0.25,slow,0.25\n1.25,fast,9\n2.75,fast,9\n")
    Path("typed.csv").write_text("Angle;Speed;Drag\n0,25;Slow;0,25\n1,25;FAST;9\n2,75;fast ;9\n")
    words, scores = program('[ "$2" = fast ] && echo 9 || echo "$1"'), []
    for name in ("plain", "typed"):
        Path(name).mkdir()
        own = [f"{name}/{source}"] if source == "study.db" else source.split()
        if len(own) == 1:
            assert main(["new", *own, "pool.csv", "--regress", "drag"]) == 0
        else:
            own += ["--results", f"{name}/runs.csv"]
        capsys.readouterr()
        options = f"--budget 6 --quality 1 --validate {name}.csv --format json"
        assert main(["run", *own, *options.split(), *words]) == 0
        scores.append(json.loads(capsys.readouterr().out)["quality"])
    assert scores[0] == scores[1] > 0.5


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([*START, "--budget", "2", "--", "./simulate", "{angel}"], "Did you mean 'angle'"),
        ([*START, "--budget", "2", "--", "simulate"], "./simulate"),
        ([*START, "--budget", "2", "--timeout", "0", "--", "./simulate"], "above 0"),
        ([*START, "--target", "low", "--", "./simulate"], "NUMBER"),
        ([*START, "--budget", "2", "--results", "space.toml", "--", "./simulate"], "an input"),
        ([*START, "--", "./simulate"], "when to stop"),
        (["run", "--minimize", "drag", "--", "./simulate"], "--space"),
    ],
)
def test_bad_requests_exit_2_and_run_nothing(words, message, capsys):
    program("echo 1")
    assert main(words) == 2
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in Path().iterdir()) == ["simulate", "space.toml"]
