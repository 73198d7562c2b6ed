import json

import pytest

from turnstate._formats import FORMATS

CALL = {"name": "find", "arguments": json.dumps({"email": "josé@example.com"})}
RUN = [
    {"role": "system", "content": "Escalate to desk@example.com."},
    {"role": "user", "content": "I am José@example.com, card 4111 1111 1111 1111."},
    {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": CALL}]},
    {"role": "tool", "tool_call_id": "c1", "content": '{"card": "4111111111111111"}'},
    {"role": "assistant", "content": "Found it."},
    {"role": "user", "content": "Thanks."},
    {"role": "assistant", "content": "We are on +27 82 490 1693."},
]
EXPOSURE = {
    "card": {"values": 1, "mentions": 2, "sent": 3 + 2},
    "email": {"values": 2, "mentions": 3, "sent": 3 + 3 + 2},
    "phone": {"values": 1, "mentions": 1, "sent": 0},
}


@pytest.mark.parametrize("format", FORMATS)
def test_a_mention_is_sent_by_every_later_call_in_any_format(cli, format):
    cli.text("import", "s.db", cli.save("run.json", RUN))
    cli.text("export", "s.db", "run", "--format", format, "-o", "as.json")
    assert cli.json("compare", "as.json", "--budget", 9_000)["exposure"] == EXPOSURE


def test_a_value_in_two_runs_is_one_value(cli):
    result = cli.json("compare", cli.save("runs.jsonl", RUN, RUN), "--budget", 9_000)
    assert result["exposure"]["card"] == {"values": 1, "mentions": 4, "sent": 10}
    assert [run["exposure"] for run in result["runs"]] == [EXPOSURE, EXPOSURE]


def test_counts_are_printed_and_values_never(cli):
    arguments = ("compare", cli.save("run.json", RUN), "--budget", 9_000)
    table = cli.text(*arguments)
    assert ["email", "2", "3", "8"] in [line.split() for line in table.splitlines()]
    for value in ("example.com", "4111", "1693"):
        assert value not in table + cli.text(*arguments, "--json")


def test_a_transcript_with_none_says_so(cli):
    file = cli.save("run.json", [RUN[5], RUN[4]])
    assert cli.json("compare", file, "--budget", 9_000)["exposure"] == {}
    assert "found no personal data" in cli.text("compare", file, "--budget", 9_000)
