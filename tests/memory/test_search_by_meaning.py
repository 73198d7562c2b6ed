import sys

import pytest

import turnstate
from turnstate._models.embedder import Embedder
from turnstate._session.memory.search import find

SAID = ["My beagle chews shoes", "The invoice is overdue", "We fly to Lisbon", "It rains a lot"]


@pytest.fixture
def store(new_database):
    with turnstate.open(new_database()) as store:
        store.session("s").add([{"role": "user", "content": text} for text in SAID])
        yield store


def best(store, embed, query):
    chat = store.session("s", turnstate.Recipe(search=turnstate.Search(embed=embed)))
    hits = find(chat._journal, query, tokens=50, count=len, skip=lambda seq: False)
    return [hit.text for hit in hits]


def pets(seen, order=1):
    def embed(texts):
        seen.extend(texts)
        return [([1, 0] if "beagle" in t or "pet" in t else [0, 1])[::order] for t in texts]

    return embed


def test_any_function_serves_without_numpy_and_sees_a_message_once(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "numpy", None)
    seen = []
    assert best(store, None, "pet") == []
    assert best(store, pets(seen), "pet") == best(store, pets(seen), "pet") == SAID[:1]
    assert sum("Lisbon" in text for text in seen) == 1


def test_another_model_behind_the_same_name_starts_afresh(store):
    assert best(store, pets([]), "pet") == best(store, pets([], order=-1), "pet") == SAID[:1]


def test_a_correction_is_embedded_again(store):
    assert best(store, pets([]), "pet") == SAID[:1]
    store.session("s").correct(1, "My son chews gum", why="slip")
    store.session("s").correct(3, "We have a beagle", why="slip")
    assert best(store, pets([]), "pet") == ["We have a beagle"]


@pytest.mark.parametrize(
    "embed",
    [
        lambda texts: 1 / 0,
        lambda texts: None,
        lambda texts: [[1.0]],
        lambda texts: [[float("nan")] for _ in texts],
        lambda texts: [[1.0] * len(texts) for _ in texts],
    ],
)
def test_a_failing_embedder_leaves_search_by_words(store, embed):
    with pytest.warns(UserWarning, match="the embedder failed"):
        assert best(store, embed, "invoices") == [SAID[1]]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(turnstate.TurnstateError, match="extra 'embed'"):
        Embedder()


def test_a_folder_without_a_model(tmp_path):
    with pytest.raises(turnstate.NotFound, match=r"tokenizer\.json"):
        Embedder(tmp_path)
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(turnstate.InvalidInput, match="cannot be loaded"):
        Embedder(tmp_path)


def test_a_real_model_finds_other_words(store):
    try:
        embed = Embedder()
    except turnstate.NotFound as error:
        pytest.skip(f"the model hub is out of reach: {error}")
    assert best(store, embed, "Which dog do I own?") == [SAID[0]]
    assert best(store, embed, "unpaid bill") == [SAID[1]]
    alone, padded = embed(["a dog"])[0], embed(["a dog", "word " * 1_000])[0]
    assert padded == pytest.approx(alone, abs=1e-4)
