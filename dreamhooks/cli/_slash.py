"""/dream and /ctx-dream: runs the command in this process and hands its output to the client."""

import io
import os
import time
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from dreamhooks.cli._invocation import SLASH, Slash
from dreamhooks.cli._typed_line import to_arguments
from dreamhooks.core._errors import DreamhooksError, spell
from dreamhooks.core._prompting import fence
from dreamhooks.events._event import Event

# The client replaces anything over 10,000 UTF-16 units by a preview.
_MAX_UNITS = 9_500
_CUT = "\n… (cut to fit; narrow the command, or run it in a terminal)\n"
_TAIL_UNITS = 1_500


def answer(payload: dict[str, Any], setup_note: str) -> dict[str, Any]:
    event = Event(payload)
    if os.path.isdir(event.text("cwd")):
        os.chdir(event.text("cwd"))
    output = io.StringIO()
    slash = Slash(event.project(), time.monotonic(), event.text("session_id"), event.text("transcript_path"))
    token = SLASH.set(slash)
    try:
        with redirect_stdout(output), redirect_stderr(output):
            _execute(event.text("command_name").rpartition(":")[2], event.text("command_args"))
    finally:
        SLASH.reset(token)
    result = fence("dreamhooks-result", _fitted(f"{setup_note}\n{output.getvalue()}".strip()))
    return {"hookSpecificOutput": {"hookEventName": "UserPromptExpansion", "additionalContext": result}}


def _execute(command: str, typed: str) -> None:
    from dreamhooks.cli._app import command_line, execute

    try:
        execute(to_arguments(command_line(), f"run {typed}" if command == "ctx-dream" else typed), "/dream")
    except DreamhooksError as error:
        print(spell(str(error)))


def _fitted(text: str) -> str:
    """The end stays, because that is where a report says what is left."""
    units = text.encode("utf-16-le", "replace")
    if len(units) <= 2 * _MAX_UNITS:
        return text
    head = units[: 2 * (_MAX_UNITS - _TAIL_UNITS - len(_CUT))].decode("utf-16-le", "ignore")
    tail = units[-2 * _TAIL_UNITS :].decode("utf-16-le", "ignore")
    return (head.rpartition("\n")[0] or head) + _CUT + tail.partition("\n")[2]
