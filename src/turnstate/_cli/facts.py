from dataclasses import asdict

import click

from .._base.errors import NotFound
from .._session.internals import log_of
from .._session.store import open as open_store
from .options import Location, json_option, store_argument
from .output import print_json, print_table, say, when


@click.command()
@store_argument
@click.argument("subject")
@click.option("--set", "new", nargs=2, metavar="NAME TEXT", help="Add a fact, or change one.")
@click.option("--pin", is_flag=True, help="With --set: send it first, and let no model change it.")
@click.option("--correct", nargs=2, metavar="NAME TEXT", help="Give a fact another value.")
@click.option("--remove", metavar="NAME", help="Take a fact out of later requests.")
@json_option
def facts(
    path: Location,
    subject: str,
    new: tuple[str, str] | None,
    pin: bool,
    correct: tuple[str, str] | None,
    remove: str | None,
    as_json: bool,
) -> None:
    """List the facts known about a person, or set, correct or remove one of them."""
    if correct is not None and remove is not None:
        raise click.UsageError("give --correct or --remove, not both")
    if new is not None and (correct is not None or remove is not None):
        raise click.UsageError("give --set without --correct or --remove")
    if pin and new is None:
        raise click.UsageError("--pin needs --set")
    with open_store(path, create=False) as store:
        found = store.facts(subject)
        # A mistyped subject must not read as a person of whom nothing is kept.
        if not found and not log_of(store).sessions(subject):
            raise NotFound(f"{path} has no subject {subject!r}; `turnstate sessions` lists them")
        if new is not None:
            found.set(*new, pinned=pin)
        if correct is not None:
            found.correct(*correct)
        if remove is not None:
            found.remove(remove)
    if as_json:
        print_json([asdict(fact) | {"time": fact.time.isoformat()} for fact in found])
    elif found:
        rows = []
        for fact in found:
            given = "pinned" if fact.pinned else "given by the application"
            evidence = f'{fact.session} #{fact.event}: "{fact.quote}"' if fact.event else given
            rows.append([fact.name, fact.text, when(fact.time), evidence])
        print_table(["Name", "Value", "Since (UTC)", "Evidence"], rows)
    else:
        say(f"The sessions of {subject} share no facts.")
