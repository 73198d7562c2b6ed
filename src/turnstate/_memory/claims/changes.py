"""Joins a line to the later words that may have changed it, so that it is never shown alone.

A wrong guess costs only room: both statements stay, in the order in which they were made.
"""

import re
from collections.abc import Sequence

from .quoting import Quotation, fragments, said
from .stretch import Evidence
from .words import read, rivals, sentences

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


def with_changes(lines: Sequence[Quotation], evidence: Sequence[Evidence]) -> list[Quotation]:
    """The lines, with those that a user's later message may change joined to its words."""
    result, previous = list(lines), 0
    for item in (item for item in evidence if item.role == "user"):
        stale: list[Quotation] = []
        words = ""
        for line in result:
            last = max(line.cites, default=item.seq)
            if last < item.seq and (change := _change(line.text, item, 0 < previous <= last)):
                stale.append(line)
                words += f" {change}"
        result = [line for line in result if line not in stale]
        for at in range(0, len(stale), _MOST_JOINED):
            result.append(_joined(stale[at : at + _MOST_JOINED], said(item, words), item.seq))
        previous = item.seq
    return result


def _change(line: str, item: Evidence, adjacent: bool) -> str | None:
    """The sentence that corrects the line, or gives another amount or date for its subject."""
    line = _FRAME.sub("", line)
    old, about = [term for term in read(line) if term.exact], fragments(line)
    for sentence in sentences(item.text):
        corrects = bool(_CORRECTS.search(sentence))
        shared = len(about & fragments(_CORRECTS.sub("", sentence)))
        if corrects and (adjacent or shared > 2):
            return sentence
        if not (old and (corrects or adjacent or shared)):
            continue
        kinds = {a.kind for b in read(sentence) for a in old if rivals(a, b)}
        # Another id is another thing; names and bare numbers differ from sentence to sentence.
        if "id" not in kinds and kinds - ({"name"} if corrects else {"name", "number"}):
            return sentence
    return None


def _joined(lines: list[Quotation], later: str, seq: int) -> Quotation:
    parts = [_OUTSIDE_QUOTES.split(line.text) for line in sorted(lines, key=lambda q: q.cites)]
    changes = dict.fromkeys([*(change for _, *rest in parts for change in rest), later])
    text = _LATER.join([" ".join(first for first, *_ in parts), *list(changes)[-_MOST_CHANGES:]])
    return Quotation(text, tuple(sorted({seq, *(cite for line in lines for cite in line.cites)})))
