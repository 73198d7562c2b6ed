"""A scripted model for `chat.maintain`, which reads the request that it is given."""

import json
import re

from support.talk import completion


def messages_in(request):
    """The number, role and text of each message that a step's prompt quotes."""
    data = request.body["messages"][-1]["content"]
    return [
        (int(n), role, text) for n, role, text in re.findall(r"^#(\d+) (\w+): (.*)$", data, re.M)
    ]


class Keeper:
    """Summarises with the first sentence of each user message, and finds where they live."""

    def __init__(self, also=""):
        self.also = also
        self.requests = []

    def __call__(self, request):
        self.requests.append(request)
        said = [(n, text) for n, role, text in messages_in(request) if role == "user"]
        if request.purpose == "facts":
            found = (re.search(r"I (?:live in|moved to) ([A-Z]\w+(?: Town)?)", t) for _, t in said)
            facts = [{"quote": m[0], "name": "City", "value": m[1]} for m in found if m]
            return completion(json.dumps({"facts": facts}), prompt_tokens=100)
        most = int(re.search(r"at most (\d+)", request.body["messages"][0]["content"])[1])
        lines = [f"- User said {text.split('.')[0]} [#{n}]" for n, text in said[:most]]
        return completion("\n".join([*lines, self.also]), prompt_tokens=100)
