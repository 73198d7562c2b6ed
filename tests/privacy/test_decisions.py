"""Masking and scrubbing fail closed on what they were not told about."""

import pytest
from msgspec import inspect

from turnstate import Mask, TurnstateError
from turnstate._events import kinds
from turnstate._privacy import scrubbing
from turnstate._privacy.fields import DECISIONS, Decision
from turnstate._privacy.masking import Masker

EMAIL = "ann@example.com"


class Novel(kinds.Payload, frozen=True, kw_only=True):
    kind = "novel"
    text: str = EMAIL


class Signed(kinds.UserSaid, frozen=True, kw_only=True):
    signer: str = EMAIL


def structs_in(info):
    if isinstance(info, inspect.StructType):
        yield info
        inner = [field.type for field in info.fields]
    else:
        single = (getattr(info, name, None) for name in ("item_type", "value_type"))
        inner = [*filter(None, single), *getattr(info, "types", ())]
        inner += [*getattr(info, "item_types", ()), *(f.type for f in getattr(info, "fields", ()))]
    for item in inner:
        yield from structs_in(item)


@pytest.mark.parametrize("kind", kinds.KINDS)
def test_every_field_of_every_kind_has_a_decision(kind):
    for struct in structs_in(inspect.type_info(kinds.KINDS[kind])):
        decided = DECISIONS[struct.cls]
        for field in struct.fields:
            assert field.name in decided, f"decide on {struct.cls.__name__}.{field.name}"
            assert (decided[field.name] is Decision.NESTED) == any(structs_in(field.type))


def test_an_unknown_kind_or_field_is_refused(monkeypatch):
    masker = Masker(Mask(), "salt", None)
    with pytest.raises(TurnstateError, match="masking Novel"):
        masker.payload(Novel())
    monkeypatch.setitem(DECISIONS, Signed, DECISIONS[kinds.UserSaid])
    with pytest.raises(TurnstateError, match=r"masking Signed\.signer"):
        masker.payload(Signed(items=[]))
    with pytest.raises(TurnstateError, match="masking Novel"):
        masker.payload(kinds.FactsFound(facts=[Novel()]))


def test_structs_inside_an_event_are_masked():
    event = kinds.Changed(name="Case", rejected=[kinds.Rejected(EMAIL, f"{EMAIL} is taken")])
    assert EMAIL not in repr(Masker(Mask(), "salt", None).payload(event))


@pytest.mark.parametrize("event", [Novel(), Signed(items=[])])
def test_an_unknown_kind_does_not_outlast_expiry_or_redaction(event):
    record, target = kinds.Record(2, 0.0, event), kinds.UserSaid(items=[])
    assert isinstance(scrubbing.redacted(event), kinds.Tombstone)
    assert isinstance(scrubbing.after_expiry(record), kinds.Tombstone)
    assert isinstance(scrubbing.after_redaction(record, target, {1}), kinds.Tombstone)
    assert isinstance(scrubbing.borrowed(record), kinds.Tombstone)
