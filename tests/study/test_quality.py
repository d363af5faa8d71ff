"""What status says of a model, against the truth of simulated data."""

import json

import numpy as np
import pytest
from scipy.stats import binomtest

import whichnext as wn
from whichnext.sheets import trust
from whichnext.study.learning import judging
from whichnext.study.learning.judging import root_mean_interval

ROWS = np.random.default_rng(0).normal(size=(3000, 4))


def test_an_audit_never_trains_the_model_and_reports_its_accuracy_with_an_interval(run):
    truth = np.where(ROWS[:, 0] + 0.6 * np.sin(40 * ROWS[:, 1]) > 0, "yes", "no")
    study = wn.Study.create("s.study", ROWS, "classify", model="logistic")
    for _ in range(4):
        ids = study.ask(15).ids
        study.tell(ids, truth[ids])
    assert "biased" in run("status", "s.study")
    before = study.predict_proba(ROWS)
    drawn = run.rows("ask", "s.study", "--audit", "-n", 200, "--format", "csv")
    assert not any("predicted" in name for name in drawn[0])
    ids = [int(row["id"]) for row in drawn]
    study.tell(ids, truth[ids])
    np.testing.assert_allclose(study.predict_proba(ROWS), before, atol=1e-6)
    status = json.loads(run("status", "s.study", "--format", "json"))
    (audit,), right = status["quality"]["audits"], study.predict(ROWS) == truth
    expected = binomtest(int(right[ids].sum()), 200).proportion_ci(method="wilson")
    assert (audit["low"], audit["high"]) == pytest.approx(tuple(expected))
    assert audit["low"] < right.mean() < audit["high"]
    assert (status["counts"]["answered"], status["counts"]["audit"]) == (260, 200)


def test_the_interval_of_an_audits_error_holds_the_true_error():
    errors = 3 * np.random.default_rng(0).normal(size=(600, 40))
    held = [low < 3 < high for _, low, high in map(root_mean_interval, errors**2)]
    assert 0.93 < np.mean(held) < 0.98


@pytest.mark.parametrize("audited", [0, 300])
def test_answers_pay_while_the_model_improves_and_not_once_it_has_settled(audited):
    X = np.random.default_rng(1).normal(size=(2000, 12))
    y = X.sum(axis=1) + 0.3 * np.random.default_rng(2).normal(size=2000)
    study = wn.Study.create("s.study", X, "regress", model="linear", strategy="random")
    if audited:
        ids = study.ask(audited, audit=True).ids
        study.tell(ids, y[ids])
    verdicts = []
    for count in (5, 9, 1200):
        ids = study.ask(count).ids
        study.tell(ids, y[ids])
        verdicts.append(study.quality().pays)
    assert verdicts == [None, True, False]
    assert len(study.quality().audits) == bool(audited)


@pytest.mark.parametrize("goal", [{"a": "maximize"}, {"a": "maximize", "b": "minimize"}])
def test_a_search_pays_until_nothing_left_can_beat_the_best(goal):
    X = np.linspace(0, 1, 41)[:, None]
    study = wn.Study.create("s.study", X, goal, record=["b"][: 2 - len(goal)])

    def tell(ids):
        for i in ids:
            study.tell([i], {"a": [X[i, 0]], "b": [-X[i, 0]]})
        return study.quality().pays

    assert tell(range(12, 0, -1)) is True  # no recent gain, but better rows are in sight
    assert tell([40, 39, 38, 37, *range(13, 30)]) is False


def test_the_models_own_estimate_is_near_the_truth_where_cross_validation_is_far_below_it():
    truth = ROWS[:, 0] + ROWS[:, 1] + 0.3 * np.random.default_rng(1).normal(size=3000) > 0
    study = wn.Study.create("s.study", ROWS, "classify", "logistic", "margin")
    for _ in range(6):
        ids = study.ask(20).ids
        study.tell(ids, truth[ids])
    real = np.mean(study.predict(ROWS) == truth)
    gap = real - (1 - trust.held_out(study.learner()).error)
    assert gap > 0.2 and abs(study.quality().expected_accuracy - real) < gap / 3


def test_status_fits_again_only_when_the_study_has_changed(lab, run, monkeypatch):
    run("tell", "lab.study", f"{lab.ask(1, audit=True).ids[0]}=20")
    first, assess, calls = run("status", "lab.study"), judging.assess, []
    monkeypatch.setattr(judging, "assess", lambda *args: calls.append(1) or assess(*args))
    assert run("status", "lab.study") == first and "Audit" in first and not calls
    run("tell", "lab.study", "0=99")
    assert "Best measured: yield 99," in run("status", "lab.study") and calls == [1]
