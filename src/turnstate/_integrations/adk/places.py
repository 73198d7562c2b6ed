"""Which session an agent's calls belong to.

ADK writes the history afresh for each agent, with the others' turns as quoted text, so each
agent needs a log of its own.
"""

from contextvars import ContextVar
from urllib.parse import quote

from google.adk.agents.context import Context

from ..._events.fingerprints import scoped_agent
from ..._session.chat import Chat
from ..agents import beside
from ..bridge import Sessions

_caller: ContextVar[Context] = ContextVar("caller")
"""An agent used as a tool runs in a throwaway ADK session, which does not name the real one."""


def note_caller(context: Context) -> None:
    if not _is_nested(context):
        _caller.set(context)


def chat_for(sessions: Sessions[Context], context: Context) -> Chat:
    nested = _is_nested(context)
    outer = _caller.get(context) if nested else context
    # An id is unique only for one user of one app.
    ids = outer.session.app_name, outer.user_id, outer.session.id
    chat = sessions.find(outer, "/".join(quote(id, safe="@:") for id in ids), outer.user_id)

    run = context.get_invocation_context()
    forgets = (
        getattr(run.agent, "include_contents", None) == "none"
        or getattr(run.agent, "mode", None) == "single_turn"
    )
    scope = [run.branch, run.isolation_scope, run.invocation_id if nested or forgets else None]
    if any(scope):
        return beside(chat, scoped_agent(context.agent_name, scope))
    # A workflow's agents have no parent; their path starts with the workflow.
    top = (run.node_path or context.agent_name).partition("@")[0]
    is_root = getattr(run.agent, "parent_agent", None) is None and top == context.agent_name
    return chat if is_root else beside(chat, context.agent_name)


def _is_nested(context: Context) -> bool:
    # ADK has no public way to tell that an invocation has a parent.
    return context.get_invocation_context()._parent_invocation_id is not None  # noqa: SLF001
