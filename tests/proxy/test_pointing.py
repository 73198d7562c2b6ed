"""How `run` points each agent at the proxy. No agent is started, and no address is called."""

import json
import re

import pytest

from support.shared import PROJECT
from turnstate._proxy.agents import point
from turnstate._proxy.recipe_file import recipe_of

OWN = "http://127.0.0.1:9/v1"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    return write


def pointed(*command, **env):
    return point(list(command), env, lambda usual, own=None: f"via {own or usual}", None), env


def test_claude_keeps_what_it_had_at_its_own_address(home):
    assert pointed("claude", ENABLE_TOOL_SEARCH="auto")[1]["ENABLE_TOOL_SEARCH"] == "auto"
    assert pointed("/bin/claude")[1] == {
        "ANTHROPIC_BASE_URL": "via https://api.anthropic.com",
        "ENABLE_TOOL_SEARCH": "true",
        "_CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL": "1",
    }
    assert pointed("claude", ANTHROPIC_BASE_URL=OWN)[1] == {"ANTHROPIC_BASE_URL": f"via {OWN}"}
    home(".claude/settings.json", json.dumps({"env": {"ANTHROPIC_BASE_URL": OWN}}))
    (_, flag, settings), env = pointed("claude")
    assert (flag, json.loads(settings)) == ("--settings", {"env": env})


def test_codex_keeps_its_provider(home):
    assert pointed("codex")[0][1:] == ["-c", 'openai_base_url="via https://api.openai.com/v1"']
    home(".codex/auth.json", '{"tokens": {"access_token": "dummy"}}')
    assert "via https://chatgpt.com/" in pointed("codex")[0][2]
    home(".codex/config.toml", f'[model_providers.own]\nbase_url = "{OWN}"')
    command, _ = pointed("codex", "exec", "-c", "model_provider=own", "Go")
    assert command[4:] == ["-c", f'model_providers.own.base_url="via {OWN}"', "Go"]


def test_opencode_keeps_its_providers_and_inline_settings(home):
    text = '{"provider": {"own": {"options": {"baseURL": "{env:OWN}"}}}, // mine\n}'
    home(".config/opencode/opencode.jsonc", text)
    _, env = pointed("opencode", OWN=OWN, OPENCODE_CONFIG_CONTENT='{"model": "own/m"}')
    config = json.loads(env["OPENCODE_CONFIG_CONTENT"])
    assert config["model"] == "own/m"
    assert config["provider"]["own"] == {"options": {"baseURL": f"via {OWN}"}}
    assert config["provider"]["anthropic"]["options"]["baseURL"].endswith("anthropic.com/v1")


def test_flags_win_over_the_manuals_recipe_file(home, tmp_path):
    home(
        "r.toml", re.search(r"```toml\n(.*?)```", (PROJECT / "docs/proxy.md").read_text(), re.S)[1]
    )
    recipe = recipe_of(tmp_path / "r.toml", {"history": 9000, "mask": True, "budget": None})
    assert (recipe.history, recipe.mask.kinds) == (9000, ["api_key", "email"])
    assert recipe_of(None, {}).history == 32_000
    assert recipe_of(None, {"budget": 5000}).history is None
