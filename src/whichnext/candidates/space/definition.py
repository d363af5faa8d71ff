"""A space: named variables, and the constraints between them."""

import bisect
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from whichnext.arrays import Array, Scores
from whichnext.candidates.space.axes import Axes
from whichnext.candidates.space.linear import Relation, parse_constraint, parse_expression
from whichnext.candidates.space.region import Predicate, Region
from whichnext.candidates.space.source import SpaceSource
from whichnext.candidates.space.variables import KINDS, UNLISTED, Choice, Real, Variable
from whichnext.errors import InputError, unknown
from whichnext.features.encoding import Encoding
from whichnext.seeds import generator

MAX_VARIABLES = 500
MAX_RELATIONS = 200
MAX_FEATURES = 5000


class PartError(InputError):
    """A fault in one variable or constraint, which a file's reader can trace to its line."""

    def __init__(self, message: str, part: str = "") -> None:
        super().__init__(message)
        self.part = part


class Space:
    """Ranges and choices to synthesise points in.

    Args:
        variables: a `Real`, `Integer` or `Choice` by name.
        constraints: linear ones as text, such as "a + 2 * b <= 10" or "a + b + c == 1", and
            functions that take a row as a dict and say whether it is allowed.
    """

    def __init__(
        self,
        variables: Mapping[str, Variable],
        constraints: str | Predicate | Sequence[str | Predicate] = (),
    ) -> None:
        self.variables = _checked(variables)
        one = isinstance(constraints, str) or callable(constraints)
        self.constraints: tuple[Any, ...] = (constraints,) if one else tuple(constraints or ())  # type: ignore[arg-type]
        self.axes = Axes(self.variables)
        if self.axes.width > MAX_FEATURES:
            raise InputError(f"A space may hold up to {MAX_FEATURES:,} unordered choices in all.")
        self._relations: list[list[Relation]] = []
        for constraint in self.constraints:
            self._relations.append(self._parse(constraint))
            if sum(map(len, self._relations)) > MAX_RELATIONS:
                raise InputError(f"A space may have up to {MAX_RELATIONS} linear constraints.")
        self._whole = self._region(len(self.constraints))
        self.example = _find_point(self._whole)  # (1, d)
        if not len(self.example):
            raise self._impossible()

    @classmethod
    def from_toml(cls, path: str | Path) -> Space:
        """Read a file like examples/space.toml. An error names the line."""
        from whichnext.candidates.space.toml_file import read_space

        return read_space(Path(path))

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> Space:
        """The space that `to_plain` or a TOML file describes."""
        for key in plain.keys() - {"variables", "constraints"}:
            raise PartError(f"Unknown key {key!r}. List the variables under [variables].", key)
        variables, constraints = plain.get("variables", {}), plain.get("constraints", [])
        if not isinstance(variables, Mapping):
            raise PartError("List the variables by name under [variables].", "variables")
        if not isinstance(constraints, list | str):
            raise PartError('Write constraints = ["a + b <= 1", ...].', "constraints")
        return cls({name: _variable(name, spec) for name, spec in variables.items()}, constraints)

    def to_plain(self) -> dict[str, Any]:
        """The space as JSON can hold it."""
        if not all(isinstance(constraint, str) for constraint in self.constraints):
            raise InputError("A constraint that is a function cannot be saved. Write it as text.")
        variables = {}
        for name, variable in self.variables.items():
            fields = dataclasses.asdict(variable)
            if isinstance(variable, Choice):
                fields["values"] = list(variable.values)
            kind = next(kind for kind, made in KINDS.items() if type(variable) is made)
            variables[name] = {"type": kind} | fields
        return {"variables": variables, "constraints": list(self.constraints)}

    def sample(self, n: int, seed: int = 0) -> list[dict[str, Any]]:
        """n allowed rows, spread evenly. They repeat only if the space has fewer."""
        if not isinstance(n, int | np.integer) or n < 0:
            raise InputError(f"n must be a whole number, 0 or more, not {n!r}.")
        return self.axes.rows(self.points(n, generator(seed, "sample"))) if n else []

    def points(self, n: int, rng: np.random.Generator) -> Array:
        """`sample` as codes."""
        points = self.example[:0]
        if self._whole.is_small:
            points = rng.permutation(self._whole.everything())
        else:
            for found in self._whole.search(n, self.example, rng):
                points = self.axes.distinct(np.vstack([points, found]))
                if len(points) >= n:
                    break
        return np.resize(points if len(points) else self.example, (n, len(self.axes)))

    def region(self, fixed: Mapping[str, Any]) -> Region:
        """The allowed points that hold some variables at these values."""
        if not fixed:
            return self._whole
        codes = dict(self._fixed(name, value) for name, value in fixed.items())
        region = self._region(len(self.constraints), codes)
        if not len(_find_point(region)):
            held = ", ".join(f"{name} = {value}" for name, value in fixed.items())
            raise InputError(f"No point meets the constraints with {held}. Fix other values.")
        return region

    def as_source(
        self, encoding: Encoding | None = None, costs: Any = None, raw: bool = False
    ) -> SpaceSource:
        """`costs` is a linear expression such as "2 + 0.5 * passes", or a function of the row."""
        return SpaceSource(self, None if costs is None else self._pricing(costs), raw)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Space) and (
            (list(self.variables.items()), self.constraints)
            == (list(other.variables.items()), other.constraints)
        )

    def __repr__(self) -> str:
        constraints = f", constraints={list(self.constraints)!r}" if self.constraints else ""
        return f"Space({self.variables!r}{constraints})"

    def _parse(self, constraint: Any) -> list[Relation]:
        if callable(constraint):
            return []
        if not isinstance(constraint, str):
            message = f"A constraint is text or a function, not {constraint!r:.60}."
            raise PartError(message, "constraints")
        try:
            return parse_constraint(constraint, self.variables)
        except InputError as error:
            message = f"Cannot read the constraint {constraint[:120]!r}. {error}"
            raise PartError(message, constraint) from error

    def _region(self, count: int, fixed: Mapping[int, float] | None = None) -> Region:
        """Under the first `count` constraints."""
        relations = [relation for parsed in self._relations[:count] for relation in parsed]
        return Region(self.axes, relations, list(filter(callable, self.constraints[:count])), fixed)

    def _impossible(self) -> InputError:
        def fails(count: int) -> bool:
            return not len(_find_point(self._region(count + 1)))

        at = bisect.bisect_left(range(len(self.constraints) - 1), True, key=fails)
        culprit = self.constraints[at]
        name = culprit if isinstance(culprit, str) else getattr(culprit, "__name__", "a function")
        return PartError(
            f"No point meets the constraint {name[:120]!r} within the bounds and steps"
            f"{' and the constraints before it' if at else ''}. Loosen it, or widen the bounds.",
            name,
        )

    def _fixed(self, name: str, value: Any) -> tuple[int, float]:
        if name not in self.variables:
            raise unknown("variable", name, self.variables, "the space")
        axes, variable, at = self.axes, self.variables[name], list(self.variables).index(name)
        try:
            code = variable.code(variable.read(value))
        except InputError as error:
            raise InputError(f"Cannot fix {name!r}: {error}") from error
        if isinstance(variable, Choice) and code == UNLISTED and not variable.is_numeric:
            raise unknown("choice", value, variable.values, f"the variable {name!r}")
        nearest = float(axes.snap(np.full((1, len(axes)), code).clip(axes.low, axes.high))[0, at])
        if abs(nearest - code) > 1e-9 * abs(code):
            raise InputError(
                f"Cannot fix {name!r} at {value}, which the space does not allow. "
                f"The nearest value that it allows is {variable.value(nearest)}."
            )
        return at, nearest

    def _pricing(self, costs: Any) -> Callable[[Array], Scores]:
        if not (isinstance(costs, str) or callable(costs)):
            raise InputError("In a space, costs is text like '2 + 0.5 * passes', or a function.")
        try:
            terms = parse_expression(costs, self.variables) if isinstance(costs, str) else None
        except InputError as error:
            raise InputError(f"Cannot read the cost {costs[:120]!r}. {error}") from error

        def price(V: Array) -> Scores:
            if terms is None:
                prices = np.array([costs(row) for row in self.axes.rows(V)], dtype=float)
            else:
                prices = V @ terms[:-1] + terms[-1]
            for at in np.flatnonzero(~((prices > 0) & np.isfinite(prices)))[:1]:
                row = self.axes.rows(V[[at]])[0]
                raise InputError(f"{row} costs {prices[at]:g}. Every point needs a cost above 0.")
            return prices

        return price


def _checked(variables: Mapping[str, Variable]) -> dict[str, Variable]:
    if not isinstance(variables, Mapping) or not 0 < len(variables) <= MAX_VARIABLES:
        raise InputError(f"A space needs from 1 to {MAX_VARIABLES} variables, each with a name.")
    for name, variable in variables.items():
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"A variable's name is text, not {name!r}.")
        if not isinstance(variable, Real | Choice):
            raise InputError(
                f"The variable {name!r} must be a Real, Integer or Choice, not {variable!r:.60}."
            )
    return dict(variables)


def _variable(name: str, spec: Any) -> Variable:
    try:
        if not isinstance(spec, Mapping):
            raise InputError('Write it like { low = 0, high = 1 } or { values = ["a", "b"] }.')
        options = dict(spec)
        kind = str(options.pop("type", "choice" if "values" in options else "real")).lower()
        if kind not in KINDS:
            raise unknown("type", kind, KINDS)
        fields = {f.name: f.default for f in dataclasses.fields(KINDS[kind])}
        if "constraints" in options:
            raise InputError("Move constraints to the top of the file, above every [heading].")
        for option in options.keys() - fields.keys():
            raise unknown("setting", option, ["type", *fields, "values"])
        for option, default in fields.items():
            if default is dataclasses.MISSING and option not in options:
                raise InputError(f"Give {option!r} a value.")
        return KINDS[kind](**options)
    except InputError as error:
        raise PartError(f"The variable {name!r}: {error}", name) from error


def _find_point(region: Region) -> Array:
    """(1, d), or (0, d) if no allowed point can be found."""
    nothing = np.empty((0, len(region.axes)))
    lots = [region.everything()] if region.is_small else region.search(256, nothing, generator(0))
    return next((found[:1] for found in lots if len(found)), nothing)
