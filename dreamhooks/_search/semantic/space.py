"""A project's vectors: makes the missing ones and compares texts by them."""

import os
import sys
import time
from collections.abc import Iterable, Mapping

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.paths import cache_dir
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings
from dreamhooks._search.semantic.vectors import (
    MODEL,
    WEIGHTS,
    model_folder,
    model_name,
    save_vectors,
    saved_vectors,
    vector_key,
    vectors_path,
)

Vector = NDArray[np.float32]

_MOST_TOKENS = 256  # what MiniLM was trained to read
_MOST_CHARS = 4_000
_TOKENIZER = "tokenizer.json"
_FOLDER_REMEDY = f"Set search.model_dir to a folder with the {WEIGHTS[0]} and {_TOKENIZER} of {MODEL}."


_SAVE_EVERY = 100


class Embedder:
    def __init__(self, folder: str) -> None:
        """With no folder the model is downloaded, once."""
        weights, tokenizer = _files_in(folder) if folder else (_download(WEIGHTS[0]), _download(_TOKENIZER))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        onnxruntime.disable_telemetry_events()
        try:
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._inputs = [each.name for each in self._session.get_inputs()]
            self.embed("a trial")
        except Exception as error:  # neither library has an exception type of its own to catch
            raise DreamhooksError(
                f"The model {weights} does not work: {error!s:.200}", _FOLDER_REMEDY
            ) from error

    def embed(self, text: str) -> Vector:
        """The vector of a text.

        One text at a time: in a batch, a quantised model's vectors would depend on each other.
        """
        text = text[:_MOST_CHARS].encode("utf-8", "replace").decode()
        tokens = self._tokenizer.encode(text, padding=None, truncation=Truncation(_MOST_TOKENS))
        ids = np.array([tokens.ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        by_token = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        total = by_token.sum(axis=0)
        return np.asarray(total / (np.linalg.norm(total) or 1), np.float32)


def _files_in(folder: str) -> tuple[str, str]:
    weights = [path for name in WEIGHTS if os.path.isfile(path := os.path.join(folder, name))]
    tokenizer = os.path.join(folder, _TOKENIZER)
    if not weights or not os.path.isfile(tokenizer):
        raise DreamhooksError(f"{folder} holds no {_TOKENIZER if weights else 'ONNX model'}.", _FOLDER_REMEDY)
    return weights[0], tokenizer


def _download(name: str) -> str:
    folder = os.path.join(cache_dir(), "models", MODEL.replace("/", "--"))
    path = os.path.join(folder, name)
    if not os.path.isfile(path):
        os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
        from huggingface_hub import hf_hub_download  # slow to import, and needed once

        print(f"dreamhooks: downloading {name} of {MODEL} to {folder}, once.", file=sys.stderr, flush=True)
        try:
            hf_hub_download(MODEL, name, local_dir=folder, token=False)
        except Exception as error:  # it passes on those of its HTTP client and of the disk
            raise DreamhooksError(
                f"{MODEL} could not be downloaded from huggingface.co ({type(error).__name__}).",
                f"Check the network connection. To work offline: {_FOLDER_REMEDY}",
            ) from error
    return path


class Space:
    def __init__(self, project: Project, settings: Settings) -> None:
        self._embedder = Embedder(model_folder(settings))
        self._path, self._model = vectors_path(project), model_name(settings)
        self._vectors = saved_vectors(self._path, self._model)

    def fill(self, texts: Iterable[str], seconds: float) -> int:
        """Makes missing vectors, in order, until the time is up. Returns how many it made."""
        deadline = time.monotonic() + seconds
        unsaved: dict[str, bytes] = {}
        made = 0
        for text in texts:
            if (key := vector_key(text)) in self._vectors:
                continue
            self._vectors[key] = unsaved[key] = self._embedder.embed(text).tobytes()
            made += 1
            if time.monotonic() > deadline:
                break
            if len(unsaved) >= _SAVE_EVERY:
                save_vectors(self._path, self._model, unsaved)
                unsaved = {}
        if unsaved:
            save_vectors(self._path, self._model, unsaved)
        return made

    def keep_only(self, texts: Iterable[str]) -> None:
        unwanted = self._vectors.keys() - map(vector_key, texts)
        save_vectors(self._path, self._model, {}, unwanted)

    def cosines(self, query: str, keys: Mapping[str, str]) -> dict[str, float]:
        """The cosines by id, for those of the ids whose key has a vector."""
        return cosines(self._embedder.embed(query), keys, self._vectors)


def cosines(
    vector: Vector | bytes, keys: Mapping[str, str], vectors: Mapping[str, bytes]
) -> dict[str, float]:
    ids = [each for each, key in keys.items() if key in vectors]
    query = np.frombuffer(bytes(vector), np.float32)
    matrix = np.frombuffer(b"".join(vectors[keys[each]] for each in ids), np.float32).reshape(-1, len(query))
    return dict(zip(ids, (matrix @ query).tolist(), strict=True))
