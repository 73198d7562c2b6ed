"""What a process holds of the search index is a cache: it saves writes, and changes no hit."""

import random

import turnstate

WORDS = [
    "kettle",
    "ladder",
    "violin",
    "garden",
    "parrot",
    "bicycle",
    "curtain",
    "lantern",
    "sandal",
    "Katzen",
    "東京",
    "INV-20-7",
]


def test_hits_are_those_of_an_index_made_afresh(new_database):
    rng, place = random.Random(0), new_database()
    with turnstate.open(place) as one, turnstate.open(place) as other:
        chat, said = one.session("s"), []
        for n in range(120):
            writer = chat if rng.random() < 0.9 else other.session("s")
            said.append(writer.user(" ".join(rng.sample(WORDS, 3))))
            if n % 50 == 49:
                writer.correct(rng.choice(said), "harbour")
            query = " ".join(rng.sample([*WORDS, "harbour"], 2))
            hits = chat.search(query, tokens=200)
            if n % 40 in (35, 37):
                assert hits
                assert hits == other.session("s").search(query, tokens=200)
                assert hits == chat.fork(f"copy-{n}").search(query, tokens=200)


def test_new_messages_are_found_at_once_and_written_in_batches(store):
    chat, totals = store.session("s"), set()
    for n in range(70):
        said = chat.user(f"Parcel P{n}X has arrived.")
        assert said.seq in [hit.event for hit in chat.search(f"P{n}X") if hit.matched]
        totals.add(store._log.database.run("SELECT count(*) FROM search_entries")[0][0])
    assert totals == {1, 33, 65}
