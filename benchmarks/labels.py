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


def blend_without(*parts):
    return {part: (f"blend:{part}=false", None) for part in parts} | {"frontier": (None, "margin")}


KINDS = {
    "pool": Kind(
        label_peers.BoTorch,
        10,
        search_without("local", "lenient") | {"adaptive": ("gp", None)},
    ),
    "space": Kind(
        optuna, 8, search_without("turn", "squeeze", "near") | {"adaptive": ("gp", None)}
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
    "classify": Kind(
        label_peers.ForestMargin,
        5,
        blend_without("relevance", "ranks", "axes", "graph", "trees", "trend"),
    ),
    "text": Kind(label_peers.EmbeddingMargin, 5, blend_without("graph")),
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


def measure(name, tasks, args):
    kind = KINDS[name]
    others = {"the peer": kind.peer}
    if args.ablate:
        others = {f"without {part}": partial(variant, *pair) for part, pair in kind.without.items()}
    ratios = {other: [] for other in others}
    for task in tasks:
        repeats = args.repeats or kind.repeats
        result = task.compare(args.data, learners=others, repeats=repeats, workers=args.workers)
        (curves,) = result.curves.values()
        for other, found in ratios.items():
            ours, theirs = (task.quality(curves[n]).mean(axis=0) for n in ("default", other))
            found.append(saving(result.labels, ours, theirs))
            if args.ablate:  # `saving` is strict with its first curve, so equals would seem to lose
                found[-1] = (found[-1] / saving(result.labels, theirs, ours)) ** 0.5
            print(
                f"{name:8} {task!s:24} {other:28} {found[-1]:5.2f}x | a replay takes "
                f"{result.seconds['default']:.2f} s against {result.seconds[other]:.2f} s",
                flush=True,
            )
    for other, found in ratios.items():
        mean, error = np.exp(np.log(found).mean()), np.log(found).std(ddof=1) / len(found) ** 0.5
        print(f"{name:8} {'geometric mean':24} {other:28} {mean:5.2f}x ± {mean * error:.2f}")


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
    for name in args.kinds:
        measure(name, [task for suite in suites[args.tasks] for task in suite[name]], args)
