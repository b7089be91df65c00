"""The sessions that are never mined: private ones, and those held while dreamhooks was off.

Each has a file for all projects. It lists the ids of its turns, by which a fork is known, and none of their words.
"""

import os

from dreamhooks._core.files import append_file, read_small
from dreamhooks._store.inbox import file_name, kept_out_folder, kept_out_sessions


def keep_out(session: str, turn_ids: "list[str] | None" = None, *, durable: bool = True) -> None:
    lines = "".join(f"{each}\n" for each in turn_ids or ())
    append_file(_path(session), lines.encode(), durable=durable)


def is_kept_out(session: str) -> bool:
    """Whether the session is marked as kept out.

    A mark that cannot be read raises OSError, since it must not pass for a missing one.
    """
    try:
        os.stat(_path(session))
    except FileNotFoundError:
        return False
    return True


def kept_out_turn_ids() -> set[str]:
    ids: set[str] = set()
    for session in kept_out_sessions():
        with open(os.path.join(kept_out_folder(), session), encoding="utf-8", errors="replace") as file:
            ids.update(file.read().splitlines())
    return ids


def turn_ids_of(session: str) -> list[str]:
    return read_small(_path(session), limit=-1).splitlines()


def _path(session: str) -> str:
    return os.path.join(kept_out_folder(), file_name(session))
