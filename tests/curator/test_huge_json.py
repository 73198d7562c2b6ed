"""JSON results that are far too large to send: what the model gets, and how much is read."""

import enum
import json
import random
import re
from collections import OrderedDict
from datetime import date

import pytest

import turnstate
from turnstate._base.data import MAX_DEPTH, is_too_deep, plain, plain_data
from turnstate._curator import tables
from turnstate._stores.codec import BLOB_CHARS, pack

COUNT = 15_000
ROWS = [{"id": n, "sku": f"OAK-{n}", "size": {"cm": n / 2}, "ok": True} for n in range(COUNT)]


def sent(result):
    call = {"id": "c", "type": "function", "function": {"name": "stock", "arguments": "{}"}}
    with turnstate.open(":memory:") as store:
        chat = store.session("a", turnstate.Recipe(budget=4_000))
        chat.user("What is in stock?")
        chat.add([{"role": "assistant", "tool_calls": [call]}])
        chat.tool_result("c", result)
        return chat.request("openai-chat", model="m").body["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("result", "around"),
    [
        (json.dumps(ROWS), ""),
        (json.dumps(ROWS, indent=2), ""),
        ({"items": ROWS, "next": None}, '{"items": "(the table below)", "next": null}\n'),
        (
            json.dumps({"data": {"items": ROWS}, "next": "p2"}),
            '{"data": {"items": "(the table below)"}, "next": "p2"}\n',
        ),
    ],
    ids=["list", "indented", "dict", "nested"],
)
def test_a_huge_list_is_sent_as_its_first_and_last_rows(result, around, monkeypatch):
    read, row = [], tables._row
    monkeypatch.setattr(tables, "_row", lambda item: read.append(item) or row(item))
    start, gap, end = re.split(r"\n\[… ([\d,]+) characters of #\d+ left out …\]\n", sent(result))
    heading = f"{around}[The JSON list as a table, of 15,000 rows]\nid|sku|size.cm|ok\n"
    assert start.startswith(heading)
    first, last = start.removeprefix(heading).split("\n"), end.split("\n")
    every = [f"{n}|OAK-{n}|{n / 2}|true" for n in range(COUNT)]
    assert min(len(first), len(last)) > 30
    assert first == every[: len(first)]
    assert last == every[-len(last) :]
    assert int(gap.replace(",", "")) > 700_000
    assert len(read) < COUNT / 10


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS)[:-9],
        json.dumps([*ROWS, 7]),
        json.dumps([{"id": "\ud800"}, *ROWS]),
        json.dumps([{"id": 1234567890123.25}, *ROWS]),
        json.dumps({"these": ROWS, "those": ROWS}),
        json.dumps({"output": "a line\n" * 100_000}),
        json.dumps([{"text": "word " * 70_000}] * 2),
        "\n".join(map(json.dumps, ROWS)),
        "[" * 350_000 + "]" * 350_000,
        "{" + " " * 700_000 + "}",
    ],
    ids=lambda text: str(len(text)),
)
def test_what_makes_no_table_keeps_its_own_start_and_end(text):
    short = sent(text)
    assert short.startswith(text[:40])
    assert short.endswith(text[-40:])


def test_depth_is_told_from_the_text_whatever_its_strings_hold():
    rng = random.Random(1)
    for depth in [MAX_DEPTH, MAX_DEPTH + 1] * 40:
        value = 1
        for _ in range(depth):
            noise = "".join(rng.choices('[]{}"\\é', k=rng.randrange(5)))
            value = rng.choice([[noise, value, noise], {noise: value}])
        assert is_too_deep(json.dumps(value)) == (depth > MAX_DEPTH)


def test_the_quick_copy_of_a_result_is_the_same_as_the_careful_one():
    Size = enum.IntEnum("Size", "SMALL")
    odd = [(1,), {1: 2}, date(2026, 1, 2), b"x", Size.SMALL, OrderedDict(a=1.0), "\ud800", 2**70]
    for value in ([item] for item in odd):
        assert repr(plain_data(value, "it")) == repr(plain(value, "it"))
    loop, deep = [], json.loads("[" * 101 + "]" * 101)
    loop.append(loop)
    for value in ([float("nan")], [object()], loop, deep):
        with pytest.raises(turnstate.InvalidInput, match=r"it\[0\]"):
            plain_data(value, "it")


@pytest.mark.parametrize("letter", ["x", '"', "\\"])
def test_a_long_string_among_short_ones_is_still_stored_as_a_blob(letter):
    for before in range(0, 1_100, 37):
        assert len(pack([*"a" * before, letter * BLOB_CHARS])[1]) == 1
