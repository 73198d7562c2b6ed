"""Finding a model's files in a folder or on the Hugging Face hub, and opening them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._base.errors import InvalidInput, NotFound, TurnstateError

ONNX_FILES = ("onnx/model.onnx", "model.onnx")


class ModelFiles:
    """`owner` is how an error speaks of what needs the model, such as "an embedder"."""

    def __init__(self, model: str | os.PathLike[str], owner: str) -> None:
        if not isinstance(model, str | os.PathLike) or not os.fspath(model):
            raise InvalidInput(f"{owner}'s model is a name or a folder, not {model!r:.60}")
        self._local = not isinstance(model, str) or Path(model).is_dir()
        self.name = str(Path(model).resolve() if self._local else model)

    def path(self, *names: str) -> str:
        """The first of these files that the model has."""
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        model = self.name
        # What is on disk comes first, so that only the first use touches the network.
        for name in names:
            if self._local and (path := Path(model, name)).is_file():
                return str(path)
        cause = ""
        if not self._local:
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

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Around the reading of the files, to name the model if one of them is unusable."""
        try:
            yield
        except TurnstateError:
            raise
        except Exception as error:  # None of the libraries has a base class for its errors.
            raise InvalidInput(f"the model {self.name!r} cannot be loaded: {error}") from error


def runtime(graph: str | bytes) -> Any:
    """An ONNX Runtime session, from a file's path or from its contents."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Idle threads would otherwise spin, on cores that the application needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def run(session: Any, ids: Any, attention_mask: Any) -> Any:
    """The model's first output for rows of token ids, given whichever inputs it asks for."""
    import numpy

    known = {
        "input_ids": ids,
        "attention_mask": attention_mask,
        "token_type_ids": numpy.zeros_like(ids),
        "position_ids": numpy.indices(ids.shape, numpy.int64)[1],
    }
    return session.run(None, {i.name: known[i.name] for i in session.get_inputs()})[0]
