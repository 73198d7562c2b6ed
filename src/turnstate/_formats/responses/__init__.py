"""OpenAI's Responses API."""

import re

from ..breakpoints import OPENAI_CACHE
from ..models import openai_media
from ..record import EditRules, MessageRules, ParamRules, SendRules, WireFormat
from . import read, replies, rules
from .splice import ResponsesSplice
from .write import ResponsesWriter

FORMAT = WireFormat(
    name="openai-responses",
    paths=("/responses",),
    history_key="input",
    system_key="instructions",
    messages=MessageRules(
        read=read.read,
        divide=read.divide,
        add_text=read.add_text,
        instructions=read.instructions,
        expand=read.expand,
        text_block=read.text_block,
        runs=True,
    ),
    writer=ResponsesWriter,
    replies=replies,
    splice=ResponsesSplice,
    tools=rules.TOOLS,
    params=ParamRules(
        length_keys=("max_output_tokens",), schema_key="text", ask_for_schema=rules.ask_for_schema
    ),
    edits=EditRules(drop_emptied=read.drop_emptied, drop_reasoning=read.unlinked),
    sending=SendRules(
        pins=read.pins,
        stays_open=lambda block: block.get("async") is True,
        media_limits=openai_media,
        call_id=re.compile(r".{1,64}", re.DOTALL),
        takes_reasoning=rules.takes_reasoning,
    ),
    cache=OPENAI_CACHE,
    signs=rules.SIGNS,
)
