import pytest

from support.talk import FORMATS, ask, calling, completion, contents


def talk(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]


def kinds(events):
    return [event.kind for event in events]


@pytest.fixture
def chat(store):
    chat = store.session("s")
    chat.sync([{"role": "system", "content": "Rules"}, *talk("a", "b", "c", "d")])
    return chat


def test_only_what_is_new_is_appended(chat):
    assert chat.sync(talk("a", "b", "c", "d")) == []
    assert kinds(chat.sync(talk("a", "b", "c", "d", "e"))) == ["user"]


def test_a_list_trimmed_at_the_front_is_not_an_edit(chat):
    assert kinds(chat.sync(talk("c", "d", "e"))) == ["user"]
    assert contents(ask(chat)) == ["Rules", *"abcde"]


def test_a_changed_system_prompt_is_not_an_edit(chat):
    events = chat.sync([{"role": "system", "content": "New"}, *talk(*"abcde")])
    assert kinds(events) == ["instructions", "user"]
    assert contents(ask(chat)) == ["New", *"abcde"]


@pytest.mark.parametrize(
    ("given", "after"),
    [("abX", "abX"), ("abc", "abc"), ("X", "X"), ("Xbcde", "Xbcde"), ("cX", "abcX")],
)
def test_an_edit_rewinds_to_where_it_was_made(chat, given, after):
    assert kinds(chat.sync(talk(*given)))[0] == "rewind"
    assert contents(ask(chat)) == ["Rules", *after]


def test_repeated_messages_are_not_mistaken_for_old_ones(store):
    chat, said = store.session("r"), []
    for n in range(41):
        said.append(("again", "ok")[n % 2])
        assert len(chat.sync(talk(*said))) == 1


def test_a_trimmed_list_of_repeating_steps_is_not_an_edit(store):
    chat, own = store.session("r"), [{"role": "user", "content": "Wait for the job"}]
    for n in range(20):
        assert len(chat.sync(own[-4:])) == 1
        chat.record(ask(chat), completion(calling(f"c{n}")))
        own += [calling(f"c{n}"), {"role": "tool", "tool_call_id": f"c{n}", "content": "pending"}]
    assert "rewind" not in kinds(chat.events())


def test_dropped_optional_fields_are_not_an_edit(chat):
    chat.user("e")
    message = {**calling("x", b=1, a=2), "refusal": None, "reasoning_content": "Hmm"}
    chat.record(ask(chat), completion(message))
    own = [*talk(*"abcde"), calling("x", a=2, b=1, text="")]
    result = {"role": "tool", "tool_call_id": "x", "content": [{"type": "text", "text": "ok"}]}
    assert kinds(chat.sync([*own, result])) == ["tool_result"]


def test_what_was_excluded_or_corrected_stays_so_whatever_the_list_holds(chat):
    a, b = chat.timeline()[:2]
    chat.correct(a, "A")
    chat.exclude(b)
    assert kinds(chat.sync(talk(*"abcde"))) == ["user"]
    assert chat.sync([*talk("A"), *talk(*"cde")]) == []
    assert contents(ask(chat)) == ["Rules", *"Acde"]


@pytest.mark.parametrize("format", FORMATS)
def test_the_transcript_in_any_format_is_the_same_conversation(chat, format):
    chat.user("e")
    chat.add([calling("x", "y", text="Looking", q=1)])
    chat.tool_result("x", "plain words")
    chat.tool_result("y", {"n": 1})
    chat.assistant("f")
    assert chat.sync(chat.transcript(format), format=format) == []


def test_an_edit_does_not_bring_back_what_was_taken_out_after_it(chat):
    _, _, c, d = chat.timeline()
    chat.exclude(c)
    chat.correct(d, "D")
    chat.sync(talk(*"aXcd"))
    assert contents(ask(chat)) == ["Rules", *"aXD"]


def test_an_edit_leaves_the_instructions_in_force(chat):
    chat.instruct("New rules")
    chat.sync(talk(*"abX"))
    assert contents(ask(chat)) == ["New rules", *"abX"]


def test_an_excluded_system_prompt_stays_out(chat):
    chat.exclude(1)
    assert chat.sync([{"role": "system", "content": "Rules"}, *talk(*"abcd")]) == []


def test_a_later_system_message_at_the_front_of_a_trimmed_list_is_not_the_prompt(chat):
    note = {"role": "system", "content": "Note"}
    chat.sync([*talk(*"abcd"), note, *talk("e")])
    assert kinds(chat.sync([note, *talk("e", "f")])) == ["assistant"]


def test_a_result_finds_its_call_under_another_id(chat):
    chat.user("e")
    chat.record(ask(chat), completion(calling("theirs")))
    result = {"role": "tool", "tool_call_id": "mine", "content": "found"}
    chat.sync([*talk(*"abcde"), calling("mine"), result])
    assert contents(ask(chat))[-1] == "found"


def test_changed_indentation_is_an_edit(chat):
    chat.sync(talk(*"abcd", "if x:\n  a()\n  b()"))
    assert kinds(chat.sync(talk(*"abcd", "if x:\n  a()\nb()"))) == ["rewind", "user"]
