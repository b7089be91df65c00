"""The hashes of the sessions, turns and entries that the user erased.

They are in a file of their own, so that they hold in every project and outlive a repair or a reset.
"""

import os
from functools import lru_cache

from dreamhooks._core.files import append_file, signature
from dreamhooks._core.memory import digest
from dreamhooks._core.paths import data_dir
from dreamhooks._core.turn import Turn


def mark_erased(*names: str) -> None:
    """Saves the hashes of what was erased. A name is a session's id, an entry's key or a `turn_name`."""
    add_erased_hashes([digest(name) for name in names])


def add_erased_hashes(hashes: list[str]) -> None:
    if fresh := set(hashes) - erased_hashes():
        append_file(_path(), "".join(f"\n{each}" for each in sorted(fresh)).encode(), durable=True)


def is_erased(name: str) -> bool:
    return digest(name) in erased_hashes()


def turn_name(turn: Turn) -> str:
    """The same in every fork. It leaves out the text, which a later version may condense differently."""
    return digest("erased", turn.key, turn.at)


def erased_hashes() -> frozenset[str]:
    """A list that cannot be read raises, since going on would read what was erased."""
    return _read(_path(), signature(_path()))


@lru_cache(1)
def _read(path: str, version: object) -> frozenset[str]:
    try:
        with open(path, "rb") as file:
            return frozenset(file.read().decode("ascii", "replace").split())
    except (FileNotFoundError, NotADirectoryError):
        return frozenset()


def _path() -> str:
    return os.path.join(data_dir(), "erased")
