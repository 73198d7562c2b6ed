"""A detector of people's names: which words the model is shown, and which of them are masked."""

import hashlib
import os
import re
import threading
import unicodedata
from collections import OrderedDict
from itertools import islice

from .._base.data import encodable
from .._base.errors import InvalidInput
from .._base.extras import extra
from .._privacy.masking import PLACEHOLDER
from .._privacy.model_detector import ModelDetector
from .loading import ModelFiles

_WINDOW, _OVERLAP = 100, 20
"""In words. Masking keeps the number of words, so it changes only the windows that had a name."""
_LONGEST_TEXT = 200_000
"""In words, which take the model minutes."""
_LONGEST_WORD = 60
_REMEMBERED = 50_000
"""Windows, at about 200 bytes each."""
_STAND_IN = "someone"
"""Read in the place of any placeholder, whose random letters would sway the model."""

_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u00ad\u0300-\u036f\u0900-\u0963\u200b-\u200d])"
_WORD = re.compile(
    rf"""(?P<placeholder>{PLACEHOLDER.pattern})
    | [A-Za-z0-9+/=_-]{{100,}}                                # encoded data
    | [A-Za-z0-9._+-]{{1,64}}@[A-Za-z0-9.-]*[A-Za-z0-9]       # an email address
    | \\[nrt]
    | {_LETTER}++ (?: [-'\u2019] (?![a-z\d_]|S\b) {_LETTER}++ )*+  # O'Brien, but not Ann's
    | \S""",
    re.VERBOSE,
)
_NOT_IN_A_NAME = re.compile(r"[\d_@]|^[a-z]{3,}[A-Z]|(?:[a-z][A-Z][a-z]*){2}")
"""With the shapes of identifiers in code. McDonald and deGrasse have neither."""
_GREETINGS = frozenset(("dear", "hello", "hey", "hi", "thanks"))
"""The model is apt to count these into the name that they greet."""
_DIGIT = re.compile(r"\d")
_METHOD = re.compile(r"(?<=\w\.)\w{1,60}\(")


class NameDetector(ModelDetector):
    """Finds people's names with a local model, for `Mask(detector=NameDetector())`.

    `model` is a folder, or the name of a model on the Hugging Face hub, which is downloaded the
    first time. The default is for English. It must be a token-classification model with the label
    `PER` or `PERSON`, and have `config.json`, `tokenizer.json` and its weights: `onnx/model.onnx`
    or `model.onnx`, or for BERT and DistilBERT `model.safetensors`. Raises `NotFound` if those
    files cannot be found.

    A word is masked if the model gives it at least the probability `threshold` of being part of a
    name. A lower one misses fewer names, and masks more words that are not names.

    Call the detector with a text to get `(start, end, "person")` for each word of a name. A text of
    more than 200,000 words and punctuation marks raises `InvalidInput`. Threads and sessions may
    share the detector. It needs the extra `turnstate[names]`.
    """

    def __init__(
        self, model: str | os.PathLike[str] = "dslim/distilbert-NER", *, threshold: float = 0.3
    ) -> None:
        files = ModelFiles(model, "a name detector")
        if not isinstance(threshold, float) or not 0 < threshold < 1:
            raise InvalidInput(f"threshold must lie between 0 and 1, not {threshold!r:.60}")
        with extra("names"):
            import huggingface_hub  # noqa: F401
            import onnxruntime  # noqa: F401

            from .tagger import Tagger
        self._name, self._threshold, self._tagger = files.name, threshold, Tagger(files)
        # By a keyed hash, so that no text stays in memory after it has been erased.
        self._answers: OrderedDict[bytes, bytes] = OrderedDict()
        self._key, self._lock = os.urandom(16), threading.Lock()

    def __repr__(self) -> str:
        return f"NameDetector({self._name!r}, threshold={self._threshold})"

    def __call__(self, text: str) -> list[tuple[int, int, str]]:
        if not isinstance(text, str):
            raise InvalidInput(f"a name detector takes a string, not {type(text).__name__}")
        found = list(islice(_WORD.finditer(text), _LONGEST_TEXT + 1))
        if len(found) > _LONGEST_TEXT:
            raise InvalidInput(
                f"a text of more than {_LONGEST_TEXT:,} words is too long to search for names: "
                "shorten it, or send it in parts"
            )
        if len(found) == 1 and text.islower():
            return []  # This is how keys in JSON data look, and "args" would pass for a name.
        words = [_STAND_IN if word["placeholder"] else _readable(word[0]) for word in found]
        possible = {n for n, word in enumerate(found) if _could_be_a_name(word)}
        named: set[int] = set()
        for start in range(0, max(len(words) - _OVERLAP, 1), _WINDOW - _OVERLAP):
            if not possible.isdisjoint(range(start, start + _WINDOW)):
                named.update(start + n for n in self._named(words[start : start + _WINDOW]))
        # A name that one sentence gives away is the same name in the next.
        known = {words[n] for n in named & possible if not words[n].islower()}
        return [
            (*found[n].span(), "person")
            for n in sorted(possible)
            if n in named or words[n] in known
        ]

    def _named(self, words: list[str]) -> bytes:
        """The numbers of the window's words that are part of a name."""
        key = hashlib.blake2b(" ".join(words).encode(), key=self._key, digest_size=16).digest()
        with self._lock:
            if key in self._answers:
                self._answers.move_to_end(key)
                return self._answers[key]
        chances = self._tagger.chances(words)
        answer = bytes(n for n, chance in enumerate(chances) if chance >= self._threshold)
        with self._lock:
            self._answers[key] = answer
            if len(self._answers) > _REMEMBERED:
                self._answers.popitem(last=False)
        return answer


def _readable(word: str) -> str:
    if len(word) > 8 and _DIGIT.search(word):  # A row of ids or hashes would blind the model.
        return "123"
    word = word[:_LONGEST_WORD]
    return word if word.isascii() else unicodedata.normalize("NFC", encodable(word))


def _could_be_a_name(found: re.Match[str]) -> bool:
    word = found[0]
    if not word[0].isalpha() or len(word) > _LONGEST_WORD or word.lower() in _GREETINGS:
        return False
    if len(word) == 1 and word.lower() != word.upper():
        return False  # An initial's placeholder would stand for every "A" or "I" as well.
    return not (_NOT_IN_A_NAME.search(word) or _METHOD.match(found.string, found.start()))
