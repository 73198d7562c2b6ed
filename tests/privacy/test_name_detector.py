import json
import shutil
import sqlite3
import sys
from pathlib import Path

import numpy
import pytest
from onnx import TensorProto, helper, numpy_helper, save
from safetensors.numpy import load_file
from tokenizers import Tokenizer

import turnstate
from turnstate._models import bert
from turnstate._models.loading import ModelFiles, run, runtime
from turnstate._privacy.masking import PLACEHOLDER
from turnstate._session.messages.caller_list import Raw
from turnstate._session.messages.recalling import STAND_IN
from turnstate._session.requests.exchange import Submission, exchange

MODEL = "dslim/distilbert-NER"
FILLER = "The parcel was left at the depot, and nobody came to collect it. "


@pytest.fixture(scope="module")
def detector():
    try:
        return turnstate.NameDetector()
    except turnstate.NotFound as error:
        pytest.skip(f"the model hub is out of reach: {error}")


@pytest.fixture
def chat(detector, tmp_path):
    with turnstate.open(tmp_path / "s.db", vault_key="a key of some length") as store:
        yield store.session("s", turnstate.Recipe(mask=turnstate.Mask(detector=detector)))


@pytest.fixture
def readings(detector, chat, tmp_path, monkeypatch):
    """For each run of the model, what it read and whether the database was locked."""
    seen, chances = [], detector._tagger.chances
    other = sqlite3.connect(tmp_path / "s.db", timeout=0, isolation_level=None)

    def watched(words):
        try:
            other.executescript("BEGIN IMMEDIATE; ROLLBACK")
            seen.append((" ".join(words), False))
        except sqlite3.OperationalError:
            seen.append((" ".join(words), True))
        return chances(words)

    detector._answers.clear()
    monkeypatch.setattr(detector._tagger, "chances", watched)
    yield seen
    other.close()


def names(detector, text):
    return [text[start:end] for start, end, _ in detector(text)]


def test_a_name_is_neither_logged_nor_sent_and_comes_back_from_the_vault(chat, tmp_path):
    text = "Hello, I am Priya Raghunathan. Write to priya@example.com."
    said = chat.user(text)
    first, last, email = PLACEHOLDER.findall(said.text)
    assert said.text == f"Hello, I am {first} {last}. Write to {email}."
    assert (first[:8], email[:7]) == ("[PERSON_", "[EMAIL_")
    assert chat.assistant("Thank you, Priya.").text == f"Thank you, {first}."
    assert chat.unmask(said.text) == text
    assert "Priya" not in json.dumps(chat.request("openai-chat", model="m").body)
    assert not any(b"Raghunathan" in file.read_bytes() for file in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask Krisztina Szöllősy about it.", ["Krisztina", "Szöllősy"]),
        ("Ask Rene\u0301e Dubois about it.", ["Rene\u0301e", "Dubois"]),
        ("It is Mary-Jane O'Brien's order.", ["Mary-Jane", "O'Brien"]),
        ("\U0001f600 \ud800 Signed, John F. Miller", ["John", "Miller"]),
        ("The flight from Paris to Boston was sold by Lufthansa.", []),
        ("Write to John.Miller@example.com about john_miller_42.", []),
        ('return fmt.Errorf("no agentName in %w", ClaudeHookMatcher)', []),
        ("Ask Fiona McDonald about it.", ["Fiona", "McDonald"]),
        ("hi, my name is john smith", ["john", "smith"]),
        ("JOHN SMITH", ["JOHN", "SMITH"]),
        ("Hi, this is Omar", ["Omar"]),
        ("args", []),
        ("", []),
    ],
)
def test_whole_words_are_found(detector, text, expected):
    assert names(detector, text) == expected


@pytest.mark.parametrize("before", [79, 99, 250])
def test_a_name_is_found_anywhere_in_a_long_text(detector, before):
    lead = " ".join(((FILLER.replace(",", "").replace(".", " .")) * 30).split()[: before - 2])
    assert names(detector, f"{lead} . Then Thomas Okafor rang. {FILLER}") == ["Thomas", "Okafor"]


def test_ids_and_words_of_many_pieces_do_not_hide_a_name(detector):
    text = "My name is Thomas Okafor. " + "The qzxjvkwqzxjvkwqzxjvkwqzxjvkw is late. " * 20
    assert names(detector, text)[:2] == ["Thomas", "Okafor"]
    assert names(detector, "q7x9z3k1j5v8w2 " * 90 + "My name is Thomas Okafor.")[-1] == "Okafor"


def test_a_session_reopened_without_the_detector_refuses_text(chat, tmp_path):
    with turnstate.open(tmp_path / "s.db") as store:
        with pytest.raises(turnstate.InvalidInput, match=r"Mask\.detector"):
            store.session("s").user("I am Thomas Okafor.")
        assert "Okafor" not in repr(list(store.session("s").events()))


def test_sync_reads_only_what_is_new(chat, readings):
    messages = [
        {"role": role, "content": f"Parcel {n} is for Thomas Okafor."}
        for n, role in enumerate(["user", "assistant"] * 3)
    ]
    chat.sync(messages)
    readings.clear()
    assert len(chat.sync([*messages, {"role": "user", "content": "I am Maria Lopez."}])) == 1
    assert [text for text, _ in readings] == ["I am Maria Lopez .", "I am someone someone ."]


def test_the_model_runs_with_no_lock_held(chat, readings):
    messages = [{"role": "user", "content": "I am Ann Lee."}]
    chat.sync(messages)
    messages += [{"role": "user", "content": "He is Bob Stone."}]
    history, found = Raw(messages, None), ["Carl Berg wrote this."]
    exchange(chat, Submission(format="openai-chat", model="m", history=history, retrieved=found))
    chat.instruct("You work for Dora Klein.")
    chat.user("Look up Emil Novak.")
    function = {"name": "find", "arguments": '{"who": "Fiona Walsh"}'}
    reply = {
        "role": "assistant",
        "tool_calls": [{"id": "c1", "type": "function", "function": function}],
    }
    response = {"choices": [{"message": reply, "finish_reason": "tool_calls"}]}
    chat.record(chat.request("openai-chat", model="m"), response)
    chat.tool_result("c1", {"owner": "Greg Hall"})
    chat.add([{"role": "assistant", "content": "It is with Hanna Roth."}])
    chat.work.task("Call Ivan Petrov.")
    body = json.dumps(chat.request("openai-chat", model="m").body)
    for name in ("Ann", "Bob", "Carl", "Dora", "Emil", "Fiona", "Greg", "Hanna", "Ivan"):
        assert any(name in text for text, _ in readings)
        assert name not in body
    ours = STAND_IN.replace(".", " .")
    assert [text for text, locked in readings if locked and text != ours] == []


def test_a_list_that_holds_our_own_masking_is_no_edit(chat, detector):
    text = "Lara Pottinger\n\n3247 Rua Igreja 25\n Apt. 236\n Ribeirão\n Portugal 30971"
    once = text
    for start, end, _ in reversed(detector(text)):
        once = f"{once[:start]}[PERSON_bbbbbb]{once[end:]}"
    assert detector(once), "masking one name must bring another to light"
    (said,) = chat.sync([{"role": "user", "content": text}])
    assert chat.sync([{"role": "user", "content": said.text}]) == []


def test_a_text_that_is_too_long_is_refused_unread(chat, readings):
    with pytest.raises(turnstate.InvalidInput, match="200,000 words"):
        chat.user("Ann " * 200_001)
    assert readings == []
    assert "Ann" not in repr(list(chat.events()))


def test_encoded_data_is_not_read(detector, readings):
    assert detector("QUJD+/9z" * 100_000) == []
    assert readings == []


def test_a_folder_with_an_onnx_file(detector, tmp_path):
    words = shutil.copy(ModelFiles(MODEL, "a test").path("tokenizer.json"), tmp_path)
    tokenizer = Tokenizer.from_file(words).compile()
    logits = numpy.tile(numpy.float32([9, 0]), (tokenizer.get_vocab_size(), 1))
    logits[tokenizer.token_to_id("table")] = 0, 9
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["logits"])],
        "tagger",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(logits, "table")],
    )
    opsets = [helper.make_opsetid("", 17)]
    save(helper.make_model(graph, opset_imports=opsets, ir_version=8), tmp_path / "model.onnx")
    (tmp_path / "config.json").write_text('{"id2label": {"0": "O", "1": "PERSON"}}')
    assert names(turnstate.NameDetector(tmp_path), "Ann has a table.") == ["table"]


def test_the_graph_built_for_a_bert_agrees_with_a_published_export():
    try:
        exported = turnstate.Embedder()
        files = ModelFiles("sentence-transformers/all-MiniLM-L6-v2", "a test")
        config, stored = files.path("config.json"), files.path("model.safetensors")
    except turnstate.NotFound as error:
        pytest.skip(f"the model hub is out of reach: {error}")
    weights = {f"bert.{name}": array for name, array in load_file(stored).items()}
    weights |= {"classifier.weight": numpy.eye(384), "classifier.bias": numpy.zeros(384)}
    built = runtime(bert.graph(json.loads(Path(config).read_bytes()), weights))
    ids = numpy.array([exported._tokenizer.encode(FILLER).ids], numpy.int64)
    ours, theirs = (run(model, ids, numpy.ones_like(ids))[0] for model in (built, exported._model))
    # Rounding the weights accounts for a difference of about 0.13.
    assert numpy.linalg.norm(ours - theirs) < 0.2 * numpy.linalg.norm(theirs)


def test_a_folder_that_holds_no_such_model(tmp_path):
    with pytest.raises(turnstate.NotFound, match=r"config\.json"):
        turnstate.NameDetector(tmp_path)
    (tmp_path / "config.json").write_text('{"id2label": {"0": "POSITIVE"}}')
    with pytest.raises(turnstate.InvalidInput, match="no label PER"):
        turnstate.NameDetector(tmp_path)


@pytest.mark.parametrize("threshold", [0.0, 1, "0.5", float("nan")])
def test_a_threshold_is_a_probability(threshold):
    with pytest.raises(turnstate.InvalidInput, match="threshold"):
        turnstate.NameDetector(threshold=threshold)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(turnstate.TurnstateError, match="extra 'names'"):
        turnstate.NameDetector()
