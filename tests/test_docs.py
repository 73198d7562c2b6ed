"""Runs every Python example of the manual. The blocks of one page share their names."""

import re

import pytest

from support.provider import Provider, Say
from support.shared import PROJECT

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


class Obliging(Provider):
    """Calls the first tool that it is offered, and otherwise answers in words."""

    def answer(self, path, body):
        tool = (body.get("tools") or [{}])[0]
        tool = tool.get("function") or (tool if tool.get("type") == "function" else None)
        if tool and (body.get("messages") or body["input"])[-1].get("role") == "user":
            required = tool.get("parameters", {}).get("required", [])
            self.script(Say(calls=[(tool["name"], dict.fromkeys(required, "1042"))]))
        else:
            self.script(Say("Your table arrives on Friday."))
        return super().answer(path, body)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    with Obliging() as provider:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", provider.url)
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", provider.url)
        monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
        for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"):
            monkeypatch.setenv(name, "unused")
        for number, example in enumerate(examples(page), 1):
            exec(compile(example, f"{page.name}, example {number}", "exec"), names)
    with names["store"] as store:
        assert store.verify() == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
