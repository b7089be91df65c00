"""The hashes of the sessions and entries that the user erased.

They are in a file of their own, so that they hold in every project and outlive a repair or a reset.
"""

import os

from dreamhooks.core._files import append_file
from dreamhooks.core._memory import digest
from dreamhooks.core._paths import data_dir


def note_erased(name: str) -> None:
    """`name` is a session's id or an entry's key."""
    if not is_erased(name):
        append_file(_path(), f"\n{digest(name)}".encode(), durable=True)


def is_erased(name: str) -> bool:
    return digest(name) in erased_hashes()


def erased_hashes() -> set[str]:
    """A list that cannot be read raises, since going on would read what was erased."""
    try:
        with open(_path(), "rb") as file:
            return set(file.read().decode("ascii", "replace").split())
    except (FileNotFoundError, NotADirectoryError):
        return set()


def _path() -> str:
    return os.path.join(data_dir(), "erased")
