"""A sentence embedder that runs on ONNX Runtime."""

import os
from pathlib import Path

from .._base.errors import InvalidInput, NotFound
from .._base.extras import extra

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
        if not isinstance(model, str | os.PathLike) or not os.fspath(model):
            raise InvalidInput(f"an embedder's model is a name or a folder, not {model!r:.60}")
        with extra("embed"):
            import huggingface_hub  # noqa: F401
            import onnxruntime
            import tokenizers
        local = not isinstance(model, str) or Path(model).is_dir()
        self.name = str(Path(model).resolve() if local else model)
        """The model's name or absolute path. Stored vectors are labelled with it."""
        onnxruntime.disable_telemetry_events()
        words = _file(self.name, local, "tokenizer.json")
        weights = _file(self.name, local, "onnx/model.onnx", "model.onnx")
        options = onnxruntime.SessionOptions()
        # Idle threads would otherwise spin, on cores that the application needs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            tokenizer = tokenizers.Tokenizer.from_file(words)
            self._model = onnxruntime.InferenceSession(
                weights, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Neither library has a base class of its own for errors.
            raise InvalidInput(f"the model {self.name!r} cannot be loaded: {error}") from error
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
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": numpy.zeros_like(ids)}
        output = self._model.run(None, {i.name: known[i.name] for i in self._model.get_inputs()})[0]
        if output.ndim == 3:  # Some exports have the pooling built in.
            output = (output * mask[..., None]).sum(axis=1)
        vectors: list[list[float]] = (
            output / numpy.linalg.norm(output, axis=1, keepdims=True)
        ).tolist()
        return vectors


def _file(model: str, local: bool, *names: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    # What is on disk comes first, so that only the first use touches the network.
    for name in names:
        if local and (path := Path(model, name)).is_file():
            return str(path)
    cause = ""
    if not local:
        try:
            for name in names:
                if isinstance(cached := try_to_load_from_cache(model, name), str):
                    return cached
        except ValueError as error:
            raise NotFound(f"{model!r} is neither a folder nor a model's name") from error
        for name in names:
            try:
                return str(hf_hub_download(model, name))
            except Exception as error:  # The hub's own, or those of its HTTP client.
                cause = cause or f": {error}"
    raise NotFound(f"cannot get {names[0]} of the model {model!r}{cause}")
