"""A pretrained sentence model, run by ONNX Runtime."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import Array, Features
from whichnext.errors import InputError, import_extra
from whichnext.features.columns import unit_length, words
from whichnext.features.pretrained import fingerprint, model_file

DEFAULT = "Xenova/all-MiniLM-L6-v2"
# Eight-bit weights come first: they run several times as fast and learn as well.
GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
MOST_TOKENS = 256
FADE = 0.6  # in a text's opening, each token counts this much of the one before
OPENING_LENGTH = 0.5  # beside the meaning's 1, for models that cannot weigh the two themselves
ADVICE = (
    "Name a hub id or a folder that has an ONNX export and a tokenizer.json as the text model, "
    "or 'tfidf' to do without one."
)


def is_installed() -> bool:
    return all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers")))


@dataclass(frozen=True)
class Sentences:
    """Two vectors for each text: its meaning, and how its opening differs from the whole.

    The mean over tokens keeps the topic and loses the form: a question, an order, a greeting.
    The first tokens keep the form, and cost nothing more.
    """

    name: str
    model: str
    width: int

    @classmethod
    def fit(cls, column: pl.Series, model: str) -> Sentences:
        return cls(column.name, model, sentence_model(model).width // 2)

    @property
    def layout(self) -> list[tuple[Any, int]]:
        return [("embedding", self.width)] * 2

    def describe(self) -> str:
        return f"text, embedded by {self.model}"

    def transform(self, column: pl.Series) -> Features:
        from whichnext.features import cache  # every command loads this module, and few embed

        texts = words(column).str.slice(0, 32 * MOST_TOKENS).to_list()
        keys = [hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts]
        return cache.embed(sentence_model(self.model), texts, keys, "texts")


class SentenceModel:
    """An `Embedder`. Each text runs alone: no time goes on padding, and with eight-bit
    arithmetic, whose scale is set by the whole batch, a vector would depend on its neighbours."""

    chunk = 128

    def __init__(self, model: str) -> None:
        self.model = model
        self._graph, self._vocabulary = self._file(*GRAPHS), self._file("tokenizer.json")
        try:
            config = json.loads(self._file("config.json").read_bytes())
            self.width = 2 * int(config.get("hidden_size") or config["dim"])
        except (json.JSONDecodeError, KeyError) as error:
            raise InputError(f"The config.json of {model!r} gives no hidden_size.") from error
        self._tokens = min(MOST_TOKENS, config.get("max_position_embeddings", MOST_TOKENS))
        recipe = f"text {self._tokens} {FADE} {OPENING_LENGTH}"
        self.fingerprint = fingerprint(recipe, self._graph, self._vocabulary)

    def load(self) -> Callable[[str], Array]:
        tokenizer, session = self._runtime
        names = [given.name for given in session.get_inputs()]

        def embed(text: str) -> Array:
            ids = np.array([tokenizer.encode(text).ids or [0]], dtype=np.int64)
            known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
            feed = {name: known.get(name, np.zeros_like(ids)) for name in names}
            states = session.run(None, feed)[0][0]  # (tokens, width)
            meaning = states.mean(axis=0)
            fading = FADE ** np.arange(len(states) - 1)  # the first token only marks the start
            opening = fading @ (states[1:] - meaning)
            return np.append(unit_length(meaning), OPENING_LENGTH * unit_length(opening))

        return embed

    @cached_property
    def _runtime(self) -> tuple[Any, Any]:
        onnxruntime = import_extra("onnxruntime", "text")
        tokenizers = import_extra("tokenizers", "text")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts are spread over the cores instead
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(self._vocabulary))
            session = onnxruntime.InferenceSession(self._graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # neither library's errors have a narrower base
            raise InputError(f"Cannot load the model {self.model!r}: {error}. {ADVICE}") from error
        shape = session.get_outputs()[0].shape
        if len(shape) != 3 or (isinstance(shape[2], int) and 2 * shape[2] != self.width):
            raise InputError(f"The model {self.model!r} gives no vector for each token. {ADVICE}")
        tokenizer.no_padding()
        tokenizer.enable_truncation(self._tokens)
        return tokenizer, session

    def _file(self, *names: str) -> Path:
        return model_file(self.model, names, "text", ADVICE)


sentence_model = lru_cache(maxsize=4)(SentenceModel)
