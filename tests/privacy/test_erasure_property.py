"""Whatever was written, and in whatever order, removing it leaves no byte and harms nobody else."""

import json
import os
import random

import pytest

import turnstate
from support.disk import on_disk
from support.planting import MARKER, Planter
from support.talk import ask
from turnstate import Retention

DAY = 86_400
SEEDS = range(int(os.environ.get("TURNSTATE_TEST_SEEDS", "2")))


@pytest.fixture
def now():
    return [1_800_000_000]


@pytest.fixture
def store(new_database, now):
    with turnstate.open(new_database(), clock=lambda: now[0], vault_key="k" * 16) as store:
        yield store


@pytest.fixture(params=SEEDS)
def people(request, store):
    """One who is to be forgotten, and one who is not."""
    chance = random.Random(request.param)
    with store._atomic():  # One sync of the file, and not hundreds.
        other = Planter(store, chance).plant(3)
        person = Planter(store, chance, Retention(state=2 * DAY, log=30 * DAY)).plant()
        other.blob()
        other.plant(3)
    return person, other


def left(store, markers):
    disk = on_disk(store).lower()
    return {marker for marker in markers if marker.encode() in disk}


def unreadable(store, subject, table, column):
    """Vectors and ciphertext, in which no marker shows."""
    sql = f"SELECT {column} FROM {table} JOIN sessions ON session = id WHERE subject = ?"
    return {bytes(row[0]) for row in store._log.database.run(sql, (subject,))}


def assert_unharmed(store, other):
    assert store.verify() == []
    assert left(store, other.markers) == other.markers
    for chat, request in other.requests:
        assert json.dumps(chat.replay(request.id).body) == json.dumps(request.body)


def test_an_erased_subject_leaves_nothing(store, people):
    person, other = people
    store.facts(person.subject).correct("city", person.mark())
    sealed = unreadable(store, person.subject, "vault", "sealed")
    vectors = unreadable(store, person.subject, "search_vectors", "vector")
    vectors -= unreadable(store, other.subject, "search_vectors", "vector")
    assert sealed
    assert vectors
    store.erase(subject=person.subject, dry_run=True)
    assert left(store, person.markers) == person.markers
    store.erase(subject=person.subject)
    assert left(store, person.markers) == set()
    disk = on_disk(store)
    assert not any(data in disk for data in sealed | vectors)
    assert_unharmed(store, other)


def firsts(person):
    """Each event that brought markers into the log, with those markers."""
    seen = {person.subject, *(chat.id for chat in person.chats)}
    for chat in person.chats:
        for event in chat.events():
            markers = {m.lower() for m in MARKER.findall(json.dumps(event.data))}
            if new := (markers & person.markers) - seen:
                yield chat, event, new
            seen |= markers


def test_a_redacted_event_leaves_nothing(store, people):
    person, other = people
    found = [item for item in firsts(person) if item[1].kind != "rebuild"]  # It is refused.
    home = next(item for item in found if "I live in" in item[1].text)
    plan = next(item for item in found if item[1].kind == "plan")
    for chat, event, markers in [home, plan, *person.random.sample(found, 10)]:
        # Later writes give a name again, and redaction does not look for repetitions.
        markers -= {event.data.get("name")}
        store.redact(chat.id, event)
        assert left(store, markers) == set(), event
    for chat in person.chats:
        chat.user("And now?")
        ask(chat)
    assert_unharmed(store, other)


def test_what_has_expired_leaves_nothing(store, people, now):
    person, other = people
    sealed = unreadable(store, person.subject, "vault", "sealed")
    now[0] += 2 * DAY
    store.expire()
    assert left(store, person.markers) == person.markers - person.working
    disk = on_disk(store)
    assert not any(data in disk for data in (*sealed, b"User said It"))
    assert store.verify() == []
    now[0] += 28 * DAY
    store.expire()
    assert left(store, person.markers) == set()
    assert_unharmed(store, other)
