import base64
import json

import pytest
from click.testing import CliRunner

import turnstate
from support.speakers import PNG, PNG_URL
from turnstate._cli import main

TEXT = "\n".join(f"\tline {n}" for n in range(900))


@pytest.fixture
def recall(tmp_path):
    path = str(tmp_path / "chats.db")
    with turnstate.open(path) as store:
        chat = store.session("s", turnstate.Recipe(budget=4_000))
        chat.assistant(TEXT)
        image = {"type": "image_url", "image_url": {"url": PNG_URL}}
        chat.user([{"type": "text", "text": "\x1b[2Jred"}, image])
        chat.exclude(chat.user("Secret."))
    return lambda *words: CliRunner().invoke(main, ["recall", path, "s", *map(str, words)])


def test_pages_add_up_to_the_message(recall):
    text, offset = "", 0
    while offset is not None:
        page = json.loads(recall("#2", "--offset", offset, "--json").stdout)
        text, offset = text + page["text"], page["next_offset"]
    assert text == TEXT
    printed, end = recall(2).stdout, json.loads(recall(2, "--json").stdout)["next_offset"]
    assert printed.startswith(TEXT[:end])
    assert printed.endswith(f"--offset {end}]\n")


def test_images_are_written_only_where_asked(recall, tmp_path):
    printed = recall(3).stdout
    assert printed.startswith("\\u001b[2Jred\n[attachment 1 of #3")
    assert "--save-media" in printed
    file = tmp_path / "out" / "3-1.png"
    assert str(file) in recall(3, "--save-media", file.parent).stdout
    assert file.read_bytes() == base64.b64decode(PNG)
    file.write_text("mine")
    assert "already exists" in recall(3, "--save-media", file.parent).stderr
    assert file.read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ([99], "no event 99"),
        (["x"], "not a handle"),
        ([4], "excluded"),
        ([1], "not a message"),
        ([2, "--offset", 10**6], "past the end"),
    ],
)
def test_errors(recall, words, error):
    result = recall(*words)
    assert result.exit_code == 1
    assert error in result.stderr
