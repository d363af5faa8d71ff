"""A function's signature as a Click command.

Each parameter is annotated with its `option` or `argument`, or with a `group` of options that
several commands share. Typer reads signatures too, but takes 85 ms to import, and Click 5.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

import click


@dataclass(frozen=True)
class Word:
    flags: tuple[str, ...]  # none for an argument
    metavar: str
    text: str

    @property
    def row(self) -> tuple[str, str]:
        """Its line in the help. Only the first of several spellings is shown."""
        return " ".join([*self.flags[:1], self.metavar]).strip(), self.text


@dataclass(frozen=True)
class Group:
    title: str
    make: Callable[..., Any]


def option(flags: str, metavar: str, text: str) -> Word:
    return Word(tuple(flags.split()), metavar, text)


def flag(flags: str, text: str) -> Word:
    return Word(tuple(flags.split()), "", text)


def argument(metavar: str, text: str) -> Word:
    return Word((), metavar, text)


class Command(click.Command):
    """Its help lists the arguments, its own options, and then each group under a heading."""

    def __init__(self, function: Callable[..., None]) -> None:
        super().__init__(function.__name__, help=inspect.getdoc(function))
        self.short_help = (self.help or "").partition("\n")[0]
        self._sections: dict[str, list[Word]] = {}
        call = self._bind(function, "Options")
        self._sections["Options"].append(flag("--help", "Show this text."))
        self.callback = lambda **given: call(given)

    def _bind(self, function: Callable[..., Any], title: str) -> Callable[[dict[str, Any]], Any]:
        """Add a function's parameters, and return what calls it with their parsed values."""
        groups, parameters = {}, inspect.signature(function, eval_str=True).parameters
        for name, parameter in parameters.items():
            kind, word = get_args(parameter.annotation)
            if isinstance(word, Group):
                groups[name] = self._bind(word.make, word.title)
            else:
                self.params.append(_parameter(name, kind, word, parameter.default))
                self._sections.setdefault(title if word.flags else "Arguments", []).append(word)

        def call(given: dict[str, Any]) -> Any:
            values = {n: groups[n](given) if n in groups else given[n] for n in parameters}
            return function(**values)

        return call

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, words in self._sections.items():
            with formatter.section(title):
                formatter.write_dl([word.row for word in words])


def _parameter(name: str, kind: Any, word: Word, default: Any) -> click.Parameter:
    """A `Sequence` may be repeated, and None in a union only stands for "not given"."""
    kind = get_args(kind)[0] if isinstance(kind, UnionType) else kind
    repeats = get_origin(kind) is not None
    kind = get_args(kind)[0] if repeats else kind
    settings: dict[str, Any] = (
        {"required": True} if default is inspect.Parameter.empty else {"default": default}
    )
    if kind is Path:
        settings["type"] = click.Path(path_type=Path, readable=False)
    elif issubclass(kind, StrEnum):
        settings["type"] = click.Choice(kind, case_sensitive=False)
    else:
        settings["type"] = kind
    if not word.flags:
        if repeats:
            settings.pop("default", None)
        return click.Argument([name], metavar=word.metavar, nargs=-1 if repeats else 1, **settings)
    if kind is bool:
        settings["is_flag"] = True
    return click.Option([*word.flags, name], multiple=repeats, **settings)
