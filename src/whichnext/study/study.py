"""A learner whose every call is kept in a file."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whichnext.goals import GoalSpec
from whichnext.sheets.job import Method
from whichnext.study.book import Book, default_author

if TYPE_CHECKING:
    from whichnext.asking import Batch
    from whichnext.features.encoding import Encoding
    from whichnext.learner import Learner
    from whichnext.sheets.sheet import Sheet
    from whichnext.study.learning.follower import Follower
    from whichnext.study.learning.quality import Quality

# What a study answers as its learner does.
_READS = (
    "best", "budget", "classes_", "context", "fitted", "history", "model", "pending", "predict",
    "predict_interval", "predict_proba", "record", "seed", "source", "spent", "strategy", "task",
)  # fmt: skip


class Study(Book):
    """Opens the study at `path`. It has a `Learner`'s methods, and any number may be open at once.

    Args:
        by: the name that the history gives for this object's calls; by default the login name.
        model, strategy: needed only where the study was made with an object in place of a name.
    """

    def __init__(
        self, path: str | Path, *, by: str | None = None, model: Any = None, strategy: Any = None
    ) -> None:
        super().__init__(path, by)
        self._objects = {"model": model, "strategy": strategy}
        self._thinking = threading.RLock()

    @classmethod
    def create(
        cls,
        path: str | Path,
        candidates: Any,
        goal: GoalSpec,
        model: Any = None,
        strategy: Any = None,
        seed: int = 0,
        *,
        require: str | Sequence[str] = (),
        costs: Any = None,
        budget: float | None = None,
        encoding: Encoding | None = None,
        record: Sequence[str] = (),
        classes: Sequence[Any] = (),
        by: str | None = None,
    ) -> Study:
        """A new study, from a `Learner`'s arguments. The page offers `classes` from the start."""
        from whichnext.study.changes import starting

        options = {"goal": goal, "model": model, "strategy": strategy, "seed": seed}
        options |= {"require": require, "costs": costs, "budget": budget, "encoding": encoding}
        options |= {"record": record, "classes": classes}
        starting.create(Path(path), candidates, options, by or default_author())
        return cls(path, by=by, model=model, strategy=strategy)

    @classmethod
    def from_sheet(
        cls,
        path: str | Path,
        sheet: Sheet,
        method: Method | None = None,
        *,
        budget: float | None = None,
        classes: Sequence[Any] = (),
        by: str | None = None,
    ) -> Study:
        """A new study that knows all that a spreadsheet says, and how it was spelled."""
        from whichnext.study.changes import starting

        options = vars(method or Method()) | {"budget": budget, "classes": classes}
        starting.create_from_sheet(Path(path), sheet, options, by or default_author())
        return cls(path, by=by)

    def ask(
        self,
        n: int | str = 1,
        *,
        fix: Mapping[str, Any] | None = None,
        replicates: int = 1,
        audit: bool = False,
    ) -> Batch:
        """As `Learner.ask`. Others can go on answering while the model is fitted."""
        batch = self.asking(lambda one: one.ask(n, fix=fix, replicates=replicates, audit=audit))
        return replace(batch, rows=self.layout.as_given(batch.rows, batch.ids))

    def asking(self, ask: Callable[[Learner], Batch], action: str = "ask", **hooks: Any) -> Batch:
        """Store the one ask that `ask` makes of the learner. `hooks` are those of a `Request`."""
        from whichnext.study.learning.follower import Request

        with self._thinking:
            return self._follower.ask(Request(ask, action, **hooks), self.by)

    def quality(self) -> Quality:
        """The best so far, how good the model is, and whether more answers still pay."""
        from whichnext.study.learning.quality import remembered

        def judge() -> Quality:
            from whichnext.study.learning.judging import assess

            return assess(self.learner(), self.name_of)

        with self.reading() as log:
            identity, moment = log.identity, log.mark()[1]
            is_named = not isinstance(log.settings.model, dict)
        return remembered(identity, moment, judge) if is_named else judge()

    def learner(self) -> Learner:
        """The learner as the file has it now, for reading."""
        with self._thinking:
            return self._follower.learner()

    def edit(self, **changes: Any) -> None:
        """Change the goal, require, model, strategy, budget, record, space or classes.

        Every answer is kept.
        """
        from whichnext.study.changes import editing

        with self.writing() as log:
            editing.edit(log, self.by, changes, self._objects)
        self._objects.update({k: v for k, v in changes.items() if k in self._objects})

    def add_classes(self, names: Sequence[Any]) -> None:
        """Offer these classes to labellers, though no row has them yet."""
        from whichnext.study.changes import editing

        with self.writing() as log:
            editing.add_classes(log, self.by, names)

    def export_model(self, path: str | Path) -> None:
        """Write the fitted model and its features, without pickle, for `load_model`."""
        from whichnext.study.learning.saved_model import write_model

        write_model(self.learner(), self.target(path))

    @cached_property
    def _follower(self) -> Follower:
        from whichnext.study.learning.follower import Follower

        return Follower(self._database, self._objects)

    def __getattr__(self, name: str) -> Any:
        if name not in _READS:
            raise AttributeError(f"'Study' object has no attribute {name!r}")
        return getattr(self.learner(), name)

    def __repr__(self) -> str:
        return f"Study({str(self.path)!r})"
