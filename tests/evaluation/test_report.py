from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import whichnext as wn
from whichnext.cli import main
from whichnext.errors import FitError
from whichnext.evaluation import accuracy, influence, plots
from whichnext.sheets.trust import HeldOut

rng = np.random.default_rng(0)
X = rng.uniform(size=(80, 3))
KIND = rng.choice(["p", "q"], 80)
Y = 2 * X[:, 0] + X[:, 1] + rng.normal(0, 0.01, 80)
ODD = '<b>"$x^$" & 温度\x07'


def told(rows, goal, y, **options):
    learner = wn.Learner(rows, goal, **options)
    learner.tell(np.arange(80), y)
    return learner


def section(report, start):
    return next(part for part in report.sections if part.title.startswith(start))


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize("goal", ["maximize", "minimize"])
def test_importance_and_effects_of_a_known_function(goal):
    learner = told(X * [1, 1000, 1], goal, Y, model="linear")
    shares = wn.report(learner).importance["y"]
    parts = X.var(axis=0) * [4, 1, 0]
    assert shares == pytest.approx(dict(zip(shares, parts / parts.sum(), strict=True)), abs=0.03)
    assert list(shares) == ["x0", "x1", "x2"]
    effect = influence.effect(learner.fitted(), pl.Series("x0", X[:, 0]))
    assert np.polyfit(effect.values, effect.means[:, 0], 1)[0] == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize("own_pipeline", [False, True])
def test_a_category_is_one_input(own_pipeline):
    frame = pd.DataFrame({"kind": KIND, "a": X[:, 0]}, index=np.arange(80)[::-1])
    columns = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    model = make_pipeline(columns, LinearRegression()) if own_pipeline else "linear"
    learner = told(frame, "regress", 3.0 * (KIND == "q") + X[:, 0], model=model)
    assert list(influence.importance(learner.fitted())) == ["kind", "a"]
    effect = influence.effect(learner.fitted(), pl.Series("kind", KIND))
    assert effect.values == ["p", "q"]
    assert np.diff(effect.means[:, 0]) == pytest.approx(3, abs=0.02)


def test_a_slip_is_named():
    slipped = np.where(np.arange(80) == 7, 10 * Y, Y)
    report = wn.report(told(X, "regress", slipped), name_of="line {}".format)
    assert [suspect.id for suspect in report.suspects] == [7]
    assert section(report, "Suspicious").table.rows[0][0] == "line 7"


def test_coverage_tells_narrow_intervals_from_true_ones():
    errors, goal = rng.normal(size=4000), told(X, "regress", Y).goals[0]
    for deviation, verdict in ((1.0, "hold"), (0.5, "too narrow"), (2.0, "wider")):
        held = HeldOut(goal, "test", np.arange(4000), errors, 0 * errors, np.full(4000, deviation))
        assert verdict in accuracy.of_numbers(held, []).lines[0]


def test_precision_and_recall_agree_with_scikit_learn():
    classes = np.digitize(Y + rng.normal(0, 0.3, 80), [1.2, 1.9])
    report = wn.report(told(sparse.csr_matrix(X), "classify", classes, model="logistic"))
    held = report.held_out["y"]
    precision, recall, f1, count = precision_recall_fscore_support(
        held.measured, held.predicted, average=None
    )
    found = np.array([row[1:] for row in section(report, "How well").table.rows])
    assert found == pytest.approx(np.column_stack([count, precision, recall, f1]), abs=1e-3)
    assert report.html().count("<svg") == 2


def test_the_pareto_front_is_the_rows_that_nothing_beats():
    goal = {"gain": "maximize", "cost": "minimize"}
    report = wn.report(told(X, goal, {"gain": Y, "cost": X[:, 0]}, model="linear"))
    unbeaten = [i for i in range(80) if not ((Y[i] < Y) & (X[:, 0] < X[i, 0])).any()]
    front = section(report, "Pareto")
    assert {row[0] for row in front.table.rows} == {f"id {i}" for i in unbeaten}
    assert "Pareto front" in front.panels[0].plot.svg()


def test_a_space_has_a_report():
    learner = wn.Learner(wn.Space({"a": wn.Real(0.0, 1.0), "k": wn.Choice(["p", "q"])}), "maximize")
    learner.add({"a": X[:20, 0], "k": KIND[:20]}, 5 * X[:20, 0])
    report = wn.report(learner)
    assert report.importance["y"]["a"] > 0.95
    assert [panel.title for panel in section(report, "Effects").panels] == ["a", "k"]


def test_users_text_stays_text_and_the_page_fetches_nothing():
    frame = pl.DataFrame({ODD: X[:, 0], "kind": [ODD + kind for kind in KIND]})
    classes = np.where(Y > 1.5, "<script>alert(1)</script>", "_$a$")
    page = Page(wn.report(told(frame, {ODD + "!": "classify"}, classes, model="logistic")).html())
    assert "script" not in page.tags
    assert "<script>alert(1)</script>" in page.texts
    assert page.texts.count("_$a$") >= 3  # on both axes of the matrix, and in the table
    assert ODD.replace("\x07", " ") in page.texts
    assert all(link.startswith(("#", "data:")) for link in page.links)


def test_plots_drawn_at_once_from_threads_are_whole():
    def draw(at):
        return plots.progress(Y, np.maximum.accumulate(Y), f"{ODD}{at}").svg()

    with ThreadPoolExecutor(3) as threads:
        drawn = list(threads.map(draw, range(3)))
    assert drawn[2] == draw(2)
    for at, svg in enumerate(drawn):
        assert f"{ODD[:-1]} {at}" in ElementTree.fromstring(svg).itertext()


def test_too_few_answers_are_refused():
    learner = wn.Learner(X, "regress")
    learner.tell([0, 1], Y[:2])
    with pytest.raises(FitError, match="nothing to report yet"):
        wn.report(learner)


def test_the_command_takes_a_file_or_a_study(tmp_path, capsys):
    file, study, page = tmp_path / "in.csv", tmp_path / "s.study", tmp_path / "r.html"
    pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "size": [*Y[:30], *[None] * 50]}).write_csv(file)
    assert main(f"report {file} --maximize size --out {page}".split()) == 0
    assert "leans most on a" in capsys.readouterr().out
    assert "Predicted against measured" in page.read_text()
    assert main(f"new {study} {file} --maximize size".split()) == 0
    assert main(["report", str(study)]) == 0
    assert "leans most on a" in capsys.readouterr().out
    assert main(f"report {study} --minimize size".split()) == 2
    assert main(f"report {file} --maximize size --out {tmp_path}/r.csv".split()) == 2


def test_a_long_name_is_shown_whole_on_a_small_plot():
    name = "predicted isolated yield after chromatography (%)"
    svg = plots.effect("a", [1, 2], {"": np.array([0, 1])}, name, (0, 1)).svg()
    assert name in " ".join("".join(ElementTree.fromstring(svg).itertext()).split())
