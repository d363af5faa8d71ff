"""How often the default regressor's 90% intervals hold a held-out result."""

import numpy as np
from classes import split
from held_out import HELD_OUT
from label_tasks import DEVELOPMENT
from timing import main

import whichnext as wn

SHOWN = (10, 20, 50, 100, 200)  # labels
REPEATS = 5


def coverage(data):
    print(f"{'labels':16}", *(f"{labels:5}" for labels in SHOWN))
    for task in DEVELOPMENT["regress"] + HELD_OUT["regress"]:
        held, table = [], task.read(data)
        for seed in range(REPEATS):
            (X, y), (rows, truth) = split(table, seed)
            learner = wn.Learner(X, "regress", seed=seed)
            for labels in range(10, SHOWN[-1] + 1, 10):
                ids = learner.ask(10).ids
                learner.tell(ids, y[ids])
                if labels in SHOWN:
                    low, high = learner.predict_interval(rows, 0.9)
                    held.append(np.mean((low <= truth) & (truth <= high)))
        shares = np.reshape(held, (REPEATS, -1)).mean(axis=0)
        print(f"{task!s:16}", *(f"{share:5.0%}" for share in shares), flush=True)


if __name__ == "__main__":
    main(__doc__, {"coverage": coverage})
