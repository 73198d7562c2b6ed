"""Gemini's generateContent, in camelCase and in snake_case."""

import re

from ..models import GEMINI_PRICES, gemini_media, quirks
from ..record import CacheRules, EditRules, MessageRules, ParamRules, SendRules, Signs, WireFormat
from . import read, replies
from .splice import GeminiSplice
from .tools import TOOLS
from .write import GeminiWriter

FORMAT = WireFormat(
    name="gemini",
    paths=(":generateContent", ":streamGenerateContent"),
    history_key="contents",
    system_key="systemInstruction",
    messages=MessageRules(
        read=read.read,
        divide=read.divide,
        add_text=read.add_text,
        instructions=read.instructions,
        expand=read.expand,
        text_block=lambda role, text: {"text": text},
        enclose=read.enclose,
        system_role=False,
        runs=True,
    ),
    writer=GeminiWriter,
    replies=replies,
    splice=GeminiSplice,
    tools=TOOLS,
    params=ParamRules(
        length_keys=("max_output_tokens", "maxOutputTokens"),
        schema_key="response_json_schema",
        ask_for_schema=lambda schema: {
            "response_mime_type": "application/json",
            "response_json_schema": schema,
        },
        wrappers=("config", "generation_config"),
    ),
    edits=EditRules(
        drop_emptied=read.drop_emptied, set_result=read.set_result, result_value=read.response
    ),
    sending=SendRules(
        takes_prefill=lambda model, params: quirks(model).prefill,
        media_limits=gemini_media,
        not_in_name=re.compile(r"[^A-Za-z0-9_.:-]"),
        longest_name=128,
        empty_text=True,
    ),
    cache=CacheRules(prices=GEMINI_PRICES),
    signs=Signs(
        rank=1,
        request=lambda body: "contents" in body and "messages" not in body,
        message=lambda item: "parts" in item or item.get("role") == "model",
        block=lambda block: not isinstance(block.get("type"), str),
        item=lambda item: "parts" in item,
    ),
)
