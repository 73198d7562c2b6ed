"""What the proxy adds to a call: `python -m benchmarks.proxy [--runs N] [--conversations N]`.

Each call of the first runs of coding-long goes in turn to our proxy (`Recipe.agent()`, SQLite) and
to one on the same stack that only parses and rewrites the JSON. The upstream streams the recorded
reply in two chunks, the first at once.
The time is to the first byte of the reply's body. Each server is its own process.
Memory is the proxy's resident size on Linux, around conversations of one call with 20 KB of text.
"""

import argparse
import asyncio
import gzip
import json
import multiprocessing
import statistics
import tempfile
import time
from contextlib import ExitStack, aclosing
from pathlib import Path

import httpx2
from starlette.requests import Request
from starlette.responses import StreamingResponse

import turnstate
from benchmarks.recorded_runs import DATA
from turnstate._base.data import dumps, loads
from turnstate._proxy.listener import listen
from turnstate._proxy.serving import serve
from turnstate.proxy import app


def upstream():
    reply = []

    async def chunks():
        yield b"".join(reply[:2])
        await asyncio.sleep(0.005)  # A model's last event never comes with its first.
        yield reply[2]

    async def answer(scope, receive, send):
        body = await Request(scope, receive).body()
        if scope["path"] == "/next":
            reply[:] = body.partition(b"\n\n")
        await StreamingResponse(chunks(), media_type="text/event-stream")(scope, receive, send)

    return answer


def plain(url):
    client = httpx2.AsyncClient(base_url=url, trust_env=False)

    async def answer(scope, receive, send):
        body = dumps(loads(await Request(scope, receive).body()))
        request = client.build_request("POST", scope["path"], content=body)
        async with aclosing(await client.send(request, stream=True)) as response:
            await StreamingResponse(response.aiter_raw())(scope, receive, send)

    return answer


def ours(url, folder):
    return app(
        turnstate.open(Path(folder, "log.db")), recipe=turnstate.Recipe.agent(), upstream=url
    )


def start(stack, make, *given):
    listener, url = listen("127.0.0.1", 0)
    fork = multiprocessing.get_context("fork")
    process = fork.Process(target=lambda: serve(make(*given), listener))
    process.start()
    stack.callback(process.kill)
    return url, process.pid


def frames(content):
    events = [{"type": "message_start", "message": {"role": "assistant", "content": []}}]
    for index, block in enumerate(content):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_stop", "index": index})
    events.append({"type": "message_delta", "delta": {"stop_reason": "end_turn"}})
    return [b"data: " + dumps(event) + b"\n\n" for event in [*events, {"type": "message_stop"}]]


def first_byte(http, url, session, messages):
    body = {"model": "claude-opus-4-6", "max_tokens": 4096, "stream": True, "messages": messages}
    given = {"content": dumps(body), "headers": {"x-turnstate-session": session}}
    began = time.perf_counter()
    with http.stream("POST", f"{url}/v1/messages", **given) as response:
        times = [time.perf_counter() for _ in response.iter_raw()]
    assert "x-turnstate-bypassed" not in response.raise_for_status().headers
    return (times[0] - began) * 1000


def resident(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) // 1024


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=int, default=29)
    parser.add_argument("--conversations", type=int, default=1000)
    options = parser.parse_args()
    with ExitStack() as stack:
        source, _ = start(stack, upstream)
        other, _ = start(stack, plain, source)
        proxy, pid = start(stack, ours, source, stack.enter_context(tempfile.TemporaryDirectory()))
        http = stack.enter_context(httpx2.Client(trust_env=False, timeout=60))
        times = {"turnstate": [], "parse and rewrite": []}
        lines = gzip.decompress((DATA / "coding-long.jsonl.gz").read_bytes()).splitlines()
        for run in map(json.loads, lines[: options.runs]):
            for at, message in enumerate(run["messages"]):
                if message["role"] == "assistant":
                    http.post(f"{source}/next", content=b"".join(frames(message["content"])))
                    for taken, url in zip(times.values(), (proxy, other), strict=True):
                        taken.append(first_byte(http, url, run["id"], run["messages"][:at]))
        for name, taken in times.items():
            if taken:
                median, p99 = statistics.median(taken), statistics.quantiles(taken, n=100)[98]
                print(f"{name}: {len(taken)} calls, median {median:.1f} ms, p99 {p99:.1f} ms")
        http.post(f"{source}/next", content=b"".join(frames([{"type": "text", "text": "Done."}])))
        for n in range(options.conversations):
            first_byte(http, proxy, f"c{n}", [{"role": "user", "content": f"Order {n}. " * 2000}])
            if n in (0, options.conversations - 1):
                print(f"after {n + 1} conversations: {resident(pid)} MB")


if __name__ == "__main__":
    main()
