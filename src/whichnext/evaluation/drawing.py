"""How every plot is drawn: one style, safe from any thread, with users' text kept as text."""

import io
import textwrap
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, ParamSpec

INK, MUTED, FAINT, ACCENT, ALERT = "#1c2430", "#667085", "#e4e7ec", "#2563eb", "#d92d20"
COLOURS = (ACCENT, "#e8710a", "#059669", "#9333ea", "#db2777", "#0891b2", "#a16207", "#4d7c0f")
STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#98a2b3",
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9.5,
    "grid.color": FAINT,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "whichnext",
    "text.color": INK,
    "text.parse_math": False,  # a column may be called "$ per kg, in $"
    "text.usetex": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}
P = ParamSpec("P")

_lock = threading.Lock()  # Matplotlib's settings and font cache belong to the whole process


@dataclass(frozen=True)
class Plot:
    """A picture that is drawn when asked for."""

    draw: Callable[[Any], None]  # on Matplotlib axes
    size: tuple[float, float] = (5.2, 3.7)

    def svg(self) -> str:
        """An <svg> element with all text escaped, to stand in a page or be served as a file."""
        text = self._render("svg", dict.fromkeys(("Date", "Creator", "Format", "Type"))).decode()
        return text[text.index("<svg") :]

    def png(self) -> bytes:
        return self._render("png", None)

    def _repr_png_(self) -> bytes:
        """A notebook shows the picture."""
        return self.png()

    def _render(self, kind: str, metadata: Any) -> bytes:
        import matplotlib
        from matplotlib.figure import Figure

        with _lock, matplotlib.rc_context(STYLE), warnings.catch_warnings():
            # The browser has fonts that Matplotlib, which only measures the text, may lack.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure = Figure(figsize=self.size, layout="constrained")
            self.draw(figure.subplots())
            figure.savefig(out := io.BytesIO(), format=kind, dpi=110, metadata=metadata)
        return out.getvalue()


def plot(
    width: float = 5.2, height: float = 3.7
) -> Callable[[Callable[Concatenate[Any, P], None]], Callable[P, Plot]]:
    """Turns `draw(axes, ...)` into a function of the rest that returns a `Plot`."""

    def decorate(draw: Callable[Concatenate[Any, P], None]) -> Callable[P, Plot]:
        @wraps(draw)
        def make(*args: P.args, **kwargs: P.kwargs) -> Plot:
            return Plot(lambda axes: draw(axes, *args, **kwargs), (width, height))

        return make

    return decorate


def name_axes(axes: Any, x: str, y: str) -> None:
    """Long names wrap to the size of the picture."""
    width, height = axes.figure.get_size_inches()
    axes.set(xlabel=label(x, int(10 * width), 3), ylabel=label(y, int(9 * height), 4))


def label(text: object, width: int = 44, lines: int = 1) -> str:
    """Printable text that fits beside an axis, on so many lines at most."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text)[:1000])
    if len(line) <= width:
        return line
    if lines == 1:
        return f"{line[: width - 1]}…"
    return textwrap.fill(line, width, max_lines=lines, placeholder="…")
