"""What a pydantic-ai model request is aimed at. No provider's SDK is imported to find out."""

from collections.abc import Mapping
from typing import Any

from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.wrapper import WrapperModel

from ..translation import ANTHROPIC, CHAT, GEMINI, RESPONSES
from ..translation.exchange import Target
from ..translation.model_input import present

_FORMATS = {
    "OpenAIChatModel": CHAT,
    "OpenAIResponsesModel": RESPONSES,
    "AnthropicModel": ANTHROPIC,
    "GoogleModel": GEMINI,
}
_OWN_CACHING = ("anthropic_cache", "anthropic_cache_messages")
_PARAMS = {
    CHAT: {"prompt_cache_key": "openai_prompt_cache_key"},
    RESPONSES: {
        "prompt_cache_key": "openai_prompt_cache_key",
        "store": "openai_store",
        "previous_response_id": "openai_previous_response_id",
        "conversation": "openai_conversation_id",
    },
    ANTHROPIC: {"max_tokens": "max_tokens"},
    GEMINI: {"cached_content": "google_cached_content"},
}
"""Settings that change what is assembled, or that are refused for getting past the log."""


def target(model: Model, settings: Mapping[str, Any], prepared: ModelRequestParameters) -> Target:
    while isinstance(model, WrapperModel):
        model = model.wrapped
    classes = (kind.__name__ for kind in type(model).__mro__)
    known = next((_FORMATS[name] for name in classes if name in _FORMATS), None)
    format = known or CHAT
    # Marks of ours beside those of pydantic-ai could break Anthropic's rule on lifetimes.
    own_marks = format == ANTHROPIC and (prepared.cache or any(map(settings.get, _OWN_CACHING)))
    return Target(
        format=format,
        model=model.model_name,
        tools=[
            present(
                name=tool.name,
                description=tool.description,
                parameters=tool.parameters_json_schema,
                strict=tool.strict,
            )
            for tool in prepared.declared_tool_defs.values()
            if prepared.visibility_of(tool.name) != "deferred"
        ],
        schema=prepared.output_object.json_schema
        if prepared.output_object and prepared.output_mode == "native"
        else None,
        params={key: settings.get(name) for key, name in _PARAMS[format].items()},
        cache=known is not None and not own_marks,
    )
