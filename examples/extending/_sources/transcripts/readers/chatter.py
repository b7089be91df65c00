"""The sessions of Chatter, an invented agent: a header, then one JSON line for each event."""

import os
from collections.abc import Iterator
from glob import escape, glob

from dreamhooks._sources.transcripts.events import Call, Event, Prompt, Reply, Result, Stamp
from dreamhooks._sources.transcripts.lines import Position, Scan, label, string
from dreamhooks._sources.transcripts.readers.reader import Reader


def find() -> Iterator[str]:
    yield from glob(os.path.join(escape(os.path.expanduser("~")), ".chatter", "*.jsonl"))


def read(scan: Scan) -> Iterator[Event]:
    header, _ = next(iter(Scan(scan.path, Position())), ({}, None))  # the scan may start after it
    scan.cwd = label(header.get("cwd"))
    for fields, position in scan:
        name, time = f"{scan.session}-{position.line}", string(fields.get("time"))
        stamp = Stamp(name, position, time, scan.cwd, session=scan.session)
        kind, text, call = fields.get("kind"), string(fields.get("text")), string(fields.get("call"))
        if kind == "user":
            yield Prompt(stamp, "typed", text)
        elif kind == "agent":
            yield Reply(stamp, 0, text)
        elif kind == "run":
            yield Call(stamp, 0, call, "Bash", {"command": text})
        elif kind == "ran":
            yield Result(stamp, 0, call, text, failed=bool(fields.get("exit")))


READER = Reader("chatter", find, read, recognises=lambda head: head.startswith(b'{"chatter"'))
