"""Pointing a program at the proxy by its environment and flags. Its own files are only read.

Whatever address the program would have called becomes the upstream, so its key goes nowhere new.
"""

import json
import re
import tomllib
from collections.abc import Callable, Iterable
from functools import reduce
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlsplit

from .._base.errors import InvalidInput

HAVE_A_SHELL = ("claude", "codex", "opencode")
_ANTHROPIC = "https://api.anthropic.com"
_OPENAI = "https://api.openai.com/v1"
_CHATGPT = "https://chatgpt.com/backend-api/codex"
_GEMINI = "https://generativelanguage.googleapis.com"
_STRING_OR_EXTRA = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/|,(?=\s*[]}])', re.DOTALL)
Table = dict[str, Any]


class Via(Protocol):
    def __call__(self, usual: str, chosen: str | None = None) -> str:
        """The local base URL that stands for the user's choice, or else for the usual one."""


def point(command: list[str], env: dict[str, str], via: Via, upstream: str | None) -> list[str]:
    """Changes `env`, and returns the command to run."""
    if any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in env):
        direct = env.get("no_proxy") or env.get("NO_PROXY")
        if direct != "*":
            env["no_proxy"] = env["NO_PROXY"] = ",".join(filter(None, (direct, "127.0.0.1")))
    match Path(command[0]).stem:
        case "claude":
            return _claude(command, env, via, upstream)
        case "codex":
            return _codex(command, env, via)
        case "opencode":
            _opencode(env, via)
        case _:
            _point_claude(env, via, env.get("ANTHROPIC_BASE_URL"), upstream)
            env["OPENAI_BASE_URL"] = env["OPENAI_API_BASE"] = via(
                _OPENAI, env.get("OPENAI_BASE_URL") or env.get("OPENAI_API_BASE")
            )
            env["GOOGLE_GEMINI_BASE_URL"] = via(_GEMINI, env.get("GOOGLE_GEMINI_BASE_URL"))
    return command


def _point_claude(env: dict[str, str], via: Via, chosen: str | None, upstream: str | None) -> None:
    # Claude Code stops deferring tools and drops its long context at any address but Anthropic's.
    # A gateway that it already called may not take those requests, so there it stays as it was.
    def is_anthropic(url: str | None) -> bool:
        return not url or urlsplit(url).hostname == "api.anthropic.com"

    env["ANTHROPIC_BASE_URL"] = via(_ANTHROPIC, chosen)
    if is_anthropic(chosen):
        env.setdefault("ENABLE_TOOL_SEARCH", "true")
    if is_anthropic(upstream or chosen):
        env.setdefault("_CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL", "1")


def _claude(command: list[str], env: dict[str, str], via: Via, upstream: str | None) -> list[str]:
    folder = Path(env.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    in_file = _at(_file(folder / "settings.json", _json), "env", "ANTHROPIC_BASE_URL")
    _point_claude(env, via, in_file or env.get("ANTHROPIC_BASE_URL"), upstream)
    if not in_file:
        return command
    # That file wins over the environment, and this flag wins over the file.
    settings = {"env": {"ANTHROPIC_BASE_URL": env["ANTHROPIC_BASE_URL"]}}
    return [command[0], "--settings", json.dumps(settings), *command[1:]]


def _codex(command: list[str], env: dict[str, str], via: Via) -> list[str]:
    folder = Path(env.get("CODEX_HOME") or Path.home() / ".codex")
    config, flags, place = _file(folder / "config.toml", tomllib.loads), Table(), 1
    for at, word in enumerate(command[: command.index("--") if "--" in command else None]):
        flag, equals, value = word.partition("=")
        value = value if equals else "".join(command[at + 1 : at + 2])
        if flag in ("-c", "--config"):
            key, _, value = value.partition("=")
            try:
                setting = tomllib.loads(f"{key}={value}")
            except ValueError:  # Codex takes what is not TOML as a string.
                setting = _nested(key.strip().split("."), value)
            flags, place = _merged(flags, setting), at + (1 if equals else 2)
        elif flag in ("-p", "--profile"):
            flags = _merged(flags, {"profile": value})
    name = flags.get("profile") or config.get("profile")
    own_file = _file(folder / f"{name}.config.toml", tomllib.loads) if name else {}
    config = reduce(_merged, (_at(config, "profiles", name) or {}, own_file, flags), config)
    if (provider := config.get("model_provider", "openai")) == "openai":
        has_key = env.get("CODEX_API_KEY")
        logged_in = not has_key and _file(folder / "auth.json", _json).get("tokens")
        chosen = config.get("openai_base_url") or env.get("OPENAI_BASE_URL")
        key, url = "openai_base_url", via(_CHATGPT if logged_in else _OPENAI, chosen)
    elif base := _at(config, "model_providers", provider, "base_url"):
        key, url = f"model_providers.{provider}.base_url", via(base)
    else:
        raise InvalidInput(
            f"Codex's provider {provider!r} has no base_url in {folder / 'config.toml'}, "
            "so there is no telling where to send its requests"
        )
    # After the user's own settings, since the last one wins.
    return [*command[:place], "-c", f"{key}={json.dumps(url)}", *command[place:]]


def _opencode(env: dict[str, str], via: Via) -> None:
    home, here = Path(env.get("XDG_CONFIG_HOME") or Path.home() / ".config"), Path.cwd()
    parents = [here, *here.parents]
    top = next((n for n, folder in enumerate(parents) if (folder / ".git").exists()), len(parents))
    project = parents[top::-1]

    def within(folders: Iterable[Path]) -> list[Path]:
        return [folder / f"opencode.{kind}" for folder in folders for kind in ("json", "jsonc")]

    def named(variable: str) -> list[Path]:
        return [Path(env[variable])] if env.get(variable) else []

    files = [home / "opencode/config.json", *within([home / "opencode"]), *named("OPENCODE_CONFIG")]
    files += within([*project, *(f / ".opencode" for f in project), *named("OPENCODE_CONFIG_DIR")])
    inline = _parsed("OPENCODE_CONFIG_CONTENT", env.get("OPENCODE_CONFIG_CONTENT", ""), _json)
    config = reduce(_merged, [*(_file(file, _json) for file in files), inline])
    usual = {"anthropic": f"{_ANTHROPIC}/v1", "openai": _OPENAI, "google": f"{_GEMINI}/v1beta"}
    for name in {**usual, **(config.get("provider") or {})}:
        keys = ("provider", name, "options", "baseURL")
        chosen = re.sub(r"\{env:(\w+)\}", lambda m: env.get(m[1], ""), _at(config, *keys) or "")
        if name in ("anthropic", "openai"):
            chosen = chosen or env.get(f"{name.upper()}_BASE_URL", "")
        if chosen or name in usual:
            inline = _merged(inline, _nested(keys, via(usual.get(name, chosen), chosen)))
    env["OPENCODE_CONFIG_CONTENT"] = json.dumps(inline)


def _json(text: str) -> Any:
    """With comments and trailing commas. The second pass is for a comma before a comment."""
    for _ in range(2):
        text = _STRING_OR_EXTRA.sub(lambda found: found[1] or "", text)
    return json.loads(text)


def _file(path: Path, parse: Callable[[str], Any]) -> Table:
    text = path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    return _parsed(str(path), text, parse)


def _parsed(source: str, text: str, parse: Callable[[str], Any]) -> Table:
    try:
        table = parse(text) if text.strip() else {}
    except ValueError as error:
        raise InvalidInput(f"cannot read the agent's settings in {source}: {error}") from error
    if not isinstance(table, dict):
        raise InvalidInput(f"the agent's settings in {source} must be an object")
    return table


def _at(value: Any, *keys: str | None) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _nested(keys: Iterable[str], value: Any) -> Any:
    return reduce(lambda inner, key: {key: inner}, reversed(list(keys)), value)


def _merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {key: _merged(under.get(key), value) for key, value in over.items()}
