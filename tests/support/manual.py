"""Reading the manual."""

import re

_AGENTS = re.compile(r"^(?:import|from) (?:litellm|smolagents|deepagents)\b", re.MULTILINE)


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def needs_an_agent(example):
    """Whether it imports a package that is installed only for tests/agents, which runs it."""
    return bool(_AGENTS.search(example))
