"""The kinds of file that can be read. The first reader that recognises a file reads it."""

from . import (
    chatgpt,
    claude_code,
    claude_export,
    codex,
    langchain,
    messages,
    mini_swe_agent,
    opencode,
    otel,
    pydantic_ai,
    sharegpt,
)

READERS = (
    claude_code.READER,
    codex.READER,
    opencode.READER,
    chatgpt.READER,
    claude_export.READER,
    langchain.READER,
    mini_swe_agent.READER,
    otel.READER,
    pydantic_ai.READER,
    sharegpt.READER,
    # The providers' own formats come last, because other programs' files resemble them.
    messages.READER,
)
