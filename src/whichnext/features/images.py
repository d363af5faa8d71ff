"""How a column of image paths, or a folder of images, becomes features."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import Array, Features
from whichnext.errors import InputError, import_extra
from whichnext.features import dino
from whichnext.features.columns import some_words, unit_length, words
from whichnext.features.pretrained import fingerprint, model_file

DEFAULT = "facebook/dinov2-small"
SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
FORMATS = ("BMP", "GIF", "JPEG", "PNG", "TIFF", "WEBP")
ADVICE = (
    "Name the hub id or the folder of a DINOv2 model (small, base or large) as the image model, "
    "or give your own embeddings in a column."
)


def image_table(folder: str | os.PathLike[str]) -> pl.DataFrame:
    """A folder's images: `image`, the path within it, and `label`, the subfolder's name, if any."""
    root = Path(folder)
    found = (path.relative_to(root) for path in root.rglob("*") if path.suffix.lower() in SUFFIXES)
    paths = sorted(path for path in found if not any(part[0] == "." for part in path.parts))
    if not paths:
        raise InputError(f"{str(folder)!r} is not a folder with images ({', '.join(SUFFIXES)}).")
    labels = [path.parts[0] if len(path.parts) > 1 else None for path in paths]
    return pl.DataFrame(
        {"image": [path.as_posix() for path in paths], "label": pl.Series(labels, dtype=pl.String)}
    )


def names_images(column: pl.Series, folder: str | None) -> bool:
    """Whether the cells are names of image files; if given a folder, of files that are there."""
    names = some_words(column).head(100).to_list()
    named = bool(names) and all(name.lower().endswith(SUFFIXES) for name in names)
    return named and (folder is None or any(os.path.isfile(Path(folder, n)) for n in names))  # noqa: PTH113


@dataclass(frozen=True)
class Images:
    """A pretrained vision model's vector for each file. An empty cell is all zeros."""

    name: str
    model: str
    width: int
    folder: str

    @classmethod
    def fit(cls, column: pl.Series, model: str, folder: str) -> Images:
        return cls(column.name, model, image_model(model).width, str(Path(folder).absolute()))

    @property
    def layout(self) -> list[tuple[Any, int]]:
        return [("embedding", self.width)]

    def describe(self) -> str:
        return f"images, embedded by {self.model}"

    def transform(self, column: pl.Series) -> Features:
        from whichnext.features import cache  # every command loads this module, and few embed

        names = words(column)
        filled = (names != "").to_numpy()
        paths = [Path(self.folder, name) for name in names.filter(filled)]
        vectors = np.zeros((len(column), self.width), dtype=np.float32)
        keys = [_content_key(path) for path in paths]
        vectors[filled] = cache.embed(image_model(self.model), paths, keys, "images")
        return vectors


class ImageModel:
    """An `Embedder` of image files."""

    chunk = 8

    def __init__(self, model: str) -> None:
        import_extra("PIL", "images")
        self._safetensors = import_extra("safetensors.numpy", "images")
        self.model = model
        try:
            self._config = json.loads(self._file("config.json").read_bytes())
        except json.JSONDecodeError as error:
            raise InputError(f"The config.json of {model!r} is not JSON. {ADVICE}") from error
        if self._config.get("model_type") != "dinov2" or self._config.get("use_swiglu_ffn"):
            raise InputError(f"Cannot run the image model {model!r}. {ADVICE}")
        self._weights = self._file("model.safetensors")
        self.width: int = self._config["hidden_size"]
        self.fingerprint = fingerprint(f"image {dino.SIDE}", self._weights)

    def load(self) -> Callable[[Path], Array]:
        network = self._network
        return lambda path: unit_length(network(read_pixels(path)))

    @cached_property
    def _network(self) -> dino.Dino:
        sizes = self._config["num_hidden_layers"], self._config["num_attention_heads"]
        try:
            return dino.Dino(self._safetensors.load_file(self._weights), *sizes)
        except Exception as error:  # safetensors' error has no narrower base
            raise InputError(f"Cannot load the model {self.model!r}: {error}. {ADVICE}") from error

    def _file(self, name: str) -> Path:
        return model_file(self.model, (name,), "images", ADVICE)


image_model = lru_cache(maxsize=2)(ImageModel)


def read_pixels(path: Path) -> Array:
    """(SIDE, SIDE, 3), upright and on white. Squeezed, since a crop may cut off what matters."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path, formats=FORMATS) as file:
            file.draft("RGB", (2 * dino.SIDE, 2 * dino.SIDE))  # a large JPEG decodes at less cost
            image = ImageOps.exif_transpose(file)
        if image.mode[0] in "IF":  # Pillow would clip more than eight bits to white
            values = np.nan_to_num(np.asarray(image, dtype=np.float32))
            values = (values - values.min()) * (255 / (np.ptp(values) or 1))
            image = Image.fromarray(values.astype(np.uint8))
        small = image.convert("RGBA").resize((dino.SIDE, dino.SIDE), Image.Resampling.BICUBIC)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise _unreadable(path, error) from error
    return np.asarray(Image.alpha_composite(Image.new("RGBA", small.size, "white"), small))[..., :3]


def _content_key(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise _unreadable(path, "there is no such file")
        status = path.stat()
        return _digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError as error:
        raise _unreadable(path, error) from error


@lru_cache(maxsize=2**16)
def _digest(path: Path, *version: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()[:16]


def _unreadable(path: Path, reason: object) -> InputError:
    return InputError(
        f"Cannot read the image {str(path)!r}: {reason}. Replace the file, or empty its cell. "
        "What has been embedded so far is kept."
    )
