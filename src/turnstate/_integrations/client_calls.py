"""One call through a wrapped client: what is sent, what is logged, and what the caller gets."""

import functools
import inspect
import logging
from collections.abc import Callable
from typing import Any

from .._base.data import dumps, plain
from .._session.chat import Chat
from .._session.internals import ends_with_lost_result
from .._session.requests.exchange import Submission, exchange
from .._session.requests.request import Request
from .._session.requests.rounds import Rounds
from .spliced import AsyncSpliced, Spliced, rebuilt, response_like
from .tapped import tap


class Call:
    """One call of the caller's, with one request."""

    def __init__(self, chat: Chat, given: Submission, arguments: dict[str, Any]) -> None:
        self._chat, self._arguments = chat, arguments
        self.streamed = bool(arguments.get("stream"))
        self._request = self._first_request(given)
        _warn_of_lost_result(chat, self._request)

    def _first_request(self, given: Submission) -> Request:
        return exchange(self._chat, given)

    def arguments(self) -> dict[str, Any]:
        body = dict(self._request.body)
        body |= body.pop("extra_body", None) or {}
        return self._arguments | {"body": body}

    def fail(self, error: Exception) -> None:
        self._chat.fail(self._request, error)

    def goes_on(self, result: Any) -> bool:
        """Logs a whole response, and says whether there is another request to send."""
        if not self.streamed:
            self._chat.record(self._request, _json(result))
        return False

    def outcome(self, result: Any, next_stream: Callable[[], Any]) -> Any:
        """What the caller gets."""
        if not self.streamed:
            return result
        return _with_stream(result, lambda stream: tap(self._chat, self._request, stream))


class Recalling(Call):
    """A call that takes further requests for as long as the model only recalls."""

    def _first_request(self, given: Submission) -> Request:
        self._rounds = Rounds(self._chat, given)
        # `parse` fits a response to the caller's class, which only the finished one has to suit.
        options = self._arguments["options"]
        self._parser, self._finished = options.get("post_parser"), False
        if callable(self._parser) and not self.streamed:
            options["post_parser"] = self._parse
        return self._rounds.request

    def _parse(self, response: Any) -> Any:
        return self._parser(response) if self._finished and callable(self._parser) else response

    def arguments(self) -> dict[str, Any]:
        self._request = self._rounds.request
        return super().arguments()

    def fail(self, error: Exception) -> None:
        self._rounds.fail(error)

    def goes_on(self, result: Any) -> bool:
        if self.streamed:
            return False
        self._rounds.take(plain(_json(result), "the response"))
        return self._rounds.go_on()

    def outcome(self, result: Any, next_stream: Callable[[], Any]) -> Any:
        if self.streamed:
            return self._spliced(result, next_stream)
        self._finished, joined = True, self._rounds.response()
        if is_raw(result):
            if joined is not None:
                result.http_response = response_like(result.http_response, dumps(joined))
            return result
        made = self._parse(result if joined is None else rebuilt(result, joined))
        if hasattr(result, "_request_id"):
            made._request_id = result._request_id  # noqa: SLF001 - public, despite its name
        return made

    def _spliced(self, result: Any, next_stream: Callable[[], Any]) -> Any:
        kind = AsyncSpliced if inspect.iscoroutinefunction(next_stream) else Spliced
        if not is_raw(result):
            return kind(self._rounds, result, next_stream)
        # The caller may parse the response or read its bytes, and gets the same events either way.
        stream = kind(self._rounds, result._parse(), next_stream)  # noqa: SLF001 - `parse`, unawaited
        result.http_response = stream.as_response()
        return _with_stream(result, lambda _: stream)


def _warn_of_lost_result(chat: Chat, request: Request) -> None:
    """The provider would refuse such a list. We repair it, so a loop could go round for ever."""
    if ends_with_lost_result(request):
        logging.getLogger("turnstate").warning(
            "session %r: the last tool result was not sent, because no message has its call. "
            "Append the model's reply to your list before its results.",
            chat.id,
        )


def _with_stream(result: Any, change: Callable[[Any], Any]) -> Any:
    if not is_raw(result):
        return change(result)
    parse, changed = result.parse, functools.cache(change)

    async def parse_async(**options: Any) -> Any:
        return changed(await parse(**options))

    is_async = inspect.iscoroutinefunction(parse)
    result.parse = parse_async if is_async else lambda **options: changed(parse(**options))
    return result


def parsed(result: Any) -> Any:
    return result.parse() if is_raw(result) else result


def _json(result: Any) -> Any:
    return result.http_response.json() if is_raw(result) else result


def is_raw(result: object) -> bool:
    return hasattr(result, "http_response")
