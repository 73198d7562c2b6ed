"""Chat Completions, and its strict form for local chat templates."""

import re
from dataclasses import replace

from ..breakpoints import OPENAI_CACHE
from ..models import LOCAL_PRICES, openai_media, quirks
from ..record import CacheRules, MessageRules, ParamRules, SendRules, Signs, WireFormat
from . import read, replies, rules
from .local import LocalWriter
from .splice import ChatSplice
from .write import ChatWriter

FORMAT = WireFormat(
    name="openai-chat",
    paths=("/chat/completions",),
    history_key="messages",
    messages=MessageRules(read=read.read, divide=read.divide, add_text=read.add_text),
    writer=ChatWriter,
    replies=replies,
    splice=ChatSplice,
    tools=rules.TOOLS,
    params=ParamRules(
        length_keys=("max_tokens", "max_completion_tokens"),
        length_key=lambda model: "max_completion_tokens" if quirks(model).at_openai else None,
        schema_key="response_format",
        ask_for_schema=rules.ask_for_schema,
    ),
    sending=SendRules(
        media_limits=openai_media,
        call_id=re.compile(r".{1,40}", re.DOTALL),
        takes_reasoning=lambda turn, format, model, *_: rules.same_maker(turn, format, model),
        refused=rules.refused,
        piecemeal=False,
        names=True,
    ),
    cache=OPENAI_CACHE,
    signs=rules.SIGNS,
)

LOCAL_FORMAT = replace(
    FORMAT,
    name="local-chat",
    variant_of=FORMAT.name,
    writer=LocalWriter,
    params=replace(FORMAT.params, length_key=lambda model: None, thinking_room=0),
    sending=replace(
        FORMAT.sending,
        call_id=re.compile(r"[a-zA-Z0-9]{9}"),
        make_id=lambda letters: letters[:9],
        names=False,
    ),
    cache=CacheRules(prices=LOCAL_PRICES),
    signs=Signs(),  # Nothing in the data tells it from the format that it is a variant of.
)
