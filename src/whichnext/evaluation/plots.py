"""The plots of comparisons and reports. Each function takes plain arrays and returns a `Plot`."""

from collections.abc import Collection, Mapping, Sequence
from itertools import cycle, product
from typing import Any

import numpy as np

from whichnext.arrays import Array
from whichnext.evaluation.drawing import ACCENT, ALERT, COLOURS, INK, MUTED, label, name_axes, plot
from whichnext.evaluation.intervals import mean_band

MOST_POINTS = 1500  # more would only swell the page


@plot(5.6, 3.9)
def learning_curves(
    axes: Any, labels: Array, curves: Mapping[str, Array], title: str, dashed: Collection[str] = ()
) -> None:
    """The mean of each (repeats, steps) array with its 95% band."""
    solid = cycle(product(("-", "-."), COLOURS))
    dashes = cycle(product(("--", ":", (0, (6, 2, 1, 2))), (MUTED,)))
    lines = []
    for name, values in curves.items():
        style, colour = next(dashes if name in dashed else solid)
        mean, low, high = mean_band(values)
        axes.fill_between(labels, low, high, color=colour, alpha=0.13, linewidth=0)
        marker = "o" if len(labels) < 3 else ""
        lines += axes.plot(labels, mean, color=colour, linestyle=style, marker=marker)
    name_axes(axes, "labels used", title)
    axes.locator_params(axis="x", integer=True)
    names = [label(name, 34) for name in curves]
    columns = max(1, min(4, 72 // (max(map(len, names)) + 7)))
    axes.figure.legend(lines, names, loc="outside upper center", ncols=columns)


@plot()
def progress(axes: Any, values: Array, best: Array | None, name: str) -> None:
    """Results in the order measured, with the best so far."""
    order = np.arange(1, len(values) + 1)
    shown = _thinned(len(values))
    axes.scatter(order[shown], np.asarray(values)[shown], s=16, color=MUTED, alpha=0.6, linewidth=0)
    if best is not None:
        axes.step(order, best, where="post", color=ACCENT, label="best so far")
        axes.figure.legend(loc="outside upper right")
    name_axes(axes, "results, in the order measured", name)
    axes.locator_params(axis="x", integer=True)


@plot()
def predicted_against_measured(
    axes: Any, measured: Array, predicted: Array, suspicious: Array, name: str
) -> None:
    """`suspicious` holds positions."""
    ends = [min(measured.min(), predicted.min()), max(measured.max(), predicted.max())]
    axes.plot(ends, ends, color=MUTED, linewidth=1, linestyle="--")
    shown = _thinned(len(measured))
    axes.scatter(measured[shown], predicted[shown], s=18, color=ACCENT, alpha=0.55, linewidth=0)
    if len(suspicious):
        ring = {"facecolor": "none", "edgecolor": ALERT, "s": 70, "label": "suspicious"}
        axes.scatter(measured[suspicious], predicted[suspicious], **ring)
        axes.legend()
    name_axes(axes, f"measured {name}", "predicted without that row")


@plot()
def calibration(
    axes: Any, promised: Array, kept: Array, low: Array, high: Array, titles: tuple[str, str]
) -> None:
    """Shares promised against shares kept, each with its interval."""
    axes.plot([0, 1], [0, 1], color=MUTED, linewidth=1, linestyle="--")
    axes.vlines(promised, low, high, color=ACCENT, alpha=0.35, linewidth=3)
    axes.plot(promised, kept, "o-", color=ACCENT, markersize=4)
    axes.set(xlabel=titles[0], ylabel=titles[1], xlim=(0, 1.02), ylim=(0, 1.02))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:.0%}")


@plot(7.0)
def importance(axes: Any, shares: Mapping[str, float]) -> None:
    names = [label(name, 34, 2) for name in shares]
    axes.figure.set_figheight(0.2 + (0.42 if "\n" in "".join(names) else 0.3) * len(shares))
    bars = axes.barh(range(len(shares)), list(shares.values()), color=ACCENT, height=0.6)
    axes.bar_label(bars, [f"{share:.0%}" for share in shares.values()], padding=4, color=MUTED)
    axes.set_yticks(range(len(shares)), names, color=INK)
    axes.set(xticks=[], ylim=(len(shares) - 0.4, -0.6))
    axes.margins(x=0.12)
    axes.spines["bottom"].set_visible(False)
    axes.grid(False)


@plot(3.6, 2.8)
def effect(
    axes: Any,
    name: str,
    values: Sequence[Any],
    lines: Mapping[str, Array],
    title: str,
    limits: tuple[float, float],
) -> None:
    """Mean predictions as one input takes these values: numbers, or the names of levels."""
    levels = isinstance(values[0], str)
    places = range(len(values)) if levels else values
    style = {"marker": "o", "linestyle": ""} if levels else {"marker": ".", "markersize": 5}
    drawn = [
        axes.plot(places, line, color=colour, **style)[0]
        for line, colour in zip(lines.values(), cycle(COLOURS))
    ]
    if levels:
        names = [label(value, 14) or "(empty)" for value in values]
        turned = {"rotation": 40, "ha": "right"} if sum(map(len, names)) > 26 else {}
        axes.set_xticks(places, names, **turned)
        axes.set_xlim(-0.5, len(values) - 0.5)
    elif not isinstance(values[0], int | float):
        axes.tick_params(axis="x", labelrotation=40)
    if len(lines) > 1:
        axes.legend(drawn, [label(line, 14) for line in lines], fontsize="small", ncols=2)
    name_axes(axes, name, title)
    axes.set_ylim(limits)


@plot()
def confusion_matrix(axes: Any, counts: Array, classes: Sequence[Any]) -> None:
    """Shaded by the share of each true class. Past 30 classes there is room for no names."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none", aspect="auto")
    names = [label(name, 16) for name in classes] if len(classes) <= 30 else []
    small = {"fontsize": "x-small"} if len(names) > 12 else {}
    turned = {"rotation": 45, "ha": "right"} if sum(map(len, names)) > 32 else {}
    axes.set_xticks(range(len(names)), names, **small, **turned)
    axes.set_yticks(range(len(names)), names, **small)
    for true, said in zip(*np.nonzero(counts), strict=True) if 0 < len(names) <= 20 else ():
        colour = "white" if shares[true, said] > 0.55 else INK
        axes.text(said, true, counts[true, said], ha="center", va="center", color=colour, **small)
    axes.set(xlabel="predicted without that row", ylabel="labelled")
    axes.grid(False)


@plot()
def pareto_front(axes: Any, values: Array, front: Array, names: Sequence[str]) -> None:
    """(rows, 2) results, and the positions of those on the front."""
    others = np.delete(values, front, axis=0)
    others = others[_thinned(len(others))]
    axes.scatter(*others.T, s=16, color=MUTED, alpha=0.45, linewidth=0, label="other results")
    axes.scatter(*values[front].T, s=38, color=ACCENT, linewidth=0, label="Pareto front")
    name_axes(axes, names[0], names[1])
    axes.figure.legend(loc="outside upper center", ncols=2)


def _thinned(count: int) -> slice:
    return slice(None, None, count // MOST_POINTS + 1)
