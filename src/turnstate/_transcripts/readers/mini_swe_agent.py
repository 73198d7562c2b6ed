"""Trajectories of mini-swe-agent, whose messages carry its own notes under `extra`."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..._events.kinds import Usage
from ..._formats import detect, history_key
from .. import dialogue as d
from ..runs import Run, make_run, seconds
from ..source import Reader, Source


def _recognises(first: Sequence[Any]) -> bool:
    return str(d.first_record(first).get("trajectory_format")).startswith("mini-swe-agent")


def _read(source: Source) -> Iterator[Run]:
    for name, node in d.named(source, d.records(source)):
        history: list[d.Json] = []
        times, calls, rejected = [], [], 0
        with d.expecting(node, "a mini-swe-agent trajectory"):
            config = (node.value.get("info") or {}).get("config") or {}
            usual = (config.get("model") or {}).get("model_name")
            for message in node.value["messages"]:
                if message.get("role") == "exit":  # How the run ended. No model saw it.
                    continue
                extra = message.get("extra") or {}
                time = extra.get("timestamp", message.get("timestamp"))
                # With the Responses API, the whole response stands for the reply.
                whole = message.get("object") == "response"
                items = message["output"] if whole else [_without_notes(message)]
                history += items
                times += [seconds(time)] * len(items)
                if items and (whole or message.get("role") == "assistant"):
                    response = message if whole else extra.get("response") or {}
                    model, usage = response.get("model") or usual, response.get("usage") or {}
                    calls.append(d.model_call(model, time, _usage(usage)))
                elif "response" in extra:
                    rejected += 1
        if rejected:  # They were billed, but never became part of the history.
            source.skip(
                f"{source.name}: replies that the agent rejected as malformed: {rejected:,}"
            )
        format = source.format or detect(history)
        body = {history_key(format): history}
        yield make_run(node, d.given_id(node.value, name), format, body, times=times, calls=calls)


def _without_notes(message: d.Json) -> d.Json:
    return {key: value for key, value in message.items() if key not in ("extra", "timestamp")}


def _usage(usage: d.Json) -> Usage | None:
    cache = usage.get("prompt_tokens_details") or usage.get("input_tokens_details") or {}
    return d.reported(
        usage.get("prompt_tokens", usage.get("input_tokens")),
        usage.get("completion_tokens", usage.get("output_tokens")),
        cache.get("cached_tokens"),
        usage.get("cache_creation_input_tokens"),
    )


READER = Reader("mini-swe-agent", "a mini-swe-agent trajectory", _recognises, _read)
