"""Data exports, data sets and trajectories, zipped or not. The files are made up."""

import json
import struct
import zipfile

import pytest

from turnstate import InvalidInput, Usage
from turnstate._formats import split
from turnstate._transcripts import archives
from turnstate._transcripts.reading import iter_runs, read_runs

TURN = [("user", "Where?"), ("assistant", ""), ("tool", "Lyon"), ("assistant", "In Lyon.")]


@pytest.fixture
def read(tmp_path):
    def read(value):
        (tmp_path / "log.json").write_text(json.dumps(value))
        return read_runs([str(tmp_path / "log.json")])

    return read


def said(run):
    return [(message.role, message.text) for message in split(run.format, run.body)]


def chatgpt(id="c1"):
    def entry(parent, role, text, time, **more):
        message = {"author": {"role": role}, "content": {"content_type": "text", "parts": [text]}}
        about = {"create_time": time, "metadata": {"model_slug": "gpt-5"}}
        return {"parent": parent, "message": message | about | more}

    mapping = {
        "root": {"parent": None, "message": None},
        "s": entry("root", "system", "", None),
        "u": entry("s", "user", "Where?", 10),
        "call": entry("u", "assistant", "find()", 11, recipient="web.run"),
        "result": entry("call", "tool", "Lyon", 12),
        "a": entry("result", "assistant", "In Lyon.", 13),
        "other": entry("u", "assistant", "No idea.", 14),
    }
    return {"conversation_id": id, "title": "Table", "current_node": "a", "mapping": mapping}


def test_chatgpt_follows_the_branch_on_screen(read):
    [run] = read([chatgpt()])
    assert (said(run), run.id, run.title, run.model) == (TURN, "c1", "Table", "gpt-5")
    assert run.times == [10, 11, 12, 13]
    [run] = read({**chatgpt(), "current_node": None})
    assert said(run) == [TURN[0], ("assistant", "No idea.")]


def test_a_tree_with_a_loop_is_refused(read):
    looped = chatgpt()
    looped["mapping"]["u"]["parent"] = "a"
    with pytest.raises(InvalidInput, match="its own ancestor"):
        read([looped])


def test_claude_follows_the_newest_branch_and_splits_a_turn(read):
    def message(id, parent, sender, second, **more):
        time = f"1970-01-01T00:00:{second}Z"
        return dict(uuid=id, parent_message_uuid=parent, sender=sender, created_at=time, **more)

    turn = [
        {"type": "tool_use", "name": "find", "input": {}},
        {"type": "tool_result", "content": [{"type": "text", "text": "Lyon"}]},
        {"type": "text", "text": "In Lyon."},
    ]
    messages = [
        message("u", "none", "human", 10, text="Where?"),
        message("old", "u", "assistant", 11, text="No idea."),
        message("a", "u", "assistant", 12, text="", content=turn),
    ]
    record = {"uuid": "c", "name": "Table", "chat_messages": messages}
    [run] = read([{"uuid": "empty", "chat_messages": []}, record])
    assert (said(run), run.title, run.times) == (TURN, "Table", [10, 12, 12, 12])
    [run] = read({**record, "current_leaf_message_uuid": "old"})
    assert said(run) == [TURN[0], ("assistant", "No idea.")]


def test_sharegpt(read):
    call = '{"name": "find", "arguments": {}}'
    turns = {"human": "Where?", "function_call": call, "observation": "Lyon", "gpt": "In Lyon."}
    record = {"conversations": [{"from": k, "value": v} for k, v in turns.items()]}
    first, second = read([record, {**record, "id": 7, "tools": '[{"name": "find"}]'}])
    assert (said(first), first.id, second.id) == (TURN, "log-1", "7")
    assert second.tools == [{"type": "function", "function": {"name": "find"}}]
    with pytest.raises(InvalidInput, match="'narrator' is missing or unknown"):
        read({"conversations": [{"from": "narrator", "value": "Once"}]})


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_mini_swe_agent(read, api):
    function = {"name": "bash", "arguments": "{}"}
    if api == "chat":
        usage = {"prompt_tokens": 9, "completion_tokens": 2}
        reply = {
            "role": "assistant",
            "tool_calls": [{"id": "c", "type": "function", "function": function}],
            "extra": {"timestamp": 5, "response": {"model": "m", "usage": usage}},
        }
        result = {"role": "tool", "tool_call_id": "c", "content": "Lyon"}
    else:
        reply = {
            "object": "response",
            "model": "m",
            "output": [{"type": "function_call", "call_id": "c", **function}],
            "usage": {"input_tokens": 9, "output_tokens": 2},
            "extra": {"timestamp": 5},
        }
        result = {"type": "function_call_output", "call_id": "c", "output": "Lyon"}
    noted = {**result, "extra": {"raw_output": "Lyon"}}
    messages = [{"role": "user", "content": "Where?"}, reply, noted, {"role": "exit"}]
    [run] = read({"messages": messages, "trajectory_format": "mini-swe-agent-1.1"})
    assert (said(run), run.history[-1]) == (TURN[:3], result)
    assert [(c.model, c.time, c.usage) for c in run.calls] == [("m", 5, Usage(input=9, output=2))]


@pytest.fixture
def export(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for n in range(2):
            archive.writestr(f"data/conversations-00{n}.json", json.dumps([chatgpt(f"c{n}")]))
        archive.writestr("data/feedback.json", '[{"role": "user", "content": "Good"}]')
    return tmp_path / "export.zip"


def test_only_the_conversations_of_a_zipped_export_are_read(export):
    assert [(run.id, said(run)) for run in read_runs([str(export)])] == [("c0", TURN), ("c1", TURN)]


def test_an_archive_over_the_limit_is_refused(export, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED", 1000)
    with pytest.raises(InvalidInput, match="unpack to more than"):
        read_runs([str(export)])


def test_a_file_that_is_larger_than_it_declares_is_stopped(export):
    data = bytearray(export.read_bytes())
    struct.pack_into("<I", data, data.index(b"PK\x01\x02") + 24, 10)
    export.write_bytes(data)
    skipped = []
    assert [run.id for run in iter_runs([str(export)], skipped=skipped)] == ["c1"]
    assert "conversations-000.json: the zip data is damaged" in skipped[0].reason


def test_a_download_that_was_cut_short_is_named(export):
    export.with_name("cut.zip").write_bytes(export.read_bytes()[:200])
    with pytest.raises(InvalidInput, match=r"cut\.zip: the zip data is damaged or cut short"):
        read_runs([str(export.with_name("cut.zip"))])
    assert len(read_runs([str(export.parent)])) == 2
