"""Runs the manual's examples of other people's agents, and variations, inside `run_isolated`."""

import asyncio
import os
import threading

from support.manual import examples, needs_an_agent
from support.provider import Provider, Say
from support.shared import PROJECT


def task(order, agent="researcher"):
    return "task", {"description": f"Trace order {order}.", "subagent_type": agent}


class Delegating(Provider):
    """The main agent hands out two tasks at once, and each takes a sub-agent two calls."""

    lock = threading.Lock()

    def answer(self, path, body):
        said = str(body.get("messages") or body["input"])
        if "Where are my orders?" in said and "Trace order" not in said:
            step = Say(calls=[task(1), task(2)])
        elif "You trace orders." in str(body) and "Looking." not in said:
            step = Say("Looking.", calls=[("ls", {"path": "/"})])
        else:
            step = Say("On Friday.")
        with self.lock:
            self.script(step)
            return super().answer(path, body)


if __name__ == "__main__":
    with Delegating() as provider:
        os.environ["OPENAI_BASE_URL"] = f"{provider.url}/v1"
        names = {}
        for page in ("wrap.md", "frameworks.md"):
            for example in filter(needs_an_agent, examples(PROJECT / "docs" / page)):
                exec(example, names)
        litellm, openai, turnstate = names["litellm"], names["openai"], names["turnstate"]
        call = {"model": "openai/gpt-4.1", "messages": names["messages"]}
        with names["store"] as store:
            client = turnstate.wrap(openai.OpenAI(), store.session("streamed"))
            list(litellm.completion(**call, client=client, stream=True))
            client = turnstate.wrap(openai.AsyncOpenAI(), store.session("async"))
            asyncio.run(litellm.acompletion(**call, client=client))
