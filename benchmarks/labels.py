"""Labels that the defaults need, beside the strongest peer or beside themselves less one part.

A figure is the other's labels over the defaults' for the same mean quality, so 2 means half.
"""

import argparse
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import label_peers
import numpy as np
from held_out import HELD_OUT
from label_tasks import DEVELOPMENT, SIDE
from scipy.optimize import isotonic_regression

import whichnext as wn
from whichnext.evaluation.intervals import labels_needed


def optuna(space, goal, seed):
    return label_peers.Optuna(dict.fromkeys(space.variables, (-SIDE, SIDE)), seed)


@dataclass(frozen=True)
class Kind:
    peer: object
    repeats: int
    without: dict  # a part's name -> the model and strategy that leave it out


def search_without(*parts):
    return {part: (None, f"focused-ei:{part}=false") for part in parts}


KINDS = {
    "pool": Kind(
        label_peers.BoTorch,
        10,
        search_without("local", "lenient") | {"adaptive": ("gp", None)},
    ),
    "space": Kind(
        optuna, 12, search_without("turn", "squeeze", "near") | {"adaptive": ("gp", None)}
    ),
    "regress": Kind(
        label_peers.BoTorch,
        5,
        {
            "steps": ("adaptive", None),
            "adaptive": ("gp", None),
            "local": (None, "variance-reduction:shortlist=256"),
            "variance-reduction": (None, "max-variance"),
        },
    ),
    "classify": Kind(label_peers.ForestMargin, 6, {"frontier": (None, "margin")}),
    "text": Kind(
        label_peers.EmbeddingMargin,
        5,
        {"graph": ("blend:graph=false", None), "frontier": (None, "margin")},
    ),
}


def variant(model, strategy, candidates, goal, seed):
    return wn.Learner(candidates, goal, model, strategy, seed)


def saving(labels, ours, theirs):
    """The geometric mean of the ratio at half, three quarters and all of the budget, in 1/5..5.

    Where we trail, every label so far counts against us, so that stalling never pays.
    """
    logarithms = []
    for share in (0.5, 0.75, 1):
        part = labels <= share * labels[-1]
        we, they = labels_needed(labels[part], ours[part], theirs[part])
        trailing = np.less(*(isotonic_regression(c[part]).x[-1] for c in (ours, theirs)))
        logarithms.append(np.log(they / (labels[part][-1] if trailing else we)))
    return float(np.exp(np.mean(logarithms)).clip(0.2, 5))


def shift(labels, ours, theirs):
    """The same ratio for two (repeats, steps) sets of curves that differ little, in each repeat.

    It is the logarithm: the mean lead in quality, over what e times the labels bring. Where the
    curves cross, as `saving` asks, is too noisy to show a few percent.
    """
    first = np.searchsorted(labels, labels[-1] / 6)
    both = (ours + theirs).mean(axis=0) / 2
    slope = (both[-1] - both[first]) / np.log(labels[-1] / labels[first])
    lead = np.average((ours - theirs)[:, first:], axis=1, weights=1 / labels[first:])
    # A flat curve would make any lead seem a large saving.
    return lead / max(slope, lead.std())


def against_peer(name, tasks, args):
    kind, ratios = KINDS[name], []
    for task in tasks:
        labels, quality, seconds = replay(task, {"peer": kind.peer}, kind.repeats, args)
        ratios.append(saving(labels, *(quality[n].mean(axis=0) for n in ("default", "peer"))))
        print(
            f"{name:8} {task!s:24} {ratios[-1]:5.2f}x | a replay takes "
            f"{seconds['default']:.2f} s against {seconds['peer']:.2f} s",
            flush=True,
        )
    mean, error = np.exp(np.log(ratios).mean()), np.log(ratios).std(ddof=1) / len(ratios) ** 0.5
    print(f"{name:8} {'geometric mean':24} {mean:5.2f}x ± {mean * error:.2f}")


def against_parts(name, tasks, args):
    kind = KINDS[name]
    others = {part: partial(variant, *pair) for part, pair in kind.without.items()}
    shifts = {part: [] for part in others}
    for task in tasks:
        labels, quality, _ = replay(task, others, kind.repeats, args)
        for part, found in shifts.items():
            found.append(shift(labels, quality["default"], quality[part]))
        cells = (f"{part} {np.exp(found[-1].mean()):.2f}" for part, found in shifts.items())
        print(f"{name:8} {task!s:24} without", *cells, sep="  ", flush=True)
    summarise(name, shifts)


def summarise(name, shifts):
    """`shifts` holds a (tasks, repeats) array for each part. The error is that of the repeats."""
    for part, found in shifts.items():
        mean = np.exp(np.mean(found))
        error = mean * np.sqrt(np.var(found, axis=1, ddof=1).mean() / np.size(found))
        print(f"{name:8} {'geometric mean':24} without {part:20} {mean:.3f}x ± {error:.3f}")


def replay(task, learners, repeats, args):
    repeats = args.repeats or repeats
    result = task.compare(args.data, learners=learners, repeats=repeats, workers=args.workers)
    (curves,) = result.curves.values()
    return result.labels, {name: task.quality(c) for name, c in curves.items()}, result.seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="+", choices=KINDS)
    parser.add_argument("--data", type=Path, help="the folder of public data sets")
    parser.add_argument(
        "--tasks", choices=("development", "held-out", "all"), default="development"
    )
    parser.add_argument("--ablate", action="store_true", help="leave out parts; needs no peer")
    parser.add_argument("--repeats", type=int)
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    if args.data is None and args.kinds != ["space"]:
        parser.error("--data is needed")
    warnings.simplefilter("ignore")  # the peers warn at every step
    suites = {"development": [DEVELOPMENT], "held-out": [HELD_OUT], "all": [DEVELOPMENT, HELD_OUT]}
    measure = against_parts if args.ablate else against_peer
    for name in args.kinds:
        measure(name, [task for suite in suites[args.tasks] for task in suite[name]], args)
