"""A sentence embedder that runs on ONNX Runtime."""

import os

from .._base.errors import InvalidInput
from .._base.extras import extra
from .loading import ONNX_FILES, ModelFiles, run, runtime

_MOST_TOKENS = 256
_BATCH = 16


class Embedder:
    """Turns texts into vectors with a local sentence model, for `Search(embed=...)`.

    `model` is a folder, or the name of a model on the Hugging Face hub, which is downloaded the
    first time. It must have `tokenizer.json` and either `onnx/model.onnx` or `model.onnx`, and be
    made for mean pooling. Raises `NotFound` if those files cannot be found.

    Call the embedder with a list of strings to get a list of vectors. Threads may share it. It
    needs the extra `turnstate[embed]`.
    """

    def __init__(self, model: str | os.PathLike[str] = "Xenova/all-MiniLM-L6-v2") -> None:
        files = ModelFiles(model, "an embedder")
        with extra("embed"):
            import huggingface_hub  # noqa: F401
            import onnxruntime  # noqa: F401
            import tokenizers
        self.name = files.name
        """The model's name or absolute path. Stored vectors are labelled with it."""
        words, weights = files.path("tokenizer.json"), files.path(*ONNX_FILES)
        with files.loading():
            tokenizer = tokenizers.Tokenizer.from_file(words)
            self._model = runtime(weights)
        tokenizer.padding = tokenizers.Padding()
        tokenizer.truncation = tokenizers.Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()

    def __repr__(self) -> str:
        return f"Embedder({self.name!r})"

    def __call__(self, texts: list[str]) -> list[list[float]]:
        if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
            raise InvalidInput("an embedder takes a list of strings")
        # A batch is padded to its longest text, so like lengths go together.
        order = sorted(range(len(texts)), key=lambda i: len(texts[i]))
        vectors: dict[int, list[float]] = {}
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            vectors.update(zip(batch, self._run([texts[i] for i in batch]), strict=True))
        return [vectors[i] for i in range(len(texts))]

    def _run(self, texts: list[str]) -> list[list[float]]:
        import numpy

        encoded = self._tokenizer.encode_batch(texts)
        ids = numpy.array([e.ids for e in encoded], numpy.int64)
        mask = numpy.array([e.attention_mask for e in encoded], numpy.int64)
        output = run(self._model, ids, mask)
        if output.ndim == 3:  # Some exports have the pooling built in.
            output = (output * mask[..., None]).sum(axis=1)
        vectors: list[list[float]] = (
            output / numpy.linalg.norm(output, axis=1, keepdims=True)
        ).tolist()
        return vectors
