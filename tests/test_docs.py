"""Runs every Python example of the manual. The blocks of one page share their names."""

import re

import pytest

from support.manual import examples, needs_an_agent
from support.provider import Provider, Say
from support.shared import PROJECT
from turnstate._events.kinds import KINDS

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
RUN_HERE = [page for page in PAGES if examples(page)]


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


@pytest.mark.parametrize("page", RUN_HERE, ids=lambda page: page.name)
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
            if not needs_an_agent(example):
                exec(compile(example, f"{page.name}, example {number}", "exec"), names)
    with names["store"] as store:
        assert store.verify() == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_page_is_in_the_readme_and_every_kind_of_event_in_the_format():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    stored = (PROJECT / "docs/store.md").read_text("utf-8")
    assert [kind for kind in KINDS if f"`{kind}`" not in stored] == []


@pytest.mark.parametrize(("name", "ways"), [("wrap.md", 2), ("frameworks.md", 4)])
def test_adoption_takes_three_lines(name, ways):
    marked = [example for example in examples(PROJECT / "docs" / name) if "# added" in example]
    assert len(marked) == ways
    for lines in map(str.splitlines, marked):
        assert len([line for line in lines if line.endswith("# added")]) <= 3
        assert [x for x in lines if "turnstate" in x.lower() and not x.endswith("# added")] == []
