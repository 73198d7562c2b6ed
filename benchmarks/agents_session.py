"""What the start of a run of the OpenAI Agents SDK costs in a long session.

    python benchmarks/agents_session.py [TURNS]

Each turn is a question, a call, a result of 1.5 KB and a reply. The model is a stand-in that
answers at once, so the whole run is the SDK's work and ours.
"""

import asyncio
import statistics
import sys
import tempfile
import time

from agents import Agent, Model, ModelResponse, RunConfig, Runner, Usage
from openai.types.responses import ResponseOutputMessage

import turnstate
from turnstate.integrations.openai_agents import TurnstateSession


def reply(n):
    content = [{"type": "output_text", "text": f"Order {n} is on its way.", "annotations": []}]
    message = {"type": "message", "role": "assistant", "status": "completed"}
    return message | {"id": f"msg_{n}", "content": content}


def turn(n):
    return [
        {"role": "user", "content": f"Where is order {n}?"},
        {"type": "function_call", "call_id": f"c{n}", "name": "track", "arguments": "{}"},
        {"type": "function_call_output", "call_id": f"c{n}", "output": f"depot {n:04} " * 136},
        reply(n),
    ]


class Instant(Model):
    async def get_response(self, *_, **__):
        return ModelResponse([ResponseOutputMessage(**reply(time.time_ns()))], Usage(), None)

    def stream_response(self, *_, **__):
        raise NotImplementedError


async def timed(work):
    start = time.process_time()
    await work
    return (time.process_time() - start) * 1000


async def main(turns):
    with tempfile.TemporaryDirectory() as folder, turnstate.open(f"{folder}/chats.db") as store:
        session = TurnstateSession(store.session("s", turnstate.Recipe(budget=8000)))
        await session.add_items([item for n in range(turns) for item in turn(n)])
        agent, config = Agent("a", model=Instant()), RunConfig(tracing_disabled=True)
        options = {"session": session, "run_config": session.run_config(config)}
        reads, runs = [], []
        for n in range(turns, turns + 10):
            await session.add_items(turn(n))
            reads.append(await timed(session.get_items()))
            runs.append(await timed(Runner.run(agent, f"And order {n}?", **options)))
    print(f"first read {reads[0]:.0f} ms of CPU time; then the median of nine:")
    print(f"read {statistics.median(reads[1:]):.1f} ms, run {statistics.median(runs[1:]):.0f} ms")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 1000))
