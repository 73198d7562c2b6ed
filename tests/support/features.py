"""Short stretches of conversation that use what only one provider has. `n` makes ids unique."""

RESPONSES = "openai-responses"


def user(content):
    return {"role": "user", "content": content}


def assistant(*blocks):
    blocks = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    return {"role": "assistant", "content": blocks}


def use(id, **more):
    return {"type": "tool_use", "id": id, "name": "find", "input": {}, **more}


def result(id, text, **more):
    return {"type": "tool_result", "tool_use_id": id, "content": text, **more}


def call(id, **more):
    return {"type": "function_call", "call_id": id, "name": "find", "arguments": "{}", **more}


def output(id, text):
    return {"type": "function_call_output", "call_id": id, "output": text}


def said(text):
    return {"role": "assistant", "content": text}


def server_tool(n):
    code = {"type": "server_tool_use", "id": f"s{n}", "name": "code_execution", "input": {}}
    done = {"type": "code_execution_tool_result", "tool_use_id": f"s{n}", "content": {}}
    caller = {"type": "code_execution_20260120", "tool_id": f"s{n}"}
    return [
        user(f"Count shelf {n}."),
        assistant(code, use(f"a{n}", caller=caller)),
        user([result(f"a{n}", "jar, " * 150)]),
        assistant(use(f"b{n}", caller=caller)),
        user([result(f"b{n}", "tin, " * 50)]),
        assistant(done, "It is full."),
    ]


def program(n):
    return [
        user(f"Count shelf {n}."),
        {"type": "program", "id": f"p{n}", "call_id": f"s{n}", "code": "go()", "fingerprint": "f"},
        call(f"a{n}", caller={"type": "program", "caller_id": f"s{n}"}),
        output(f"a{n}", "jar, " * 150),
        {"type": "program_output", "id": f"o{n}", "call_id": f"s{n}", "result": "full"},
        said("It is full."),
    ]


def running(n):
    return [
        user("Bake the bread."),
        assistant(use(f"a{n}")),
        user([result(f"a{n}", "heating", status="running")]),
        assistant(use(f"w{n}")),
        user([result(f"w{n}", "woke"), result(f"a{n}", f"BAKED{n}", status="completed")]),
    ]


def asynchronous(n):
    return [
        user("Bake the bread."),
        call(f"a{n}", **{"async": True}),
        said("It is in."),
        user("And the soup?"),
        said("It is simmering."),
        output(f"a{n}", f"BAKED{n}"),
    ]


def compaction(n):
    block = {"type": "compaction", "content": f"KEPT{n}", "signature": "c2ln"}
    return [assistant(block), user("Go on.")]


def compaction_item(n):
    return [{"type": "compaction", "id": f"c{n}", "encrypted_content": f"KEPT{n}"}, user("Go on.")]


def effort(n):
    control = {"role": "system", "content": [], "output_config": {"effort": f"KEPT{n}"}}
    return [user("Think."), control, assistant("Yes.")]


def tool_addition(n):
    block = {"type": "tool_addition", "tool": {"type": "tool_reference", "name": f"KEPT{n}"}}
    return [user("Book it."), {"role": "system", "content": [block]}, assistant("Yes.")]


def configuration(n):
    update = {"type": "configuration_update", "reasoning": {"effort": f"KEPT{n}"}}
    return [user("Hello."), said("Hello."), update, user("Think.")]


EPISODES = {
    episode.__name__: (format, episode)
    for format, episodes in {
        "anthropic": (server_tool, running, compaction, effort, tool_addition),
        RESPONSES: (program, asynchronous, compaction_item, configuration),
    }.items()
    for episode in episodes
}
