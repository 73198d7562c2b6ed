"""What `recall=True` must do in the adapter of any framework."""

import json

from support.provider import Say
from support.speakers import PNG
from support.validity import problems


def recalls_and_forgets(store, id, provider, format, ask, own_history):
    """The agent has a tool `photo`, which returns "At the depot." and an image."""

    def copies():
        body = json.dumps(provider.bodies[-1])
        assert problems(format, {"model": "m", **provider.bodies[-1]}) == []
        return body.count("At the depot."), body.count(PNG[:24])

    provider.script(Say(calls=[("photo", {})]), Say("Seen."))
    ask("Look.")
    chat = store.session(id)
    (photo,) = [event for event in chat.events() if event.kind == "tool_result"]
    calls = [("memory_recall", {"handle": handle}) for handle in (f"#{photo.seq}", "#999")]
    provider.script(Say(calls=calls), Say("Seen again."), Say("Yes."), Say("Gone."), Say("Still."))
    ask("Look again.")
    assert "memory_recall" in json.dumps(provider.bodies[0]["tools"])
    assert copies() == (2, 2)
    assert "has no event 999" in json.dumps(provider.bodies[-1])
    results = [event for event in chat.events() if event.kind == "tool_result"]
    assert [event.data.get("sources") for event in results] == [None, [photo.seq], None]
    assert own_history is None or own_history().count("At the depot.") == 1
    ask("Sure?")
    assert copies() == (2, 2)
    chat.exclude(photo)
    ask("And now?")
    assert copies() == (0, 0)
    store.redact(id, photo.seq)
    ask("And now, erased?")
    assert copies() == (0, 0)
    assert "rewind" not in {event.kind for event in store.session(id).events()}
    assert [session.id for session in store.sessions()] == [id]
