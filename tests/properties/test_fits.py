"""Guarantee 3: a request is within its budget, or the call says what cannot fit."""

import json
from collections import Counter

import pytest
from hypothesis import strategies as st

from support.histories import enough, for_histories, histories, play
from turnstate._tokens.estimate import estimate

READ = {"text", "content", "output", "system", "instructions", "system_instruction", "thinking"}
READ |= {"name", "arguments"}


def compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def texts(value, read=False, in_response=False):
    """What a model reads in a body of any format, less roles, ids, signatures and media."""
    if isinstance(value, str) and read:
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from texts(item, read, in_response)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key == "tools":
                yield from map(compact, item)
            elif key in ("input", "args") and isinstance(item, dict):
                yield compact(item)
            else:
                inside = in_response or key == "response"
                yield from texts(item, inside or key in READ, inside)


def half_the_bytes(text):
    return (len(text.encode()) + 1) // 2


@pytest.mark.parametrize("count", [None, half_the_bytes], ids=["default", "plugged-in"])
def test_every_request_fits_or_is_refused(new_database, count):
    seen = Counter()

    def check(app, request):
        if app.budget:
            size = sum(map(count or estimate, texts(request.body)))
            assert 0 < size <= app.budget
            seen["near the budget"] += size > app.budget / 2
            seen["cut"] += any(event.kind == "rebuild" for event in app.chat.events())

    @for_histories(histories(budgets=st.integers(50, 3_000)), examples=50)
    def _(history):
        for budget, error in play(new_database(), history, check, count=count).refusals:
            assert error.needed > error.budget == budget
            assert str(budget) in str(error).replace(",", "")
            seen["refused"] += 1

    assert min(seen[case] for case in ("near the budget", "cut", "refused")) > enough(20)
