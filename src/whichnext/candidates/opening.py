"""Whatever the user gives as candidates, as a `Source`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from whichnext import names
from whichnext.candidates.pool import Pool
from whichnext.candidates.source import Source
from whichnext.errors import InputError
from whichnext.features.encoding import Encoding
from whichnext.features.images import image_table


def source_of(candidates: Any, encoding: Encoding | None, costs: Any, raw: bool) -> Source:
    if isinstance(candidates, str | os.PathLike):
        folder = Path(candidates)
        if not folder.is_dir():
            raise InputError(
                f"{str(folder)!r} is not a folder of images or Parquet files. To use a single "
                "file, read it into a frame first."
            )
        if any(folder.rglob("*.parquet")):
            candidates = names.load(__package__, "folder:Folder")(folder)
        else:
            candidates = image_table(folder).select("image")
            encoding = replace(encoding or Encoding(), folder=str(folder))
    make = getattr(type(candidates), "as_source", Pool)  # a space or a folder makes its own
    return make(candidates, encoding, costs, raw)
