"""Between ADK's requests and responses, and the log's Gemini format."""

from typing import Any

from google.adk.agents.context import Context
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.genai import types
from pydantic import TypeAdapter

from ..._base.data import dumps, plain
from ..._base.errors import InvalidInput
from ..._formats import split
from ..._formats.gemini.write import SKIP_SIGNATURE
from ..._session.chat import Chat
from ..._session.messages import intake
from ..._session.requests.exchange import Submission, exchange
from ..._session.requests.request import Request
from ..agents import INSTRUCTIONS

_FORMAT = "gemini"
_DECLARATIONS = "functionDeclarations"
_OWN_ID = "adk-"
"""Starts the ids that ADK gives to calls that have none, and takes off again before sending."""
_INSTRUCTION = "The text between <<<BEGIN_SYSTEM_INSTRUCTION>>>"
"""Starts an instruction that ADK sends as a user's content, as it does beside a static one."""


def check(context: Context, given: LlmRequest) -> None:
    run = context.get_invocation_context()
    model = getattr(run.agent, "model", None)
    unseen = {
        "a live session": run.live_request_queue or (run.run_config and run.run_config.support_cfc),
        "use_interactions_api": getattr(model, "use_interactions_api", False)
        or given.previous_interaction_id,
        "cached_content": given.config.cached_content,
    }
    for name, used in unseen.items():
        if used:
            raise InvalidInput(
                f"{name} is not supported: the model would see content that is not in the log"
            )


def ask(chat: Chat, context: Context, given: LlmRequest) -> Request:
    history, instructions, passing = _sort_contents(context, given)
    system = {"contents": [], "system_instruction": given.config.system_instruction}
    instructions[:0] = [message.text for message in split(_FORMAT, plain(system))]
    # One by one, or two replies in a row would be read as one, and so as an edit.
    messages = [m for content in history for m in intake.read_messages([content], _FORMAT)]
    submission = Submission(
        format=_FORMAT,
        model=given.model or "",
        history=messages,
        tools=_tools(given.config),
        params=_params(given.config),
        instructions=(INSTRUCTIONS, "\n\n".join(instructions)),
        retrieved=passing,
    )
    return exchange(chat, submission)


def _sort_contents(
    context: Context, given: LlmRequest
) -> tuple[list[types.Content], list[str], list[str]]:
    """The history; and the instructions and other text that ADK has put in for this call only.

    Those move with every step, which would read as an edit of the history.
    """
    # ADK records what it inserted only in private attributes.
    inserted = {id(content) for content in given._transient_user_contents}  # noqa: SLF001
    supplied = (context.run_config and context.run_config.model_input_context) or []
    static = given._static_instruction_prefix_end_index or 0  # noqa: SLF001
    history: list[types.Content] = []
    instructions: list[str] = []
    passing: list[str] = []
    for at, content in enumerate(given.contents):
        parts = content.parts or []
        is_text = all(part.text is not None for part in parts)
        text = "\n".join(part.text or "" for part in parts)
        if (id(content) in inserted or at < static) and text.startswith(_INSTRUCTION):
            instructions.append(text)
        elif is_text and (id(content) in inserted or content in supplied):
            passing += [text] if text.strip() else []
        else:
            history.append(content)
    return history, instructions, passing


def _tools(config: types.GenerateContentConfig) -> list[Any]:
    """A built-in tool is logged by its name alone, since its settings may hold credentials."""
    return [
        {key: value if key == _DECLARATIONS else {} for key, value in tool.items()}
        for tool in plain(config.tools or [], "tools")
        if tool
    ]


def _params(config: types.GenerateContentConfig) -> dict[str, Any]:
    """The output schema, which counts against the budget."""
    schema: Any = config.response_json_schema or config.response_schema
    if schema is not None and not isinstance(schema, dict | types.Schema):
        schema = TypeAdapter(schema).json_schema()
    return {} if schema is None else {"response_json_schema": schema}


def send(request: Request, given: LlmRequest) -> None:
    """Gives ADK new objects: those that it had share their parts with its session's events."""
    contents = plain(request.body["contents"])
    if "gemini" not in request.model.lower():  # ADK would pass Google's stand-in on to others.
        for part in (part for content in contents for part in content["parts"]):
            if part.get("thoughtSignature") == SKIP_SIGNATURE:
                del part["thoughtSignature"]
    given.contents = [types.Content.model_validate_json(dumps(content)) for content in contents]
    given.config.system_instruction = request.body.get("config", {}).get("system_instruction")


def response_of(response: LlmResponse) -> dict[str, Any]:
    content = plain(response.content, "the response")
    for part in (content or {}).get("parts", ()):
        if part.get("functionCall", {}).get("id", "").startswith(_OWN_ID):
            del part["functionCall"]["id"]
    candidate = {"content": content, "finishReason": response.finish_reason}
    return {"candidates": [candidate], "usageMetadata": response.usage_metadata}
