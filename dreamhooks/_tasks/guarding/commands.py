"""The commands that a project really has and runs, from which a model picks a rule's steps."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile

from dreamhooks._core.files import read_small
from dreamhooks._core.secrets.redact import redact
from dreamhooks._guards.replay import erased_calls, transcripts_of
from dreamhooks._shell.programs import unwrapped
from dreamhooks._shell.runners import SCRIPT_RUNNERS, STARTING_WORDS
from dreamhooks._shell.syntax import simple_commands
from dreamhooks._sources.transcripts.events import Call
from dreamhooks._sources.transcripts.transcript import read_events
from dreamhooks._tasks.task import View

_MOST_SESSIONS, _MOST_RUN, _MOST_DECLARED = 30, 20, 25
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_TARGET = r"(?m)^([A-Za-z][\w-]{0,40})[^\n=:]*:(?!=)"
_DECLARED = {
    "Makefile": ("make", _TARGET),
    "justfile": ("just", _TARGET),
    "mise.toml": ("mise run", r'(?m)^\[tasks\."?([\w:-]{1,40})"?\]'),
}


def real_commands(view: View) -> str:
    run = [command for command, times in Counter(_run(view)).most_common(_MOST_RUN) if times > 1]
    declared = islice((each for each in _declared(view.project.root) if each not in run), _MOST_DECLARED)
    return redact(", ".join([*run, *declared]))


def _declared(root: str) -> Iterator[str]:
    manager = next((name for file, name in _LOCK_FILES.items() if os.path.exists(f"{root}/{file}")), "npm")
    if scripts := re.search(
        r'(?s)"scripts"\s*:\s*\{((?:"(?:\\.|[^"\\])*"|[^"}])*)', _text(root, "package.json")
    ):
        yield from (f"{manager} run {name}" for name in re.findall(r'"([\w:.-]{1,40})"\s*:', scripts[1]))
    for file, (runner, pattern) in _DECLARED.items():
        yield from (f"{runner} {name}" for name in re.findall(pattern, _text(root, file)))


def _text(root: str, name: str) -> str:
    path = os.path.join(root, name)
    return read_small(path) if os.path.isfile(path) and not os.path.islink(path) else ""


def _run(view: View) -> Iterator[str]:
    """The first words of the build and test commands. Only stored sessions count, whose route the run checks."""
    stored, erased = {name for (name,) in view.db.execute("SELECT id FROM sessions")}, erased_calls(view.db)
    paths = transcripts_of(view.db, view.project, view.settings)
    for path in islice((each for each in paths if os.path.basename(each)[:-6] in stored), _MOST_SESSIONS):
        with suppress(OSError):
            calls = (each for each in read_events(path) if isinstance(each, Call) and each.key not in erased)
            for command in (each for call in calls for each in simple_commands(call.command[:2_000])):
                words = (unwrapped(command) or [[""]])[-1]
                if words[0] in STARTING_WORDS | SCRIPT_RUNNERS or "test" in words[0][1:]:
                    yield " ".join(takewhile(re.compile(r"[a-z][\w:-]{0,30}").fullmatch, words[:3]))
