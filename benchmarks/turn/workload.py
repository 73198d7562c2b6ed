"""The text of each turn. It depends on the turn's number alone, so every contender gets the same.

Prose is a random walk over the word pairs of Python's own manual, which gives English with a
natural spread of words. Results are JSON records. One message in ten holds personal data.
"""

import json
import random
import re
from collections import defaultdict
from functools import cache
from itertools import pairwise
from pydoc_data.topics import topics
from typing import NamedTuple

TOOL = "find_orders"
STATUSES = ["placed", "packed", "shipped", "delayed", "delivered", "returned"]


class Turn(NamedTuple):
    question: str
    call_id: str
    arguments: str
    result: str
    reply: str

    @property
    def size(self):
        """Its content, in bytes."""
        return len((self.question + self.arguments + self.result + self.reply).encode())

    def chat_messages(self):
        function = {"name": TOOL, "arguments": self.arguments}
        call = {"id": self.call_id, "type": "function", "function": function}
        return [
            {"role": "user", "content": self.question},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": self.call_id, "content": self.result},
            {"role": "assistant", "content": self.reply},
        ]


@cache
def _language():
    words = re.findall(r"\b[A-Za-z]+\b[.,]?", " ".join(topics.values()))
    following = defaultdict(list)
    for word, after in pairwise([*words, words[0]]):
        following[word].append(after)
    return words, following


def _prose(rng, length, opening=""):
    words, following = _language()
    word = rng.choice(words)
    text = opening + word.capitalize()
    while len(text) < length:
        word = rng.choice(following[word])
        text += " " + word
    return text[: length - 1] + "."


def _contact(rng):
    if rng.random() >= 0.1:
        return ""
    email, phone = f"buyer{rng.randrange(999)}@example.com", f"+1 202 555 01{rng.randrange(100):02}"
    return f"Contact: {rng.choice([email, phone])}. "


def _result(rng, length):
    orders = [
        {
            "order": f"A-{rng.randrange(10**5, 10**6)}",
            "status": rng.choice(STATUSES),
            "due": f"2026-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
            "total": rng.randrange(500, 90_000) / 100,
            "note": _prose(rng, rng.randint(60, 140)),
        }
        for _ in range(5)
    ]
    room = length - len(json.dumps({"orders": orders, "remarks": ""}))
    return json.dumps({"orders": orders, "remarks": _prose(rng, room, _contact(rng))})


def turn(number):
    rng = random.Random(number)
    return Turn(
        question=_prose(rng, 200, _contact(rng)),
        call_id=f"call_{rng.getrandbits(96):024x}",
        arguments=json.dumps({"query": _prose(rng, 30)}),
        result=_result(rng, 1_500),
        reply=_prose(rng, 400),
    )
