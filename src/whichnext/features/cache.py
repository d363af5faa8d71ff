"""Embeddings on disk, by model and content. Work is saved as it goes, so a stopped run resumes."""

import os
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from whichnext.arrays import Array
from whichnext.blocks import cores, walk
from whichnext.errors import InputError

QUIET_SECONDS = 1.0  # shorter work shows no progress
LOG_SECONDS = 10.0  # between lines of progress, where they go to a file


class Embedder(Protocol):
    fingerprint: str
    width: int
    chunk: int  # how many items one core embeds between saves

    def load(self) -> Callable[[Any], Array]:
        """The function from one item to its vector. It is called from several threads."""


def folder() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("WHICHNEXT_CACHE") or base / "whichnext")


def embed(embedder: Embedder, items: Sequence[Any], keys: Sequence[bytes], label: str) -> Array:
    """(len(items), width) vectors. `keys` are digests of the items' content."""
    path = folder() / f"{embedder.fingerprint}.sqlite"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            return _fill(store, embedder, items, keys, label)
    except (OSError, sqlite3.Error) as error:
        raise InputError(
            f"Cannot use the embedding cache {path}: {error}. Delete that file, or set "
            "WHICHNEXT_CACHE to a folder that you can write to."
        ) from error


def _fill(
    store: sqlite3.Connection,
    embedder: Embedder,
    items: Sequence[Any],
    keys: Sequence[bytes],
    label: str,
) -> Array:
    vectors = np.empty((len(items), embedder.width), dtype=np.float32)
    rows: dict[bytes, list[int]] = {}
    for row, key in enumerate(keys):
        rows.setdefault(key, []).append(row)
    for chunk in _chunks(list(rows), 500):
        query = f"SELECT key, vector FROM vectors WHERE key IN ({','.join('?' * len(chunk))})"
        for key, vector in store.execute(query, chunk).fetchall():
            vectors[rows.pop(key)] = np.frombuffer(vector, "<f2")
    if not rows:
        return vectors
    one = embedder.load()
    for chunk in _with_progress(list(rows), embedder.chunk * cores(), label):
        # Half precision halves the cache. Rounding at once makes fresh and cached vectors equal.
        made = _embed_all(one, [items[rows[key][0]] for key in chunk]).astype("<f2")
        with store:
            pairs = zip(chunk, map(np.ndarray.tobytes, made), strict=True)
            store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", pairs)
        for key, vector in zip(chunk, made, strict=True):
            vectors[rows[key]] = vector
    return vectors


def _embed_all(one: Callable[[Any], Array], items: list[Any]) -> Array:
    return np.array(walk(lambda block: one(items[block.start]), len(items), 1))


def _chunks(keys: list[bytes], size: int) -> Iterator[list[bytes]]:
    return (keys[start : start + size] for start in range(0, len(keys), size))


def _with_progress(keys: list[bytes], size: int, label: str) -> Iterator[list[bytes]]:
    """Chunks of keys, while standard error counts them: in place on a terminal."""
    terminal = sys.stderr.isatty()
    start, done, shown = time.monotonic(), 0, False
    due = start + QUIET_SECONDS
    for chunk in _chunks(keys, size):
        yield chunk
        done, now = done + len(chunk), time.monotonic()
        finished = done == len(keys)
        if now >= due or (shown and finished):
            left = "" if finished else f", {(now - start) * (len(keys) / done - 1):,.0f} s left"
            line = f"Embedding {label}: {done:,} of {len(keys):,}{left}"
            end = "\r" if terminal and not finished else "\n"
            print(line + "\x1b[K" * terminal, end=end, file=sys.stderr, flush=True)
            due, shown = now + LOG_SECONDS * (not terminal), True
