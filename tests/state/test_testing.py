import pytest
from pydantic import BaseModel

from support.talk import FORMATS
from support.validity import problems
from turnstate import testing


class Case(BaseModel):
    order: str | None = None
    count: int = 0
    risk: str = "ordinary"


@pytest.mark.parametrize("format", FORMATS)
def test_a_script_is_played_in_each_format(format):
    model = testing.ScriptedModel(
        testing.Say("Looking.", calls=[("find", {"q": 1}), ("find", {"q": 2})]),
        lambda request: f"Found by {request.model}.",
        testing.patch("2 chairs in order B-2", order="B-2", count=2),
        TimeoutError("slow"),
    )
    with testing.session(Case(order="A-1", risk="fraud"), hidden=["risk"], update=True) as chat:
        chat.user('I have 2 chairs in order B-2, "urgent"')
        assert testing.last_move(chat) is None
        reply = chat.respond(model, format, model="m", move="look")
        assert (reply.text, testing.last_move(chat)) == ("Looking.", "look")
        assert [call.arguments for call in reply.calls] == [{"q": 1}, {"q": 2}]
        for call in reply.calls:
            chat.tool_result(call.id, "ok")
        assert chat.respond(model, format, model="m").text == "Found by m."
        assert problems(format, model.requests[1].body) == []
        text = testing.text_of(model.requests[0])
        assert ('"urgent"' in text, "A-1" in text, "fraud" in text) == (True, True, False)
        chat.maintain(model)
        assert chat.state(Case).get() == Case(order="B-2", count=2, risk="fraud")
        with pytest.raises(TimeoutError):
            chat.respond(model, format, model="m")


def test_a_script_that_runs_out_fails_the_test_even_in_maintain():
    with testing.session(Case(), update=True) as chat:
        chat.user("Hello")
        with pytest.raises(BaseException, match="no line for call 1"):
            chat.maintain(testing.ScriptedModel())
