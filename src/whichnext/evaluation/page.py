"""One self-contained HTML page: no script, and nothing fetched from anywhere."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from whichnext.evaluation.drawing import Plot

PAGES = (".html", ".htm")


@dataclass(frozen=True)
class Panel:
    title: str
    caption: str
    plot: Plot


@dataclass(frozen=True)
class Grid:
    """A table for people. Numbers are rounded when it is shown."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Section:
    title: str
    lines: Sequence[str] = ()
    tiles: Sequence[tuple[str, str]] = ()  # (figure, what it is)
    panels: Sequence[Panel] = ()
    table: Grid | None = None


def render(title: str, subtitle: str, sections: Sequence[Section]) -> str:
    from jinja2 import Environment, PackageLoader

    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["cell"] = cell
    template = environment.get_template("page.html")
    return template.render(title=title, subtitle=subtitle, sections=sections)


def cell(value: Any) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"
