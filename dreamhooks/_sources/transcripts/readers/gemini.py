"""Gemini CLI's sessions. A message is written again, under its id, each time that it grows."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from glob import escape, glob

from dreamhooks._core.files import read_small
from dreamhooks._sources.transcripts.events import Call, Event, Prompt, Reply, Result, Stamp
from dreamhooks._sources.transcripts.lines import Json, Scan, label, mapping, string, text_of
from dreamhooks._sources.transcripts.readers.reader import Reader

_TOOLS = {"run_shell_command": "Bash", "replace": "Edit", "write_file": "Write", "read_file": "Read"}
_FAILURE = re.compile(r"(?m)^Exit Code: -?[1-9]")
_AROUND_OUTPUT = re.compile(
    r"(?m)^(?:</?untrusted_context>$|Output: |(?:Exit Code|Process Group PGID): .*)\n?"
)
# What the client adds to a prompt, or sends in the user's name.
_NOT_TYPED = re.compile(
    r"<(?:session_context|hook_context|state_snapshot)>|--- Content from referenced files ---"
    r"|^I ran the following shell command:|^System: "
)


def find() -> Iterator[str]:
    home = os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")
    yield from glob(os.path.join(escape(home), ".gemini", "tmp", "*", "chats", "session-*.jsonl"))


def read(scan: Scan) -> Iterator[Event]:
    scan.cwd = label(read_small(os.path.join(os.path.dirname(scan.path), "..", ".project_root")).strip())
    seen: set[str] = set()
    for fields, position in scan:
        scan.is_subagent |= fields.get("kind") == "subagent"
        stamp = Stamp(
            label(fields.get("id")), position, string(fields.get("timestamp")), scan.cwd, "", scan.session
        )
        for event in _events(fields, stamp) if stamp.id else ():
            if event.stamp.id not in seen:
                seen.add(event.stamp.id)
                yield event


def _events(message: Json, stamp: Stamp) -> Iterator[Event]:
    text, calls = text_of(message.get("displayContent") or message.get("content")), message.get("toolCalls")
    if message.get("type") == "user" and text.strip():
        typed = _NOT_TYPED.split(text, maxsplit=1)[0]
        if typed.strip():
            yield Prompt(stamp, "typed", typed)
    elif message.get("type") == "gemini":
        if text.strip():
            yield Reply(stamp, 0, text)
        for at, call in enumerate(map(mapping, calls if isinstance(calls, list) else ())):
            if call.get("status") in ("success", "error", "cancelled"):
                yield from _finished(call, replace(stamp, id=f"{stamp.id}.{at}"))


def _finished(call: Json, stamp: Stamp) -> Iterator[Event]:
    name, parts = string(call.get("name")), call.get("result")
    first = mapping(parts[0] if isinstance(parts, list) and parts else None)
    response = mapping(mapping(first.get("functionResponse")).get("response"))
    output = string(response.get("output") or response.get("error"))
    failed = call["status"] != "success" or (name == "run_shell_command" and bool(_FAILURE.search(output)))
    refusal = "" if call["status"] == "cancelled" else None
    yield Call(stamp, 0, stamp.id, _TOOLS.get(name, name), mapping(call.get("args")))
    yield Result(
        replace(stamp, id=f"{stamp.id}.end"), 0, stamp.id, _AROUND_OUTPUT.sub("", output), failed, refusal
    )


READER = Reader(
    "gemini",
    find,
    read,
    lambda head: bool(re.match(rb'\{"sessionId": ?"[^"]*", ?"projectHash"', head)),
    opt_in="transcripts.gemini",
    file_prefix="session-",
)
