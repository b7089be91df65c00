"""Keeps each error that the agent got past, or that names its cause, so that errors can be counted across sessions.

A "tool" turn tells a model about one fix. These turns are for code alone: one per error line, errors that a
pipe hid included, with the lines `Failed`, `Folder`, `Error`, `Between` and `Worked`.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from dreamhooks._core.tool_names import EDITING_TOOLS
from dreamhooks._sources.transcripts.command_goals import goal, steps
from dreamhooks._sources.transcripts.error_lines import (
    broken_rules,
    error_lines,
    names_its_cause,
    shows_failure,
)
from dreamhooks._sources.transcripts.events import Call, Result
from dreamhooks._sources.transcripts.fixes import NEVER_RAN, WRONG_COMMAND, goals_of, is_deed
from dreamhooks._sources.transcripts.text import clean, short_line

BY_HOOK = "A hook refused it: "
BY_RULE = "Broke the rule "
NO_FILE = "The file does not exist."

_MAX_CALLS_APART = 40
_MOST_OPEN = 20
_MOST_STEPS = 3
_STEP_CHARS = 70
_ERROR_CHARS = 160
_REASON_CHARS = 240


@dataclass(slots=True)
class _Failure:
    call: Call
    result: Result
    goals: list[str]
    age: int = 0
    between: list[Call] = field(default_factory=list)


class FailureFinder:
    """Follows the calls of one exchange."""

    def __init__(self) -> None:
        self._open: list[_Failure] = []

    def follow(self, call: Call, result: Result) -> Iterator[str]:
        """The turns that this result completes."""
        if result.hook_refusal:
            if "dreamhooks" not in result.hook_refusal:
                yield _text(call, BY_HOOK + short_line(clean(result.hook_refusal), _REASON_CHARS))
        elif call.tool == "Read":
            yield from self._read(call, result)
        elif call.command and not result.output.startswith(NEVER_RAN):
            yield from self._ran(call, result)
        elif call.tool in (*EDITING_TOOLS, "Task", "Agent") and not result.failed:
            self._count_call(call)

    def _read(self, call: Call, result: Result) -> Iterator[str]:
        name = os.path.basename(call.path)
        if os.path.isabs(call.path):
            return  # outside the project
        if not result.failed:
            for failure in self._close([f"Read {name}"]):
                if failure.call.path != call.path:
                    yield _text(failure.call, NO_FILE, worked=call)
        elif "does not exist" in result.output and "Did you mean" not in result.output:
            self._add(_Failure(call, result, [f"Read {name}"]))

    def _ran(self, call: Call, result: Result) -> Iterator[str]:
        goals = [_without_version(name) for name in goals_of(call)]
        deeds = [name for name in goals if is_deed(name)]
        # After a pipe or a semicolon the exit status is another program's.
        is_masked = deeds and any(mark in call.command for mark in ("|", ";", "$?"))
        if result.failed or (is_masked and shows_failure(result.output)):
            self._count_call(None)
            if deeds or WRONG_COMMAND.search(result.output[:2000].lower()):
                self._add(_Failure(call, result, deeds or goals))
                if any(
                    map(names_its_cause, error_lines(result.output))
                ):  # redacting all output would be slow
                    errors = filter(names_its_cause, error_lines(clean(result.output)))
                    yield from (_text(call, short_line(error, _ERROR_CHARS)) for error in errors)
        elif not call.arguments.get("run_in_background"):
            for failure in self._close(goals):
                yield from _texts(failure, call, goals)
            self._count_call(call if deeds or "sed -i" in call.command else None)

    def _add(self, failure: _Failure) -> None:
        self._open = [*self._open, failure][-_MOST_OPEN:]

    def _close(self, goals: list[str]) -> list[_Failure]:
        closed = [failure for failure in self._open if set(failure.goals) & set(goals)]
        self._open = [failure for failure in self._open if failure.goals[-1] not in goals]
        return closed

    def _count_call(self, change: Call | None) -> None:
        for failure in self._open:
            failure.age += 1
            failure.between += [change] if change else []
        self._open = [failure for failure in self._open if failure.age <= _MAX_CALLS_APART]


def _without_version(name: str) -> str:
    """The name without its version: the goal of `python3 -c …` is that of `python -c …`."""
    return name.rstrip("0123456789.") or name


def _texts(failure: _Failure, worked: Call, goals: list[str]) -> Iterator[str]:
    output = clean(failure.result.output)
    errors = [f"{BY_RULE}{rule}: {message}" for rule, message in broken_rules(output).items()]
    if not errors and failure.goals[-1] in goals:
        errors = error_lines(output)
    changes = dict.fromkeys(change for call in failure.between for change in _changes(call))
    # An edit comes first, so that the cut never hides it.
    between = "; ".join(sorted(changes, key=lambda change: change != "edited")[: _MOST_STEPS + 1])
    for error in errors:
        yield _text(failure.call, short_line(error, _ERROR_CHARS), between, worked)


def _changes(call: Call) -> Iterator[str]:
    if not call.command or "sed -i" in call.command:
        yield "edited"
        return
    for words in steps(clean(call.command)):
        if is_deed(goal(words)) and words[-1] not in ("--version", "--help"):
            yield f"ran {short_line(' '.join(words), _STEP_CHARS)}".replace(";", ",")


def _text(call: Call, error: str, between: str = "", worked: Call | None = None) -> str:
    lines = {
        "Failed": call.describe(),
        "Folder": clean(_folder_named_again(call)),
        "Error": error,
        "Between": between,
        "Worked": worked.describe() if worked else "",
    }
    return "\n".join(f"{name}: {text}" for name, text in lines.items() if text)


def _folder_named_again(call: Call) -> str:
    """The end of the shell's folder, if a path of the command starts with it: the agent forgot an earlier `cd`."""
    parts = call.stamp.cwd.split("/")
    for start in range(max(1, len(parts) - 6), len(parts)):
        folder = "/".join(parts[start:])
        if folder and re.search(
            rf"(?:cd (?:\./)?{re.escape(folder)}(?![\w.-])| (?:\./)?{re.escape(folder)}/)", call.command
        ):
            return folder
    return ""
