"""A project's vectors: makes the missing ones and compares texts by them."""

import time
from collections.abc import Iterable, Mapping

import numpy as np

from dreamhooks.core._project import Project
from dreamhooks.core._settings import Settings
from dreamhooks.embeddings._embedder import Embedder, Vector
from dreamhooks.recall.search._vectors import (
    model_folder,
    model_name,
    save_vectors,
    saved_vectors,
    vector_key,
    vectors_path,
)

_SAVE_EVERY = 100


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
        """By id, for those of the ids whose key has a vector."""
        return cosines(self._embedder.embed(query), keys, self._vectors)


def cosines(
    vector: Vector | bytes, keys: Mapping[str, str], vectors: Mapping[str, bytes]
) -> dict[str, float]:
    ids = [each for each, key in keys.items() if key in vectors]
    query = np.frombuffer(bytes(vector), np.float32)
    matrix = np.frombuffer(b"".join(vectors[keys[each]] for each in ids), np.float32).reshape(-1, len(query))
    return dict(zip(ids, (matrix @ query).tolist(), strict=True))
