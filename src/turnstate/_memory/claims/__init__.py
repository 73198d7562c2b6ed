"""Checks what a model wrote about a conversation against what was said. No model, no I/O.

The check compares words; it does not understand them. Digits, ids, quotations, capitalised names
and shared words work in any language with spaces. In Chinese and Japanese, so do numerals, dates,
katakana names and names marked by a title or a suffix. Number words elsewhere, negation, requests,
promises, completed actions and consent are recognised in English only.
"""

from .judging import Judged, judge, supports
from .obligations import is_obligation
from .omitted import omissions
from .stretch import Evidence

__all__ = ["Evidence", "Judged", "is_obligation", "judge", "omissions", "supports"]
