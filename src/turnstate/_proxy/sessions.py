"""Which session a call belongs to."""

from .._base.errors import InvalidInput
from .._session.chat import Chat
from .._session.store import Store
from .incoming import Incoming
from .settings import Settings


def session_for(store: Store, settings: Settings, call: Incoming) -> Chat:
    if not (name := call.headers.get("x-turnstate-session")):
        raise InvalidInput("the request names no session")
    return store.session(name, settings.recipe, subject=call.headers.get("x-turnstate-subject"))
