"""Draws a lesson from a failed-then-fixed command, with no model. In doubt it draws none."""

import re
from itertools import takewhile

from dreamhooks.sources.transcripts._command_goals import PROBES, RUNNERS, goal, is_assignment, program, steps

_FIX = re.compile(r"Failed: (.+)\nError: (.+)\n(?:Between: tried .+\n)?(Worked: (.+))")
_PASSING_TROUBLE = re.compile(r"timed? ?out|econn|network|rate limit|temporar|in use|locked|interrupted")
_ASKS_FOR_MORE = re.compile(r"requir|must|missing|need|specify|constraints|eresolve|not set|not defined")
# Getting round a check, narrowing a run or watching it is no way to work.
_NOT_A_REMEDY = re.compile(
    r"sudo|g?time(?:out)?|nohup|yes|(?:HUSKY|LEFTHOOK|\w*(?:SKIP|DEBUG|VERBOSE|UNAUTHORIZED|NO_VERIFY)\w*)=.*"
    r"|-[fknqtuvxy]+|--?(?:no-verify|force|skip|ignore|exclude|deselect|filter|grep|run$|only|test|update|fix"
    r"|verbose|quiet|silent|insecure|break-system|allow|pass|dangerous).*"
)
_PLAIN_WORD = re.compile(r"[A-Za-z][\w:-]*")
_MAX_QUOTE_CHARS = 400


def fix_lesson(turn_text: str) -> tuple[str, str] | None:
    """A lesson and its quote, if the command itself was wrong and nothing but changing it made it work."""
    fix = _FIX.fullmatch(turn_text)
    if not fix or _PASSING_TROUBLE.search(error := fix[2].lower()):
        return None
    failed, worked = _sole_step(fix[1]), _sole_step(fix[4])
    if not failed or not worked or steps(fix[1])[:-1] != steps(fix[4])[:-1]:
        return None
    pair = _other_start(failed, worked, error) or _added_flags(failed, worked, error)
    if not pair:
        return None
    wrong, right = pair
    if any(_NOT_A_REMEDY.fullmatch(word) for word in right if word not in wrong):
        return None
    if re.search(r"""[`$"'…]|REDACTED|(?:^|[ =])[/~]""", " ".join(wrong + right)):
        return None  # a value of that moment or of that machine
    lesson = f"Run `{' '.join(right)}`, not `{' '.join(wrong)}`, which fails in this project."
    return lesson, turn_text if len(turn_text) <= _MAX_QUOTE_CHARS else fix[3]


def _sole_step(command: str) -> list[str]:
    found = [words for words in steps(command) if words[0] != "cd"]
    if len(found) != 1 or command.endswith("…") or command.startswith("mcp__"):
        return []
    name = goal(found[0])
    return [] if name in PROBES or name.startswith(("git ", "gh ")) else found[0]


def _other_start(failed: list[str], worked: list[str], error: str) -> tuple[list[str], list[str]] | None:
    """The same arguments after another tool, a wrapper or a variable."""
    shared = sum(
        1 for _ in takewhile(lambda both: both[0] == both[1], zip(failed[::-1], worked[::-1], strict=False))
    )
    old, new, rest = (
        failed[: len(failed) - shared],
        worked[: len(worked) - shared],
        failed[len(failed) - shared :],
    )
    if not shared or not new or not all(program(word) in RUNNERS or word == "-m" for word in old):
        return None
    if old and "/" in old[0] and "no such file" in error:
        return None  # a wrong path
    wraps = new[-1] == "--" or all(
        program(word) in RUNNERS or is_assignment(word) or word == "-m" for word in new
    )
    if not wraps:
        return None
    # Files and options belong to that one run.
    named = list(takewhile(_PLAIN_WORD.fullmatch, rest))[: 1 if old or rest[0] not in RUNNERS else 3]
    if "install" in named or "add" in named:
        named = list(takewhile(lambda word: word in RUNNERS or word in ("install", "add"), named))
    return (old + named, new + named) if old or named else None


def _added_flags(failed: list[str], worked: list[str], error: str) -> tuple[list[str], list[str]] | None:
    """The same command with options that the error asked for."""
    added = [word for word in worked if word not in failed]
    if not added or not added[0].startswith("-") or [word for word in worked if word in failed] != failed:
        return None
    if any("/" in word or "." in word or word.isdigit() for word in worked):
        return None
    flags = [word.partition("=")[0].lower() for word in added if word.startswith("-")]
    asked = _ASKS_FOR_MORE.search(error) or any(len(flag) > 2 and flag in error for flag in flags)
    return (failed, worked) if asked and len(added) <= 2 * len(flags) else None
