"""What each part of the default classifier is worth, when all variants get the same random labels.

Left to pick for themselves, two near-equal models soon hold other labels, and that luck is larger
than most parts' worth. Nor can one pick for all, as a model does worst on the rows that it chose.
"""

import numpy as np
from classes import split
from held_out import HELD_OUT
from label_tasks import DEVELOPMENT
from labels import shift, summarise
from timing import main

import whichnext as wn

PARTS = ("relevance", "ranks", "axes", "graph", "trees", "trend")
LABELS = np.array([30, 50, 80, 120, 160, 200, 250, 300])
REPEATS = 8


def accuracies(table, labels, seed):
    """(1 + parts, len(labels)), the whole blend first."""
    (X, y), (rows, truth) = split(table, seed)
    models = ("blend", *(f"blend:{part}=false" for part in PARTS))
    learners = [wn.Learner(X, "classify", model, seed=seed) for model in models]
    found = []
    for ids in np.split(np.arange(labels[-1]), labels[:-1]):  # `split` has shuffled the rows
        for learner in learners:
            learner.tell(ids, y[ids])
        found.append([np.mean(learner.predict(rows) == truth) for learner in learners])
    return np.transpose(found)


def shifts_on(task, data):
    table, labels = task.read(data), LABELS[task.budget >= LABELS]
    whole, *others = np.stack([accuracies(table, labels, s) for s in range(REPEATS)], axis=1)
    found = [shift(labels, whole, other) for other in others]
    cells = (f"{part} {np.exp(one.mean()):.2f}" for part, one in zip(PARTS, found, strict=True))
    print(f"{task!s:24} without", *cells, sep="  ", flush=True)
    return found


def parts(data):
    found = [shifts_on(task, data) for task in DEVELOPMENT["classify"] + HELD_OUT["classify"]]
    summarise("classify", dict(zip(PARTS, np.swapaxes(found, 0, 1), strict=True)))


if __name__ == "__main__":
    main(__doc__, {"parts": parts})
