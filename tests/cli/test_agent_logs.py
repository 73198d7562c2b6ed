import json
from pathlib import Path

import pytest

import turnstate
from support.shared import shared
from turnstate._transcripts.reading import iter_runs, read_runs

USAGE = {"input_tokens": 5, "cache_read_input_tokens": 90, "output_tokens": 7}


def entry(uuid, parent, role, content, reply=None, **more):
    message = {"role": role, "content": content}
    if reply:
        message |= {"id": reply, "model": "claude-x", "usage": USAGE}
    time = f"2026-01-01T00:00:{uuid:02}Z"
    links = {"uuid": str(uuid), "parentUuid": parent and str(parent), "sessionId": "s"}
    return {"type": role, "message": message, "timestamp": time, **links, **more}


def use(id):
    return [{"type": "tool_use", "id": id, "name": "ls", "input": {}}]


def result(id):
    return [{"type": "tool_result", "tool_use_id": id, "content": "a.txt"}]


LOG = [
    entry(1, None, "user", "List the files."),
    entry(2, 1, "assistant", use("t1"), "m1"),
    entry(3, 2, "user", result("t1")),
    entry(4, 2, "assistant", use("t2"), "m1"),
    entry(5, 4, "user", result("t2")),
    entry(6, 5, "assistant", "One file.", "m2"),
    entry(7, 6, "user", "Delete it."),
    entry(8, 7, "assistant", "Gone.", "m3"),
]


def save(name, entries, tail=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(json.dumps(each) + "\n" for each in entries) + tail)
    return str(name)


def test_a_log_imported_after_every_line_ends_as_one_imported_once(cli):
    for length in range(1, len(LOG) + 1):
        cli.text("import", "grown.db", save("s.jsonl", LOG[:length]))
    cli.text("import", "once.db", "s.jsonl")
    assert cli.json("export", "grown.db", "s") == cli.json("export", "once.db", "s")
    assert cli.json("import", "grown.db", "s.jsonl")[0]["added"] == 0
    with turnstate.open("once.db") as store:
        events = store.session("s").events()
    replies = [event for event in events if event.kind == "assistant"]
    assert [(r.time.second, r.usage.input, r.data["model"]) for r in replies] == [
        (second, 95, "claude-x") for second in (2, 6, 8)
    ]
    save("s.jsonl", [LOG[0], entry(2, 1, "assistant", "No.", "m9")])
    assert "other content" in cli.error("import", "once.db", "s.jsonl")


def test_a_rewind_and_a_summary_each_start_a_run_and_no_call_is_billed_twice(cli, tmp_path):
    more = [
        entry(9, 6, "user", "Keep it."),
        entry(10, 9, "assistant", "Kept.", "m4"),
        {"type": "system", "subtype": "compact_boundary", "uuid": "11", "parentUuid": None},
        entry(12, 11, "user", "So far: one file.", isCompactSummary=True),
        entry(13, 12, "assistant", "Noted.", "m5"),
    ]
    runs = read_runs([save(tmp_path / "s.jsonl", LOG + more)])
    assert [(run.id, run.continues, run.inherited, len(run.history)) for run in runs] == [
        ("s", None, 0, 6),
        ("s-2", "s", 4, 6),
        ("s-3", "s-2", 0, 2),
    ]
    assert sum(call.usage is not None for run in runs for call in run.calls) == 5
    assert cli.json("compare", tmp_path / "s.jsonl")["calls"] == 5
    command = "compare", tmp_path, "--history=9000", "--requests", tmp_path / "s.jsonl"
    assert "would overwrite a file in" in cli.error(*command)


def test_token_counts_that_were_saved_as_text_are_read(tmp_path):
    reply = entry(2, 1, "assistant", "Hello.", "m1")
    reply["message"]["usage"] = {key: str(count) for key, count in USAGE.items()}
    (run,) = read_runs([save(tmp_path / "s.jsonl", [entry(1, None, "user", "Hi."), reply])])
    assert [(call.usage.input, call.usage.output) for call in run.calls] == [(95, 7)]


def test_a_folder_gives_each_sub_agent_once_and_lists_what_it_skips(cli):
    own = [{**each, "isSidechain": True, "agentId": "a"} for each in LOG[6:]]
    data = [{"type": "agent_progress", "agentId": "a", "message": each} for each in LOG[6:]]
    save("p/s.jsonl", LOG + [{"type": "progress", "data": each} for each in data])
    assert [run.id for run in read_runs(["p"])] == ["s", "s/a"]
    save("p/s/subagents/agent-a.jsonl", own)
    save("p/other.json", [{"name": "x"}])
    skipped = []
    runs = list(iter_runs(["p"], skipped=skipped))
    assert [(run.id, run.parent) for run in runs] == [("s", None), ("s/a", "s")]
    assert [Path(skip.file).name for skip in skipped] == ["other.json"]
    Path("p/other.json").unlink()
    cli.text("import", "s.db", "p", "--prefix", "x-")
    assert sorted(cli.json("erase", "s.db", "--session", "x-s")["sessions"]) == ["x-s", "x-s/a"]


@pytest.mark.parametrize("tail", [b'{"type": "us', '{"type": "é'.encode()[:-1]])
def test_a_half_written_last_line_is_left_out(tmp_path, tail):
    file, skipped = Path(save(tmp_path / "s.jsonl", LOG)), []
    file.write_bytes(file.read_bytes() + tail)
    (run,) = iter_runs([str(file)], skipped=skipped)
    assert len(run.calls) == 3
    assert "line 9: the last line is only half written" in skipped[0].reason


def test_codex(tmp_path):
    counts = {"input_tokens": 50, "cached_input_tokens": 40, "output_tokens": 3}
    entries = [
        ("session_meta", {"id": "c", "parent_thread_id": "p", "instructions": "Be brief."}),
        ("turn_context", {"model": "gpt-x"}),
        ("response_item", {"type": "message", "role": "user", "content": "Hello."}),
        ("response_item", {"type": "reasoning", "summary": []}),
        ("response_item", {"type": "message", "role": "assistant", "content": "Hi."}),
        ("event_msg", {"type": "token_count", "info": {"last_token_usage": counts}}),
        ("compacted", {"message": "They said hello."}),
        ("response_item", {"type": "message", "role": "user", "content": "Again."}),
    ]
    file = save(tmp_path / "r.jsonl", [{"type": k, "payload": p} for k, p in entries])
    first, second = read_runs([file])
    (call,) = first.calls
    assert (first.id, first.parent, first.body["instructions"]) == ("c", "p", "Be brief.")
    assert (call.model, call.usage.input, call.usage.cache_read) == ("gpt-x", 50, 40)
    assert [item["content"] for item in second.history] == ["They said hello.", "Again."]


def test_opencode(tmp_path):
    counts = {"input": 2, "output": 3, "reasoning": 1, "cache": {"read": 10, "write": 4}}
    state = {"status": "error", "input": {}, "error": "Denied.", "time": {"end": 9000}}
    reply = {"role": "assistant", "modelID": "m", "tokens": counts, "time": {"created": 7000}}
    messages = [
        {"info": {"role": "user"}, "parts": [{"type": "text", "text": "List."}]},
        {"info": reply, "parts": [{"type": "tool", "tool": "ls", "callID": "t", "state": state}]},
    ]
    export = {"info": {"id": "o", "title": "Files"}, "messages": messages}
    (run,) = read_runs([save(tmp_path / "o.json", [export])])
    assert (run.title, run.times, run.history[-1]["content"]) == ("Files", [None, 7, 9], "Denied.")
    assert (run.calls[0].usage.input, run.calls[0].usage.output) == (16, 4)


@pytest.mark.parametrize(
    ("value", "looks"),
    [
        ({"instruction": "Add.", "input": "1 1", "output": "2"}, "Alpaca"),
        ({"type": "click", "x": 1}, "'x'"),
        ({"input": "1 1", "label": 2}, "'label'"),
        ({"role": "user", "utterance": "Hi."}, "'utterance'"),
    ],
)
def test_another_kind_of_file_is_named_and_refused(cli, value, looks):
    error = cli.error("import", "s.db", save("f.jsonl", [value, value]))
    assert looks in error
    assert "a Claude Code log" in error
    assert not Path("s.db").exists()


@pytest.mark.parametrize(
    ("name", "own", "delegated"), [("0240bd7a", 87, 26), ("15b634ab", 121, 0), ("43b2bd6e", 227, 0)]
)
def test_recorded_logs_have_a_call_for_each_reply_id(name, own, delegated):
    file = shared(f"data/logs/claude-code/{name}.jsonl.gz")
    runs = read_runs([str(file)])
    assert sum(len(run.calls) for run in runs if not run.parent) == own
    assert sum(len(run.calls) for run in runs if run.parent) == delegated


def test_a_sub_agent_goes_with_the_parent_beside_it_when_ids_repeat(cli):
    for folder in "pq":
        log = json.loads(json.dumps(LOG).replace("Gone.", f"Gone from {folder}."))
        save(f"{folder}/s.jsonl", log)
        own = [{**each, "isSidechain": True, "agentId": "a"} for each in log[6:]]
        save(f"{folder}/s/subagents/agent-a.jsonl", own)
    cli.text("import", "s.db", "p", "q")
    assert sorted(cli.json("erase", "s.db", "--session", "s~2")["sessions"]) == ["s/a~2", "s~2"]
