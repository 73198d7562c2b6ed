"""Guarantee 1: every past request can be rebuilt from the log alone, to the same bytes."""

import json

import turnstate
from support.histories import enough, for_histories, histories, play


def test_every_request_replays_after_reopening(new_database):
    replayed = []

    @for_histories(histories(), examples=40)
    def _(history):
        database, sent = new_database(), []

        def keep(app, request):
            sent.append((app.session, request.id, json.dumps(request.body)))

        # The counter is the application's code, which a replay must do without.
        play(database, history, keep, count=lambda text: len(text) // 3)
        with turnstate.open(database) as store:
            for session, id, body in sent:
                assert json.dumps(store.session(session).replay(id).body) == body
        replayed.extend(sent)

    assert len(replayed) > enough(200)


def test_a_fresh_reader_would_send_the_same_request(new_database):
    compared = []

    @for_histories(histories(), examples=20)
    def _(history):
        def compare(app, request):
            with turnstate.open(app.database) as store:
                again = store.session(app.session).preview(app.format, **app.options())
            assert json.dumps(again.body) == json.dumps(request.body)
            compared.append(request.id)

        play(new_database(), history, compare)

    assert len(compared) > enough(100)
