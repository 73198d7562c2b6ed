"""From single cases to the pattern in them, and to what is worth changing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

from .cases import Case

ENOUGH = 3
"""Cases that must agree before a mechanism is named."""
_LEAST_PART = 0.2
"""And their part of all that could be judged. Every memory loses something."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    mechanism: str
    cases: int
    cause: str
    change: str
    """The commonest cause among its cases, and what to do about that."""


@dataclass(frozen=True, kw_only=True)
class Spread:
    least: float
    median: float
    most: float


@dataclass(frozen=True, kw_only=True)
class Survival:
    cases: int
    sent: int


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    verdict: Literal["fault", "no_fault", "too_thin"]
    findings: list[Finding]
    """The one with most cases first. "model" is no fault of a memory."""
    probe: bool
    sessions: int
    outcomes: dict[str, int]
    distance: dict[str, Spread | None]
    """In the user's messages, for what was sent and what was not."""
    lost: dict[str, int]
    """Of what was never sent: names and numbers or not; and with its topic or without."""
    repetition: dict[str, Survival]
    definition_share: dict[str, Spread | None]
    """In each session's first and last request, and in those of the cases."""
    cases: list[Case]


def conclude(cases: list[Case], shares: list[list[float]], probe: bool) -> Diagnosis:
    sent, lost = ([c for c in cases if c.outcome == o] for o in ("sent", "never_sent"))
    judged = sent + lost
    findings = _findings(judged)
    fault = any(finding.mechanism != "model" for finding in findings)
    clear = len(sent) >= ENOUGH and len(lost) < _LEAST_PART * len(judged)
    return Diagnosis(
        verdict="fault" if fault else "no_fault" if clear else "too_thin",
        findings=findings,
        probe=probe,
        sessions=len(shares),
        outcomes={
            outcome: sum(case.outcome == outcome for case in cases)
            for outcome in ("never_sent", "sent", "taken_out", "unknown")
        },
        distance={
            "never_sent": _spread([case.distance for case in lost]),
            "sent": _spread([case.distance for case in sent]),
        },
        lost={
            "specific": sum(case.specific for case in lost),
            "general": sum(not case.specific for case in lost),
            "detail_only": sum(case.gist_sent for case in lost),
            "whole_topic": sum(not case.gist_sent for case in lost),
        },
        repetition={
            "once": _survival([case for case in judged if case.times_said == 1]),
            "repeated": _survival([case for case in judged if case.times_said > 1]),
        },
        definition_share={
            "first": _spread([session[0] for session in shares if session]),
            "last": _spread([session[-1] for session in shares if session]),
            "cases": _spread([case.definition_share for case in judged]),
        },
        cases=cases,
    )


def _findings(judged: list[Case]) -> list[Finding]:
    findings = []
    for mechanism, count in Counter(case.mechanism for case in judged).most_common():
        if mechanism and count >= max(ENOUGH, _LEAST_PART * len(judged)):
            own = Counter((c.cause, c.change or "") for c in judged if c.mechanism == mechanism)
            cause, change = own.most_common(1)[0][0]
            findings.append(Finding(mechanism=mechanism, cases=count, cause=cause, change=change))
    return findings


def _spread(values: Sequence[float | None]) -> Spread | None:
    known = [value for value in values if value is not None]
    return Spread(least=min(known), median=median(known), most=max(known)) if known else None


def _survival(cases: list[Case]) -> Survival:
    return Survival(cases=len(cases), sent=sum(case.outcome == "sent" for case in cases))
