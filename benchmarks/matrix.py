"""Goal × candidates × model × strategy, on simulated data that no default was tuned to.

pairs: every combination on small inputs; it either works or is refused at construction.
peers: awkward shapes beside the fastest peer. Each time is to construct, fit and ask.
growth: every strategy and every model, before and after the awkward dimension grows fourfold.
doors: the defaults through the API, the command and the page's HTTP API.
"""

import json
import subprocess
import tempfile
import warnings
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from urllib.request import Request, urlopen

import label_peers
import numpy as np
import polars as pl
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from study import COMMAND, served
from timing import compare, main, seconds, wanted

import whichnext as wn

GOALS = {
    "classify": "classify",
    "find": "find=1",
    "regress": "regress",
    "optimise": "maximize",
    "several": {"y": "maximize", "z": "minimize"},
}
USUAL = ("classify", "regress", "optimise")
QUICKER = {"forest": "forest:trees=5", "error-reduction": "error-reduction:shortlist=3"}
TFIDF = wn.Encoding(text_model="tfidf")  # embedding.py times the sentence model


@dataclass(frozen=True)
class Shape:
    grows: str = "rows"  # the field that makes it awkward
    kind: str = "dense"
    rows: int = 20_000
    columns: int = 16  # or the levels of each of five categories, or the words of a text
    classes: int = 5
    labelled: int = 200
    pending: int = 0
    batch: int = 20

    @cached_property
    def y(self):
        return np.random.default_rng(0).permutation(self.rows) % self.classes

    @cached_property
    def X(self):
        rng, y = np.random.default_rng(1), self.y
        if self.kind in ("sparse", "text"):  # word frequencies fall steeply; one tells the class
            size, each = (self.columns, 40) if self.kind == "sparse" else (30_000, self.columns)
            words = (size * rng.random((self.rows, each)) ** 4).astype(int)
            words[:, 0] = y
            if self.kind == "text":
                return pl.DataFrame({"text": [" ".join(f"w{w}" for w in row) for row in words]})
            cells = (np.repeat(np.arange(self.rows), each), words.ravel())
            return sparse.csr_matrix((np.full(words.size, each**-0.5), cells))
        if self.kind == "categories":
            levels = rng.integers(self.columns // self.classes, size=(5, self.rows))
            return pl.DataFrame((levels * self.classes + y).T).select(
                ("c" + pl.all().cast(str)).name.keep()
            )
        centres = rng.normal(0, 3 / self.columns**0.5, (self.classes, self.columns))
        return rng.standard_normal((self.rows, self.columns)) + centres[y]

    def answers(self, task):
        y = self.y[: self.labelled]
        noisy = y[:, None] + np.random.default_rng(2).normal(0, 0.3, (len(y), 2))
        return y if task in ("classify", "find") else noisy if task == "several" else noisy[:, 0]


SHAPES = {
    "small": Shape(rows=500, columns=6, classes=3, labelled=30, batch=5),
    "many rows": Shape(rows=400_000),
    "wide": Shape("columns", rows=4000, columns=4000),
    "sparse": Shape("columns", "sparse", columns=100_000),
    "many classes": Shape("classes", columns=32, classes=200, labelled=1000),
    "many categories": Shape("columns", "categories", columns=1000),
    "long text": Shape("columns", "text", rows=2000, columns=1000),
    "many labels": Shape("labelled", labelled=4000),
    "large batch": Shape("batch", rows=30_000, batch=2000),
    "many pending": Shape("pending", pending=2000),
    "space": Shape("columns", "space", rows=100, columns=24, labelled=100, batch=4),
    "space, large batch": Shape("batch", "space", rows=50, columns=6, labelled=50, batch=200),
}
TINY = Shape(rows=120, columns=6, classes=3, labelled=24, pending=2, batch=3)


def ours(shape, task="classify", model=None, strategy=None):
    known, answers = np.arange(shape.labelled), shape.answers(task)
    if shape.kind == "stream":
        stream = wn.Stream(GOALS[task], model, strategy, budget=0.2)
        stream.add(shape.X[known], answers)
        return stream.offer(shape.X[shape.labelled :])
    if shape.kind == "space":
        space = wn.Space({f"x{i}": wn.Real(-6.0, 6.0) for i in range(shape.columns)})
        learner = wn.Learner(space, GOALS[task], model, strategy)
        learner.add(shape.X[known], answers)
    else:
        learner = wn.Learner(shape.X, GOALS[task], model, strategy, encoding=TFIDF)
        learner.tell(known, answers)
        learner.hold(shape.labelled + np.arange(shape.pending))
    batch = learner.ask(shape.batch)
    assert len(batch) == shape.batch
    return batch


def models(task):
    if task in ("classify", "find"):
        return [
            None,
            *wn.models.NAMES["classify"].keys() - {"blend", "linear"},
            LogisticRegression(),
        ]
    return [None, *wn.models.NAMES["regress"].keys() - {"adaptive"}, Ridge()]


def strategies(task):
    return [name for name in wn.strategies.NAMES if task in wn.strategies.named(name).goals]


def pairs(_):
    counts = Counter()
    for kind in ("dense", "sparse", "categories", "text", "space", "stream"):
        shape = replace(TINY, kind=kind, columns=300 if kind == "sparse" else 6)
        for task in GOALS:
            for model, strategy in product(models(task), strategies(task)):
                if not wanted(case := f"{kind}, {task}, {model}, {strategy}"):
                    continue
                try:
                    quick = (QUICKER.get(str(choice), choice) for choice in (model, strategy))
                    took = seconds(partial(ours, shape, task, *quick), 1)
                    counts["work"] += 1
                    if took > 1:
                        print(f"{case}: {took:.1f} s", flush=True)
                except wn.errors.IncompatibleError:
                    counts["are refused"] += 1
                except Exception as error:
                    counts["FAIL"] += 1
                    print(f"{case}: {error!r:.200}", flush=True)
    print(", ".join(f"{count} {what}" for what, count in counts.items()))


def modal(shape, model):
    from modAL.models import ActiveLearner
    from modAL.uncertainty import margin_sampling
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import OneHotEncoder

    X = shape.X
    if shape.kind == "text":
        X = TfidfVectorizer(sublinear_tf=True).fit_transform(X["text"])
    elif shape.kind == "categories":
        X = OneHotEncoder().fit_transform(X)
    known = {"X_training": X[: shape.labelled], "y_training": shape.answers("classify")}
    rest = X[shape.labelled + shape.pending :]
    ActiveLearner(model(), margin_sampling, **known).query(rest, shape.batch)


def activeml(shape, name, **options):
    """It has no pending rows, so these count as labelled."""
    from skactiveml import pool
    from skactiveml.classifier import SklearnClassifier

    known = np.where(np.arange(shape.rows) < shape.labelled + shape.pending, shape.y, np.nan)
    model = SklearnClassifier(LogisticRegression(), classes=np.arange(shape.classes))
    given = () if name in ("CoreSet", "MaxHerding") else (model,)
    strategy = getattr(pool, name)(random_state=0, **options)
    strategy.query(shape.X, known, *given, batch_size=shape.batch)


def botorch(shape, task):
    """One pick only, which flatters it: its batch would cost a pass for each pick."""
    import torch

    peer = label_peers.BoTorch(shape.X, GOALS[task], 0)
    peer.tell(range(shape.labelled), shape.answers(task))
    if shape.pending:
        held = torch.tensor(peer.X[shape.labelled :][: shape.pending])
        with torch.no_grad():
            guesses = peer.model.posterior(held).mean
            peer.model = peer.model.condition_on_observations(held, guesses)
    for block in np.array_split(peer.X, -(-shape.rows // 1024)):
        peer.choose(block, 1)


def optuna(shape):
    from optuna import create_trial

    peer = label_peers.Optuna({f"x{i}": (-6, 6) for i in range(shape.columns)}, 0)
    for row, y in zip(shape.X.clip(-6, 6), shape.answers("optimise"), strict=False):
        point = dict(zip(peer.box, row, strict=True))
        peer.study.add_trial(create_trial(params=point, distributions=peer.box, value=-y))
    peer.study.optimize(lambda t: sum(t.suggest_float(x, -6, 6) for x in peer.box), 1)


POOLS = [name for name in SHAPES if "space" not in name]
DENSE = [name for name in POOLS if SHAPES[name].kind == "dense"]
FOR_BOTORCH = ("small", "many rows", "large batch", "many pending")  # the rest take minutes
LOGISTIC, FOREST = LogisticRegression, RandomForestClassifier
RACES = (  # our task, model and strategy; the peer; the shapes that it takes
    ("classify", LOGISTIC(), "margin", "modAL", partial(modal, model=LOGISTIC), POOLS),
    ("classify", FOREST(), "margin", "modAL", partial(modal, model=FOREST), POOLS),
    ("classify", None, None, "modAL's forest", partial(modal, model=FOREST), POOLS),
    ("classify", LOGISTIC(), "core-set", "skactiveml", partial(activeml, name="CoreSet"), DENSE),
    ("classify", LOGISTIC(), "badge", "skactiveml", partial(activeml, name="Badge"), DENSE),
    ("regress", None, None, "BoTorch", partial(botorch, task="regress"), FOR_BOTORCH),
    ("optimise", None, None, "BoTorch", partial(botorch, task="optimise"), FOR_BOTORCH),
    ("optimise", None, None, "Optuna", optuna, ["space"]),
)


def settled(work):
    """Quick work is timed again, since one short run says little."""
    once = seconds(work, 1)
    return seconds(work, 5) if once < 0.1 else once


def peers(_):
    for task, model, strategy, peer, run, shapes in RACES:
        for name in shapes:
            case = f"{name}, {task}, {model}, {strategy}"
            if wanted(f"{case}, {peer}"):
                shape = SHAPES[name]
                shape.X, run(TINY), ours(TINY, task, model, strategy)  # imports are not timed
                mine = settled(partial(ours, shape, task, model, strategy))
                compare(f"{case:64}", mine, peer, settled(partial(run, shape)))


def growth(_):
    for name, full in list(SHAPES.items())[1:]:
        quarter = replace(full, **{full.grows: getattr(full, full.grows) // 4})
        for task in USUAL[: 1 if full.grows == "classes" else None]:
            choices = [(model, None) for model in models(task)]
            for model, strategy in choices + [(None, one) for one in strategies(task)]:
                case = f"{name}, {task}, model {model}, strategy {strategy}"
                if wanted(case):
                    quarter.X, full.X, ours(TINY, task, model, strategy)
                    few, all = (
                        seconds(partial(ours, s, task, model, strategy), 1) for s in (quarter, full)
                    )
                    print(f"{case:76} {few:6.2f} s {all:6.2f} s {all / few:5.1f}x", flush=True)


def doors(_):
    """The command is a whole process. The page's is its first ask, which --cpu cannot see."""
    for name, task in product(POOLS, USUAL):
        shape, goal = SHAPES[name], GOALS[task]
        if shape.kind == "sparse" or shape.pending or not wanted(case := f"{name}, {task}"):
            continue
        if task != "classify" and shape.grows == "classes":
            continue
        y = pl.Series(shape.answers(task)).extend_constant(None, shape.rows - shape.labelled)
        with tempfile.TemporaryDirectory() as folder:
            file, study = Path(folder, "pool.csv"), Path(folder, "pool.study")
            pl.DataFrame(shape.X).with_columns(y=y).write_csv(file, float_precision=4)
            job = [file, f"--{goal}", "y", *["--text-model", "tfidf"] * (shape.kind == "text")]
            ours(TINY, task)
            times = [seconds(partial(ours, shape, task), 1)]
            times.append(seconds(partial(command, "suggest", *job, "-n", shape.batch), 1))
            times.append(seconds(partial(command, "new", study, *job), 1))
            with served(study) as link:
                times.append(seconds(partial(post, link, "ask", n=min(shape.batch, 1000)), 1))
        print(
            f"{case:28}",
            "API {:5.2f} s | suggest {:5.2f} s | new {:5.2f} s | page {:5.2f} s".format(*times),
            flush=True,
        )


def command(*args):
    subprocess.run([*COMMAND, *map(str, args)], check=True, capture_output=True)


def post(link, path, **body):
    text, kind = json.dumps(body).encode(), {"Content-Type": "application/json"}
    with urlopen(Request(f"{link.rstrip('/')}/api/{path}", text, kind)) as reply:
        return json.load(reply)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(__doc__, {part.__name__: part for part in (pairs, peers, growth, doors)})
