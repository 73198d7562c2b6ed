"""Opening a typed state: logging its settings, and migrating what is stored."""

from collections.abc import Collection, Mapping
from typing import Any

from msgspec.structs import replace

from ..._base.data import dumps, loads
from ..._base.errors import InvalidInput
from ..._events.kinds import Declared, Record
from ..._privacy.masking import Masker
from ..._settings.recipe import require_number
from ..._state.state import State
from ..._state.typed import merge
from ..inputs import name_of
from ..journal import Batch, Journal
from ..subjects import subject_shares
from .typed_state import TypedState
from .values import Schema, bring_up_to_date, stored

_RESTRICTIONS = ("hidden", "protected")


def open_state(
    journal: Journal, schema: Schema, name: str | None, settings: dict[str, Any]
) -> TypedState[Any]:
    model = schema.model
    if not isinstance(model, type) or not hasattr(model, "model_validate_json"):
        raise InvalidInput(f"a state's model must be a pydantic class, not {model!r:.60}")
    require_number("version", schema.version, least=1, whole=True)
    if not isinstance(schema.migrations, Mapping) or not all(
        map(callable, schema.migrations.values())
    ):
        raise InvalidInput("migrations must be a dict from each old version to a function")
    given = name_of("the state's name", model.__name__ if name is None else name)
    called = given if name is None else _masked_name(journal, given)
    if settings["scope"] == "subject":
        settings = settings | _inherited(journal, schema, called, settings)

    def is_settled(state: State) -> bool:
        found = stored(journal, state, called).version
        wanted = _declaration(state, schema, called, settings, journal.masker(state))
        same = wanted == state.declared.get(called)
        return same and found in (None, schema.version)

    def build(batch: Batch) -> list[Record]:
        if called != given:
            batch.masker.text(given)  # So that the vault gets the value.
        new = _declaration(batch.state, schema, called, settings, batch.masker)
        if new != batch.state.declared.get(called):
            batch.add(new)
        found = bring_up_to_date(batch, called, schema)
        try:
            if found.fields:
                schema.build(called, new.defaults | found.fields)
        except InvalidInput as error:
            raise InvalidInput(
                f"what is stored no longer fits {model.__name__} ({error}); "
                f"give it version={schema.version + 1} and a migration"
            ) from error
        return []

    if not is_settled(journal.current().state):
        journal.write(build)
    journal.models[called] = schema
    return TypedState(journal, called, schema)


def _masked_name(journal: Journal, name: str) -> str:
    """Masks a state's name, unless this session or another of its subject's has it unmasked."""
    state = journal.current().state
    masker = journal.masker(state)
    if masker.name(name, state.declared) == name:
        return name
    others = subject_shares(journal, state.subject) if state.subject else []
    return masker.name(name, {shared for _, other in others for shared in other.values})


def _masked_defaults(schema: Schema, defaults: dict[str, Any], masker: Masker) -> dict[str, Any]:
    """Masks the class's defaults, but for those whose field cannot hold a placeholder."""
    from pydantic import ValidationError

    masked = {field: masker.value(value) for field, value in defaults.items()}
    if masked != defaults:
        try:
            schema.model.model_validate_json(dumps(masked), by_alias=False, by_name=True)
        except ValidationError as error:
            refused = {problem["loc"][0] for problem in error.errors() if problem["loc"]}
            masked |= {field: value for field, value in defaults.items() if field in refused}
    return masked


def _inherited(
    journal: Journal, schema: Schema, name: str, settings: dict[str, Any]
) -> dict[str, list[str]]:
    """A session that joins a shared state must not expose its fields by leaving a setting out."""
    state = journal.current().state
    unsaid = [key for key in _RESTRICTIONS if settings[key] is None]
    if not unsaid or not state.subject or name in state.declared:
        return {}
    others = subject_shares(journal, state.subject)
    writers = [(merge([s.values[name]]).stamp, id) for id, s in others if name in s.values]
    if not writers:
        return {}
    latest = Journal(journal.log, max(writers)[1], journal.clock).current().state.declared[name]
    fields = schema.model.model_fields
    return {key: [field for field in getattr(latest, key) if field in fields] for key in unsaid}


def _declaration(
    state: State, schema: Schema, name: str, settings: dict[str, Any], masker: Masker
) -> Declared:
    from pydantic_core import to_jsonable_python

    old, fields = state.declared.get(name), schema.model.model_fields
    kept = old.defaults if old and old.version == schema.version else {}
    defaults = {
        # A factory may give another value each time, so its first one stands.
        key: kept[key]
        if field.default_factory and key in kept
        else to_jsonable_python(field.get_default(call_default_factory=True))
        for key, field in fields.items()
        if not field.is_required() and not field.default_factory_takes_validated_data
    }
    given = {key: value for key, value in settings.items() if value is not None}
    for key in _RESTRICTIONS:
        names = given.get(key, getattr(old, key, []))
        if not isinstance(names, Collection) or not all(isinstance(n, str) for n in names):
            raise InvalidInput(f"{key} must be a list of field names, not {names!r:.60}")
        given[key] = sorted({names} if isinstance(names, str) else set(names))
        if unknown := [field for field in given[key] if field not in fields]:
            raise InvalidInput(
                f"{key} names {unknown[0]!r}, which is not a field of the state {name!r}"
            )
    new = replace(
        old or Declared(name=name, fields=[]),
        version=schema.version,
        fields=list(fields),
        defaults=_masked_defaults(schema, loads(dumps(defaults)), masker),
        **given,
    )
    require_number("share", new.share, least=0)
    if new.share > 1:
        raise InvalidInput(f"share must be a fraction of the budget, from 0 to 1, not {new.share}")
    if new.scope not in ("session", "subject"):
        raise InvalidInput(f"scope must be 'session' or 'subject', not {new.scope!r}")
    if new.scope == "subject" and state.subject is None:
        raise InvalidInput(
            f"the state {name!r} has scope='subject', but the session has no subject"
        )
    return replace(new, update=bool(new.update), share=float(new.share))
