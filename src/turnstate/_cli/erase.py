"""The commands that remove things for good."""

from dataclasses import asdict

import click

from .._session.admin.erasing import Erasure
from .._session.store import open as open_store
from .options import Location, json_option, session_argument, store_argument
from .output import count, print_json, say

_dry_run_option = click.option("--dry-run", is_flag=True, help="Only say what would be removed.")


@click.command()
@store_argument
@click.option("--subject", help="Erase all of this subject's sessions.")
@click.option("--session", metavar="ID", help="Erase this session.")
@_dry_run_option
@json_option
def erase(
    path: Location, subject: str | None, session: str | None, dry_run: bool, as_json: bool
) -> None:
    """Permanently delete one session or all of a person's, with their forks."""
    if (subject is None) == (session is None):
        raise click.UsageError("give either --subject or --session")
    with open_store(path, create=False) as store:
        done = store.erase(subject=subject, session=session, dry_run=dry_run)
    wanted = f"session {session!r}" if subject is None else f"subject {subject!r}"
    _report(done, as_json, f"{path} has no {wanted}")


@click.command()
@store_argument
@session_argument
@click.argument("event", type=click.IntRange(min=1))
@_dry_run_option
@json_option
def redact(path: Location, session: str, event: int, dry_run: bool, as_json: bool) -> None:
    """Permanently delete one event's content, and what was derived from it.

    EVENT is its number in `turnstate log`.
    """
    with open_store(path, create=False) as store:
        done = store.redact(session, event, dry_run=dry_run)
    _report(done, as_json, f"event {event} has no content left")


@click.command()
@store_argument
@_dry_run_option
@json_option
def expire(path: Location, dry_run: bool, as_json: bool) -> None:
    """Permanently delete data that is older than its session's retention allows."""
    with open_store(path, create=False) as store:
        done = store.expire(dry_run=dry_run)
    _report(done, as_json, "no event is past its time")


def _report(done: Erasure, as_json: bool, why_nothing: str) -> None:
    if as_json:
        print_json(asdict(done))
    elif not done.events:
        say(f"Nothing to remove: {why_nothing}.")
    else:
        verb = "Would remove" if done.dry_run else "Removed"
        for name in done.sessions:
            say(f"{verb} session {name}")
        for name in done.scrubbed:
            say(f"{verb} part of session {name}")
        say(f"{verb} the content of {count(done.events, 'event')} in all.")
