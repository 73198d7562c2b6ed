"""Real dialogues in which people change their minds: no replaced value is presented as current."""

import re
from collections import Counter

import turnstate
from support.shared import rows

STRUCK = "[no longer applies]"
WORKING_SET = re.compile(r"<working-set[^>]*>.*?</working-set>", re.DOTALL)


def spelled(utterance, spellings):
    """The words of an utterance that state a value, if it has them."""
    patterns = (rf"(?<!\w){re.escape(s)}(?!\w)" for s in sorted(spellings, key=len, reverse=True))
    return next((m[0] for p in patterns if (m := re.search(p, utterance, re.IGNORECASE))), None)


def slots_of(turn):
    return {
        f"{service}.{slot}": spellings
        for service, state in turn["state"].items()
        for slot, spellings in state["slot_values"].items()
    }


def check_request(chat, values, retracted):
    messages = chat.preview("openai-chat", model="some-model").body["messages"]
    texts = [
        content if isinstance(content, str) else "\n".join(part["text"] for part in content)
        for content in (message["content"] for message in messages)
    ]
    shown = re.findall(r"^Constraint (\S+): (.*)$", "\n".join(texts), re.MULTILINE)
    assert sorted(shown) == sorted(values.items())

    said = WORKING_SET.sub("", "\n".join(texts))
    for number, (utterance, quotes) in retracted.items():
        (sent,) = re.findall(rf"^\(turn_{number}\) (.*)$", said, re.MULTILINE)
        assert STRUCK in sent
        for quote in quotes:
            assert not re.search(rf"(?<!\w){re.escape(quote)}(?!\w)", sent)
        rest = ".+".join(map(re.escape, sent.split(STRUCK)))
        assert re.fullmatch(rest, utterance), "the rest of the message stays"


def replay(chat, turns, seen):
    spellings_of, values, statements, retracted, speakers = {}, {}, {}, {}, {}
    for number, turn in enumerate(turns):
        # The label finds this very message in a request, whatever was struck from it.
        utterance, label = turn["utterance"], f"(turn_{number})"
        if turn["speaker"] != "USER":
            speakers[chat.assistant(utterance).seq] = "assistant"
            continue
        said, changed = chat.user(f"{label} {utterance}"), []
        speakers[said.seq] = "user"
        for name, spellings in slots_of(turn).items():
            before, spellings_of[name] = spellings_of.get(name), {s.lower() for s in spellings}
            if before and before & spellings_of[name]:
                continue
            quote = spelled(utterance, spellings)
            values[name] = quote or spellings[0]
            chat.work.constrain(name, values[name], source=said, quote=quote)
            if before:
                changed.append(name)
            if old := statements.pop(name, None):
                retracted.setdefault(old[0], (old[1], []))[1].append(old[2])
                seen["changes of a quoted value"] += 1
            if quote:
                statements[name] = (number, utterance, quote)
        if changed:
            check_request(chat, values, retracted)
            stale = chat.check().stale
            for name in changed:
                seen["changes"] += 1
                seen["an old value stands elsewhere"] += name in stale
                seen.update({f"in a message of the {speakers[s]}" for s in stale.get(name, ())})
    check_request(chat, values, retracted)


def test_no_replaced_value_is_presented_as_current():
    seen = Counter()
    with turnstate.open(":memory:") as store:
        for number, dialogue in enumerate(rows("data/state/dialogues.jsonl")):
            replay(store.session(str(number)), dialogue["turns"], seen)
    print(dict(seen))  # The manual's figures; `pytest -s` shows them.
    assert seen["changes"] > seen["changes of a quoted value"] > 100
