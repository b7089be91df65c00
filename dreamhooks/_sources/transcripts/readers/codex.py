"""Codex CLI's sessions. Newer ones list finished items; older ones have messages, calls and outputs."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from glob import escape, glob
from itertools import takewhile
from urllib.parse import unquote

from dreamhooks._core.memory import digest
from dreamhooks._shell.patches import edit_of, edits_in_patch
from dreamhooks._sources.transcripts.events import Call, Event, Prompt, Reply, Result, Stamp
from dreamhooks._sources.transcripts.lines import Json, Position, Scan, label, mapping, string, text_of
from dreamhooks._sources.transcripts.readers.reader import Reader

_EXIT = re.compile(r'(?m)(?:^Exit code: |^Process exited with code |"metadata":\{"exit_code":)(-?\d{1,9})')
_AFTER_EDITORS_CONTEXT = "## My request for Codex:"


def find() -> Iterator[str]:
    home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    for folder in ("sessions", "archived_sessions"):
        yield from glob(os.path.join(escape(home), folder, "**", "rollout-*.jsonl"), recursive=True)


def read(scan: Scan) -> Iterator[Event]:
    session = _Session(scan)
    for fields, _ in takewhile(lambda line: line[1] < scan.start, Scan(scan.path, Position())):
        session.note_place(fields)
    for fields, position in scan:
        session.note_place(fields)
        yield from session.events(fields, position)


class _Session:
    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._meta: Json = {}
        self._cwd = ""

    def note_place(self, fields: Json) -> None:
        kind, payload = fields.get("type"), mapping(fields.get("payload"))
        if kind == "session_meta" and not self._meta:  # a fork repeats its parent's after its own
            self._meta = payload
            self._cwd = self._scan.cwd = label(payload.get("cwd"))
            self._scan.is_subagent = "subagent" in mapping(payload.get("source"))
        elif kind == "turn_context":
            self._cwd = label(payload.get("cwd")) or self._cwd

    def events(self, fields: Json, position: Position) -> Iterator[Event]:
        payload = mapping(fields.get("payload"))
        kind = payload.get("type")
        item = mapping(payload.get("item")) if kind == "item_completed" else payload
        branch = label(mapping(self._meta.get("git")).get("branch"))
        stamp = Stamp(
            self._id(item), position, string(fields.get("timestamp")), self._cwd, branch, self._scan.session
        )
        is_paginated = self._meta.get("history_mode") == "paginated"
        if kind == "turn_aborted" and payload.get("reason") == "interrupted":
            yield Prompt(replace(stamp, id=label(payload.get("turn_id")) or stamp.id), "interrupt")
        elif (kind == "item_completed") == is_paginated:  # each history repeats parts of the other
            yield from self._of_item(item, stamp)

    def _id(self, item: Json) -> str:
        """One that a fork's copy shares. Older messages have none, so their words stand in for it."""
        family = self._meta.get("forked_from_id") or self._scan.session
        return digest(family, *(item.get(name) for name in ("type", "id", "call_id", "message")))

    def _of_item(self, item: Json, stamp: Stamp) -> Iterator[Event]:
        kind, call_id = item.get("type"), label(item.get("call_id"))
        text = string(item.get("message")) or text_of(item.get("content"))
        if kind in ("UserMessage", "user_message"):
            typed = text.rpartition(_AFTER_EDITORS_CONTEXT)[2]
            yield Prompt(stamp, "typed", typed, by_script=self._meta.get("source") in ("exec", "mcp"))
        elif kind in ("AgentMessage", "agent_message"):
            yield Reply(stamp, 0, text)
        elif kind == "CommandExecution":
            stamp.cwd = label(unquote(string(item.get("cwd")).removeprefix("file://"))) or stamp.cwd
            yield from _finished(stamp, item, "Bash", [{"command": _command(item.get("command"))}])
        elif kind == "FileChange":
            changes = mapping(item.get("changes")).items()
            yield from _finished(stamp, item, "Edit", [_edit(path, mapping(each)) for path, each in changes])
        elif kind == "McpToolCall":
            tool = f"mcp__{string(item.get('server'))}__{string(item.get('tool'))}"
            yield from _finished(stamp, item, tool, [mapping(item.get("arguments"))])
        elif kind == "function_call":
            yield _function_call(stamp, call_id, item)
        elif kind == "custom_tool_call" and item.get("name") == "apply_patch":
            for at, edit in enumerate(edits_in_patch(string(item.get("input")))):
                yield Call(stamp, at, call_id + f".{at}" * bool(at), "Edit", dict(edit))
        elif kind in ("function_call_output", "custom_tool_call_output"):
            output = text_of(item.get("output"))
            if code := _EXIT.search(output):  # without one it is still running, or was no command
                yield Result(stamp, 0, call_id, output.split("\nOutput:\n", 1)[-1], failed=code[1] != "0")


def _finished(stamp: Stamp, item: Json, tool: str, calls: list[Json]) -> Iterator[Event]:
    output = string(item.get("aggregated_output") or item.get("stderr"))
    failed, refusal = item.get("status") != "completed", "" if item.get("status") == "declined" else None
    for at, arguments in enumerate(calls):
        yield Call(stamp, at, f"{stamp.id}.{at}", tool, arguments)
        yield Result(replace(stamp, id=f"{stamp.id}.end"), at, f"{stamp.id}.{at}", output, failed, refusal)


def _function_call(stamp: Stamp, call_id: str, item: Json) -> Call:
    tool, arguments = string(item.get("name")), {}
    with suppress(ValueError, RecursionError):
        arguments = mapping(json.loads(string(item.get("arguments"))))
    if tool in ("shell", "shell_command", "exec_command"):
        tool, arguments = "Bash", {"command": _command(arguments.get("cmd") or arguments.get("command"))}
    return Call(stamp, 0, call_id, tool, arguments)


def _command(command: object) -> str:
    if not isinstance(command, list):
        return string(command)
    words = list(map(string, command))
    return words[2] if len(words) == 3 and words[1] in ("-lc", "-c") else shlex.join(words)


def _edit(path: str, change: Json) -> Json:
    sign = "-" if change.get("type") == "delete" else "+"
    whole = [sign + line for line in string(change.get("content")).splitlines()]
    return edit_of(path, whole or string(change.get("unified_diff")).splitlines())


READER = Reader(
    "codex",
    find,
    read,
    lambda head: bool(re.match(rb'\{[^{]*"type": ?"session_meta"', head)),
    opt_in="transcripts.codex",
    file_prefix="rollout-",
)
