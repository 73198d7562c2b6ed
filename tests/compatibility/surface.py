"""The public surface, a line for each name, argument and flag.

PYTHONPATH=tests python tests/compatibility/surface.py > tests/compatibility/surface.txt
"""

import functools
import importlib
import inspect
import pkgutil
import re
import typing
from pathlib import Path

import turnstate
from turnstate import integrations
from turnstate._cli import main

# The members of these were pinned before they could be imported, and so under their bare names.
_PINNED_BARE = re.findall(
    r"\w+",
    """AsyncPlan AsyncStream AsyncTypedState AsyncWork Check Erasure Explanation Fact FactList Hit
    MoveRecord Omission Plan Problem Report Revision SessionInfo StateChange Stream Thread Usage
    Work WorkEntry""",
)


def exported():
    """Each public module's names, by their full names."""
    modules = [turnstate] + [
        importlib.import_module(found.name)
        for package in (turnstate, integrations)
        for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
        if "._" not in found.name and not found.ispkg
    ]
    return {f"{m.__name__}.{name}": getattr(m, name) for m in modules for name in m.__all__}


def _ours(kind):
    return inspect.isclass(kind) and kind.__module__.startswith("turnstate.")


def members(kind):
    """A class's own public members: a function, a property, or for a field its type."""
    found = dict(inspect.get_annotations(kind))
    for name, value in vars(kind).items():
        value = getattr(value, "__func__", value)
        if inspect.isfunction(value) or isinstance(value, property | functools.cached_property):
            found[name] = value
    # What a framework's base class declares is that framework's to change.
    foreign = [b for b in kind.__mro__[1:] if "integrations" in kind.__module__ and not _ours(b)]
    return {
        name: value
        for name, value in found.items()
        if name[0] != "_" and not any(hasattr(base, name) for base in foreign)
    }


def getter(member):
    return getattr(member, "fget", None) or getattr(member, "func", None)


def _named_in(annotation):
    yield typing.get_origin(annotation) or annotation
    for argument in typing.get_args(annotation):
        yield from _named_in(argument)


def returned():
    """The classes that cannot be imported, but that calls return."""
    classes = [value for value in exported().values() if inspect.isclass(value)]
    public = len(classes)
    for kind in classes:
        held = [a for base in vars(kind).get("__orig_bases__", ()) for a in typing.get_args(base)]
        classes += {found for found in held if _ours(found)} - set(classes)
        for member in members(kind).values():
            function = getter(member) or member
            gives = (
                function.__annotations__.get("return") if inspect.isfunction(function) else member
            )
            classes += {found for found in _named_in(gives) if _ours(found)} - set(classes)
    return {kind.__name__: kind for kind in sorted(classes[public:], key=lambda k: k.__name__)}


def constructor(kind):
    """Only settings and adapters are made by users. The rest come from calls."""
    homes = ("_session", "_assembly", "_privacy", "_events", "_base.errors")
    made_by_us = tuple(f"turnstate.{home}" for home in homes)
    if typing.Protocol in kind.__bases__:
        return None
    if kind.__name__ == "Move" or not kind.__module__.startswith(made_by_us):
        return kind.__init__ if inspect.isfunction(kind.__init__) else None
    return None


def arguments(function):
    given = inspect.signature(function).parameters.values()
    return [argument for argument in given if argument.name not in ("self", "cls")]


def default_of(argument):
    return "..." if repr(argument.default).startswith("<") else repr(argument.default)


def _arguments(name, function):
    yield name
    for place, argument in enumerate(arguments(function)):
        kind = argument.kind
        where = "keyword" if kind is kind.KEYWORD_ONLY else f"{kind.name.lower()} {place}"
        default = "" if argument.default is argument.empty else f" = {default_of(argument)}"
        yield f"{name}({argument.name}{default}) {where}"


def _members(name, kind):
    public = exported().values()
    bases = [b.__name__ for b in kind.__mro__[1:] if b in public or issubclass(kind, Exception)]
    yield f"{name} {bases}"
    if init := constructor(kind):
        yield from _arguments(f"{name}.__init__", init)
    for member, value in members(kind).items():
        full = f"{name}.{member}"
        yield from _arguments(full, value) if inspect.isfunction(value) else [full]


def surface():
    lines, released = set(), set(Path(__file__).with_name("surface.txt").read_text().splitlines())
    for name, value in exported().items():
        if (bare := name.removeprefix("turnstate.")) in _PINNED_BARE:
            lines.add(name)
            name = bare
        lines |= set(_members(name, value) if inspect.isclass(value) else _arguments(name, value))
    for name, command in main.commands.items():
        for option in command.params:
            need = "required" if option.required else "optional"
            lines |= {f"$ turnstate {name} {flag} {need}" for flag in option.opts}
            # A flag that was required and is now optional still takes every command line it took.
            if not option.required:
                lines |= released & {f"$ turnstate {name} {flag} required" for flag in option.opts}
    return sorted(lines)


if __name__ == "__main__":
    print(*surface(), sep="\n")
