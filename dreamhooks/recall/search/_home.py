"""What the two homes of memories have in common for search: an index that follows them."""

import sqlite3
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._files import remove_file
from dreamhooks.core._memory import Memory
from dreamhooks.core._project import Project
from dreamhooks.recall.search._child import run_child
from dreamhooks.recall.search._index import Facts, Index, IndexEntry
from dreamhooks.recall.search._stems import Stemmer


class Home(ABC):
    def __init__(self, project: Project, name: str, stemmer: Stemmer) -> None:
        self._project = project
        self._stemmer = stemmer
        self._path = project.state_path("cache", f"{name}.db")
        self._index: Index | None = None
        self._seen: object = None

    @abstractmethod
    def signature(self) -> object:
        """Changes whenever the memories could have, and is empty while there are none."""

    @abstractmethod
    def catch_up(self, index: Index) -> bool:
        """Makes the index match the memories, or says that it takes `read_all`."""

    @abstractmethod
    def read_all(self, index: Index) -> None: ...

    @abstractmethod
    def is_large(self) -> bool:
        """Whether `read_all` is left to a child, which calls `main` in the subclass's module."""

    @abstractmethod
    def memories_at(self, index: Index, slots: list[int]) -> dict[int, tuple[Memory, str]]:
        """Each with its source."""

    @contextmanager
    def current(self) -> Iterator[Index | None]:
        """The index as of now, or None if the home is empty."""
        signature = self.signature()
        if signature != self._seen:
            self.close()  # the files may have been replaced
            if signature:
                self._index = self._open()
                if not (self.catch_up(self._index) or self._was_read_by_child(self._index)):
                    self.read_all(self._index)
            self._seen = signature
        if self._index is None:
            yield None
        else:
            with self._index.reading():
                yield self._index

    def read_all_as_child(self) -> None:
        """After a failure the parent does the work itself, and meets the reason."""
        with suppress(DreamhooksError, sqlite3.DatabaseError), closing(self._open()) as index:
            self.read_all(index)

    def discard(self) -> None:
        """For a damaged index, which the next search builds again."""
        self.close()
        with suppress(OSError):
            remove_file(self._path)
            remove_file(f"{self._path}-journal")

    def stay_in_memory(self) -> None:
        """For a disk that takes no index."""
        self.close()
        self._path = ""

    def close(self) -> None:
        if self._index:
            self._index.close()
        self._index = self._seen = None

    def _was_read_by_child(self, index: Index) -> bool:
        """Python would keep the memory that a large build takes for as long as this process lives."""
        if not (self._path and self.is_large()):
            return False
        run_child(type(self).__module__, self._project.root)
        return self.catch_up(index)

    def _open(self) -> Index:
        try:
            return Index(self._path, self._stemmer)
        except OSError as error:
            raise sqlite3.OperationalError(str(error)) from error


def entry_of(memory: Memory, recurrence: int, order: int, *, group: int = 0, body: bytes = b"") -> IndexEntry:
    """`order` tells apart what was learned at one time and place."""
    first = memory.evidence[0] if memory.evidence else None
    episode = checksum(first.source if first else memory.author)
    learned = (first.at, first.position or order) if first else (memory.created_at, order)
    facts = Facts(memory.confirmed_at, memory.pain, memory.importance, recurrence, episode, *learned, group)
    facts = facts._replace(position=facts.position % 2**32)
    return IndexEntry(memory.id, memory.text, memory.topic, facts, body)


def checksum(text: str) -> int:
    """Never 0."""
    return zlib.crc32(text.encode("utf-8", "replace")) or 1
