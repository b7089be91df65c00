"""Opens what the user named, and finds the importer that recognises its content."""

import os
import re
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from dreamhooks._core.discovery import discover
from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.files import read_small, signature
from dreamhooks._core.project import Project
from dreamhooks._core.text_files import decode
from dreamhooks._exchange.importers.importer import Importer, Source
from dreamhooks._team.episode_log import read_log_bytes

MAX_DATABASE_BYTES = 4_000_000_000

_SQLITE = "SQLite format 3\0"
_COPY_ATTEMPTS = 5


@contextmanager
def open_source(typed: str, project: Project) -> Iterator[tuple[Importer, Source]]:
    path = os.path.realpath(os.path.expanduser(typed))
    if not typed or not os.path.exists(path):
        raise UsageError(f"There is no file or folder {typed}.", "Name the store that you want to import.")
    importers: list[Importer] = discover("dreamhooks._exchange.importers", "IMPORTER")
    importers.sort(key=lambda importer: importer.rank)
    for candidate in (*_databases_in(path), path):
        with _opened(candidate, project) as source:
            if importer := next((each for each in importers if each.recognises(source)), None):
                yield importer, source
                return
    if not (source.text.strip() or source.db or source.is_folder):
        raise UsageError(f"{typed} is empty.", "There is nothing to import.")
    if re.match(r'\s*(?:```\w*\s*\{"|\[\s*\{|\{\s*\n)', source.text):
        raise UsageError(
            f"{typed} is JSON in an array, in a code fence or over several lines.",
            "A dreamd log or an export has one object on each line and nothing else.",
        )
    raise UsageError(
        f"{typed} is not a store that can be imported.",
        f"These are: {', '.join(importer.name for importer in importers)}.",
    )


def _databases_in(path: str) -> list[str]:
    """A tool's folder stands for the database in it, and not for a backup that lies beside that."""
    inside = [os.path.join(path, name) for name in os.listdir(path)] if os.path.isdir(path) else []
    found = [each for each in inside if not os.path.islink(each) and _is_database(each)]
    return sorted(found, key=lambda each: (len(each), each))


def _is_database(path: str) -> bool:
    return os.path.isfile(path) and read_small(path, len(_SQLITE)) == _SQLITE


@contextmanager
def _opened(path: str, project: Project) -> Iterator[Source]:
    if os.path.isdir(path):
        yield Source(path, project)
    elif not _is_database(path):
        yield Source(path, project, text=_text(path))
    else:
        # Even a read-only connection creates files beside a database, and an immutable one misses its WAL.
        with tempfile.TemporaryDirectory(prefix="dreamhooks-") as folder:
            try:
                with closing(sqlite3.connect(_copy(path, os.path.join(folder, "copy.db")))) as db:
                    db.text_factory = lambda data: data.decode("utf-8", "replace")
                    db.execute("PRAGMA trusted_schema = OFF")
                    yield Source(path, project, db=db)
            except sqlite3.DatabaseError as error:
                raise DreamhooksError(
                    f"{path} cannot be read ({error}), so nothing was imported.",
                    "Import a backup of it, or what the `.recover` command of sqlite3 saves.",
                ) from error


def _text(path: str) -> str:
    data = read_log_bytes(path)
    # A crash can leave a log with NULs or half a character, which must not spoil its other lines.
    if re.search(rb'(?m)^\{".*\}\r?$', data[:200_000]):
        data = b"\n".join(map(_as_utf8, data.splitlines()))
    with suppress(DreamhooksError):
        return decode(data).text
    raise UsageError(
        f"{path} is neither a SQLite database nor text in an encoding that can be recognised.",
        "Unpack it if it is compressed, or save it as UTF-8 without NUL bytes.",
    )


def _as_utf8(line: bytes) -> bytes:
    with suppress(DreamhooksError):
        return decode(line.strip(b"\0")).text.encode()
    return b"?"


def _copy(path: str, copy: str) -> str:
    """The path of a copy of the database, made with its journals at a moment when nobody writes."""
    endings = ("", "-wal", "-journal")
    for _ in range(_COPY_ATTEMPTS):
        before = [signature(path + ending) for ending in endings]
        if sum(seen[0] for seen in before if seen) > MAX_DATABASE_BYTES:
            raise DreamhooksError(
                f"{path} is larger than the limit of {MAX_DATABASE_BYTES:,} bytes.",
                "Import a copy without the other projects' rows.",
            )
        for ending in endings:
            with open(copy + ending, "wb") as target, suppress(FileNotFoundError):  # noqa: SIM117
                with open(path + ending, "rb") as original:
                    shutil.copyfileobj(original, target)
        if before == [signature(path + ending) for ending in endings]:
            return copy
        time.sleep(0.2)
    raise DreamhooksError(f"{path} keeps changing.", "Stop the program that writes it, and try again.")
