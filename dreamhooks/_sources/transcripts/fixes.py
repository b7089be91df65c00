"""Pairs a failed tool call with the later call that fixed it."""

import re
from dataclasses import dataclass, field

from dreamhooks._core.tool_names import EDITING_TOOLS
from dreamhooks._sources.transcripts.command_goals import PROBES, goal, steps
from dreamhooks._sources.transcripts.events import Call
from dreamhooks._sources.transcripts.text import clean, short_line

_MAX_CALLS_APART = 25
_MAX_BETWEEN = 4
_MAX_REFUSAL_CHARS = 500

_LOOKS = frozenset({"git status", "git diff", "git log", "git show", "git branch"})
NEVER_RAN = ("<tool_use_error>", "Permission ", "[Request interrupted")
WRONG_COMMAND = re.compile(
    r"command not found|: not found|is not recognized|configured to use|missing script|no module named"
    r"|externally.managed|(?:illegal|invalid|unknown|unrecognized) (?:option|flag|argument|command)"
    r"|no rule to make target|script not found"
)
TELLING = re.compile(
    r"error|fatal|fail|cannot|can't|unable|not found|no such|denied|missing|must|required"
    r"|invalid|blocked|reason"
)
BOILERPLATE = re.compile(
    r"exit(?:ed)? (?:with )?(?:code|status)|exited \(|complete log|\b0 (?:fail|error)|\(pass\)|^(?:at|\$) "
)
_HIDDEN_FAILURE = re.compile(
    r"\berror\b[: ]|err!|fatal:|not found|\bfail(?:ed)?\b(?<!\b0 fail)(?<!\b0 failed)"
)


@dataclass(slots=True)
class _Failure:
    call: Call
    output: str
    goal: str
    age: int = 0
    between: list[tuple[str, Call]] = field(default_factory=list)


def hides_failure(call: Call, output: str) -> bool:
    """Whether a command could not start, though the pipe after it made the call succeed."""
    if len(output) > _MAX_REFUSAL_CHARS or "2>&1 |" not in call.command:
        return False
    return bool(WRONG_COMMAND.search(output.lower())) and _is_one_deed(call.command)


def _is_one_deed(command: str) -> bool:
    goals = [name for words in steps(command) if (name := goal(words)) != "cd"]
    return len(goals) == 1 and is_deed(goals[0])


def is_deed(name: str) -> bool:
    """Whether a step with that goal does something, as opposed to looking."""
    return name not in PROBES and name not in _LOOKS


class FixFinder:
    """Follows the calls of one exchange."""

    def __init__(self) -> None:
        self.failures: list[_Failure] = []

    def failed(self, call: Call, output: str) -> None:
        if output.startswith(NEVER_RAN):
            return
        goals = goals_of(call)
        deeds = [name for name in goals if is_deed(name)]
        if not deeds and WRONG_COMMAND.search(output[:2000].lower()):
            deeds = goals  # such as a GNU option on macOS
        self._count_call("tried" if deeds else "", call)
        if deeds:
            self.failures.append(_Failure(call, output, deeds[-1]))

    def worked(self, call: Call, output: str) -> str:
        """The text of a tool turn if this call mends an earlier failure, else nothing."""
        goals = goals_of(call)
        mended = [failure for failure in self.failures if failure.goal in goals]
        if mended and _proves_success(call, output):
            self.failures = [failure for failure in self.failures if failure.goal not in goals]
            misused = (failure for failure in mended if WRONG_COMMAND.search(failure.output.lower()))
            return _tell(next(misused, mended[-1]), call)
        if call.tool in EDITING_TOOLS:
            self._count_call("edited", call)
        else:
            self._count_call("ran" if _changes_something(call, goals) else "", call)
        return ""

    def _count_call(self, verb: str, call: Call) -> None:
        for failure in self.failures:
            failure.age += 1
            if verb:
                failure.between.append((verb, call))
        if self.failures and self.failures[0].age > _MAX_CALLS_APART:
            del self.failures[0]


def goals_of(call: Call) -> list[str]:
    if call.tool.startswith("mcp__"):
        return [call.tool]
    doing = (words for words in steps(call.command) if words[-1] not in ("--version", "--help"))
    return [name for words in doing if (name := goal(words))]


def _changes_something(call: Call, goals: list[str]) -> bool:
    if call.tool in ("Task", "Agent") or re.search(r"\bsed -i|[^2&]> ?(?!/dev/null)[\w./]", call.command):
        return True
    writers = ("mkdir", "rm", "cp", "mv", "touch", "export", "source", "kill", "pkill")
    return any(name in writers or is_deed(name) for name in goals)


def _proves_success(call: Call, output: str) -> bool:
    if call.arguments.get("run_in_background") or re.search(r" --(?:help|version|dry-run)\b", call.command):
        return False
    if "$?" in call.command or "|| true" in call.command:
        return False
    # After a pipe or a semicolon the exit status is another program's.
    masked = "|" in call.command or ";" in call.command
    return not (masked and _HIDDEN_FAILURE.search(output[-2000:].lower()))


def _tell(failure: _Failure, fix: Call) -> str:
    failed, worked = failure.call.describe(), fix.describe()
    changes = [change for change in failure.between if change[0] != "tried"]
    if not changes and (failed == worked or (fix.command and steps(failed) == steps(worked))):
        return ""  # it passed on a second try, which teaches nothing
    lines = [f"Failed: {failed}", f"Error: {_telling_lines(failure.output)}"]
    if failure.between:
        # What changed something comes first, so that the cut never hides it.
        told = dict.fromkeys(
            f"{verb} {short_line(clean(call.path) if verb == 'edited' else call.describe(), 80)}"
            for verb, call in changes or failure.between
        )
        more = f"; and {len(told) - _MAX_BETWEEN} more" if len(told) > _MAX_BETWEEN else ""
        lines.append(f"Between: {'; '.join(list(told)[:_MAX_BETWEEN])}{more}")
    return "\n".join([*lines, f"Worked: {worked}"])


def _telling_lines(output: str) -> str:
    lines = [line for line in dict.fromkeys(map(str.strip, clean(output).split("\n"))) if line]
    telling: list[str] = []
    for line in lines:
        lowered = line.lower()
        if (TELLING.search(lowered) or WRONG_COMMAND.search(lowered)) and not BOILERPLATE.search(lowered):
            telling.append(line)
            if len(telling) == 3:
                break
    return " | ".join(short_line(line, 140) for line in telling or lines[1:][-2:] or lines) or "no output"
