"""A toy wire format, which shares no key with a real one. It shows the least that a format needs.

A request is `{"model", "briefing", "lines", "tools"}`. A line is `{"from", "says"}`, with "asks"
if it calls tools and "ref" if it answers a call.
"""

import re

from turnstate._formats.record import (
    MessageRules,
    ParamRules,
    SendRules,
    Signs,
    ToolRules,
    WireFormat,
)

from . import read, replies
from .write import TelegramWriter

FORMAT = WireFormat(
    name="telegram",
    paths=("/telegrams",),
    history_key="lines",
    system_key="briefing",
    messages=MessageRules(
        read=read.read, divide=read.divide, add_text=read.add_text, instructions=read.instructions
    ),
    writer=TelegramWriter,
    replies=replies,
    tools=ToolRules(write=lambda named, schema, strict: {"tool": named["name"], "takes": schema}),
    params=ParamRules(
        length_keys=("most_words",), schema_key="form", ask_for_schema=lambda form: {"form": form}
    ),
    sending=SendRules(call_id=re.compile(r"[A-Z0-9]+"), make_id=str.upper),
    signs=Signs(message=lambda item: "from" in item),
)
