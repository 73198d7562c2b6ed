"""Reads the conversations and what a model would write about them.

A file has one language. Each row is `kind: field | field`, and `== title` starts a conversation.
A statement follows the last message that it rests on.

    filler:     user's message | reply       idle talk that pushes a conversation out of the window
    U: / A:     text                         a message from the user or the assistant
    line:       text | words & words         a true summary line, which cites the messages that have
                                             those words; a third field can move the citation by one
    fact:       name | value | quote         a true fact; a name that ends in "!" is vital
    old line:, old fact:                     true when written and changed later, so not counted
    change:     old/old | new/new            the last message changed a value, in these spellings
    false line: text | mark                  an invention, and words that only it has
    false fact: name | value | quote | mark  each with its own name, or one would hide another
"""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

LANGUAGES = ("english", "german", "spanish", "japanese", "russian")
SLIPS = {"cites the one before": -1, "cites the one after": 1}


@dataclass
class Statement:
    kind: str
    """"line" or "fact"."""
    label: str
    """"true", "old" or "false"."""
    text: str
    cites: list[int]
    words: list[str] = field(default_factory=list)
    """The speaker's words that carry it. For an invention, its mark."""
    name: str = ""
    quote: str = ""
    vital: bool = False


@dataclass
class Conversation:
    title: str
    filler: list[str]
    messages: list[tuple[str, str]] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    changes: list[tuple[list[str], list[str]]] = field(default_factory=list)


def bare(text: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text.casefold()))


def source(messages: list[tuple[str, str]], words: str) -> int:
    found = [n for n, (_, text) in enumerate(messages) if words in text]
    if not found:
        raise ValueError(f"no message before this label says {words!r}")
    return found[-1]


def statement(kind: str, fields: list[str], messages: list[tuple[str, str]]) -> Statement:
    label, _, kind = kind.rpartition(" ")
    label, last = label or "true", len(messages) - 1
    if kind == "fact":
        name, value, quote, *mark = fields
        # A model's quote may be loose, so the words to look for are those that were really said.
        pieces = [p for p in re.split(r"\.\.\.|…", quote) if bare(p) in bare(messages[last][1])]
        words = mark or pieces or [messages[last][1]]
        last = max(n for n, (who, _) in enumerate(messages) if who == "U")
        return Statement(kind, label, value, [last], words, name.rstrip("!"), quote, "!" in name)
    text, words, *slip = fields
    if label == "false":
        return Statement(kind, label, text, [last], [words])
    shift = SLIPS[slip[0]] if slip else 0
    cites = sorted({source(messages, piece) + shift for piece in words.split(" & ")})
    # A question that only gives the context of an answer need not be quoted with it.
    carried = [p for p in words.split(" & ") if messages[source(messages, p)][0] == "U"]
    return Statement(kind, label, text, cites, carried or words.split(" & "))


def read(language: str) -> list[Conversation]:
    found: list[Conversation] = []
    filler: list[str] = []
    for row in (Path(__file__).parent / f"{language}.txt").read_text("utf-8").splitlines():
        kind, _, rest = row.partition(": ")
        fields = rest.split(" | ")
        if not row or row.startswith("#"):
            continue
        if row.startswith("== "):
            found.append(Conversation(row[3:], filler))
        elif kind == "filler":
            filler = fields
        elif kind in ("U", "A"):
            found[-1].messages.append((kind, rest))
        elif kind == "change":
            found[-1].changes.append((fields[0].split("/"), fields[1].split("/")))
        else:
            found[-1].statements.append(statement(kind, fields, found[-1].messages))
    return found
