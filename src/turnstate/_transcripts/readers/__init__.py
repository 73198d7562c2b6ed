"""The kinds of file that can be read. The first reader that recognises a file reads it."""

from . import (
    chatgpt,
    claude_export,
    langchain,
    messages,
    mini_swe_agent,
    otel,
    pydantic_ai,
    sharegpt,
)

READERS = (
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
