"""The API reference, from the signatures and docstrings.

PYTHONPATH=tests python tests/compatibility/reference.py > docs/api.md
"""

import inspect

from compatibility.surface import (
    arguments,
    constructor,
    default_of,
    exported,
    getter,
    members,
    returned,
)

OPENING = """\
# API reference

This page is made from the source by `tests/compatibility/reference.py`. What is listed here keeps
working in later releases; modules whose names start with an underscore are private. The errors are
in [The store](store.md#errors), and the twins that `aopen` gives in [asyncio](asyncio.md).
"""
FIRST = ["open", "wrap", "Store", "Chat", "Request", "Event", "Reply", "Call", "Recipe"]


def _call(name, function):
    shown = []
    for argument in arguments(function):
        if argument.kind is argument.KEYWORD_ONLY and not any(s[0] == "*" for s in shown):
            shown.append("*")
        stars = {argument.VAR_POSITIONAL: "*", argument.VAR_KEYWORD: "**"}.get(argument.kind, "")
        default = "" if argument.default is argument.empty else f"={default_of(argument)}"
        shown.append(f"{stars}{argument.name}{default}")
    return f"`{name}({', '.join(shown)})`"


def _about(value):
    text = " ".join((value.__doc__ or "").split())
    return "" if text.startswith(f"{value.__name__}(") else text  # a dataclass's stand-in


def _entry(name, value):
    short = name.removeprefix("turnstate.")
    is_class = inspect.isclass(value)
    made = constructor(value) if is_class else value
    yield f"### {short}\n"
    if about := " ".join(filter(None, [made and _call(short.split(".")[-1], made), _about(value)])):
        yield f"{about}\n"
    fields, rows = [], []
    for member, found in members(value).items() if is_class else ():
        if inspect.isfunction(found):
            rows.append(f"| {_call(member, found)} | {_about(found)} |")
        elif getter(found) and _about(getter(found)):
            rows.append(f"| `{member}` | {_about(getter(found))} |")
        elif getter(found) or not made:
            fields.append(f"`{member}`")
    if fields:
        yield f"Has {', '.join(fields)}.\n"
    if rows:
        yield "\n".join(["| Member | Does |", "|-|-|", *rows, ""])


def reference():
    every = exported()
    names = [*(f"turnstate.{name}" for name in FIRST), *every]
    listed = {
        name: every[name]
        for name in names
        if not name.startswith(("turnstate.Async", "turnstate.aopen"))
        and not (inspect.isclass(every[name]) and issubclass(every[name], Exception))
    }
    results = {name: kind for name, kind in returned().items() if not name.startswith("Async")}
    parts = [OPENING]
    for title, group in (("What you import", listed), ("What calls return", results)):
        parts += [f"## {title}\n", *(part for item in group.items() for part in _entry(*item))]
    return "\n".join(parts)


if __name__ == "__main__":
    print(reference(), end="")
