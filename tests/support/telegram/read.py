from turnstate._formats.parts import Result, Text, ToolCall


def read(role, items):
    if not items:
        return ()
    line, says = items[0], (0, "says")
    text = (Text(line["says"], says, says),) if line.get("says") else ()
    if role == "tool":
        return (Result(line["ref"], None, text, False, (0,), (0, "ref"), says),)
    return (*text, *(_call(ask, (0, "asks", n)) for n, ask in enumerate(line.get("asks", ()))))


def _call(ask, at):
    paths = (*at, "ref"), (*at, "tool"), (*at, "with")
    return ToolCall(ask["ref"], ask["tool"], ask["with"], at, *paths)


def divide(line):
    return [(line["from"], line)]


def add_text(role, items, text):
    return [{**(items[0] if items else {"from": role}), "says": text}]


def instructions(body):
    return {"from": "system", "says": body["briefing"]} if body.get("briefing") else None
