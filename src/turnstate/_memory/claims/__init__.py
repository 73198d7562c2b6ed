"""Checks what a model wrote about a conversation against what was said. No model, no I/O.

The check compares words; it does not understand them, and it confirms only English. Whatever it
cannot confirm gives way to a quotation, which needs no knowledge of the language.
"""

from .changes import tells_of_change, with_changes
from .judging import Judged, confirm, judge, supports
from .obligations import is_obligation
from .omitted import omissions
from .quoting import Quotation, answers, quotations
from .stretch import Evidence

__all__ = [
    "Evidence",
    "Judged",
    "Quotation",
    "answers",
    "confirm",
    "is_obligation",
    "judge",
    "omissions",
    "quotations",
    "supports",
    "tells_of_change",
    "with_changes",
]
