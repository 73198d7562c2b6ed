"""Guarantee 4: what no longer stands is in no later request, nor is anything derived from it."""

import json
import re
from collections import Counter

from hypothesis import strategies as st

from support.histories import enough, for_histories, histories, play

WORD = re.compile(r"(?:MARK|VALUE|WHY|STEP)\d{4}")


def test_requests_hold_what_is_in_force_and_nothing_that_is_not(new_database):
    seen = Counter()

    def check(app, request):
        truth, body = app.ledger.truth(), json.dumps(request.body).replace("ARGS", "MARK")
        stale = set(WORD.findall(body)) - truth.allowed()
        assert not stale, {word: truth.gone.get(word, "rewound or replaced") for word in stale}

        for entry in truth.entries.values():
            shown = rf"{entry.value} \(why: {entry.why}[;)]" if entry.why else entry.value
            if entry.sort == "artifact":
                shown = rf"\(why: {entry.why}\):\\n{entry.value}"
            assert len(re.findall(shown, body)) == 1, entry
            if not any(entry.value in words for words in truth.messages.values()):
                assert body.count(entry.value) == 1, entry
            seen[entry.sort] += 1
        for word in (*truth.plan, *truth.instructions.values()):
            assert body.count(word) == 1

        seen.update(set(truth.gone.values()))
        seen["plan"] += bool(truth.plan)
        seen["rewound"] += any(act.name == "rewind" for act in app.ledger.acts)
        seen["gone, with a digest"] += bool(truth.gone) and "<digest" in body
        seen["gone after a recall"] += bool(app.recalled & truth.gone.keys())

    @for_histories(histories(budgets=st.sampled_from([None, 600, 900, 1_500, 2_500])), examples=80)
    def _(history):
        play(new_database(), history, check)

    cases = ["replaced", "corrected", "excluded", "withheld", "rewound", "abandoned"]
    cases += ["lost its source", "gone, with a digest", "gone after a recall"]
    cases += ["constrain", "artifact", "lesson", "finding", "plan"]
    assert [case for case in cases if seen[case] < enough(10)] == []


def test_an_abandoned_question_leaves_though_a_system_message_followed_it(store):
    chat = store.session("main")
    thread = chat.thread("trial")
    chat.user("Try the old road.")
    chat.add([{"role": "system", "content": "Be brief."}], format="openai-chat")
    chat.assistant("It is closed.")
    thread.abandon(lesson="Take the motorway.")
    chat.user("Go on.")
    assert "old road" not in json.dumps(chat.preview("openai-chat", model="some-model").body)
