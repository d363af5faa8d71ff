"""The user's say in how columns become numbers."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Encoding:
    """Overrules what is inferred from a frame's types. Every field is plain data."""

    ignore: Sequence[str] = ()  # carried along in `batch.rows`, never shown to the model
    categories: Sequence[str] = ()
    text: Sequence[str] = ()
    images: Sequence[str] = ()  # columns of paths
    embeddings: Sequence[str] = ()  # columns whose cells are the user's own vectors
    # A hub id or a folder. For text also "tfidf", the default where the `text` extra is absent.
    text_model: str | None = None
    image_model: str | None = None
    folder: str = "."  # where relative paths of images start

    @property
    def names_columns(self) -> bool:
        return any(
            map(len, (self.ignore, self.categories, self.text, self.images, self.embeddings))
        )
