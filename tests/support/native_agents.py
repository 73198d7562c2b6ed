"""What the tests of the Agents SDK and ADK adapters share."""

import json

from support.provider import Say

BUDGET = 2_500
EMAIL = "ann.lee@example.org"
VAULT_KEY = "a key that is long enough"


def page(number):
    return f"Page {number}. " + " ".join(f"row {number}-{n} is in order;" for n in range(30))


def steps(first, last):
    """Every fifth step makes two calls at once, and every third has reasoning."""
    return [
        Say(
            f"Step {n}." if n % 2 else "",
            calls=[("read", {"number": n + extra}) for extra in ((0, 100) if n % 5 == 0 else (0,))],
            reasoning=f"Page {n} is next." if n % 3 == 0 else None,
        )
        for n in range(first, last + 1)
    ]


def count(text):
    return len(text) // 4 + 1


def size(*values):
    """The strings that a server received, by `count` and with no help from the library."""
    total = 0
    for value in values:
        if isinstance(value, dict):
            hidden = ("encrypted_content", "thoughtSignature")
            total += size(*(item for key, item in value.items() if key not in hidden))
        elif isinstance(value, list):
            total += size(*value)
        elif isinstance(value, str):
            total += len(value) / 4
    return total


def of_kind(chat, *kinds):
    return [event for event in chat.events() if event.kind in kinds]


def requests(chat):
    return [chat.replay(event) for event in of_kind(chat, "request")]


def assert_plain_log(chat, *, users, replies, results):
    """Each message once, each reply against its own request, and nothing undone."""
    assert of_kind(chat, "rewind") == []
    found = [len(of_kind(chat, kind)) for kind in ("user", "assistant", "tool_result")]
    assert found == [users, replies, results], found
    answered = [event.data.get("request") for event in of_kind(chat, "assistant")]
    assert answered == [event.seq for event in of_kind(chat, "request")]


def everything_in(store):
    return json.dumps([e.data for s in store.sessions() for e in store.session(s.id).events()])
