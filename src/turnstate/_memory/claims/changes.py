"""Joins a line to the later words that may have changed it, so that it is never shown alone.

A wrong guess costs only room: both statements stay, in the order in which they were made.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ..._base.fragments import fragments
from .omitted import OMISSION
from .quoting import Quotation, said
from .stretch import Evidence
from .words import Term, read, rivals, sentences

_LATER = " Later, the "
_OUTSIDE_QUOTES = re.compile(rf'{_LATER}(?=[^"]*(?:"[^"]*"[^"]*)*$)')
_FRAME = re.compile(r"\b(?:said|asked|promised|assistant|Later|User)\b")
_MOST_JOINED = 3
_MOST_CHANGES = 2
_CORRECTS = re.compile(
    r"\b(?:actually|instead|make (?:that|it)|sorry|correction|i meant|no longer|any ?more"
    r"|never ?mind|(?:scratch|forget|cancel) that|after all|second thoughts?|changed my mind"
    r"|doch|lieber|stattdessen|nicht mehr|mejor|en realidad|ya no|perdón|plutôt|finalement"
    r"|invece|na verdade|лучше|вместо)\b|やっぱり|やはり|変更|ではなく|改成|改为|其实",
    re.I,
)

# For a model that does not mark its changes. These only decide which lines are shown first.
_TELLS_OF_CHANGE = re.compile(
    r"\b(?:now|no longer|any ?more|instead|moved|relocated|changed|switched|corrected|raised"
    r"|lowered|postponed|rescheduled|withdrew|called off|quit|died|passed away|broke up|divorced"
    r"|jetzt|inzwischen|nicht mehr|statt\w*|(?:um)?gezogen|geändert|gestorben|getrennt"
    r"|ahora|ya no|en lugar de|mud(?:ó|ado)|cambi(?:ó|ado)|murió|muerto|falleció"
    r"|maintenant|désormais|au lieu de|déménagé|changé|теперь|больше не|вместо"
    r"|переех\w+|измени\w+|умер(?:ла)?)\b|引っ越|変更|亡くな|今は|搬到|搬家|改成|改为|去世|不再",
    re.I,
)


def tells_of_change(line: str) -> bool:
    return bool(_TELLS_OF_CHANGE.search(line))


class _Read(NamedTuple):
    text: str
    values: list[Term]
    fragments: set[str]
    corrects: bool


def _read(text: str) -> _Read:
    values = [term for term in read(text) if term.exact]
    return _Read(text, values, fragments(_CORRECTS.sub("", text)), bool(_CORRECTS.search(text)))


def with_changes(lines: Sequence[Quotation], evidence: Sequence[Evidence]) -> list[Quotation]:
    """The lines, with those that a user's later message may change joined to its words.

    A correction that fits no line is quoted by itself, if nothing else cites its message.
    """
    result, previous = list(lines), 0
    read_line = cache(lambda text: _read(_FRAME.sub("", text)))
    for item in (item for item in evidence if item.role == "user"):
        stale: dict[Quotation, Quotation] = {}
        words, later = "", [_read(sentence) for sentence in sentences(item.text)]
        earlier = [line for line in result if max(line.cites, default=item.seq) < item.seq]
        adjacent = [line for line in earlier if 0 < previous <= max(line.cites)]
        for line in earlier:
            if change := _change(read_line(line.text), later, line in adjacent):
                stale[line] = _outdated(line, read_line(line.text), change)
                words += f" {change.text}"
        result, changed = [line for line in result if line not in stale], list(stale.values())
        for at in range(0, len(changed), _MOST_JOINED):
            result.append(_joined(changed[at : at + _MOST_JOINED], said(item, words), item.seq))
        corrections = " ".join(sentence.text for sentence in later if sentence.corrects)
        if corrections and adjacent and not any(item.seq in line.cites for line in result):
            result.append(Quotation(f"The {said(item, corrections)}", (item.seq,)))
        previous = item.seq
    return result


def _change(line: _Read, later: list[_Read], adjacent: bool) -> _Read | None:
    """The sentence that corrects the line, or gives another amount or date for its subject."""
    for sentence in later:
        shared, corrects = len(line.fragments & sentence.fragments), sentence.corrects
        if corrects and shared > 2:
            return sentence
        if not (corrects or adjacent or shared):
            continue
        kinds = {a.kind for b in sentence.values for a in line.values if rivals(a, b)}
        # Another id is another thing; names and bare numbers differ from sentence to sentence.
        if "id" not in kinds and kinds - ({"name"} if corrects else {"name", "number"}):
            return sentence
    return None


def _outdated(line: Quotation, was: _Read, change: _Read) -> Quotation:
    """A request or promise that the model left out must not bring back a value that was changed."""
    if _LATER in line.text or not OMISSION.match(line.text):
        return line
    text = line.text
    for old in was.values:
        others = [new for new in change.values if new.kind == old.kind != "name"]
        if others and all(rivals(old, new) for new in others):
            text = re.sub(rf"(?<!\w)[$€£]?{re.escape(old.text)}(?!\w)", "[changed later]", text)
    return line._replace(text=text)


def _joined(lines: list[Quotation], later: str, seq: int) -> Quotation:
    parts = [_OUTSIDE_QUOTES.split(line.text) for line in sorted(lines, key=lambda q: q.cites)]
    changes = dict.fromkeys([*(change for _, *rest in parts for change in rest), later])
    text = _LATER.join([" ".join(first for first, *_ in parts), *list(changes)[-_MOST_CHANGES:]])
    return Quotation(text, tuple(sorted({seq, *(cite for line in lines for cite in line.cites)})))
