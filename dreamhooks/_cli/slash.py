"""/dream and /ctx-dream: runs the command in this process and hands its output to the client."""

import difflib
import io
import os
import re
import shlex
import time
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from dreamhooks._cli.free_text import FreeText
from dreamhooks._cli.invocation import SLASH, Slash
from dreamhooks._core.errors import DreamhooksError, UsageError, spell
from dreamhooks._hooks.event import Event
from dreamhooks._text.prompting import fence

# The client replaces anything over 10,000 UTF-16 units by a preview.
_MAX_UNITS = 9_500
_CUT = "\n… (cut to fit; narrow the command, or run it in a terminal)\n"
_TAIL_UNITS = 1_500

MAX_TYPED_CHARS = 20_000

# The user reads these directly, so they cost nothing and work when the quota is spent.
_WITHOUT_MODEL = ("status", "why", "off", "on", "private", "config")
_FREE_TEXT_ARGUMENTS = ("text", "query", "value")
_VALUE = r"""(?:=|\s+)("[^"]*"|'[^']*'|\S+)"""


def answer(payload: dict[str, Any], setup_note: str) -> dict[str, Any]:
    event = Event(payload)
    if os.path.isdir(event.text("cwd")):
        os.chdir(event.text("cwd"))
    output = io.StringIO()
    slash = Slash(event.project(), time.monotonic(), event.text("session_id"), event.text("transcript_path"))
    command, typed = event.text("command_name").rpartition(":")[2], event.text("command_args")
    token = SLASH.set(slash)
    try:
        with redirect_stdout(output), redirect_stderr(output):
            _execute(command, typed)
    finally:
        SLASH.reset(token)
    printed = _fitted(f"{setup_note}\n{output.getvalue()}".strip())
    if command == "dream" and _first_word(typed)[0].lower() in _WITHOUT_MODEL:
        return {
            "continue": False,
            "stopReason": "dreamhooks answered, with no model.",
            "systemMessage": printed,
        }
    result = fence("dreamhooks-result", printed)
    return {"hookSpecificOutput": {"hookEventName": "UserPromptExpansion", "additionalContext": result}}


def _execute(command: str, typed: str) -> None:
    from dreamhooks._cli.app import command_line, execute

    try:
        execute(to_arguments(command_line(), f"run {typed}" if command == "ctx-dream" else typed), "/dream")
    except DreamhooksError as error:
        print(spell(str(error)))


def _fitted(text: str) -> str:
    """The text without as much of its middle as does not fit.

    The end stays, because that is where a report says what is left.
    """
    units = text.encode("utf-16-le", "replace")
    if len(units) <= 2 * _MAX_UNITS:
        return text
    head = units[: 2 * (_MAX_UNITS - _TAIL_UNITS - len(_CUT))].decode("utf-16-le", "ignore")
    tail = units[-2 * _TAIL_UNITS :].decode("utf-16-le", "ignore")
    return (head.rpartition("\n")[0] or head) + _CUT + tail.partition("\n")[2]


def to_arguments(root: Any, typed: str) -> list[str]:
    if len(typed) > MAX_TYPED_CHARS:
        raise UsageError(
            f"That is {len(typed):,} characters, and a slash command takes {MAX_TYPED_CHARS:,}, so nothing ran.",
            "Shorten it, or save the text in a file and use `dreamhooks import`.",
        )
    word, rest = _first_word(typed)
    if word.lower() in ("help", "--help", "-h"):
        return [*_split(rest), "--help"]
    if word in ("--version", "--help-all"):
        return [word]
    if not word or word.startswith("-"):
        return ["dream", *_split(typed)]
    if word.lower() not in root.commands:
        raise UsageError(f"{word[:60]!r} is not a command, so nothing ran.", _guess(root, word.lower()))
    names, command = [], root
    while word.lower() in getattr(command, "commands", {}):
        names.append(word.lower())
        command, typed = command.commands[word.lower()], rest
        word, rest = _first_word(rest)
    return [*names, *_command_arguments(command, typed)]


def _guess(root: Any, word: str) -> str:
    from dreamhooks._tasks.task import named_tasks

    meant = {task.name: f"run {task.name}" for task in named_tasks()} | {name: name for name in root.commands}
    close = difflib.get_close_matches(word, meant, n=1)
    return (
        f"Did you mean `dreamhooks {meant[close[0]]}`?" if close else "`dreamhooks help` lists the commands."
    )


def _command_arguments(command: Any, typed: str) -> list[str]:
    positional = [param.name for param in command.params if param.param_type_name == "argument"]
    if not positional or positional[-1] not in _FREE_TEXT_ARGUMENTS or typed.strip() in ("--help", "-h"):
        return _split(typed)
    options, typed = _peel_options(command, typed, is_stored=positional[-1] == "text")
    if isinstance(command, FreeText):
        command.refuse_slips(_split(typed))
    leading = []
    for _ in positional[:-1]:
        word, typed = _first_word(typed)
        leading.append(word)
    typed = typed.removeprefix("-- ").strip()
    return [*options, "--", *filter(None, leading), *([_unquoted(typed)] if typed else [])]


def _peel_options(command: Any, typed: str, *, is_stored: bool) -> tuple[list[str], str]:
    """The options, and the text without them.

    The command's own options count at either end of the text. In the middle they are part of it.
    """
    patterns = [
        f"({re.escape(name)})" + ("" if param.is_flag else _VALUE)
        for param in command.params
        if param.param_type_name == "option"
        for name in (*param.opts, *param.secondary_opts)
    ]
    at_ends = [rf"^{pattern}(?:\s+|$)" for pattern in patterns]
    # "Always call gh with --json" is a whole sentence, so there it takes a closing quote to make an option.
    at_ends += [("(?<=[\"'”])" if is_stored and "json" in p else r"(?<!\s)") + rf"\s+{p}$" for p in patterns]
    options: list[str] = []
    typed = typed.strip()
    while match := next(filter(None, (re.search(pattern, typed) for pattern in at_ends)), None):
        options += map(_unquoted, match.groups())
        typed = (typed[: match.start()] + typed[match.end() :]).strip()
    return options, typed


def _first_word(text: str) -> tuple[str, str]:
    word, rest = [*text.split(maxsplit=1), "", ""][:2]
    return word, rest


def _unquoted(text: str) -> str:
    match = re.fullmatch(r'"([^"]*)"' + r"|'([^']*)'|“([^“”]*)”", text)
    return match[match.lastindex or 0] if match else text


def _split(text: str) -> list[str]:
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.escape = ""  # a backslash belongs to a Windows path
    try:
        return list(lexer)
    except ValueError:
        return text.split()
