"""A fitted model as a file of plain arrays, which predicts with no study and runs no code."""

import io
import json
import warnings
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext import models
from whichnext.arrays import Array, Features
from whichnext.candidates.aligning import align
from whichnext.candidates.pool import Pool
from whichnext.candidates.space import Space
from whichnext.errors import InputError, unknown
from whichnext.features.domain import Group
from whichnext.features.encoder import Encoder
from whichnext.features.encoding import Encoding
from whichnext.fitted import Fitted, class_array, side_by_side
from whichnext.goals import Goal
from whichnext.learner import Learner
from whichnext.study.file import blocks
from whichnext.study.learning import outside
from whichnext.tables.writer import write_bytes

FORMAT, VERSION = "whichnext model", 1
MAX_BYTES = 4 * 2**30


def write_model(learner: Learner, path: Path) -> None:
    """It replaces only another model, since a mistaken name could be that of the user's data."""
    if path.is_file() and path.stat().st_size and not _is_model(path):
        raise InputError(f"{path} exists, and is not a model. Choose a new name, ending in .npz.")
    write_bytes(model_bytes(learner), path)


def _is_model(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, "manifest.npy").exists()


def model_bytes(learner: Learner) -> bytes:
    """A NumPy .npz archive: a JSON manifest, and each goal's arrays."""
    source: Any = learner.source
    manifest: dict[str, Any] = {"format": FORMAT, "version": VERSION, "goals": []}
    manifest["groups"] = [asdict(group) for group in source.domain.groups]
    arrays: dict[str, Array] = {}
    if isinstance(source, Pool):
        kind, empty = blocks.packed(source.table(np.arange(0)))
        manifest |= {"encoder": source.encoder.to_plain(), "encoding": asdict(source.encoding)}
        manifest["columns"], arrays["columns"] = kind, np.frombuffer(empty, np.uint8)
    else:
        manifest["space"] = source.space.to_plain()
    for at, goal in enumerate(learner.goals):
        if goal.kind == "limit" and not len(learner.history.labelled(goal.name)):
            continue
        fit = learner.fitted(goal.name)
        parts = {
            "model": _model_arrays(fit),
            "seen": outside.summarise(fit.X, source.domain.groups),
        }
        arrays |= {f"{at}/{part}/{k}": v for part, some in parts.items() for k, v in some.items()}
        classes = fit.classes.tolist() if goal.has_classes else None
        about = {"at": at, "name": goal.name, "kind": goal.kind, "classes": classes}
        manifest["goals"].append(about | {"model": type(fit.model).__name__})
    arrays["manifest"] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def _model_arrays(fit: Fitted) -> dict[str, Array]:
    if fit.model is None:
        raise InputError(
            f"Only one class of {fit.goal.name!r} has been seen, so there is no model."
        )
    name = type(fit.model).__name__
    if getattr(models, name, None) is not type(fit.model) or not hasattr(fit.model, "to_arrays"):
        raise InputError(
            f"{fit.model!r} cannot be saved without pickle. The default model and 'gp' can: "
            "change to one with 'whichnext edit STUDY --model gp'."
        )
    return fit.model.to_arrays()


class SavedModel:
    """Predicts as the study's learner did when the file was written."""

    def __init__(self, path: Path) -> None:
        try:
            arrays = _read(path)
            manifest = json.loads(arrays["manifest"].tobytes())
            if manifest["format"] != FORMAT:
                raise ValueError(manifest["format"])
            if manifest["version"] > VERSION:
                raise InputError(f"{path} comes from a newer release. Upgrade whichnext.")
            self._load(manifest, arrays)
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        except (ValueError, LookupError, TypeError, AttributeError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{path} is not a model that 'whichnext export --model' wrote."
            ) from error

    def predict(self, X: Any, return_std: bool = False, *, goal: str | None = None) -> Any:
        """As `Learner.predict`, with a warning if any row is `outside`."""
        return self._each(X, goal, lambda fit, X: fit.predict(X, return_std))

    def predict_proba(self, X: Any) -> Array:
        return self._each(X, None, Fitted.predict_proba)

    def predict_interval(self, X: Any, level: float = 0.9, *, goal: str | None = None) -> Any:
        return self._each(X, goal, lambda fit, X: fit.predict_interval(X, level))

    @property
    def classes_(self) -> Array:
        return next(iter(self._fits.values())).classes

    def outside(self, X: Any) -> Array:
        """For each row, whether some input is unlike any that the model was fitted on."""
        return self._unseen(self._encode(X)).max(axis=1)

    def why_outside(self, X: Any) -> list[list[str]]:
        """For each row, the names of those inputs."""
        names = np.array([group.name for group in self._groups])
        return [list(dict.fromkeys(names[row].tolist())) for row in self._unseen(self._encode(X))]

    def _load(self, manifest: dict[str, Any], arrays: dict[str, Array]) -> None:
        def part(prefix: str) -> dict[str, Array]:
            return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

        self._groups = [Group(**group) for group in manifest["groups"]]
        self._seen = [part(f"{goal['at']}/seen/") for goal in manifest["goals"]]
        self._fits = {g["name"]: _fitted(g, part(f"{g['at']}/model/")) for g in manifest["goals"]}
        if "space" in manifest:
            self._encode = Space.from_plain(manifest["space"]).as_source().encode
            return
        encoder, encoding = (
            Encoder.from_plain(manifest["encoder"]),
            Encoding(**manifest["encoding"]),
        )
        columns: pl.DataFrame = blocks.unpacked(manifest["columns"], arrays["columns"].tobytes())
        self._encode = lambda rows: encoder.encode(align(rows, columns, encoding))

    def _unseen(self, X: Features) -> Array:
        return np.max([outside.unseen(X, self._groups, summary) for summary in self._seen], axis=0)

    def _each(self, X: Any, name: str | None, predict: Any) -> Any:
        if name is not None and name not in self._fits:
            raise unknown("goal", name, self._fits)
        fits = [
            f for n, f in self._fits.items() if n == name or (not name and f.goal.kind != "limit")
        ]
        features = self._encode(X)
        if count := int(self._unseen(features).any(axis=1).sum()):
            warnings.warn(
                f"{count} of {features.shape[0]} rows are outside what the model has seen; "
                "outside(X) says which.",
                stacklevel=3,
            )
        return side_by_side([predict(fit, features) for fit in fits])


def _read(path: Path) -> dict[str, Array]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise InputError(f"{path} unpacks to more than {MAX_BYTES // 2**30} GB.")
    with np.load(path, allow_pickle=False) as archive:
        return dict(archive)


def _fitted(about: dict[str, Any], arrays: dict[str, Array]) -> Fitted:
    """With what prediction needs, and none of the rows."""
    nothing: Any = None
    classes = about["classes"] and class_array(about["classes"])
    model = getattr(models, about["model"]).from_arrays(arrays)
    setting = models.Setting(nothing, classes=classes)
    return Fitted(Goal(about["name"], about["kind"]), model, nothing, nothing, nothing, setting)
