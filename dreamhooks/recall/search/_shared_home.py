"""The memories in `.agent/`, for search. When the logs have only grown, only their new lines are read."""

import json
import os
import zlib
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any, NamedTuple

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._memory import Anchor, Evidence, Memory, text_key
from dreamhooks.core._project import Project, find_project
from dreamhooks.recall.search._home import Home, checksum, entry_of
from dreamhooks.recall.search._index import Index, IndexEntry
from dreamhooks.recall.search._stems import Stemmer
from dreamhooks.store._agent_anchors import anchors_by_key
from dreamhooks.store._agent_dir import anchored, episode, shared_memories
from dreamhooks.store._agent_log import MAX_LOG_BYTES, Event, parse_line, wide_encoding
from dreamhooks.store._agent_paths import ANCHORS, LOG, agent_path, shared_signature

_MOST_BYTES_HERE = 200_000  # to parse in this process
_CHUNK_BYTES = 65_536
_LOGS = (LOG, ANCHORS)
_MOST_ALIKE_IDS = 6
_PLAIN = tuple(field.name for field in fields(Memory) if field.name != "evidence")


class _Prefix(NamedTuple):
    """The start of a log."""

    size: int = 0
    checksum: int = 0
    lines: int = 0

    def extended(self, tail: bytes) -> "_Prefix":
        return _Prefix(self.size + len(tail), zlib.crc32(tail, self.checksum), self.lines + tail.count(b"\n"))


class SharedHome(Home):
    """Its mark holds the files' signature, the logs as they were read, the lessons' topics and the problems.

    Anchors belong to a text, whichever events and lessons have it, so they are the index's extras.
    """

    def __init__(self, project: Project, stemmer: Stemmer) -> None:
        super().__init__(project, f"search-{checksum(project.root):08x}", stemmer)

    @property
    def problems(self) -> list[str]:
        return list(self._index.mark["problems"]) if self._index and self._index.mark else []

    def signature(self) -> tuple[Any, ...]:
        return shared_signature(self._project)

    def catch_up(self, index: Index) -> bool:
        with index.reading():
            if index.mark and index.mark["signature"] == self.signature():
                return True
        with index.writing():
            return self._read_tail(index)

    def is_large(self) -> bool:
        return sum(seen[0] for _, seen in self.signature() if seen) > _MOST_BYTES_HERE

    def memories_at(self, index: Index, slots: list[int]) -> dict[int, tuple[Memory, str]]:
        return {slot: _memory_at(index, slot) for slot in slots}

    def starting(self, start: str) -> list[Memory]:
        """A few of those whose id starts so, in any case."""
        with self.current() as index:
            if not index:
                return []
            return [_memory_at(index, slot)[0] for slot in index.slots_starting(start, _MOST_ALIKE_IDS)]

    def read_all(self, index: Index) -> None:
        with index.writing():  # from the start, so that an older reading never replaces a newer one
            signature, logs = self.signature(), [self._read_log(name, MAX_LOG_BYTES)[0] for name in _LOGS]
            shared = shared_memories(self._project)
            is_settled = signature == self.signature()
            entries = (_entry(m, shared.source[m.id], shared.recurrence[m.id]) for m in shared.memories)
            index.update(entries, index.ids())
            index.put_extras(_as_extras(shared.anchors), replace_all=True)
            index.mark = {
                "signature": signature,
                "logs": [tuple(log) if log and is_settled else None for log in logs],
                "lessons": {m.id: m.topic for m in shared.memories if shared.source[m.id] == "semantic"},
                "problems": shared.problems,
            }

    def _read_tail(self, index: Index) -> bool:
        """False if anything happened but an append of good, new lines."""
        mark, signature = index.mark, self.signature()
        if not mark or _without_logs(mark["signature"]) != _without_logs(signature):
            return False
        logs, tails = [], []
        for name, known in zip(_LOGS, mark["logs"], strict=True):
            tail = b""
            if dict(signature).get(name) != dict(mark["signature"]).get(name):
                found, tail = self._read_log(name, known[0]) if known else (None, b"")
                if (
                    not found
                    or found != known
                    or tail[-1:] not in (b"", b"\n")
                    or len(tail) > _MOST_BYTES_HERE
                ):
                    return False
                known = tuple(found.extended(tail))
            logs.append(known)
            tails.append(tail.splitlines())
        lines, cited = tails
        first = _Prefix(*mark["logs"][0] or ()).lines + 1
        try:
            events = [e for at, line in enumerate(lines, first) if (e := parse_line(line, at))]
        except ValueError:
            return False
        if len({event.id for event in events if index.slot_of(event.id) is None}) < len(events):
            return False
        self._add(index, events)
        index.put_extras(_as_extras(anchors_by_key(cited)), replace_all=False)
        index.mark = mark | {"signature": signature, "logs": logs}
        return True

    def _add(self, index: Index, events: list[Event]) -> None:
        entries = [_entry(episode(event), "episodic", 1) for event in events]
        index.update(entries, set())
        groups, lengths, recurrence = (index.columns[name] for name in ("group", "length", "recurrence"))
        for group in {entry.facts.group for entry in entries}:
            slots = [slot for slot, other in enumerate(groups) if other == group and lengths[slot]]
            for slot in slots:
                recurrence[slot] = len(slots)
        for lesson, topic in index.mark["lessons"].items():
            if topic and (at := index.slot_of(lesson)) is not None:
                recurrence[at] += sum(f"{event.skill_action}::".startswith(f"{topic}::") for event in events)

    def _read_log(self, name: str, size: int) -> tuple[_Prefix | None, bytes]:
        """Its first bytes, or None unless they are whole lines of plain text, and the start of the rest."""
        try:
            path = agent_path(self._project, name)
            if not os.path.lexists(path):
                return _Prefix(), b""
            if not os.path.isfile(path) or os.path.getsize(path) > MAX_LOG_BYTES:
                return None, b""
            with open(path, "rb") as file:
                if wide_encoding(file.peek(4)):
                    return None, b""
                read = crc = lines = 0
                last = b"\n"
                while chunk := file.read(min(size - read, _CHUNK_BYTES)):
                    read, crc, last = read + len(chunk), zlib.crc32(chunk, crc), chunk[-1:]
                    lines += chunk.count(b"\n")
                return _Prefix(read, crc, lines) if last == b"\n" else None, file.read(_MOST_BYTES_HERE + 1)
        except (OSError, DreamhooksError):
            return None, b""  # reading it all reports why


def main(root: str) -> None:
    SharedHome(find_project(root), Stemmer()).read_all_as_child()


def _without_logs(signature: tuple[Any, ...]) -> list[Any]:
    return [part for part in signature if part[0] not in _LOGS]


def _as_extras(anchors: dict[str, tuple[Anchor, ...]]) -> Iterator[tuple[str, str]]:
    return ((key, json.dumps(listed)) for key, listed in anchors.items())


def _entry(memory: Memory, source: str, recurrence: int) -> IndexEntry:
    if memory.anchors and source != "shared":
        memory = replace(memory, anchors=(), mapped=False)
    evidence = [(e.source, e.position, e.quote, e.at, e.voice, e.lineage) for e in memory.evidence]
    body = json.dumps([source, evidence, [getattr(memory, name) for name in _PLAIN]]).encode()
    group = checksum(memory.topic) if source == "episodic" else 0
    return entry_of(memory, recurrence, 0, group=group, body=body)


def _memory_at(index: Index, slot: int) -> tuple[Memory, str]:
    source, evidence, values = json.loads(index.entry_at(slot)[1])
    plain = dict(zip(_PLAIN, values, strict=True))
    plain["anchors"] = tuple(Anchor(*anchor) for anchor in plain["anchors"])
    memory = Memory(**plain, evidence=tuple(Evidence(*item) for item in evidence))
    if source != "shared" and (cited := index.extra(text_key(memory.text))):
        memory = anchored(memory, tuple(Anchor(*anchor) for anchor in json.loads(cited)))
    return memory, source
