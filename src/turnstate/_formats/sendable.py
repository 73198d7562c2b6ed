"""What of one message may go to a given format and model."""

from msgspec.structs import replace

from .edits import without_blocks, without_reasoning
from .media import text_of
from .models import quirks
from .parts import Media, Message, Opaque, Part, Reasoning, Result, Text, ToolCall, Turn
from .registry import same_shape, send_rules, wire_format
from .speakers import escaped, labelled
from .values import blank


def binds_thinking(format: str, model: str) -> bool:
    """Whether an edit to a request voids all the thinking that comes after it."""
    return send_rules(format).binds_thinking and quirks(model).binds_thinking


def native(message: Message, format: str) -> bool:
    """Whether the message's wire data can be sent as it is."""
    return same_shape(message.format, format)


def label(part: Part) -> str:
    """What a part that is left out is called in the report."""
    if isinstance(part, Media):
        return part.kind
    return part.name if isinstance(part, Opaque) else "reasoning"


def sent_parts(turn: Turn, format: str, model: str) -> tuple[Part, ...]:
    """The parts of a turn that a request would hold."""
    return sendable(turn, format, model, continued=may_continue(turn, format))[0].parts


def may_continue(turn: Turn, format: str) -> bool:
    """Whether the turn can be a piece of a reply that was handed over an item at a time."""
    message = turn.message
    handed_over = turn.model is None and message.role == "assistant" and message.format == format
    return handed_over and send_rules(format).piecemeal


def sendable(
    turn: Turn, format: str, model: str, *, stored: bool = True, continued: bool = False
) -> tuple[Message, tuple[str, ...]]:
    """The message to send, which has no parts if nothing is left, and the names of what it lost.

    `stored` says that the provider keeps its responses, and so can find reasoning by its id.
    `continued` says that the next turn goes on with this reply, so reasoning may come last.
    """
    if not send_rules(format).names and (message := labelled(turn.message)) is not turn.message:
        turn = replace(turn, message=message)
    return admitted(turn, format, model, stored=stored, continued=continued)


def admitted(
    turn: Turn, format: str, model: str, *, stored: bool, continued: bool = False
) -> tuple[Message, tuple[str, ...]]:
    """As `sendable`, for a turn that already has any label for its speaker."""
    message = turn.message
    parts = message.parts
    if len(parts) == 1:
        only = parts[0]
        if type(only) is Result and len(only.parts) == 1:
            only = only.parts[0]
        if type(only) is Text and not blank(only.text):
            return message, ()
    if native(message, format):
        return _own(turn, format, model, stored, continued)
    return _foreign(message, not send_rules(format).names)


def _own(
    turn: Turn, format: str, model: str, stored: bool, continued: bool
) -> tuple[Message, tuple[str, ...]]:
    message = turn.message
    lost: list[str] = []
    kinds = set(map(type, message.parts))
    if Reasoning in kinds and not _takes_reasoning(turn, format, model, stored, continued):
        message = without_reasoning(message)
        lost += lost_with_reasoning(turn.message, message)
    if refused := send_rules(format).refused(message):
        lost += [name for _, name in refused if name]
        message = without_blocks(message, [path for path, _ in refused])
    leads_on = continued and bool(message.parts) and type(message.parts[-1]) is Reasoning
    if ToolCall in kinds or leads_on or _says_something(message) or _kept_empty(turn):
        return message, tuple(lost)
    if Reasoning in kinds and "reasoning" not in lost:
        lost.append("reasoning")
    return replace(message, parts=()), tuple(lost)


def lost_with_reasoning(whole: Message, rest: Message) -> tuple[str, ...]:
    """The reasoning, and any traces of server tools that could not stay without it."""
    left = {part.name for part in rest.parts if type(part) is Opaque}
    names = (label(part) for part in whole.parts if isinstance(part, Reasoning | Opaque))
    return tuple(dict.fromkeys(name for name in names if name not in left))


def _says_something(message: Message) -> bool:
    for part in message.parts:
        if type(part) is not Reasoning and not (type(part) is Text and blank(part.text)):
            return True
    return False


def _kept_empty(turn: Turn) -> bool:
    """Empty text that the provider takes, and that the caller wrote rather than a model."""
    message = turn.message
    if turn.model is not None or not message.parts or type(message.parts[0]) is not Text:
        return False
    wire = wire_format(message.format)
    return wire.sending.empty_text or wire.system_key in message.items[0]


def _takes_reasoning(turn: Turn, format: str, model: str, stored: bool, continued: bool) -> bool:
    if turn.unbound and binds_thinking(format, model):
        return False
    return send_rules(format).takes_reasoning(turn, format, model, stored, continued)


def _foreign(message: Message, labels: bool) -> tuple[Message, tuple[str, ...]]:
    kept: list[Part] = []
    lost: dict[str, None] = {}
    # What a user or a tool gave is never left out quietly: the writer carries it or refuses.
    given = message.role in ("user", "tool")
    for part in message.content:
        if type(part) is Media and (text := text_of(part)) is not None:
            part = Text(escaped(text) if labels and message.role == "user" else text)
        elif type(part) is Opaque and part.name == "tool_reference":
            part = Text(f"Tool available: {part.block.get('tool_name')}")
        if type(part) is Text:
            if not blank(part.text):
                kept.append(part)
        elif type(part) is ToolCall:
            kept.append(replace(part, sealed=0) if part.sealed else part)
            if part.sealed:
                lost["reasoning"] = None
        elif given and type(part) is not Reasoning:
            kept.append(part)
        else:
            lost[label(part)] = None
    parts = tuple(kept)
    if message.role == "tool":
        parts = (replace(message.result, parts=parts),)
    return Message(message.role, message.format, message.items, parts, message.joined), tuple(lost)
