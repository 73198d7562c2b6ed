"""The API reference, from the signatures and docstrings.

PYTHONPATH=tests python tests/compatibility/reference.py > docs/api.md
"""

import ast
import inspect
import itertools
import textwrap

import turnstate
from compatibility.surface import arguments, constructor, default_of, exported, getter, members

OPENING = """\
# API reference

This page is made from the source by `tests/compatibility/reference.py`. What is listed here keeps
working in later releases; modules whose names start with an underscore are private. Import each
name from `turnstate`, or from the module that its heading gives. Create only the classes that are
shown with arguments: the others come from calls, and are exported for type annotations.
The [glossary](ideas.md#glossary) explains the few special terms.
"""
FIRST = ["open", "wrap", "Store", "Chat", "Request", "Event", "Reply", "Call", "Recipe"]
SECTIONS = [
    MAIN := "Main calls",
    SETTINGS := "Settings",
    RESULTS := "What calls return",
    ASYNCIO := "asyncio",
    ERRORS := "Errors",
    MODULES := "Other modules",
]


def _section(name, value):
    if "." in name:
        return MODULES
    if name in FIRST and name != "Recipe":
        return MAIN
    if name.startswith(("Async", "aopen")):
        return ASYNCIO
    if issubclass(value, Exception):
        return ERRORS
    return SETTINGS if constructor(value) or value is turnstate.Rule else RESULTS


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
    text = inspect.cleandoc(value.__doc__ or "")
    return "" if text.startswith(f"{value.__name__}(") else text  # a dataclass's stand-in


def _source(value):
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def _returns(function):
    """As the source spells it, which is the same in every version of Python."""
    return ast.unparse(_source(function).returns).strip("'")


def _attributes(kind):
    """The type and description of each field and property. Python keeps no field's docstring."""
    public, found = members(kind), {}
    for node, after in itertools.pairwise([*_source(kind).body, None]):
        if isinstance(node, ast.AnnAssign) and node.target.id in public:
            about = after.value.value if isinstance(after, ast.Expr) else ""
            found[node.target.id] = ast.unparse(node.annotation), about
    for name, member in public.items():
        if function := getter(member):
            found[name] = _returns(function), _about(function)
    return found


def _methods(kind):
    return {name: found for name, found in members(kind).items() if inspect.isfunction(found)}


def undescribed():
    """The public names that have no docstring."""
    texts = {}
    for name, value in exported().items():
        texts[name] = _about(value)
        if inspect.isclass(value):
            texts |= {f"{name}.{field}": about for field, (_, about) in _attributes(value).items()}
            texts |= {f"{name}.{m}": _about(found) for m, found in _methods(value).items()}
    return [name for name, text in texts.items() if not text]


def _row(*cells):
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def _entry(name, value):
    is_class = inspect.isclass(value)
    yield f"### {name}"
    if name != "aopen" and (made := constructor(value) if is_class else value):
        yield _call(name.split(".")[-1], made)
    yield _about(value)
    if not is_class:
        return
    if fields := _attributes(value):
        rows = [_row(f"`{field}`", f"`{kind}`", about) for field, (kind, about) in fields.items()]
        yield "\n".join(["| Attribute | Type | Meaning |", "|-|-|-|", *rows])
    for method, function in _methods(value).items():
        # An asyncio method that only wraps the plain one is described there.
        if not (name.startswith("Async") and hasattr(function, "__wrapped__")):
            yield f"#### {name.split('.')[-1]}.{method}"
            yield f"{_call(method, function)} → `{_returns(function)}`"
            yield _about(function)


def reference():
    every = {name.removeprefix("turnstate."): value for name, value in exported().items()}
    parts = [OPENING.rstrip()]
    for title in SECTIONS:
        parts.append(f"## {title}")
        for name in dict.fromkeys([*FIRST, *every]):
            if _section(name, every[name]) == title:
                parts += _entry(name, every[name])
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
