"""Running a token-classification model, to learn which words are part of a person's name."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy
import safetensors.numpy
import tokenizers

from . import bert
from .loading import ONNX_FILES, ModelFiles, run, runtime

_MOST_PIECES = 510
_PERSON = re.compile(r"([A-Z]-)?(PER|PERSON)")


class Tagger:
    def __init__(self, files: ModelFiles) -> None:
        with files.loading():
            config = json.loads(Path(files.path("config.json")).read_bytes())
            labels = config.get("id2label", {})
            self._person = [int(n) for n, label in labels.items() if _PERSON.fullmatch(label)]
            if not self._person:
                raise ValueError("its config.json has no label PER or PERSON")
            words = files.path("tokenizer.json", "onnx/tokenizer.json")
            tokenizer = tokenizers.Tokenizer.from_file(words)
            tokenizer.padding = tokenizer.truncation = None
            self._tokenizer = tokenizer.compile()
            self._start, self._end = self._tokenizer.encode("").ids
            plain = ["model.safetensors"] if config.get("model_type") in bert.LAYOUTS else []
            path = files.path(*plain, *ONNX_FILES)
            exported = path.endswith(".onnx")
            self._model = runtime(
                path if exported else bert.graph(config, safetensors.numpy.load_file(path))
            )
            self.chances(["Ann"])  # A model of another sort fails now, and not in a write.

    def chances(self, words: Sequence[str]) -> list[float]:
        """For each word, the probability that it is part of a name."""
        pieces = [self._pieces(word) for word in self._recased(words)]
        if sum(map(len, pieces)) > _MOST_PIECES:
            pieces = [word[: _MOST_PIECES // len(words)] for word in pieces]
        row = [self._start, *(piece for word in pieces for piece in word), self._end]
        ids = numpy.array([row], numpy.int64)
        logits = run(self._model, ids, numpy.ones_like(ids))[0]
        odds = numpy.exp(logits - logits.max(axis=1, keepdims=True))
        chance = (odds[:, self._person].sum(axis=1) / odds.sum(axis=1)).tolist()
        found, at = [], 1
        for word in pieces:
            found.append(max(chance[at : at + len(word)], default=0.0))
            at += len(word)
        return found

    def _pieces(self, word: str) -> list[int]:
        # Word by word, since the tokenizer does not say where in a text its pieces came from.
        return self._tokenizer.encode(f" {word}", add_special_tokens=False).ids

    def _recased(self, words: Sequence[str]) -> Sequence[str]:
        """The model goes by capitals, so where they say nothing, its vocabulary supplies them."""
        careless = not any(word[0].isupper() for word in words if word != "I")
        loud = {n for n, word in enumerate(words) if len(word) > 1 and word.isupper()}
        shouted = {n for n in loud if n - 1 in loud or n + 1 in loud}
        return [self._usual(w) if careless or n in shouted else w for n, w in enumerate(words)]

    def _usual(self, word: str) -> str:
        """With a capital, unless the vocabulary knows the word better without."""
        lower, title = word.lower(), word.title()
        size = len(self._pieces(lower))
        return title if size > 1 and len(self._pieces(title)) <= size else lower
