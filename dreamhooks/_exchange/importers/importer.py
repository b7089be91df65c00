"""What an importer is given and what it returns. Importers only read."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from dreamhooks._core.change import Change
from dreamhooks._core.documents import display_path
from dreamhooks._core.memory import Kind, Memory
from dreamhooks._core.project import Project
from dreamhooks._exchange.export_format import Rejection
from dreamhooks._sources.transcripts.sweep import Places

MAX_ENTRY_CHARS = 65_536

Owner = Literal["ours", "other", "unknown"]


@dataclass(frozen=True)
class ImportedEntry:
    """Something that another tool remembers, not yet redacted."""

    text: str
    origin: str  # the file, and the table if it has several
    position: int  # a line or a row
    at: float  # 0 if the source does not say
    kind: Kind | None = None  # None: a rule if it is an instruction, else a fact
    topic: str = ""
    pain: float = 5.0
    importance: float = 5.0
    condition: str = ""
    files: tuple[str, ...] = ()  # that the source ties it to
    owner: Owner = "ours"
    project: str = ""  # what the source calls its project
    is_retired: bool = False  # superseded, archived or expired
    headings: tuple[str, ...] = ()  # above it, outermost first; they may reverse what it says
    header: str = ""  # of the table that it starts with


@dataclass
class Source:
    """A folder, a database or a text."""

    path: str  # with links resolved
    project: Project
    text: str = ""
    db: sqlite3.Connection | None = None  # a private copy
    problems: list[str] = field(default_factory=list)

    @property
    def is_folder(self) -> bool:
        return os.path.isdir(self.path)

    def origin(self, path: str = "") -> str:
        return display_path(path or self.path, self.project.root)

    def has(self, table: str, *columns: str) -> bool:
        query = "SELECT name FROM pragma_table_info(?)"
        found = {name for (name,) in self.db.execute(query, (table,))} if self.db else set()
        return bool(found) and found.issuperset(columns)

    def rows(self, table: str) -> Iterator["Row"]:
        """The rows of a table. There are none if there is no such table."""
        if self.db and self.has(table):
            cursor = self.db.execute(f'SELECT rowid AS row_number, * FROM "{table}"')
            names = [column[0] for column in cursor.description]
            yield from (Row(dict(zip(names, values, strict=True))) for values in cursor)


class Row:
    """A row of another tool's database.

    Columns come and go with a tool's versions, and SQLite lets any of them hold any type.
    """

    def __init__(self, values: dict[str, object]) -> None:
        self._values = values
        self.position = int(self.number("row_number"))

    def text(self, column: str) -> str:
        value = self._values.get(column)
        if isinstance(value, bytes):
            value = value.decode("utf-8", "replace")
        return "" if value is None else str(value).strip()

    def number(self, column: str, default: float = 0.0) -> float:
        value = self._values.get(column)
        return value if isinstance(value, int | float) and abs(value) < 2**63 else default


@dataclass(frozen=True)
class Importer:
    name: str
    recognises: Callable[[Source], bool]
    read: Callable[
        [Source], Iterator[ImportedEntry | Change | Memory | Rejection]
    ]  # a Change is proposed; the last two come from our own export
    rank: int = 0  # importers that accept more are asked later


def owner_of(folder: str, places: Places) -> Owner:
    """Whose project that working directory belongs to."""
    place = places.of(folder)
    if place == "ours":
        return "ours"
    might_be_ours = place == "above" or (place == "gone" and places.resembles(folder))
    return "unknown" if might_be_ours or not os.path.isabs(folder) else "other"
