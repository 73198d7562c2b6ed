"""The value of a typed state: gathered from its sessions, migrated, and validated."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ..._base.data import dumps, loads, plain
from ..._base.errors import Conflict, InvalidInput
from ..._events.kinds import Change, Changed, Record
from ..._state.state import State
from ..._state.typed import Merged, merge
from ..journal import Batch, Journal
from ..subjects import subject_shares

if TYPE_CHECKING:
    from pydantic import BaseModel

Migration = Callable[[dict[str, Any]], Mapping[str, Any]]


class Schema(NamedTuple):
    model: "type[BaseModel]"
    version: int
    migrations: Mapping[int, Migration]
    """From each version, the function that gives the next."""

    def migrated(self, name: str, stored: Merged) -> dict[str, Any]:
        fields: dict[str, Any] = loads(dumps(stored.fields))
        if (stored.version or 0) > self.version:
            raise Conflict(
                f"the state {name!r} is stored at version {stored.version}, and this code has "
                f"version {self.version}"
            )
        for version in range(stored.version or self.version, self.version):
            if version not in self.migrations:
                raise InvalidInput(
                    f"the state {name!r} is stored at version {stored.version}, and there is no "
                    f"migration from {version} to {version + 1}: pass migrations={{{version}: ...}}"
                )
            try:
                fields = plain(self.migrations[version](fields), f"migration {version}")
            except KeyError as error:
                raise InvalidInput(
                    f"migration {version} of {name!r} looked for {error}, but is given only the "
                    "fields that were ever set: read the others with .get() and their default"
                ) from error
            if not isinstance(fields, dict):
                raise InvalidInput(f"migration {version} of {name!r} must return a dict of fields")
        return fields

    def build(self, name: str, fields: dict[str, Any]) -> "BaseModel":
        if unknown := [key for key in fields if key not in self.model.model_fields]:
            raise InvalidInput(f"the state {name!r} has no field {unknown[0]!r}")
        from pydantic import ValidationError

        try:
            # As JSON, so that strict models take dates and enums in their stored form.
            return self.model.model_validate_json(dumps(fields), by_alias=False, by_name=True)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, (name, *first["loc"])))
            raise InvalidInput(f"{place}: {first['msg']}") from error

    def data(self, record: "BaseModel") -> dict[str, Any]:
        whole = record.model_dump(mode="json", by_alias=False, round_trip=True)
        return {name: whole[name] for name in self.model.model_fields if name in whole}


def stored(journal: Journal, state: State, name: str) -> Merged:
    sessions = [state.values[name]] if name in state.values else []
    declared = state.declared.get(name)
    if declared and declared.scope == "subject" and state.subject:
        others = subject_shares(journal, state.subject)
        sessions = [s.values[name] for _, s in others if name in s.values] + sessions
    return merge(sessions)


def current(journal: Journal, state: State, name: str) -> dict[str, Any]:
    """As JSON. Without the class, a value of another version is left out: its fields may have
    other names, which the list of hidden ones does not know."""
    declared, found = state.declared[name], stored(journal, state, name)
    schema: Schema | None = journal.models.get(name)
    if found.version in (None, declared.version):
        return declared.defaults | found.fields
    usable = schema and schema.version == declared.version and (found.version or 0) < schema.version
    return declared.defaults | schema.migrated(name, found) if schema and usable else {}


def bring_up_to_date(batch: Batch, name: str, schema: Schema) -> Merged:
    """Logs the migration of a value that is stored at an earlier version."""
    found = stored(batch.journal, batch.state, name)
    fields = schema.migrated(name, found)
    if found.version in (None, schema.version):
        return found
    value = schema.data(schema.build(name, fields))
    changes = {field: Change(value=item) for field, item in value.items()}
    stamp, why = found.stamp + 1, f"from version {found.version}"
    batch.add(
        Changed(
            name=name, version=schema.version, stamp=stamp, changes=changes, by="migration", why=why
        )
    )
    return stored(batch.journal, batch.state, name)


def patched(
    name: str, schema: Schema, old: dict[str, Any], patch: dict[str, Any]
) -> dict[str, Any]:
    """The fields whose values a patch changes, once the model's validators have had their say."""
    new = schema.data(schema.build(name, old | patch))
    return {k: v for k, v in new.items() if k not in old or dumps(old[k]) != dumps(v)}


def last_change(journal: Journal, state: State, name: str) -> Record | None:
    """This session's latest change that still counts."""
    values = state.values.get(name)
    events = [held[-1].event for held in values.fields.values()] if values else []
    return journal.fetch(max(events)) if events else None
