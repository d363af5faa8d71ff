from pathlib import Path

import pytest

import whichnext as wn

RUNS = "Screen\n\nid;temp;who;yield\nA;40;Ann;1,5\nB;50;Bo;failed\nC;60;Bo;3,5\nD;70;Ann;pending\n"
GOAL = {"Yield": "maximize"}


def test_a_file_gives_the_learner_that_the_command_has(run):
    Path("runs.csv").write_text(RUNS + "E;80;Bo;\nF;55;Ann;\nG;45;Bo;\n")
    learner = wn.from_file("runs.csv", GOAL, ignore="who")
    assert (learner.history.failed, list(learner.pending)) == ({1}, [3])
    picks = run("suggest runs.csv --maximize yield --ignore who -n 2 --format json")
    assert learner.ask(2).ids.tolist() == [pick["id"] for pick in picks]
    assert learner.predict([picks[0]["inputs"]]) == pytest.approx(picks[0]["prediction"])


@pytest.mark.parametrize(
    ("goal", "options", "why"),
    [("maximize", {}, "goal's column"), (GOAL, {"ignored": "who"}, "Did you mean 'ignore'")],
)
def test_a_wrong_argument_is_explained(goal, options, why):
    with pytest.raises(wn.errors.InputError, match=why):
        wn.from_file(RUNS.encode(), goal, **options)
