"""Every error that the library raises, by who can put it right."""


class TurnstateError(Exception):
    """The base of all of turnstate's errors."""


class InvalidInput(TurnstateError, ValueError):
    """The caller passed something that cannot be used. Nothing was written."""


class NotFound(TurnstateError, LookupError):
    """No such session, event, call or handle."""


class Erased(NotFound):
    """It was in the log, and is gone. `reason` is "erased" or "expired"."""

    def __init__(self, message: str, reason: str = "erased") -> None:
        super().__init__(message)
        self.reason = reason


class WrongKey(TurnstateError):
    """The vault's key is missing, or is not the one that the store was given."""


class Conflict(TurnstateError):
    """The write contradicts one that is already in the log. Nothing was written."""


class OverBudget(TurnstateError):
    """What a request must hold is larger than its budget."""

    def __init__(self, message: str, needed: int = 0, budget: int = 0) -> None:
        super().__init__(message)
        self.needed = needed
        self.budget = budget


class CannotCarry(TurnstateError):
    """The conversation holds content that the requested format has no way to express."""


class Blocked(TurnstateError):
    """Guards withheld every reply, and there was no fallback."""


class StoreError(TurnstateError):
    """The database cannot be opened, read or written, or what it holds is damaged."""


def erased(what: str, reason: str, rest: str = "") -> Erased:
    verb = "has expired" if reason == "expired" else "was erased"
    return Erased(f"{what} {verb}{rest}", reason)
