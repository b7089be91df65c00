"""An inverted index in a cache file, which several processes share and any of them may bring up to date.

FTS5 spends over a microsecond on every memory that matches a word. Here a word's memories are one blob.
Each memory has a slot, and what ranking needs to know of it is kept in one array per fact.
"""

import marshal
import sqlite3
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice, pairwise
from typing import Any, NamedTuple

from dreamhooks import __version__
from dreamhooks.core._files import append_file
from dreamhooks.core._terms import split_terms
from dreamhooks.recall.search._stems import Stemmer
from dreamhooks.store._database import transaction

_FORMAT = 2
_TABLES = {
    "state": "(name TEXT PRIMARY KEY, value BLOB NOT NULL)",
    "entries": "(slot INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, stems TEXT NOT NULL, body BLOB NOT NULL)",
    "postings": "(stem TEXT PRIMARY KEY, slots BLOB NOT NULL, repeats BLOB NOT NULL)",
    "extras": "(key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",  # the owner's own
}
_COLUMNS = {
    "at": "d",
    "pain": "f",
    "importance": "f",
    "recurrence": "I",
    "episode": "I",
    "learned_at": "d",
    "position": "I",
    "group": "I",
    "text_version": "I",
    "body_version": "I",
    "length": "I",  # 0 marks a free slot
    "before": "i",  # the slot of what was learned just before in the same episode, or -1
    "after": "i",
}
_EPISODE_GAP_SECONDS = 1_800
_BATCH = 1_000
_PATIENCE_SECONDS = 30  # another process may be building it
IN_TOPIC = "#"  # starts the stems of a topic, which are a field of their own


class Facts(NamedTuple):
    at: float  # when it was last confirmed
    pain: float
    importance: float
    recurrence: int
    episode: int  # equal for memories from one session or log
    learned_at: float
    position: int
    group: int = 0  # the owner's own


class IndexEntry(NamedTuple):
    id: str
    text: str
    topic: str
    facts: Facts
    body: bytes = b""  # the owner's own


class Postings(NamedTuple):
    slots: "array[int]"  # the entries that hold a stem
    repeats: "array[int]"  # a slot and a count, for those that hold it more than once


class Index:
    """Read it inside `reading` and change it inside `writing`. An empty path keeps it in memory."""

    def __init__(self, path: str, stemmer: Stemmer) -> None:
        if path:
            append_file(path, b"")  # SQLite would create it readable by everyone
        self._db = sqlite3.connect(path or ":memory:", timeout=_PATIENCE_SECONDS, isolation_level=None)
        self._stemmer = stemmer
        self._loaded = -1
        self.mark: Any = None  # the owner's note of what is indexed
        self.columns: dict[str, array[Any]] = {}
        self.derived: dict[object, array[float]] = {}  # from the columns; emptied when they change
        self.count = self.total_length = 0
        try:
            for pragma in ("synchronous = OFF", "secure_delete = ON", "cache_size = -200"):
                self._db.execute(f"PRAGMA {pragma}")
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        self._db.execute("BEGIN")
        try:
            self._load()
            yield
        finally:
            self._db.rollback()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Saves `mark` and the columns at the end."""
        try:
            with transaction(self._db):
                self._load()
                yield
                self._link()
                self._measure()
                state = {name: column.tobytes() for name, column in self.columns.items()}
                state["mark"] = marshal.dumps(self.mark)
                self._db.executemany("INSERT OR REPLACE INTO state VALUES (?, ?)", state.items())
        except BaseException:
            self._loaded = -1
            raise

    def postings(self, stems: Collection[str]) -> dict[str, Postings]:
        """Of those that some entry holds."""
        rows = self._db.execute(
            f"SELECT * FROM postings WHERE stem IN ({','.join('?' * len(stems))})", [*stems]
        )
        return {stem: Postings(array("I", slots), array("I", repeats)) for stem, slots, repeats in rows}

    def postings_from(self, start: str) -> Postings:
        """Of all the stems that start so, as if they were one."""
        rows = self._db.execute(
            "SELECT slots FROM postings WHERE stem >= ? AND stem < ?", (start, start + "\U0010ffff")
        )
        return Postings(array("I", {slot for (blob,) in rows for slot in array("I", blob)}), array("I"))

    def entry_at(self, slot: int) -> tuple[str, bytes]:
        """Its id and its body."""
        entry_id, body = self._db.execute("SELECT id, body FROM entries WHERE slot = ?", (slot,)).fetchone()
        return entry_id, body

    def slot_of(self, entry_id: str) -> int | None:
        row = self._db.execute("SELECT slot FROM entries WHERE id = ?", (entry_id,)).fetchone()
        return row[0] if row else None

    def ids(self) -> set[str]:
        return {entry_id for (entry_id,) in self._db.execute("SELECT id FROM entries")}

    def slots_starting(self, start: str, limit: int) -> list[int]:
        """Of the ids that start so in lower case, the shortest first."""
        rows = self._db.execute(
            "SELECT slot FROM entries WHERE lower(substr(id, 1, ?)) = ? ORDER BY length(id), id LIMIT ?",
            (len(start), start, limit),
        )
        return [slot for (slot,) in rows]

    def extra(self, key: str) -> str:
        row = self._db.execute("SELECT value FROM extras WHERE key = ?", (key,)).fetchone()
        return row[0] if row else ""

    def put_extras(self, extras: Iterable[tuple[str, str]], *, replace_all: bool) -> None:
        if replace_all:
            self._db.execute("DELETE FROM extras")
        self._db.executemany("INSERT OR REPLACE INTO extras VALUES (?, ?)", extras)

    def update(self, entries: Iterable[IndexEntry], replaced: set[str]) -> None:
        """Adds or changes the entries, and removes the ids in `replaced` that are not among them."""
        entries = iter(entries)
        while batch := {entry.id: entry for entry in islice(entries, _BATCH)}:
            replaced.difference_update(batch)
            slots = [self._put(entry) for entry in batch.values()]
            changed = {slot: e for slot, e in zip(slots, batch.values(), strict=True) if slot is not None}
            self._unindex(changed)
            self._index(changed)
        gone = [slot for entry_id in replaced if (slot := self.slot_of(entry_id)) is not None]
        self._unindex(gone)
        self._db.executemany("DELETE FROM entries WHERE slot = ?", [(slot,) for slot in gone])

    def _put(self, entry: IndexEntry) -> int | None:
        """Returns the slot if its text has to be indexed."""
        columns = self.columns
        slot = self.slot_of(entry.id)
        if slot is None:
            slot = self._db.execute("SELECT coalesce(max(slot) + 1, 0) FROM entries").fetchone()[0]
            self._db.execute("INSERT INTO entries VALUES (?, ?, '', ?)", (slot, entry.id, entry.body))
            for column in columns.values():
                column[slot:] = array(column.typecode, [0])
        elif columns["body_version"][slot] != zlib.crc32(entry.body):
            self._db.execute("UPDATE entries SET body = ? WHERE slot = ?", (entry.body, slot))
        for name, value in zip(Facts._fields, entry.facts, strict=True):
            columns[name][slot] = value
        columns["body_version"][slot] = zlib.crc32(entry.body)
        version = zlib.crc32(f"{entry.text}\0{entry.topic}".encode("utf-8", "replace"))
        is_indexed = columns["length"][slot] and columns["text_version"][slot] == version
        columns["text_version"][slot] = version
        return None if is_indexed else slot

    def _index(self, entries: dict[int, IndexEntry]) -> None:
        terms = {slot: (split_terms(entry.text), split_terms(entry.topic)) for slot, entry in entries.items()}
        stem_of = self._stemmer.stems(term for text, topic in terms.values() for term in text + topic)
        added: defaultdict[str, Postings] = defaultdict(lambda: Postings(array("I"), array("I")))
        for slot, (text, topic) in terms.items():
            counts = Counter(map(stem_of.__getitem__, text))
            counts.update({IN_TOPIC + stem_of[term]: 1 for term in topic})
            self.columns["length"][slot] = len(text) or 1
            self._db.execute("UPDATE entries SET stems = ? WHERE slot = ?", (" ".join(counts), slot))
            for stem, count in counts.items():
                added[stem].slots.append(slot)
                if count > 1:
                    added[stem].repeats.extend((slot, count))
        for stem, more in added.items():
            known = self.postings([stem]).get(stem)
            self._save(
                stem, Postings(known.slots + more.slots, known.repeats + more.repeats) if known else more
            )

    def _unindex(self, slots: Iterable[int]) -> None:
        gone = {slot for slot in slots if self.columns["length"][slot]}
        stems: set[str] = set()
        for slot in gone:
            self.columns["length"][slot] = 0
            stems.update(
                self._db.execute("SELECT stems FROM entries WHERE slot = ?", (slot,)).fetchone()[0].split()
            )
        for stem in stems:
            holders, repeats = self.postings([stem])[stem]
            pairs = zip(repeats[::2], repeats[1::2], strict=True)
            kept = array("I", [slot for slot in holders if slot not in gone])
            self._save(
                stem, Postings(kept, array("I", [n for pair in pairs if pair[0] not in gone for n in pair]))
            )

    def _save(self, stem: str, postings: Postings) -> None:
        if postings.slots:
            self._db.execute("INSERT OR REPLACE INTO postings VALUES (?, ?, ?)", (stem, *postings))
        else:
            self._db.execute("DELETE FROM postings WHERE stem = ?", (stem,))

    def _link(self) -> None:
        lengths, episodes, times = (self.columns[name] for name in ("length", "episode", "learned_at"))
        order = [slot for slot, length in enumerate(lengths) if length]
        for column in (self.columns["position"], times, episodes):
            order.sort(key=column.__getitem__)
        before, after = array("i", [-1]) * len(lengths), array("i", [-1]) * len(lengths)
        for first, second in pairwise(order):
            if episodes[first] == episodes[second] and times[second] - times[first] <= _EPISODE_GAP_SECONDS:
                before[second], after[first] = first, second
        self.columns |= {"before": before, "after": after}

    def _measure(self) -> None:
        lengths, self.derived = self.columns["length"], {}
        self.count, self.total_length = len(lengths) - lengths.count(0), sum(lengths)

    def _load(self) -> None:
        (version,) = self._db.execute("PRAGMA data_version").fetchone()
        if version != self._loaded:
            state = dict(self._db.execute("SELECT name, value FROM state").fetchall())
            self.columns = {name: array(code, state.get(name, b"")) for name, code in _COLUMNS.items()}
            self.mark = marshal.loads(state["mark"]) if state else None
            self._measure()
            self._loaded = version

    def _prepare(self) -> None:
        """What another version wrote is thrown away."""
        ours = zlib.crc32(f"{__version__} {_FORMAT}".encode()) >> 1
        if self._db.execute("PRAGMA user_version").fetchone()[0] != ours:
            with transaction(self._db):
                for name, definition in _TABLES.items():
                    self._db.execute(f"DROP TABLE IF EXISTS {name}")
                    self._db.execute(f"CREATE TABLE {name} {definition}")
                self._db.execute(f"PRAGMA user_version = {ours}")
