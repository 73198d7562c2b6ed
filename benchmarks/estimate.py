"""How close is the token estimate to the input tokens that providers reported?

Each recorded request is counted as a session counts it, and corrected by the usage of the earlier
requests to the same model in its recording. A reply in which the provider ran tools of its own is
left out, because its usage covers more than the request.
"""

import argparse
import gzip
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import turnstate
from turnstate._formats.parts import Opaque
from turnstate._state.gauge import Gauge

FORMATS = ("anthropic", "gemini", "openai-chat", "openai-responses")


class Call(NamedTuple):
    recording: str
    model: str
    estimate: int
    reported: int


def lines(path: Path) -> list[Any]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def answer(chat: turnstate.Chat, request: turnstate.Request, row: Any) -> Any:
    if row["response"] is not None:
        return chat.record(request, row["response"])
    data = (line[5:].strip() for line in row["response_sse"].split("\n") if line[:5] == "data:")
    stream = chat.stream(request, [json.loads(item) for item in data if item != "[DONE]"])
    list(stream)
    return stream.reply


def exchanges(path: Path, format: str) -> Iterator[Call]:
    for row in lines(path):
        body = row["request"]
        # The provider holds the history of these, so the request does not show it.
        if row["status"] != 200 or body.keys() & {"previous_response_id", "conversation"}:
            continue
        model = row.get("model") or body["model"]
        with turnstate.open(":memory:") as store:
            chat = store.session("s")
            chat.add(body, format=format)
            tools = body.get("tools") or []
            params = {k: body[k] for k in ("response_format", "text", "output_config") if k in body}
            tools = tools if isinstance(tools, list) else [tools]
            request = chat.request(format, model=model, tools=tools, params=params)
            reply = answer(chat, request, row)
            said = chat._journal.current().state.steps[-1].said[-1].message
        if reply.usage and reply.usage.input and Opaque not in map(type, said.parts):
            recording = row["source"].partition("#")[0]
            yield Call(recording, model, request.report.tokens, reply.usage.input)


def agent_runs(path: Path) -> Iterator[Call]:
    for run in lines(path):
        with turnstate.open(":memory:") as store:
            chat, calls, waiting = store.session("s"), iter(run["calls"]), []
            for message in run["messages"]:
                if message["role"] == "assistant":
                    call = next(calls)
                    counts = (n for key, n in call["usage"].items() if key.endswith("input_tokens"))
                    if waiting and (reported := sum(counts)):
                        chat.add(waiting, format="anthropic")
                        waiting = []
                        report = chat.preview("anthropic", model=call["model"]).report
                        yield Call(run["id"], call["model"], report.tokens, reported)
                waiting.append(message)


def ratios(calls: Iterable[Call]) -> dict[str, list[float]]:
    """The corrected estimate over the reported count, for first requests and for later ones."""
    gauges: dict[tuple[str, str], Gauge] = {}
    found = defaultdict(list)
    for call in calls:
        key = call.recording, call.model
        gauge = gauges.get(key, Gauge())
        ratio = gauge.tokens(call.estimate) / call.reported
        found["later" if key in gauges else "first"].append(ratio)
        gauges[key] = gauge.told(call.estimate, call.reported)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds wire and agent-runs")
    data = parser.parse_args().data
    sets = {format: exchanges(data / f"wire/{format}.jsonl", format) for format in FORMATS}
    sets["coding-long"] = agent_runs(data / "agent-runs/coding-long.jsonl.gz")
    print("| Recordings | Requests | Number | Over 5% low | Median |\n|-|-|-|-|-|")
    for name, calls in sets.items():
        for which, found in ratios(calls).items():
            low = sum(ratio < 0.95 for ratio in found)
            share = f"{low} ({low / len(found):.1%})"
            print(f"| {name} | {which} | {len(found):,} | {share} | {median(found):.2f} |")


if __name__ == "__main__":
    main()
