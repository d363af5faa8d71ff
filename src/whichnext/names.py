"""Names with options, such as `ucb:kappa=3`, to objects. A module is imported when first named."""

import importlib
import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from whichnext.errors import InputError, unknown


def load(package: str, path: str) -> Any:
    """The object at "module:name" inside a package."""
    module, _, name = path.partition(":")
    return getattr(importlib.import_module(f"{package}.{module}"), name)


def lazy(package: str, paths: Iterable[str]) -> Callable[[str], Any]:
    """A package's `__getattr__`, which gives what stands at each of these paths by its own name."""
    by_name = {path.partition(":")[2]: path for path in paths}

    def attribute(name: str) -> Any:
        if name not in by_name:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return load(package, by_name[name])

    return attribute


def build(what: str, text: str, package: str, paths: Mapping[str, str]) -> Any:
    """Construct what `name:option=value,option=value` names."""
    name, _, listed = (part.strip() for part in text.partition(":"))
    if name.lower() not in paths:
        raise unknown(what, name, paths)
    factory = load(package, paths[name.lower()])
    accepted = inspect.signature(factory).parameters
    options = {}
    for item in filter(None, listed.split(",")):
        option, equals, value = (part.strip() for part in item.partition("="))
        option = option.replace("-", "_")
        if option not in accepted:
            raise unknown("option", option, accepted, f"the {what} {name!r}")
        if not equals:
            raise InputError(f"Give {option!r} a value, as in {name}:{option}=VALUE.")
        options[option] = _typed(option, value, accepted[option].default)
    return factory(**options)


def _typed(option: str, text: str, default: object) -> Any:
    """A number, true or false where the text is one. An option with such a default needs one."""
    for parse in (int, float, {"true": True, "false": False}.__getitem__):
        try:
            value = parse(text.lower())
            json.dumps(value, allow_nan=False)
        except ValueError, KeyError:
            continue
        return value
    if isinstance(default, int | float):
        raise InputError(f"The option {option!r} takes a value like {default}, not {text!r}.")
    return text
