"""The cache of sentence vectors, by text. Reading and counting them needs no model."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import append_file, remove_file, signature
from dreamhooks._core.memory import digest
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings, load_settings
from dreamhooks._store.database import Database, transaction
from dreamhooks._store.schema import open_store
from dreamhooks._team.folder import not_overruled, shared_memories

MODEL = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
VECTORS = ("cache", "vectors.db")  # in the folder of the store
COMPARED = ("active", "candidate", "forgotten")  # a new lesson may repeat any of these


def vectors_path(project: Project) -> str:
    return project.state_path(*VECTORS)


def vector_key(text: str) -> str:
    return digest(text)


def model_folder(settings: Settings) -> str:
    """The folder that the user named for the model, or "" for the download."""
    return os.path.expanduser(str(settings["search.model_dir"]))


def model_name(settings: Settings) -> str:
    """A name for the model's files. Vectors of models with different names cannot be compared."""
    folder = model_folder(settings)
    return digest([signature(os.path.join(folder, name))[:2] for name in WEIGHTS]) if folder else MODEL


def private_texts(db: Database, statuses: tuple[str, ...] = ("active",)) -> dict[str, str]:
    """The private memories' texts by id, newest first."""
    among = ", ".join("?" * len(statuses))
    rows = db.execute(
        f"SELECT id, text FROM memories WHERE status IN ({among}) ORDER BY number DESC", statuses
    )
    return dict(rows.fetchall())


def all_texts(project: Project, db: Database, statuses: tuple[str, ...] = ("active",)) -> dict[str, str]:
    """The private memories with those statuses, then the shared ones."""
    shared = not_overruled(db, shared_memories(project).memories)
    return private_texts(db, statuses) | {memory.id: memory.text for memory in reversed(shared)}


def vector_coverage(project: Project) -> tuple[int, int]:
    """How many of the searchable memories have a vector, and how many there are."""
    with open_store(project) as db:
        texts = all_texts(project, db).values()
    known = saved_keys(vectors_path(project), model_name(load_settings(project)))
    return sum(vector_key(text) in known for text in texts), len(texts)


def has_vector(path: str, key: str) -> bool:
    return bool(_rows(path, "SELECT 1 FROM vectors WHERE key = ?", key))


def saved_keys(path: str, model: str) -> set[str]:
    return {key for (key,) in _rows(path, "SELECT key FROM vectors WHERE model = ?", model)}


def saved_vectors(path: str, model: str | None = None) -> dict[str, bytes]:
    """The cache holds one model's at a time; None takes whichever that is."""
    return dict(_rows(path, "SELECT key, vector FROM vectors WHERE ?1 IS NULL OR model = ?1", model))


def save_vectors(path: str, model: str, vectors: dict[str, bytes], unwanted: Iterable[str] = ()) -> None:
    with _writing(path) as db:
        db.execute("DELETE FROM vectors WHERE model < ?1 OR model > ?1", (model,))
        db.executemany("DELETE FROM vectors WHERE key = ?", [(key,) for key in unwanted])
        db.executemany(
            "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", [(model, *v) for v in vectors.items()]
        )


def _rows(path: str, query: str, value: str | None) -> list[Any]:
    if not signature(path):
        return []
    try:
        with closing(sqlite3.connect(path, timeout=10)) as db:
            return db.execute(query, (value,)).fetchall()
    except sqlite3.OperationalError:
        return []  # another process is only just creating it
    except sqlite3.DatabaseError:
        remove_file(path)  # damaged: the vectors are made again
        return []


@contextmanager
def _writing(path: str) -> Iterator[Database]:
    try:
        append_file(path, b"")  # SQLite would create it readable by everyone
        with closing(sqlite3.connect(path, timeout=10, isolation_level=None)) as db:
            db.execute("PRAGMA synchronous = OFF")
            with transaction(db):
                db.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (model TEXT, key TEXT PRIMARY KEY, vector BLOB)"
                )
                db.execute("CREATE INDEX IF NOT EXISTS vectors_by_model ON vectors (model, key)")
                yield db
    except (OSError, sqlite3.DatabaseError) as error:
        raise DreamhooksError(
            f"{path} cannot be written: {error}.", "It is a cache, and safe to delete."
        ) from error
