"""A sub-agent's session, which is kept under that of the agent that it works for."""

from .._state.lifetime import configured
from .._stores.erasure import origin_of
from .chat import Chat
from .internals import journal_of, sibling_chat


def attach(chat: Chat, session: str) -> Chat:
    """A session for an agent that sees another history, with `chat`'s recipe, subject and salt.

    In one log, two histories would rewind each other on every call.
    """
    other = sibling_chat(chat, session)
    parent, child = journal_of(chat), journal_of(other)
    child.inherit(parent)
    if not parent.current().head.id:
        # New, erased or expired. The write restores its settings, and gives the child an owner.
        parent.write(lambda batch: [batch.add(configured(batch.state))])
    settings = configured(parent.current().state)
    log = parent.log
    head, state = child.current()
    unset = not head.id or configured(state) != settings
    # A chat that is silent while another agent talks can expire first, and start again.
    if unset or origin_of(log, child.name) != origin_of(log, parent.name):
        with log.database.writing(child.name):
            if unset:
                child.append(settings, key=None, time=None)
            # Erasing a session takes those whose parent it is, as it takes its forks.
            if owner := log.head(parent.name).id:
                log.set_parent(log.head(child.name).id, owner)
    return other
