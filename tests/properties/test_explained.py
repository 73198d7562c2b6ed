"""Guarantee 5: every earlier event is in a request, or has a recorded reason not to be."""

import json
from collections import Counter

from support.histories import for_histories, histories, play


def test_every_event_is_sent_or_has_a_reason(new_database):
    seen = Counter()

    def check(app, request):
        body = json.dumps(request.body)
        replayed = app.chat.replay(request.id)
        for event in app.chat.events():
            if event.seq >= request.id:
                break
            why = request.explain(event)
            assert why == replayed.explain(event.seq)
            assert why.whole or why.reason
            assert why.sent or not why.whole
            if marker := app.markers.get(event.seq):
                # A shortened message may or may not have kept its first word.
                if why.whole or not why.sent:
                    assert body.count(marker) == why.sent, (event, why)
                seen[why.sent, why.whole] += 1

    @for_histories(histories(), examples=50)
    def _(history):
        play(new_database(), history, check)

    assert min(seen[case] for case in [(True, True), (True, False), (False, False)]) > 20
