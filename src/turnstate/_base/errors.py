"""Every error that the library raises, by who can put it right."""


class TurnstateError(Exception):
    """The base class of the errors that turnstate raises."""


class InvalidInput(TurnstateError, ValueError):
    """Raised when an argument cannot be used. The message says which one, and why.

    It is also a `ValueError`.
    """


class NotFound(TurnstateError, LookupError):
    """Raised when a session, an event or another named thing does not exist.

    It is also a `LookupError`.
    """


class Erased(NotFound):
    """Raised when something that was in the log has been erased or has expired.

    It is a `NotFound`. Its `reason` attribute is "erased" or "expired".
    """

    def __init__(self, message: str, reason: str = "erased") -> None:
        super().__init__(message)
        self.reason = reason


class WrongKey(TurnstateError):
    """Raised when `vault_key` is needed and was not given, or is not this store's key."""


class Conflict(TurnstateError):
    """Raised when a write contradicts what is already in the log, and so is refused.

    For example, a `key` was used again with other content, or a request already has a different
    reply.
    """


class OverBudget(TurnstateError):
    """Raised when the parts of a request that cannot be cut are larger than its budget.

    The `needed` and `budget` attributes give both sizes in tokens. If the limit that was passed is
    `Recipe.history`, neither of them counts the instructions and tools.
    """

    def __init__(self, message: str, needed: int = 0, budget: int = 0) -> None:
        super().__init__(message)
        self.needed = needed
        self.budget = budget


class CannotCarry(TurnstateError):
    """Raised when the conversation has content that the requested format cannot express.

    An example is a video in a request to Anthropic. Use `chat.exclude` or `chat.correct` on the
    event that the message names, or ask for another format.
    """


class Blocked(TurnstateError):
    """Raised by `chat.respond` when guards rejected every reply and no `fallback` was given.

    The requests and the rejected replies stay in the log. The replies are marked as withheld, so no
    later request includes them.
    """


class StoreError(TurnstateError):
    """Raised when the database cannot be opened, read or written, or its content is damaged."""


def erased(what: str, reason: str, rest: str = "") -> Erased:
    verb = "has expired" if reason == "expired" else "was erased"
    return Erased(f"{what} {verb}{rest}", reason)
