import pytest

from support.talk import ask

READ = {
    "type": "video_read_call",
    "id": "v",
    "call_id": "c",
    "status": "completed",
    "video_id": "a",
}


@pytest.mark.parametrize("execution", ["client", "server"])
def test_only_a_video_read_for_the_client_is_offered_and_answered(store, execution):
    chat, call = store.session("s"), READ | {"execution": execution}
    chat.user("What is in the film?")
    chat.record(ask(chat, "openai-responses"), {"status": "completed", "output": [call]})
    offered = [(c.name, c.arguments) for c in chat.pending_calls()]
    assert offered == [("video_read", {"video_id": "a"})] * (execution == "client")
    if offered:
        chat.tool_result("c", "It could not be read.")
        assert ask(chat, "openai-responses").body["input"][1:] == [
            call,
            {
                "type": "video_read_call_output",
                "call_id": "c",
                "output": "It could not be read.",
                "execution": "client",
                "status": "completed",
            },
        ]
