"""Guarantee 5: every earlier event is in a request, or has a recorded reason not to be."""

import json
from collections import Counter

from support.histories import enough, for_histories, histories, play
from support.speakers import SPEAKERS, Reply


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
            marker = app.markers.get(event.seq)
            if marker and marker not in app.recalled:
                # A shortened message may or may not have kept its first word.
                if why.whole or not why.sent:
                    assert body.count(marker) == why.sent, (event, why)
                seen[why.sent, why.whole] += 1

    @for_histories(histories(), examples=50)
    def _(history):
        play(new_database(), history, check)

    assert min(seen[case] for case in [(True, True), (True, False), (False, False)]) > enough(20)


def test_a_correction_that_has_a_note_in_the_digest_is_explained_so(store):
    chat = store.session("main")
    chat.user("Find them all.")
    for number in range(9):
        chat.add(
            SPEAKERS["openai-chat"].assistant(Reply("", [(f"c{number}", {"q": number})], None))
        )
        result = chat.tool_result(f"c{number}", f"row {number} " + "words " * 150)
        if number == 0:
            correction = chat.correct(result, "id NEW123 " + "words " * 150)
    chat.rebuild()
    request = chat.request("openai-chat", model="some-model")
    assert "NEW123" in json.dumps(request.body)
    assert request.explain(correction).reason == "digest"
