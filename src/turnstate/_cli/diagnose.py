from dataclasses import asdict
from pathlib import Path

import click

from .._analysis import diagnosis
from .._analysis.diagnosis.verdict import ENOUGH, Spread
from .._analysis.wording import brief
from .._base.errors import NotFound
from .._session.internals import session_journal
from .._session.store import open as open_store
from .options import json_option, store_argument
from .output import count, print_json, print_table, progress, say

_MOST_ROWS = 20


@click.command()
@store_argument
@click.argument("session", required=False)
@click.option(
    "--probe",
    is_flag=True,
    help="Test names and numbers that were mentioned again, instead of chat.flag_miss records.",
)
@json_option
def diagnose(path: Path, session: str | None, probe: bool, as_json: bool) -> None:
    """Find out why the model forgot things, and which setting to change."""
    with open_store(path, create=False) as store, progress("Diagnosing"):
        names = [info.id for info in store.sessions() if session in (None, info.id)]
        if session is not None and not names:
            raise NotFound(f"{path} has no session {session!r}; `turnstate sessions` lists them")
        journals = (session_journal(store, name) for name in names)
        found = diagnosis.diagnose(journals, probe=probe, copies=session is not None)
    if as_json:
        print_json(asdict(found))
        return
    _verdict(found)
    say()
    _measures(found)
    if listed := [case for case in found.cases if not probe or case.outcome != "sent"]:
        say()
        rows = [
            [
                c.session,
                str(c.event),
                brief(c.fact),
                str(c.request or ""),
                c.mechanism or "",
                c.cause,
            ]
            for c in listed[-_MOST_ROWS:]
        ]
        print_table(["Session", ">Event", "Fact", ">Request", "Mechanism", "What happened"], rows)
        if len(listed) > _MOST_ROWS:
            say(f"These are the last {_MOST_ROWS} of {len(listed):,}; --json has them all.")


def _verdict(found: diagnosis.Diagnosis) -> None:
    if found.verdict == "no_fault":
        say("No memory is at fault: what was needed was nearly always in the request.")
    elif not found.cases and not found.probe:
        say("Too little evidence: no miss has been flagged. Use chat.flag_miss, or try --probe.")
    elif found.verdict == "too_thin":
        say(f"Too little evidence: it takes {ENOUGH} cases that agree, and a fifth of all.")
    for finding in found.findings:
        label = (
            "Sent and ignored" if finding.mechanism == "model" else f"At fault: {finding.mechanism}"
        )
        say(f"{label}, in {finding.cases:,} of {count(len(found.cases), 'case')}.")
        say(f"  Most often, {finding.cause}.")
        say(f"  Change: {finding.change}.")


def _measures(found: diagnosis.Diagnosis) -> None:
    outcomes, lost = found.outcomes, found.lost
    once, repeated = found.repetition["once"], found.repetition["repeated"]
    sent = "sent" if found.probe else "sent and ignored"
    if found.cases:
        say(
            f"Cases             {outcomes['never_sent']:,} never sent, "
            f"{outcomes['sent']:,} {sent}, "
            f"{outcomes['taken_out']:,} taken out on purpose, {outcomes['unknown']:,} unknown"
        )
        say(
            f"Turns since said  never sent: {_range(found.distance['never_sent'], ',g')}; "
            f"sent: {_range(found.distance['sent'], ',g')}"
        )
        say(
            f"What was lost     {lost['specific']:,} specific, {lost['general']:,} general; "
            f"the topic was still there for {lost['detail_only']:,}"
        )
        say(
            f"Repetition        said once: {once.sent:,} of {once.cases:,} sent; "
            f"said more often: {repeated.sent:,} of {repeated.cases:,}"
        )
    first, last = (_range(found.definition_share[when], ".0%") for when in ("first", "last"))
    say(f"Definition share  first request: {first}; last: {last}")


def _range(spread: Spread | None, form: str) -> str:
    if spread is None:
        return "none"
    if spread.least == spread.most:
        return f"{spread.least:{form}}"
    return f"{spread.least:{form}} to {spread.most:{form}}, median {spread.median:{form}}"
