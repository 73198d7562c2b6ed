"""What it costs to follow a caller's own list: `python -m benchmarks.lists`.

Every figure is the median processor time of one step, in this process. The server is another.
"""

import argparse
import json
import multiprocessing
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import anthropic
import openai
from openai.types.chat import ChatCompletionMessage

import turnstate

WORDS = ["order", "table", "chair", "depot", "parcel", "morning", "invoice", "driver", "delayed"]
TASK = {"role": "user", "content": "Check every order."}


def result(n: int) -> str:
    """About 1.5 KB of JSON."""
    pick = random.Random(n)
    rows = [
        {"id": n * 100 + row, "state": pick.choice(WORDS), "note": " ".join(pick.sample(WORDS, 5))}
        for row in range(19)
    ]
    return json.dumps({"rows": rows})


def reply(format: str, n: int) -> dict[str, Any]:
    """The provider's response at step `n`, which calls a tool."""
    id, given = f"call_{n}", {"page": n}
    if format == "anthropic":
        call = {"type": "tool_use", "id": id, "name": "read", "input": given}
        return {"role": "assistant", "content": [call], "stop_reason": "tool_use"}
    function = {"name": "read", "arguments": json.dumps(given)}
    calls = [{"id": id, "type": "function", "function": function}]
    message = {"role": "assistant", "content": None, "tool_calls": calls}
    return {"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]}


def step(format: str, n: int) -> list[Any]:
    said, id = reply(format, n), f"call_{n}"
    if format == "anthropic":
        block = {"type": "tool_result", "tool_use_id": id, "content": result(n)}
        return [
            {"role": "assistant", "content": said["content"]},
            {"role": "user", "content": [block]},
        ]
    return [
        said["choices"][0]["message"],
        {"role": "tool", "tool_call_id": id, "content": result(n)},
    ]


def medians(steps: range, grow: Callable[[int], None], *jobs: Callable[[], Any]) -> list[float]:
    """The jobs take turns, so that they meet the same load. The first step only warms them up."""
    times: list[list[float]] = [[] for _ in jobs]
    for n in steps:
        for job, spent in zip(jobs, times, strict=True):
            start = time.process_time()
            job()
            spent.append(1000 * (time.process_time() - start))
        grow(n)
    return [statistics.median(spent[1:]) for spent in times]


@contextmanager
def session(*, mask: bool = False) -> Iterator[turnstate.Chat]:
    with tempfile.TemporaryDirectory() as folder, turnstate.open(Path(folder) / "s.db") as store:
        yield store.session("s", turnstate.Recipe.agent(mask=mask))


def following(steps: int, samples: int, *, objects: bool, mask: bool) -> list[float]:
    dicts, messages = [TASK], [TASK]

    def grow(n: int) -> None:
        said, answer = step("openai-chat", n)
        dicts.extend([said, answer])
        messages.extend([ChatCompletionMessage.model_validate(said) if objects else said, answer])

    for n in range(steps):
        grow(n)
    with session(mask=mask) as chat:

        def follow() -> None:
            chat.sync(messages)
            _ = chat.request("openai-chat", model="gpt-5").body

        measured = range(steps, steps + samples + 1)
        return medians(measured, grow, lambda: json.loads(json.dumps(dicts)), follow)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        format = "anthropic" if self.path.endswith("/messages") else "openai-chat"
        data = json.dumps(reply(format, int(self.headers["X-Step"]))).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_: Any) -> None:
        pass


def serve(port: Any) -> None:
    server = HTTPServer(("127.0.0.1", 0), Handler)
    port.send(server.server_port)
    server.serve_forever()


def calling(url: str, format: str, steps: int, samples: int) -> list[float]:
    messages = [TASK, *(message for n in range(steps) for message in step(format, n))]
    sdk, model = (
        (anthropic.Anthropic, "claude-sonnet-5-5")
        if format == "anthropic"
        else (openai.OpenAI, "gpt-5")
    )

    def call(client: Any) -> None:
        calls = client.messages if format == "anthropic" else client.chat.completions
        headers = {"X-Step": str(len(messages) // 2)}
        calls.create(model=model, messages=messages, max_tokens=500, extra_headers=headers)

    with session() as chat, sdk(base_url=url, api_key="unused", max_retries=0) as bare:
        wrapped = turnstate.wrap(bare, chat)
        return medians(
            range(steps, steps + samples + 1),
            lambda n: messages.extend(step(format, n)),
            lambda: call(bare),
            lambda: call(wrapped),
        )


def show(name: str, times: list[float]) -> None:
    print(f"| {name} | {times[0]:.1f} | {times[1]:.1f} | {times[1] / times[0]:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=30)
    samples = parser.parse_args().samples
    print("| 1,000 steps | JSON round trip, ms | `sync` and `request`, ms | Ratio |\n|-|-|-|-|")
    for objects in (False, True):
        for mask in (False, True):
            name = ("SDK objects" if objects else "Dicts") + (", masked" if mask else "")
            show(name, following(1000, samples, objects=objects, mask=mask))
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(theirs,), daemon=True)
    server.start()
    try:
        url = f"http://127.0.0.1:{ours.recv()}"
        print("\n| One call | Bare client, ms | Wrapped, ms | Ratio |\n|-|-|-|-|")
        for name, format in (("OpenAI", "openai-chat"), ("Anthropic", "anthropic")):
            for steps in (200, 1000):
                show(f"{name}, {steps:,} steps", calling(url, format, steps, samples))
    finally:
        server.terminate()


if __name__ == "__main__":
    main()
