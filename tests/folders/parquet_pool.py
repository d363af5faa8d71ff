"""A generated pool with all that makes a folder hard: copies, gaps, a rare level, an outlier."""

import numpy as np
import polars as pl

import whichnext as wn

COUNT = 30_000  # more distinct rows than a pool's hand


def rows(count=COUNT):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(size=(2, count))
    kind = rng.choice(["p", "q", "r"], count)
    a[count // 2 + 1], b[count // 3 + 1], kind[-7] = 3.0, np.nan, "s"
    frame = pl.DataFrame({"a": a, "b": b, "kind": kind, "passes": rng.integers(1, 5, count)})
    order = np.arange(count)
    order[::5] = rng.integers(count, size=len(order[::5]))
    return frame.fill_nan(None)[order]


def write(frame, folder, files=3):
    folder.mkdir(exist_ok=True)
    for at, part in enumerate(frame.iter_slices(-(-len(frame) // files))):
        part.write_parquet(folder / f"part-{at}.parquet")
    return folder


def truth(frame, goal):
    values = (np.sin(4 * frame["a"]) + frame["b"].fill_null(0) + (frame["kind"] == "q")).to_numpy()
    return values > 1.2 if goal == "classify" else values


def picks(candidates, frame, goal, model=None, strategy=None, costs=None, **asking):
    """Ids of two batches, with rows added, answered and left pending on the way."""
    learner = wn.Learner(candidates, goal, model, strategy, seed=3, costs=costs)
    known = frame[100:110].with_columns(pl.col("a") + 0.01)
    learner.add(known, truth(known, goal))
    learner.tell(np.arange(30), truth(frame[:30], goal))
    first = learner.ask(6, **asking)
    learner.tell(first.ids[:3], truth(first.rows[:3], goal))
    second = learner.ask(4, **asking)
    assert second.rows.equals(frame[second.ids])
    return [*first.ids, *second.ids]
