"""Reads a Claude Code transcript as a stream, whatever version wrote it and however damaged it is."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import orjson

from dreamhooks._core.turn import Turn
from dreamhooks._sources.transcripts.conversation import Conversation, Place
from dreamhooks._sources.transcripts.lines import (
    BUFFER_BYTES,
    MAX_LINE_BYTES,
    Record,
    salvage,
    skip_rest_of_line,
)
from dreamhooks._sources.transcripts.records import IGNORED_TYPES, label, mapping


@dataclass(frozen=True, slots=True)
class Position:
    """The start of a line."""

    offset: int = 0
    line: int = 0  # the lines before it


@dataclass(frozen=True, slots=True)
class Reading:
    """What was found between a start and the end of a file."""

    session: str
    headless: bool  # its prompts came from a script or another agent, and none from a person
    cwd: str
    turns: list[Turn]
    typed_lines: list[int]
    friction_lines: list[int]
    malformed_lines: list[int]
    unknown_records: int
    records: int
    end: int  # the offset at which the file ended
    resume: Position  # reading from here gives every later turn, and may repeat some with the same `record`


_BEGINNING = Position()


def read_transcript(path: str, start: Position = _BEGINNING) -> Reading:
    stem = label(os.path.splitext(os.path.basename(path))[0])
    with open(path, "rb", buffering=BUFFER_BYTES) as file:
        conversation = Conversation(
            (start.offset, start.line + 1),
            subagent=stem.startswith("agent-"),
            undated=os.fstat(file.fileno()).st_mtime,
        )
        scan = Scan(file, start)
        session: object = None
        cwd = ""
        unknown = 0
        for record, place in scan:
            cwd = cwd or label(record.get("cwd"))
            if session != stem:  # older clients begin a resumed session with records of the one before
                session = record.get("sessionId") or session
            kind = record.get("type")
            if kind == "user" or kind == "assistant":
                message = record.get("message")
                if not isinstance(message, dict):
                    unknown += 1
                elif kind == "user":
                    conversation.user(record, message.get("content"), place)
                else:
                    conversation.assistant(record, message.get("content"), place)
            elif kind == "attachment":
                attachment = mapping(record.get("attachment"))
                if attachment.get("type") == "queued_command":
                    conversation.queued(record, attachment, place)
            elif kind == "queue-operation":
                conversation.queue_changed(record, place)
            elif not isinstance(kind, str) or kind not in IGNORED_TYPES:
                unknown += 1
    turns = conversation.finish()
    malformed = set(scan.malformed_lines)
    return Reading(
        session=label(session) or stem,
        headless=conversation.has_script and not conversation.has_person,
        cwd=cwd,
        turns=turns,
        typed_lines=[line for line in conversation.typed_lines if line not in malformed],
        friction_lines=conversation.friction_lines,
        malformed_lines=scan.malformed_lines,
        unknown_records=unknown,
        records=scan.records,
        end=scan.end,
        resume=Position(conversation.restart[0], conversation.restart[1] - 1),
    )


def first_cwd(path: str) -> str:
    """The folder that a session began in, or "" if no record names one yet."""
    with open(path, "rb") as file:
        return next(filter(None, (label(record.get("cwd")) for record, _ in Scan(file, _BEGINNING))), "")


class Scan:
    """The records of a file with their places. The counts are complete once it is exhausted."""

    def __init__(self, file: BinaryIO, start: Position) -> None:
        self._file = file
        self._start = start
        self.malformed_lines: list[int] = []
        self.records = 0
        self.end = start.offset

    def __iter__(self) -> Iterator[tuple[Record, Place]]:
        readline, loads = self._file.readline, orjson.loads
        offset, number = self._start.offset, self._start.line
        self._file.seek(offset)
        while line := readline(MAX_LINE_BYTES):
            number += 1
            place = (offset, number)
            offset += len(line)
            if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                offset += skip_rest_of_line(self._file)
                self.malformed_lines.append(number)
                continue
            try:
                record = loads(line)
            except orjson.JSONDecodeError:
                record = None
            if isinstance(record, dict):
                self.records += 1
                yield record, place
            elif line.strip():
                saved, whole = salvage(line)
                self.records += whole
                if not whole:
                    self.malformed_lines.append(number)
                for record in saved:
                    yield record, place
            if line[-1] != 10:
                break  # the client is still writing this line, and its rest must not pass for the next one
        self.end = offset
