"""What callers do to their own lists: habits rewind nothing, and real edits are never lost."""

import pytest

import turnstate
from support.lists import SHAPES, Said, call, listed, response, step, talk, turns
from support.talk import sent, words
from turnstate import Recipe

MAIN, TITLE = "You keep the ledger of a small pottery.", "Write a short title."
NEXT = Said("user", "And what next?")


class Caller:
    def __init__(self, store, format):
        self.store, self.format, self.chat = store, format, store.session("s")

    def ask(self, messages, system=None):
        return sent(call(self.chat, self.format, messages, system))

    def exchange(self, messages, reply, system=None):
        request = call(self.chat, self.format, messages, system)
        self.chat.record(request, response(self.format, reply))

    def converse(self, history, shown=lambda messages: messages, system=None):
        """Makes a call for each of the assistant's messages."""
        for n, said in enumerate(history):
            if said.role in ("assistant", "call"):
                self.exchange(shown(history[:n]), said, system)

    def count(self, *kinds):
        return sum(event.kind in kinds for event in self.chat.events())

    def finds(self, text):
        return any(text in hit.text for hit in self.chat.search(text))


@pytest.fixture(params=SHAPES)
def caller(request):
    with turnstate.open(":memory:") as store:
        yield Caller(store, request.param)


def reading(count):
    steps = (step(f"c{n}", f"glaze{n}z {words(150, f'file{n}')}") for n in range(count))
    return [Said("user", "Tidy the kiln module."), *(said for pair in steps for said in pair)]


def blanked(messages):
    old = [m._replace(text="(cleared)") if m.role == "result" else m for m in messages[:-4]]
    return old + messages[-4:]


def with_context(messages):
    return [*messages[:-1], Said("user", f"Context: kilns are hot.\n{messages[-1].text}")]


def with_reminder(messages):
    return [*messages, Said("user", "<system-reminder>Be brief.</system-reminder>")]


def to_replies(change):
    return lambda said: [
        m._replace(text=change(m.text)) if m.role == "assistant" else m for m in said
    ]


HABITS = {
    "blank lines": lambda said: [m._replace(text=m.text + "\n" * (len(said) % 3)) for m in said],
    "trimmed": lambda said: said[-5:],
    "window": lambda said: said[:2] + said[2:][-9:],
    "first and last": lambda said: said[:1] + said[1:][-10:],
    "context": with_context,
    "reminder": with_reminder,
    "reply added to": to_replies(lambda text: f"{text}<end_code>"),
    "reply cut": to_replies(lambda text: text.removesuffix(" more words")),
}


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_rewinds_nothing_and_the_log_grows_with_what_was_said(caller, habit):
    history, shown = turns(9, padding=2), HABITS[habit]
    caller.exchange(shown(history[:1]), history[1])
    caller.chat.work.constrain("glaze", "celadon")
    for n in range(3, len(history), 2):
        caller.exchange(shown(history[:n]), history[n])
    body = caller.ask(shown([*history, NEXT]))
    assert caller.count("rewind") == 0
    assert caller.count("assistant") == 9
    assert caller.count("user") == (20 if habit == "reminder" else 10)
    assert "celadon" in body
    first_step = {"window": history[2:4], "first and last": history[1:3]}.get(habit, [])
    for said in history:
        opening = said.text.partition(" more")[0]
        assert caller.finds(opening) if said in first_step else body.count(opening) == 1
    assert body.count("kilns are hot") == (habit == "context")
    assert body.count("Be brief.") == (habit == "reminder")
    assert body.count("<end_code>") == 9 * (habit == "reply added to")


def test_a_new_system_prompt_on_every_call_is_no_edit(caller):
    history = turns(3)
    for n in (1, 3, 5):
        caller.exchange(history[:n], history[n], f"nonce={n}; {MAIN}")
    body = caller.ask([*history, NEXT], f"nonce=7; {MAIN}")
    assert (caller.count("rewind"), body.count("nonce="), "nonce=7" in body) == (0, 1, True)


def test_other_ids_are_no_edit(caller):
    caller.ask(history := reading(2))
    caller.ask([said._replace(id=said.id and f"new_{said.id}") for said in history])
    assert (caller.count("rewind"), caller.count("tool_result")) == (0, 2)


def test_a_blanked_result_is_not_sent_but_can_be_searched_and_recalled(caller):
    caller.converse(history := reading(6), blanked)
    body = caller.ask(blanked(history))
    assert (caller.count("rewind"), caller.count("tool_result")) == (0, 6)
    assert (body.count("(cleared)"), "glaze0z" in body, "glaze5z" in body) == (4, False, True)
    first = next(event for event in caller.chat.events() if event.kind == "tool_result")
    assert caller.finds("glaze0z")
    assert "glaze0z" in caller.chat.recall(f"#{first.seq}")


def test_a_change_made_in_place_is_noticed(caller):
    messages = listed(caller.format, [*turns(2), NEXT])
    caller.chat.sync(messages, format=caller.format)
    messages[2].update(listed(caller.format, [Said("user", "Something else")])[0])
    caller.chat.sync(messages, format=caller.format)
    body = sent(caller.chat.request(caller.format, model="m"))
    assert ("Something else" in body, "question 1." in body) == (True, False)


@pytest.mark.parametrize(
    ("role", "old", "new"),
    [
        ("user", "Order 12 cups", "Order 120 cups"),
        ("user", "Order 12", "Order 120"),
        ("user", "Order 120", "Order 12"),
        ("user", "fire the kiln", "Do not fire the kiln"),
        ("assistant", "The total is 12", "The total is 125"),
        ("result", "12", "120"),
        ("result", "balance: 12000", "0"),
        ("result", "3 passed", "2 passed, 1 failed"),
    ],
)
def test_a_real_edit_of_an_old_message_is_not_lost(caller, role, old, new):
    def history(text):
        middle = {"user": talk(text, "Yes"), "assistant": talk("Well?", text)}
        result = [Said("user", "Look"), *step("c1", text), Said("assistant", "Seen")]
        return [*turns(1), *middle.get(role, result), *turns(2, start=1), NEXT]

    caller.ask(history(old))
    body = caller.ask(history(new))
    assert (f'"{new}"' in body, f'"{old}"' in body) == (True, False)


@pytest.mark.parametrize(("first", "count"), [(2, 2), (2, 4), (6, 2), (1, 2)])
def test_a_real_deletion_is_not_taken_for_a_window(caller, first, count):
    caller.converse(history := turns(12))
    kept = history[:first] + history[first + count :]
    caller.ask([*kept, NEXT])
    body = caller.ask([*kept, NEXT, Said("assistant", "Glazing."), Said("user", "Then?")])
    assert [said for said in history if said.text in body] == kept


@pytest.mark.parametrize("last", [[Said("user", "Another question")], None], ids=["edit", "again"])
def test_an_edit_or_a_regeneration_rewinds_and_keeps_the_earlier_rebuilds(caller, last):
    caller.chat = caller.store.session("s", Recipe(budget=1200))
    caller.converse(history := turns(16, padding=40))
    before = call(caller.chat, caller.format, [*history, NEXT])
    assert caller.count("rebuild")
    caller.chat.record(before, response(caller.format, Said("assistant", "A poor answer")))
    after = caller.ask([*history, *(last or [NEXT])])
    assert (caller.count("rewind"), "A poor answer" in after) == (1, False)
    assert after == sent(before).replace(NEXT.text, (last or [NEXT])[0].text)


SUMMARY = f"We went through the accounts. {words(90, 'point')}"
SUMMARIES = {
    "alone": lambda said: [
        Said("user", f"This session is being continued from before.\n{SUMMARY}")
    ],
    "after the questions": lambda said: [
        *(m for m in said if m.role == "user"),
        Said("user", f"Another language model started on this. Its notes:\n{SUMMARY}"),
    ],
    "in the model's words": lambda said: [Said("user", f"Where we are: {SUMMARY}")],
    "before the newest": lambda said: [Said("user", f"So far: {SUMMARY}"), *said[-3:]],
}


@pytest.mark.parametrize("way", SUMMARIES)
def test_a_list_that_starts_from_its_own_summary_carries_on_in_the_session(caller, way):
    history = [*talk("Start", "About the saggar"), *turns(5)]
    caller.converse(history, system=MAIN)
    caller.chat.work.constrain("glaze", "celadon")
    if way != "before the newest":
        caller.exchange([*history, Said("user", "Sum up.")], Said("assistant", SUMMARY), MAIN)
    start = [*SUMMARIES[way](history), NEXT]
    caller.exchange(start, Said("assistant", "Glazing."), MAIN)
    body = caller.ask([*start, Said("assistant", "Glazing."), Said("user", "Then?")], MAIN)
    assert (body.count(SUMMARY[:29]), body.count("Glazing."), "celadon" in body) == (1, 1, True)
    assert ("saggar" in body, caller.finds("saggar"), caller.count("rewind")) == (False, True, 0)


@pytest.mark.parametrize("quotes", [False, True])
@pytest.mark.parametrize("when", ["before", "during", "after"])
def test_a_call_for_a_title_disturbs_nothing(caller, when, quotes):
    history = turns(3)

    def title(now):
        if now == when:
            asked = history[0] if quotes else Said("user", "Name this chat")
            request = call(caller.chat, caller.format, [asked], TITLE)
            assert (MAIN in sent(request), "answer 0" in sent(request)) == (False, False)
            caller.chat.record(request, response(caller.format, Said("assistant", "Pots")))

    title("before")
    request = call(caller.chat, caller.format, history[:1], MAIN)
    title("during")
    caller.chat.record(request, response(caller.format, history[1]))
    title("after")
    caller.chat.work.constrain("glaze", "celadon")
    body = caller.ask(history[:3], MAIN)
    assert all(text in body for text in (MAIN, "celadon", "question 0.", "answer 0."))
    assert not any(text in body for text in (TITLE, "Pots", "Name this chat"))
    assert caller.count("assistant") == 2
