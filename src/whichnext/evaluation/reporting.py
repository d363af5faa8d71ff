"""What a learner's model has learned, as one page."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import Array, Positions
from whichnext.blocks import one_blas_thread
from whichnext.errors import FitError, InputError
from whichnext.evaluation import accuracy, influence, page, plots
from whichnext.evaluation.page import Grid, Panel, Section, cell
from whichnext.features.containers import as_table
from whichnext.fitted import Fitted
from whichnext.learner import Learner
from whichnext.sheets import standing, trust
from whichnext.tables import writer

RANKED, EFFECTS, EFFECT_CLASSES = 12, 6, 6  # the most of each that are drawn
MOST_SUSPECTS, MOST_PAIRS, MOST_COLUMNS = 50, 6, 12
NameOf = Callable[[int], str]


@dataclass(frozen=True, repr=False)
class Report:
    title: str
    subtitle: str
    lines: Sequence[str]  # the gist, in words
    sections: Sequence[Section]
    held_out: dict[str, trust.HeldOut]  # by result, like `importance`
    importance: dict[str, dict[str, float]]
    suspects: Sequence[trust.Suspect]

    def html(self) -> str:
        return page.render(self.title, self.subtitle, self.sections)

    def save(self, path: writer.PathLike, inputs: Iterable[writer.PathLike] = ()) -> None:
        """`inputs` are never replaced."""
        check_name(path)
        writer.write_bytes(self.html().encode(), path, inputs)

    def __repr__(self) -> str:
        return "\n".join(self.lines)


def check_name(path: writer.PathLike) -> None:
    if Path(path).suffix.lower() not in page.PAGES:
        raise InputError(f"A report is a web page. End the name {path} in .html.")


def report(learner: Any, name_of: NameOf = "id {}".format) -> Report:
    """Test and describe the model of a `Learner` or a `Study`. `name_of` names a row by its id."""
    if not isinstance(learner, Learner):
        if not hasattr(learner, "learner"):
            raise InputError(f"A report is made from a Learner or a Study, not {learner!r:.60}.")
        learner = learner.learner()
    state = standing.assess(learner, name_of)
    if not state.held:
        raise FitError(f"There is nothing to report yet. {state.lines[-1]}")
    sections = [_best(learner, state, name_of)] if learner.goals[0].optimises else []
    shares, suspects = {}, []
    for held in state.held:
        fitted = learner.fitted(held.goal.name)
        if held.goal.has_classes:
            suspects += trust.suspects(learner, held)
            sections.append(accuracy.of_classes(held, fitted.classes.tolist()))
        else:
            suspects += (own := [s for s in state.suspects if s.goal == held.goal.name])
            sections.append(accuracy.of_numbers(held, own))
        with one_blas_thread():
            shares[held.goal.name] = influence.importance(fitted)
            sections += _inputs(fitted, held, _rows(learner, fitted.ids), shares[held.goal.name])
    sections.append(_suspicious(suspects, name_of))
    names = ", ".join(held.goal.name for held in state.held)
    lines = [
        *state.lines,
        *(f"For {name}, {_leaning(each)}." for name, each in shares.items() if each),
        *(f"Check {name_of(s.id)}: {s}." for s in suspects[: standing.LISTED]),
    ]
    return Report(
        f"What the model of {names} has learned",
        f"{len(learner.history.answers):,} answered rows. Model: {learner.model!r:.200}.",
        lines,
        sections,
        {held.goal.name: held for held in state.held},
        shares,
        suspects,
    )


def _best(learner: Learner, state: standing.Standing, name_of: NameOf) -> Section:
    if not len(state.best):
        return Section("Best so far", state.lines[:1])
    names = [goal.name for goal in learner.goals]
    inputs = _rows(learner, state.best)[:, :MOST_COLUMNS]
    rows = [
        [name_of(i), *values, *cells]
        for i, values, cells in zip(
            state.best.tolist(),
            _results(learner, state.best, names).tolist(),
            inputs.rows() or [()] * len(state.best),
            strict=True,
        )
    ]
    table = Grid(["row", *names, *inputs.columns], rows)
    if learner.task == "optimise":
        tiles = [(cell(rows[0][1]), f"best measured {names[0]}, {rows[0][0]}")]
        if state.best_predicted is not None:
            at, value = state.best_predicted
            tiles.append((cell(value), f"best predicted, {name_of(at)}"))
        return Section("Best so far", tiles=tiles, table=table)
    ids = np.array(sorted(learner.history.answers))
    panels = []
    for pair in list(combinations([g.name for g in learner.goals if g.optimises], 2))[:MOST_PAIRS]:
        front = plots.pareto_front(
            _results(learner, ids, pair), np.searchsorted(ids, state.best), pair
        )
        panels.append(Panel(f"{pair[1]} against {pair[0]}", "", front))
    limits = ", among rows that meet every limit" * any(goal.limited for goal in learner.goals)
    line = f"These {len(rows)} measured rows are those that no other beats on every goal{limits}."
    return Section("Pareto front", [line], panels=panels, table=table)


def _inputs(
    fitted: Fitted, held: trust.HeldOut, rows: pl.DataFrame, shares: dict[str, float]
) -> list[Section]:
    """The ranking of the inputs, and the effects of the leading ones."""
    name, sections = fitted.goal.name, []
    if shares:
        top = dict(list(shares.items())[:RANKED])
        weak = " It predicts poorly so far, so take this lightly." * (
            held.error > 0.85 * held.baseline
        )
        caption = (
            "Each input's share of the change in prediction when its values are shuffled. Inputs "
            "that move together share their credit, and none of this proves a cause."
        )
        panel = Panel("Importance", caption, plots.importance(top))
        lines = [f"On these rows, {_leaning(shares)}.{weak}"]
        sections.append(Section(f"Which inputs matter for {name}", lines, panels=[panel]))
    leaders = [key for key in shares or influence.input_names(fitted) if key in rows.columns]
    effects = [e for key in leaders[:EFFECTS] if (e := influence.effect(fitted, rows[key]))]
    if effects:
        line = "The mean prediction over measured rows, as one input takes its measured values."
        sections.append(Section(f"Effects on {name}", [line], panels=_effects(fitted, effects)))
    return sections


def _leaning(shares: dict[str, float]) -> str:
    leading = ", ".join(f"{name} ({share:.0%})" for name, share in list(shares.items())[:3])
    return f"the model leans most on {leading}"


def _effects(fitted: Fitted, effects: Sequence[influence.Effect]) -> list[Panel]:
    """All on one scale, so that a weak effect looks weak."""
    title, shown = f"predicted {fitted.goal.name}", {0: ""}
    if fitted.goal.has_classes:
        commonest = np.argsort(-np.bincount(fitted.y), kind="stable")[:EFFECT_CLASSES].tolist()
        shown = {at: str(fitted.classes[at]) for at in commonest[len(commonest) == 2 :]}
        title = "probability" if len(shown) > 1 else f"probability of {shown[commonest[1]]}"
    means = np.concatenate([effect.means[:, list(shown)] for effect in effects])
    margin = 0.08 * np.ptp(means) or 1.0
    limits = (means.min() - margin, means.max() + margin * (5 if len(shown) > 1 else 1))
    panels = []
    for effect in effects:
        lines = {label: effect.means[:, at] for at, label in shown.items()}
        drawn = plots.effect(effect.name, effect.values, lines, title, limits)
        panels.append(Panel(effect.name, "", drawn))
    return panels


def _suspicious(suspects: Sequence[trust.Suspect], name_of: NameOf) -> Section:
    rows = [[name_of(s.id), s.goal, s.measured, s.expected] for s in suspects[:MOST_SUSPECTS]]
    line = "No answer is far from what the other rows imply."
    if suspects:
        listed = f" The first {len(rows)} are listed." * (len(rows) < len(suspects))
        line = (
            f"Far from what the other rows imply: {len(suspects)}.{listed} They are still in the "
            "model, so check them and correct any slip."
        )
    table = Grid(["row", "result", "given", "the others imply"], rows)
    return Section("Suspicious answers", [line], table=table)


def _results(learner: Learner, ids: Positions, names: Sequence[str]) -> Array:
    answers = learner.history.answers
    return np.array([[answers[i].get(name, np.nan) for name in names] for i in ids.tolist()])


def _rows(learner: Learner, ids: Positions) -> pl.DataFrame:
    """The inputs as the user knows them. A sparse matrix has none to name."""
    table = as_table(learner.source.rows(ids))
    if isinstance(table, np.ndarray):
        return pl.DataFrame(table, [f"x{i}" for i in range(table.shape[1])], orient="row")
    return table if isinstance(table, pl.DataFrame) else pl.DataFrame()
