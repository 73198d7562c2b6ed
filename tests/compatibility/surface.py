"""The public surface, a line for each name, argument and flag.

PYTHONPATH=tests python tests/compatibility/surface.py > tests/compatibility/surface.txt
"""

import dataclasses
import importlib
import inspect
import pkgutil

import turnstate
from turnstate import integrations
from turnstate._cli import main


def _arguments(name, function):
    yield name
    for place, argument in enumerate(inspect.signature(function).parameters.values()):
        if argument.name != "self":
            kind = argument.kind
            where = "keyword" if kind is kind.KEYWORD_ONLY else f"{kind.name.lower()} {place}"
            default = "" if argument.default is argument.empty else f" = {argument.default!r}"
            default = " = ..." if " at 0x" in default else default
            yield f"{name}({argument.name}{default}) {where}"


def _members(name, kind):
    ours = [base for base in kind.__mro__[1:] if base.__module__.startswith("turnstate")]
    bases = [b.__name__ for b in kind.__mro__[1:] if b in ours or issubclass(kind, Exception)]
    yield f"{name} {[base for base in bases if base != 'Twin']}"
    if dataclasses.is_dataclass(kind):
        yield from _arguments(f"{name}.__init__", kind.__init__)
    for member, value in vars(kind).items():
        function = getattr(value, "__func__", value)
        if member[0] != "_" and inspect.isfunction(function):
            yield from _arguments(f"{name}.{member}", function)
        elif member[0] != "_":
            yield f"{name}.{member}"


def _module(module):
    for name in module.__all__:
        value, full = getattr(module, name), f"{module.__name__}.{name}"
        yield from _members(full, value) if inspect.isclass(value) else _arguments(full, value)


def surface():
    lines = set(_module(turnstate))
    for package in (turnstate, integrations):
        for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            if "._" not in found.name and not found.ispkg:
                lines |= set(_module(importlib.import_module(found.name)))
    for name, command in main.commands.items():
        for option in command.params:
            need = "required" if option.required else "optional"
            lines |= {f"$ turnstate {name} {flag} {need}" for flag in option.opts}
    return sorted(lines)


if __name__ == "__main__":
    print(*surface(), sep="\n")
