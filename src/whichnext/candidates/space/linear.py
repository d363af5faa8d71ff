"""Linear expressions and constraints, parsed from text. Nothing is ever evaluated as code."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from whichnext.arrays import Array
from whichnext.candidates.space.variables import LARGEST, Variable, holds_numbers
from whichnext.errors import InputError, unknown

MAX_LENGTH = 10_000
MAX_DEPTH = 50
_COMPARISONS = {"<=": 1, "≤": 1, "<": 1, ">=": -1, "≥": -1, ">": -1, "==": 1, "=": 1}
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_END = ("end", "")


@dataclass(frozen=True)
class Relation:
    """weights · codes is at most, below (`strict`) or `equal` to the bound."""

    weights: Array
    bound: float
    equal: bool
    strict: bool


def parse_constraint(text: str, variables: Mapping[str, Variable]) -> list[Relation]:
    """One relation for each comparison in "a + 2 * b <= 10" or "0.2 <= a + b <= 0.8"."""
    parser = _Parser(text, variables)
    relations, left = [], parser.sum()
    while parser.token[0] == "sign" and parser.token[1] in _COMPARISONS:
        sign = parser.take()
        right = parser.sum()
        terms = _COMPARISONS[sign] * (left - right)
        if not terms[:-1].any():
            raise InputError("No variable is left on either side.")
        relations.append(Relation(terms[:-1], -terms[-1], sign in ("=", "=="), sign in "<>"))
        left = right
    parser.finish()
    if not relations:
        raise InputError("It compares nothing. Write it like 'a + 2 * b <= 10'.")
    return relations


def parse_expression(text: str, variables: Mapping[str, Variable]) -> Array:
    """A weight for each variable, then the constant."""
    parser = _Parser(text, variables)
    terms = parser.sum()
    parser.finish()
    return terms


class _Parser:
    """Recursive descent. Each rule returns a weight for each variable, then the constant."""

    def __init__(self, text: str, variables: Mapping[str, Variable]) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"It is longer than {MAX_LENGTH:,} characters.")
        self._variables = variables
        self._places = {name: at for at, name in enumerate(variables)}
        self._tokens = _tokens(text, variables)
        self.token = next(self._tokens, _END)

    def take(self) -> str:
        text, self.token = self.token[1], next(self._tokens, _END)
        return text

    def finish(self) -> None:
        if self.token != _END:
            raise self._unexpected("+, -, *, / or a comparison")

    def sum(self, depth: int = 0) -> Array:
        terms = self._product(depth)
        while self._at("+", "-"):
            terms = terms + self._product(depth)  # the factor reads the sign
        return terms

    def _product(self, depth: int) -> Array:
        terms = self._factor(depth)
        while self._at("*", "/"):
            divides, other = self.take() == "/", self._factor(depth)
            if other[:-1].any():
                if divides or terms[:-1].any():
                    raise InputError(
                        "It is not linear: multiply and divide variables by numbers only. "
                        "From Python, a constraint may also be a function of the row."
                    )
                terms, other = other, terms
            if divides and abs(other[-1]) < 1 / LARGEST:
                raise InputError("It divides by zero.")
            terms = _bounded(terms / other[-1] if divides else terms * other[-1])
        return terms

    def _factor(self, depth: int) -> Array:
        sign = 1.0
        while self._at("+", "-"):
            sign *= -1 if self.take() == "-" else 1
        terms = np.zeros(len(self._places) + 1)
        if self._at("("):
            if depth >= MAX_DEPTH:
                raise InputError(f"Its brackets nest more than {MAX_DEPTH} deep.")
            self.take()
            terms = self.sum(depth + 1)
            if not self._at(")"):
                raise self._unexpected("a closing bracket")
        elif self.token[0] == "number":
            terms[-1] = float(self.token[1])
        elif self.token[0] in ("name", "quoted", "word"):
            terms[self._place(self.token[1])] = 1
        else:
            raise self._unexpected("a number or a variable")
        self.take()
        return sign * _bounded(terms)

    def _place(self, name: str) -> int:
        if name not in self._places:
            raise unknown("variable", name[:80], self._places)
        if not holds_numbers(self._variables[name]):
            raise InputError(f"{name!r} is a choice that is not an ordered number.")
        return self._places[name]

    def _at(self, *signs: str) -> bool:
        return self.token[0] == "sign" and self.token[1] in signs

    def _unexpected(self, wanted: str) -> InputError:
        found = "the end" if self.token == _END else repr(self.token[1][:40])
        return InputError(f"Expected {wanted}, and found {found}.")


def _tokens(text: str, variables: Mapping[str, Variable]) -> Iterator[tuple[str, str]]:
    """The longest variable name wins, so "Cement (kg)" and "n-butanol" need no quotes."""
    plain = [name for name in variables if not re.fullmatch(_NUMBER + r"|\W+", name)]
    names = "|".join(map(re.escape, sorted(plain, key=len, reverse=True))) or "(?!)"
    pattern = (
        rf"`(?P<quoted>[^`]*)`|(?P<name>{names})(?!\w)|(?P<number>{_NUMBER})|(?P<word>\w+)"
        r"|(?P<sign>[<>=!]=|\*\*|\S)"
    )
    for found in re.finditer(pattern, text):
        kind = str(found.lastgroup)
        yield kind, found[kind]


def _bounded(terms: Array) -> Array:
    if np.abs(terms).max() > LARGEST:
        raise InputError(f"Its numbers exceed {LARGEST:g}.")
    return terms
