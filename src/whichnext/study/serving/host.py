"""A study that is being served: its labelling desk, its workers, and what they last worked out."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from whichnext.errors import WhichnextError
from whichnext.study.rows.layout import Layout
from whichnext.study.rows.progress import Progress
from whichnext.study.serving import jobs
from whichnext.study.serving.browsing import Search
from whichnext.study.serving.desk import Desk
from whichnext.study.serving.drafting import SUFFIX
from whichnext.study.serving.worker import Worker, result
from whichnext.study.study import Study


def studies_in(folder: Path) -> dict[str, Path]:
    return {path.name: path for path in sorted(folder.glob(f"*{SUFFIX}")) if path.is_file()}


def study_with(identity: str, folder: Path) -> Path | None:
    """The study that a page had open before the server restarted, unless there are copies of it."""
    found = []
    for path in studies_in(folder).values():
        with suppress(WhichnextError):
            found += [path] * (_identity(Study(path)) == identity)
    return found[0] if len(found) == 1 else None


def _identity(study: Study) -> str:
    with study.reading() as log:
        return log.identity


class Host:
    def __init__(self, path: Path) -> None:
        self.path = path
        study = self.study(None)
        self.identity = _identity(study)
        # A report can take a while, and the next rows must not wait for it.
        self._chooser, self._judge = Worker(path), Worker(path)
        self.desk, self.search = Desk(path, self._chooser), Search(study)
        self._kept: dict[Callable[..., Any], tuple[int, Future[Any]]] = {}
        self._lock = threading.Lock()

    def warm_up(self) -> None:
        self._chooser.submit(jobs.warm_up, "")

    def study(self, by: str | None) -> Study:
        return Study(self.path, by=by)

    def overview(self) -> dict[str, Any]:
        with self.study(None).reading() as log:
            settings, layout, progress = log.settings, Layout(log.settings), Progress.of(log)
        goals = settings.goals
        is_rating = len(goals) == 1 and goals[0].kind == "regress" and layout.named("text", "image")
        return asdict(progress) | {
            "identity": self.identity,
            "name": self.path.stem,
            "classes": list(progress.classes.items()),
            "goals": [{"name": g.name, "kind": g.kind, "target": g.target} for g in goals],
            "aims": [{"name": g.name, "kind": g.kind} for g in settings.aims],
            "columns": [{"name": name, "role": role} for name, role in layout.roles.items()],
            "space": settings.space,
            "labelling": bool(settings.space is None and (goals[0].has_classes or is_rating)),
        }

    def choose(self, job: Callable[..., Any], by: str, *args: Any) -> Any:
        return result(self._chooser.submit(job, by, *args))

    def judge(self, job: Callable[[Study], Any]) -> Any:
        """The job's result, which is worked out again only once the answers have changed."""
        revision = self.study(None).progress().revision
        with self._lock:
            seen, future = self._kept.get(job, (None, None))
            if future is None or seen != revision or (future.done() and future.exception()):
                future = self._judge.submit(job, "")
                self._kept[job] = revision, future
        return result(future)

    def close(self) -> None:
        self._chooser.close()
        self._judge.close()
        self.desk.close()
