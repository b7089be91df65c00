"""The one shape of a reader."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from dreamhooks._core.discovery import discover
from dreamhooks._sources.transcripts.events import Event
from dreamhooks._sources.transcripts.lines import Scan

_HEAD_BYTES = 4096


@dataclass(frozen=True)
class Reader:
    name: str
    find: Callable[[], Iterator[str]]  # the paths of that agent's sessions on this machine
    read: Callable[[Scan], Iterator[Event]]  # in order; it sets the session and its folder on the scan
    # From a file's first bytes. The one reader without it takes the rest, such as a file with a damaged start.
    recognises: Callable[[bytes], bool] | None = None
    opt_in: str = ""  # the setting that allows another vendor's sessions
    file_prefix: str = ""  # with `opt_in`: it tells their files even when they are gone


@cache
def all_readers() -> list[Reader]:
    readers: list[Reader] = discover("dreamhooks._sources.transcripts.readers", "READER")
    return sorted(readers, key=lambda reader: reader.recognises is None)


def reader_for(path: str) -> Reader:
    with open(path, "rb") as file:
        head = file.read(_HEAD_BYTES)
    return next(reader for reader in all_readers() if not reader.recognises or reader.recognises(head))
