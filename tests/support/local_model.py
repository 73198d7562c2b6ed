"""A real model served by llama.cpp, for the tests that a scripted one cannot stand in for."""

import json
import os
from urllib.request import urlopen

import pytest

from .shared import SHARED


def model_url(*, tools=False):
    """The server's address, ending in /v1. With `tools`, its chat template must support them."""
    url = os.environ.get("TURNSTATE_TEST_MODEL_URL", "").rstrip("/")
    if not url:
        _missing("no local model: set TURNSTATE_TEST_MODEL_URL to a llama.cpp server's /v1 address")
    if tools:
        with urlopen(url.removesuffix("/v1") + "/props", timeout=30) as response:
            abilities = json.load(response)["chat_template_caps"]
        if not abilities["supports_tool_calls"]:
            _missing(
                "the local model's template has no tools: "
                "start it with --chat-template-file tests/support/tool_template.jinja"
            )
    return url


def _missing(reason):
    # Where CI could have started a model, a skip would hide that it did not.
    if os.environ.get("CI") == "true" and (SHARED / "tools" / "local-model").exists():
        pytest.fail(reason)
    pytest.skip(reason)
