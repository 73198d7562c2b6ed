"""Anthropic's Messages API."""

import re

from ..models import ANTHROPIC_PRICES, anthropic_media
from ..record import CacheRules, MessageRules, ParamRules, SendRules, WireFormat
from . import read, replies, rules
from .splice import AnthropicSplice
from .write import AnthropicWriter

FORMAT = WireFormat(
    name="anthropic",
    paths=("/v1/messages",),
    history_key="messages",
    system_key="system",
    messages=MessageRules(
        read=read.read, divide=read.divide, add_text=read.add_text, instructions=read.instructions
    ),
    writer=AnthropicWriter,
    replies=replies,
    splice=AnthropicSplice,
    tools=rules.TOOLS,
    params=ParamRules(
        length_keys=("max_tokens",),
        schema_key="output_config",
        ask_for_schema=rules.ask_for_schema,
    ),
    sending=SendRules(
        pins=read.pins,
        compaction_first=True,
        must_lead=read.has_signed_compaction,
        stays_open=lambda block: block.get("status") == "running",
        media_limits=anthropic_media,
        call_id=re.compile(r"[a-zA-Z0-9_-]+"),
        longest_name=128,
        refused=rules.refused,
        pauses=("pause_turn", "compaction"),
        ends_paused=rules.ends_paused,
        takes_prefill=rules.takes_prefill,
        system_in_place=True,
        binds_thinking=True,
        unsigned=re.compile(r"x-anthropic-billing-header:.*\s*"),
    ),
    cache=CacheRules(prices=ANTHROPIC_PRICES, automatic=False, needs_marks=lambda model: True),
    signs=rules.SIGNS,
)
