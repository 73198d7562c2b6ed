"""OpenTelemetry GenAI spans. Each repeats the history so far, so they are joined into runs."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._base.errors import InvalidInput
from .. import dialogue as d
from ..documents import Node
from ..runs import Run
from ..source import Reader, Source
from ..spans import Span, holds_spans, spans_in

_MODEL_CALLS = ("chat", "text_completion", "generate_content", None)
_INPUT, _OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
_SYSTEM, _TOOLS = "gen_ai.system_instructions", "gen_ai.tool.definitions"


class _Exchange(NamedTuple):
    """A model call. Its messages are JSON texts that all the calls share, to save memory."""

    span: Span
    sent: list[str]
    reply: str
    tools: str

    @property
    def conversation(self) -> Any:
        return self.span.attributes.get("gen_ai.conversation.id")


@dataclass(eq=False)
class _Thread:
    id: str
    first: _Exchange
    last: _Exchange
    dialogue: d.Dialogue = field(default_factory=d.Dialogue)


def _recognises(first: Sequence[Any]) -> bool:
    return holds_spans(d.first_record(first))


def _read(source: Source) -> Iterator[Run]:
    parents: dict[str, str | None] = {}
    exchanges: dict[tuple[str, str], _Exchange] = {}
    texts: dict[str, str] = {}
    start: Node | None = None
    silent = 0
    for node in d.records(source, growing=True):
        start = start or node
        with d.expecting(node, "OpenTelemetry spans with whole GenAI messages"):
            for span in spans_in(node.value):
                parents[span.id] = span.parent
                operation = span.attributes.get("gen_ai.operation.name")
                if operation not in _MODEL_CALLS:
                    continue
                if exchange := _exchange(span, texts):
                    exchanges[span.trace, span.id] = exchange
                elif operation:
                    silent += 1
    if start is None or not exchanges:
        raise InvalidInput(
            f"{source.name}: it holds OpenTelemetry spans, but no model call has its messages in"
            f" {_INPUT} and {_OUTPUT}; have the instrumentation record message content"
        )
    if silent:
        source.skip(f"{source.name}: model calls that failed or recorded no messages: {silent:,}")
    with d.expecting(start, "OpenTelemetry spans with whole GenAI messages"):
        threads, owners = _join(sorted(exchanges.values(), key=lambda e: e.span.start or 0))
        for thread in threads:
            above = reversed(d.branch(parents, thread.first.span.id)[:-2])
            parent = next((owners[id].id for id in above if owners.get(id, thread) != thread), None)
            tools = d.function_tools(json.loads(thread.last.tools))
            yield thread.dialogue.run(start, thread.id, tools, parent=parent)


def _exchange(span: Span, texts: dict[str, str]) -> _Exchange | None:
    def shared(value: Any) -> str:
        text = json.dumps(value, ensure_ascii=False)
        return texts.setdefault(text, text)

    sent, output, system, tools = (
        span.attributes.pop(key, None) or [] for key in (_INPUT, _OUTPUT, _SYSTEM, _TOOLS)
    )
    if isinstance(system, str) and not system.startswith("[{"):
        system = [{"type": "text", "content": system}]
    given = [{"role": "system", "parts": d.loaded(system)}, *d.loaded(sent)]
    messages = [said for message in given for said in _messages(message)]
    # Any further output messages are other candidates for the same reply.
    replies = [s for m in d.loaded(output)[:1] for s in _messages(m) if s["role"] == "assistant"]
    if not replies or not any(message["content"] for message in messages):
        return None
    return _Exchange(span, [*map(shared, messages)], shared(replies[0]), shared(d.loaded(tools)))


def _messages(message: d.Json) -> Iterator[d.Json]:
    role = message["role"]
    blocks: list[str | d.Json] = []
    calls, thoughts = [], []
    for part in message["parts"]:
        kind = part["type"]
        if kind == "text":
            blocks.append(d.written(part.get("content") or ""))
        elif kind in ("reasoning", "thinking"):
            thoughts.append(part.get("content"))
        elif kind in ("blob", "uri", "file"):
            mime, data, url = part.get("mime_type"), part.get("content"), part.get("uri")
            blocks.append(d.media(part.get("modality") or "file", mime=mime, data=data, url=url))
        elif kind == "tool_call" and not part.get("builtin"):
            calls.append(d.tool_call(part.get("id"), part["name"], _arguments(part)))
        elif kind == "tool_call_response" and role != "assistant":
            result = part.get("response", part.get("result", ""))
            yield d.tool_result(part.get("id"), [d.written(result)])
        else:
            blocks.append(part)
    if any(blocks) or role == "assistant":
        yield d.reasoned(d.said("user" if role == "tool" else role, blocks, calls), thoughts)


def _arguments(part: d.Json) -> Any:
    # The same call may be text in one span and an object in the next.
    with suppress(ValueError):
        return d.loaded(part.get("arguments"))
    return part["arguments"]


def _join(exchanges: list[_Exchange]) -> tuple[list[_Thread], dict[str | None, _Thread]]:
    """The conversations, and for each span that made model calls, the one that it held."""
    threads: list[_Thread] = []
    owners: dict[str | None, _Thread] = {}
    ending_in: dict[str, list[_Thread]] = defaultdict(list)
    names: Counter[str] = Counter()
    for exchange in exchanges:
        span, sent = exchange.span, [json.loads(text) for text in exchange.sent]
        seen = max((n + 1 for n, m in enumerate(sent) if m["role"] == "assistant"), default=0)
        # Some programs record only what is new, and then a result leads back to its call.
        link = sent[seen - 1] if seen else next((m for m in sent if m["role"] == "tool"), None)
        candidates = ending_in[_mark(link)] if link else []
        if thread := _continued(exchange, candidates):
            candidates.remove(thread)
            sent = sent[seen:] if seen else [m for m in sent if m["role"] != "system"]
        else:
            name = str(exchange.conversation or span.trace.removeprefix("0x"))
            names[name] += 1
            name += f"-{names[name]}" if names[name] > 1 else ""
            threads.append(thread := _Thread(name, exchange, exchange))
        _extend(thread, exchange, sent)
        ending_in[_mark(thread.dialogue.messages[-1])].append(thread)
        owners.setdefault(span.parent, thread)
    return threads, owners


def _mark(message: d.Json) -> str:
    """What a reply is known by when it comes back as history, often without its reasoning."""
    calls = message.get("tool_calls") or [{}]
    id = message.get("tool_call_id") or calls[0].get("id")
    return d.written(id or [message["content"], calls])


def _continued(exchange: _Exchange, candidates: list[_Thread]) -> _Thread | None:
    """Unrelated conversations can end in the same words, so something else has to agree too."""

    def agreement(thread: _Thread) -> tuple[bool, bool]:
        last = thread.last
        if last.conversation != exchange.conversation:
            return False, False
        related = bool(last.conversation) or last.span.trace == exchange.span.trace
        return exchange.sent[: len(last.sent)] == last.sent, related

    best = max(reversed(candidates), key=agreement, default=None)
    return best if best and any(agreement(best)) else None


def _extend(thread: _Thread, exchange: _Exchange, new: list[d.Json]) -> None:
    span, get = exchange.span, exchange.span.attributes.get
    model = get("gen_ai.response.model") or get("gen_ai.request.model")
    for message in new:
        thread.dialogue.add(message, span.start, model)
    usage = d.reported(
        get("gen_ai.usage.input_tokens"),
        get("gen_ai.usage.output_tokens"),
        get("gen_ai.usage.cache_read.input_tokens"),
        get(
            "gen_ai.usage.cache_creation.input_tokens", get("gen_ai.usage.cache_write.input_tokens")
        ),
    )
    thread.dialogue.add(json.loads(exchange.reply), span.end, model, usage)
    thread.last = exchange


READER = Reader("otel", "OpenTelemetry GenAI spans", _recognises, _read)
