import gzip
import json
from pathlib import Path

import pytest

import turnstate
from turnstate._transcripts import files

MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Café in 東京?\u2028🙂"},
    {"role": "assistant", "content": "Yes."},
]
ARRAY = json.dumps(MESSAGES, indent=2, ensure_ascii=False)
LINES = "".join(json.dumps(message, ensure_ascii=False) + "\n" for message in MESSAGES)
RUN = json.dumps({"id": "a", "messages": MESSAGES})
USER = '{"role": "user", "content": "hi"}'

SAVED = {
    "array": ARRAY.encode(),
    "request body": json.dumps({"model": "m", "messages": MESSAGES}).encode(),
    "lines": LINES.encode(),
    "indented values": "\n".join(json.dumps(m, indent=1) for m in MESSAGES).encode(),
    "blank lines": ("\n \n" + LINES.replace("\n", "\n\t\n")).encode(),
    "crlf": ARRAY.replace("\n", "\r\n").encode(),
    "cr": LINES.replace("\n", "\r").encode(),
    "bom": LINES.encode("utf-8-sig"),
    "a bom on each line": b"".join(line.encode("utf-8-sig") + b"\n" for line in LINES.split("\n")),
    "utf-16": LINES.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-le": ARRAY.encode("utf-16-le"),
    "utf-16-be": ARRAY.encode("utf-16-be"),
    "utf-32": ARRAY.encode("utf-32"),
    "gzip": gzip.compress(LINES.encode()),
    "gzip of utf-16": gzip.compress(ARRAY.encode("utf-16")),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_transcript_reads_the_same_however_it_was_saved(cli, way):
    Path("talk.txt").write_bytes(SAVED[way])
    cli.text("import", "s.db", "talk.txt", "-", input=SAVED[way])
    for session in ("talk", "stdin"):
        assert cli.json("export", "s.db", session)["messages"] == MESSAGES


@pytest.mark.parametrize(
    ("values", "names"),
    [
        ([{"id": "a", "messages": MESSAGES}, {"id": 0, "messages": MESSAGES}], ["a", "0"]),
        ([[{"id": "a", "messages": MESSAGES}, {"messages": MESSAGES}]], ["a", "runs-2"]),
        ([MESSAGES, MESSAGES], ["runs-1", "runs-2"]),
        ([[MESSAGES, MESSAGES]], ["runs-1", "runs-2"]),
        ([{"type": "trace", "input": "a task", "messages": MESSAGES}], ["runs"]),
    ],
)
def test_each_run_becomes_a_session(cli, values, names):
    imported = cli.json("import", "s.db", cli.save("runs.jsonl", *values))
    assert [(row["session"], row["events"]) for row in imported] == [(name, 3) for name in names]


@pytest.mark.parametrize(
    ("format", "body"),
    [
        ("anthropic", {"system": "Be brief.", "messages": MESSAGES[1:2]}),
        ("openai-responses", {"instructions": "Be brief.", "input": MESSAGES[1]["content"]}),
        ("gemini", {"systemInstruction": "Be brief.", "contents": MESSAGES[1]["content"]}),
    ],
)
def test_the_format_is_detected_and_the_system_prompt_kept(cli, format, body):
    assert cli.json("import", "s.db", cli.save("a.json", body))[0]["format"] == format
    assert cli.json("export", "s.db", "a", "--format", "openai-chat")["messages"] == MESSAGES[:2]


BAD = {
    "empty": (" \n", "bad.json: it is empty"),
    "no messages": ("[]", "line 1: there are no messages"),
    "an empty run": (f'{RUN}\n{{"messages": []}}', "line 2: there are no messages"),
    "cut line": (f"{USER}\n{USER[:-1]}\n{USER}\n", "line 2: the JSON that starts here is cut"),
    "cut string": (f"{USER}\n{USER[:-3]}\n{USER}\n", "line 2, column 31: not valid JSON (the line"),
    "cut file": (f"[\n{USER},\n", "line 1: the JSON that starts here is cut short"),
    "prose": (f"{USER}\r\n\r\nhello\r\n", "line 3, column 1: not valid JSON (expecting value"),
    "role": (ARRAY.replace('"assistant"', '"bot"'), "line 10: messages[2] (openai-chat): the role"),
    "role in a body": (f'{{"a": [1],\n"messages": [\n{USER},\n{{"role": 3}}]}}', "line 4: mess"),
    "a number": (f"{USER}\n7\n", "line 2: messages[1]"),
    "something else": ('\n{"name": "x"}', "line 2: expected a message"),
    "mixed": (f"{USER}\n{RUN}\n", "line 2: a whole run follows single messages"),
    "id": (RUN.replace('"a"', "[1]"), "line 1: a run's id must be"),
    "nan": (f'{USER}\n{{"role": "user", "content": NaN}}', "line 2: the run['messages'][1]"),
    "digits": ("9" * 5000, "line 1: a number has too many digits"),
    "deep": ("[" * 100_000, "line 1: the JSON is nested more than 100 levels deep"),
    "latin-1": (f"{USER}\n".encode() + '"é"'.encode("latin-1"), "line 2: byte 0xe9 is not UTF-8"),
    "cut gzip": (SAVED["gzip"][:-12], "the gzip data is damaged or cut short"),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_file_is_named_with_its_line_and_nothing_is_imported(cli, fault):
    content, expected = BAD[fault]
    Path("bad.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    error = cli.error("import", "s.db", cli.save("good.json", MESSAGES), "bad.json")
    assert error.startswith("Error: bad.json")
    assert expected in error
    assert not Path("s.db").exists()


def test_a_missing_file_is_named(cli):
    assert "nowhere.json: cannot be read" in cli.error("import", "s.db", "nowhere.json")


def test_the_size_limit_holds_after_decompression(cli, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    packed = gzip.compress(b" " * 2**20 + ARRAY.encode())
    assert "holds more than 1 MiB" in cli.error("import", "s.db", "-", input=packed)


def test_runs_with_one_id_are_numbered_and_a_copy_is_taken_once(cli):
    runs = [
        {"id": "a", "messages": [*MESSAGES[:2], {"role": "assistant", "content": text}]}
        for text in "xyxz"
    ]
    file = cli.save("runs.jsonl", *runs)
    for new in (True, False):
        rows = cli.json("import", "s.db", file)
        assert [(row["session"], row["new"]) for row in rows] == [
            (name, new) for name in ("a", "a~2", "a~3")
        ]
    assert cli.json("export", "s.db", "a~2")["messages"] == runs[1]["messages"]
    compared = cli.json("compare", file, "--budget=4000", "--store=c.db")
    assert [run["id"] for run in compared["runs"]] == ["a", "a~2", "a~3"]


@pytest.mark.parametrize("stored", [2, 3])
def test_a_trajectory_that_the_first_release_imported_is_recognised(cli, stored):
    noted = [{**message, "extra": {"timestamp": 5}} for message in MESSAGES]
    body = {"messages": noted[:stored], "trajectory_format": "mini-swe-agent-1"}
    with turnstate.open("s.db") as store:  # This is all that its `import` did.
        store.session("t").add(body, format="openai-chat", key="turnstate-import")
    file = cli.save("t.json", body | {"messages": [*noted, {"role": "exit"}]})
    assert [cli.json("import", "s.db", file)[0]["added"] for _ in range(2)] == [3 - stored, 0]
    other = [*noted[:1], {"role": "user", "content": "Something else."}, *noted[2:]]
    assert "other content" in cli.error(
        "import", "s.db", cli.save(file, body | {"messages": other})
    )
