import pytest
from pydantic import BaseModel

import turnstate
from turnstate import testing


class Case(BaseModel):
    order: str | None = None
    count: int = 0
    risk: str = "ordinary"


def test_a_migration_that_reads_an_unset_field_is_told_why_it_is_missing():
    migrations = {1: lambda old: {"order": old["order"]}}
    refused = pytest.raises(turnstate.InvalidInput, match="looked for 'order'")
    with testing.session(Case(count=1)) as chat, refused:
        chat.state(Case, version=2, migrations=migrations)


def test_a_new_session_of_a_subject_keeps_fields_hidden_and_protected(store):
    first, later = (store.session(name, subject="p") for name in "ab")
    first.state(Case, scope="subject", hidden=["risk"], protected=["count"]).set({"risk": "fraud"})
    case = later.state(Case, scope="subject", update=True)
    later.user("My count is 5")
    later.maintain(testing.ScriptedModel(testing.patch("count is 5", count=5)))
    assert case.get() == Case(risk="fraud")
    assert "fraud" not in testing.text_of(later.request("openai-chat", model="m"))


@pytest.mark.parametrize("bad", [{"hidden": 5}, {"migrations": [len]}, {"migrations": {1: 2}}])
def test_a_bad_setting_is_named(store, bad):
    with pytest.raises(turnstate.InvalidInput, match=next(iter(bad))):
        store.session("s").state(Case, **bad)
