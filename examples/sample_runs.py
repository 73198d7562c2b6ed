"""Prints three made-up runs of a coding agent, one a line, in Chat Completions format.

    python examples/sample_runs.py > runs.jsonl
    turnstate compare runs.jsonl --budget 12000

In each run the agent carries one change through a small shop's code, module by module: it searches,
reads, edits and runs the tests, and now and then has to mend one. The output is always the same.
"""

import json
import zlib
from typing import Any

INSTRUCTIONS = """\
You are a coding agent working in the repository of a small online shop.
Read a file before you edit it, and change only what the task needs.
Run a module's tests after each edit and mend what fails before you move on.
Never edit a migration that has been released. End with a short account of what you changed."""

TOOLS = {
    "search": ("Finds the lines that hold a piece of text.", ["text"]),
    "read_file": ("Returns a file with line numbers.", ["path"]),
    "edit_file": ("Replaces every occurrence of a text in a file.", ["path", "old", "new"]),
    "run_tests": ("Runs the tests in a file or a folder.", ["path"]),
}
MODULES = """order invoice refund shipment coupon basket payment customer
address review supplier parcel voucher product receipt booking""".split()  # noqa: SIM905
ACTIONS = """create confirm update cancel approve reject archive restore
suspend resume merge split export transfer""".split()  # noqa: SIM905

# A run's id, the task, the code to replace, what replaces it, and how many modules have it.
TASKS = [
    (
        "aware-timestamps",
        "The audit trail is an hour off in summer. Make every timestamp timezone-aware.",
        "datetime.now()",
        "datetime.now(UTC)",
        16,
    ),
    (
        "row-locks",
        "Two clerks saving at once overwrite each other. Lock a row before changing it.",
        "db.get(",
        "db.get_for_update(",
        13,
    ),
    (
        "outbox",
        "Events get published even when the transaction rolls back. Send them via the outbox.",
        "bus.publish(",
        "db.outbox.add(",
        10,
    ),
]

FUNCTION = '''
def {action}_{noun}(db: Database, {noun}_id: int, clerk: Clerk) -> {kind}:
    """Lets a clerk {action} the {noun}, and leaves a trace in the audit trail."""
    {noun} = db.get({kind}, {noun}_id)
    if {noun} is None:
        raise NotFound(f"no {noun} with the id {{{noun}_id}}")
    clerk.require("{noun}s.{action}", store={noun}.store_id)
    {noun}.{action}(by=clerk.id, at=datetime.now())
    bus.publish("{noun}.{action}", id={noun}.id, revision={noun}.revision)
    return db.save({noun})
'''


def actions_of(noun: str) -> list[str]:
    return [action for action in ACTIONS if zlib.crc32(f"{noun} {action}".encode()) % 3]


def source_of(noun: str) -> list[str]:
    kind = noun.title()
    head = f'''"""What clerks can do to {noun}s."""

from datetime import UTC, datetime

from shop import bus
from shop.models import Clerk, Database, NotFound, {kind}
'''
    functions = [FUNCTION.format(action=a, noun=noun, kind=kind) for a in actions_of(noun)]
    return "\n".join([head, *functions]).splitlines()


def report_of(noun: str, stale: str | None = None) -> str:
    """What pytest prints for a module; `stale` is code that one test still expects."""
    names = [f"tests/test_{noun}s.py::test_{action}_{noun}" for action in actions_of(noun)]
    if stale is None:
        return "\n".join([*(f"{name} PASSED" for name in names), f"{len(names)} passed"])
    lines = [f"{name} PASSED" for name in names[:-1]]
    lines += [
        f"{names[-1]} FAILED",
        f">       assert recorder.saw({stale!r})",
        "E       AssertionError: the expected call was never made",
        f"1 failed, {len(names) - 1} passed",
    ]
    return "\n".join(lines)


def run(name: str, task: str, old: str, new: str, count: int) -> dict[str, Any]:
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": INSTRUCTIONS},
        {"role": "user", "content": task},
    ]

    def step(thought: str, tool: str, result: str, **arguments: str) -> None:
        call_id = f"call_{len(messages) // 2:03}"
        function = {"name": tool, "arguments": json.dumps(arguments)}
        call = {"id": call_id, "type": "function", "function": function}
        messages.append({"role": "assistant", "content": thought, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call_id, "content": result})

    nouns = MODULES[-count:]
    found = "\n".join(f"shop/{noun}s.py: {len(actions_of(noun))} matches" for noun in nouns)
    step(f"First I need every place that uses `{old}`.", "search", found, text=old)
    for index, noun in enumerate(nouns):
        path, tests = f"shop/{noun}s.py", f"tests/test_{noun}s.py"
        listing = "\n".join(f"{n:4}  {line}" for n, line in enumerate(source_of(noun), start=1))
        step(f"Next is {path}.", "read_file", listing, path=path)
        edited = f"Replaced {len(actions_of(noun))} occurrences in {path}."
        step("Each use here needs the change.", "edit_file", edited, path=path, old=old, new=new)
        if index % 4 == 2:
            step(f"Checking {noun}s.", "run_tests", report_of(noun, stale=old), path=tests)
            edited = f"Replaced 1 occurrence in {tests}."
            step(
                "One test expects the old call.", "edit_file", edited, path=tests, old=old, new=new
            )
        step(f"Checking {noun}s.", "run_tests", report_of(noun), path=tests)
    account = f"`{old}` is now `{new}` in {count} modules, and the tests of each one pass."
    messages.append({"role": "assistant", "content": account})
    return {"id": name, "messages": messages, "tools": [definition(tool) for tool in TOOLS]}


def definition(tool: str) -> dict[str, Any]:
    description, names = TOOLS[tool]
    properties = {name: {"type": "string"} for name in names}
    parameters = {"type": "object", "properties": properties, "required": names}
    function = {"name": tool, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


if __name__ == "__main__":
    for task in TASKS:
        print(json.dumps(run(*task)))
