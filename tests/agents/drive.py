"""Runs one agent against a scripted model: `drive.py NAME`, inside `run_isolated`.

It leaves the log in chats.db, and what the model was sent in bodies.json.
"""

import functools
import json
import sys
from pathlib import Path

from openai import OpenAI

import turnstate
from support.provider import Provider, Say
from support.stocktaking import BUDGET, FAILS, STEPS, TASK, listing, script


def mini(client, provider, *, text):
    import litellm
    import yaml
    from minisweagent.agents.default import DefaultAgent
    from minisweagent.config import builtin_config_dir
    from minisweagent.environments.local import LocalEnvironment
    from minisweagent.models.litellm_model import LitellmModel
    from minisweagent.models.litellm_textbased_model import LitellmTextbasedModel

    def reply(command, thought):
        if text:
            return Say(f"THOUGHT: {thought}\n\n```mswea_bash_command\n{command}\n```")
        return Say(thought, calls=[("bash", {"command": command})])

    for n in set(range(STEPS)) - set(FAILS):
        Path(f"shelf{n}.txt").write_text(listing(n))
    Path("count").write_text('cat "shelf$1.txt"')
    Path("count").chmod(0o755)
    done = reply("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT; echo counted", "That is all.")
    provider.script(*script(lambda n, thought: reply(f"./count {n}", thought), done))
    name = "mini_textbased.yaml" if text else "mini.yaml"
    config = yaml.safe_load((builtin_config_dir / name).read_text())
    litellm.completion = functools.partial(litellm.completion, client=client)
    model = (LitellmTextbasedModel if text else LitellmModel)(
        model_name="openai/gpt-4.1", cost_tracking="ignore_errors", **config["model"]
    )
    agent = DefaultAgent(model, LocalEnvironment(**config["environment"]), **config["agent"])
    return agent.run(TASK)["submission"].strip()


def smol(client, provider, *, code):
    from smolagents import CodeAgent, OpenAIModel, ToolCallingAgent, tool

    @tool
    def count(shelf: int) -> str:
        """Lists what is on a shelf.

        Args:
            shelf: Its number.
        """
        if shelf in FAILS:
            raise FileNotFoundError(f"shelf{shelf}.txt: No such file or directory")
        return listing(shelf)

    def reply(n, thought):
        if code:  # The closing tag is a stop sequence, so a model's reply lacks it.
            return Say(f"Thought: {thought}\n<code>\nprint(count(shelf={n}))\n")
        return Say(thought * (n % 2), calls=[("count", {"shelf": n})])

    done = Say(calls=[("final_answer", {"answer": "counted"})])
    provider.script(*script(reply, Say("<code>\nfinal_answer('counted')\n") if code else done))
    model = OpenAIModel("gpt-4.1")
    model.client = client
    kind = CodeAgent if code else ToolCallingAgent
    return kind([count], model, max_steps=STEPS, verbosity_level=-1).run(TASK)


AGENTS = {
    "mini-tools": lambda *given: mini(*given, text=False),
    "mini-text": lambda *given: mini(*given, text=True),
    "smol-tools": lambda *given: smol(*given, code=False),
    "smol-code": lambda *given: smol(*given, code=True),
}

if __name__ == "__main__":
    with Provider() as provider, turnstate.open("chats.db") as store:
        chat = store.session("run", turnstate.Recipe.agent(budget=BUDGET))
        client = turnstate.wrap(OpenAI(base_url=f"{provider.url}/v1"), chat)
        try:
            print(AGENTS[sys.argv[1]](client, provider))
        finally:
            Path("bodies.json").write_text(json.dumps(provider.bodies))
