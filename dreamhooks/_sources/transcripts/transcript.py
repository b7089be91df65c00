"""Reads a session's file as a stream of events, and condenses it, however damaged it is."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from dreamhooks._core.turn import Turn
from dreamhooks._sources.transcripts.conversation import Conversation
from dreamhooks._sources.transcripts.events import Call, Event, Prompt, Result
from dreamhooks._sources.transcripts.lines import Position, Scan
from dreamhooks._sources.transcripts.outline import Outline
from dreamhooks._sources.transcripts.readers.reader import reader_for
from dreamhooks._sources.transcripts.text import clean, short_line

_BEGINNING = Position()
_MAX_OPEN_CALLS = 64
_TITLE_CHARS = 200


@dataclass(frozen=True, slots=True)
class Reading:
    """What was found between a start and the end of a file."""

    session: str
    headless: bool  # its prompts came from a script or another agent, and none from a person
    cwd: str
    turns: list[Turn]
    title: str  # as the client shows it
    outline: Outline
    typed_lines: list[int]
    friction_lines: list[int]
    malformed_lines: list[int]
    unknown_objects: int
    objects: int
    end: int  # the offset at which the file ended
    resume: Position  # reading from here gives every later turn, and may repeat some with the same `key`


def read_events(path: str) -> Iterator[Event]:
    return events_of(Scan(path, _BEGINNING))


def events_of(scan: Scan) -> Iterator[Event]:
    """The file's events in order, each result with its call if that was made in the same exchange."""
    open_calls: list[Call] = []
    for event in reader_for(scan.path).read(scan):
        if isinstance(event, Call):
            open_calls.append(event)
            del open_calls[:-_MAX_OPEN_CALLS]
        elif isinstance(event, Result):
            found = (at for at, call in enumerate(open_calls) if call.id == event.call_id)
            if (at := next(found, None)) is not None:
                event.call = open_calls.pop(at)
        elif isinstance(event, Prompt) and event.opens_exchange:
            open_calls.clear()
        yield event


def read_transcript(path: str, start: Position = _BEGINNING) -> Reading:
    scan = Scan(path, start)
    conversation = Conversation(start, undated=os.stat(path).st_mtime)
    outline = Outline()
    for event in events_of(scan):
        outline.follow(event)
        conversation.follow(event, in_subagent_file=scan.is_subagent)
    turns = conversation.finish()
    malformed = set(scan.malformed_lines)
    return Reading(
        session=scan.session,
        headless=(conversation.has_script or scan.is_subagent) and not conversation.has_person,
        cwd=scan.cwd,
        turns=turns,
        title=short_line(clean(scan.title), _TITLE_CHARS),
        outline=outline,
        typed_lines=[line for line in conversation.typed_lines if line not in malformed],
        friction_lines=conversation.friction_lines,
        malformed_lines=scan.malformed_lines,
        unknown_objects=scan.unknown_objects,
        objects=scan.objects,
        end=scan.end,
        resume=conversation.restart,
    )


def first_cwd(path: str) -> str:
    """The folder that a session began in, or "" if no line names one yet."""
    scan = Scan(path, _BEGINNING)
    for _ in events_of(scan):
        if scan.cwd:
            break
    return scan.cwd
