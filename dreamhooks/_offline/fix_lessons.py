"""Draws a lesson from a failed-then-fixed command, with no model. In doubt it draws none."""

import re
from difflib import get_close_matches
from itertools import takewhile

from dreamhooks._shell.runners import STARTING_WORDS
from dreamhooks._sources.transcripts.command_goals import PROBES, goal, is_assignment, program, steps
from dreamhooks._sources.transcripts.fixes import WRONG_COMMAND

_FIX = re.compile(
    r"Failed: (?P<failed>.+)\nError: (?P<error>.+)\n"
    r"(?:Between: (?:tried .+|ran (?!.*; (?:ran|edited) )(?P<ran>.+))\n)?Worked: (?P<worked>.+)"
)
_PASSING_TROUBLE = re.compile(r"timed? ?out|econn|network|rate limit|temporar|in use|locked|interrupted")
_ASKS_FOR_MORE = re.compile(r"requir|must|missing|need|specify|constraints|eresolve|not set|not defined")
# Getting round a check, narrowing a run or watching it is no way to work.
_NOT_A_REMEDY = re.compile(
    r"sudo|g?time(?:out)?|nohup|yes|(?:HUSKY|LEFTHOOK|\w*(?:SKIP|DEBUG|VERBOSE|UNAUTHORIZED|NO_VERIFY)\w*)=.*"
    r"|-[fknqtuvxy]+|--?(?:no-verify|force|skip|ignore|exclude|deselect|filter|grep|run$|only|test|update|fix"
    r"|verbose|quiet|silent|insecure|break-system|allow|pass|dangerous).*"
)
_MISSING = re.compile(
    r"not found|not find|not locate|not resolve|no such file|no module named|missing|not installed|not exist"
)
_NO_PROJECT = re.compile(
    r"package\.json|cargo\.toml|go\.mod|pyproject\.toml|gemfile|makefile|pom\.xml|mix\.exs|missing script"
    r"|no configuration file"
)
_UNKNOWN_OPTION = re.compile(r"(?:unknown|unrecognized|unexpected|no such) (?:option|flag|argument)")
_INSTALLS_ALL = re.compile(
    r"(?:(?:p?npm|yarn|bun|poetry|bundle|composer) (?:install|ci|i)|uv sync|go mod download|mix deps\.get"
    r"|(?:uv )?pip3? install (?:-e \.|-r \S+))(?: --[\w-]+)*"
)
# The programs of each ecosystem, and how it words a missing package.
_ECOSYSTEMS = (
    r"\b(?:p?npm|npx|yarn|bunx?|node|node_modules|jest|vitest|tsc|eslint)\b|cannot find (?:module|package) '",
    r"\b(?:python3?|pip3?|uv|poetry|pytest|ruff|mypy)\b|no module named",
    r"\b(?:bundle|ruby|rails|rake|rspec|gem)\b|cannot load such file",
    r"\b(?:composer|php|phpunit)\b",
    r"\bgo (?:mod|test|build|run|vet)\b",
    r"\bmix\b",
    r"\bcargo\b",
)
_ADDS_PACKAGE = re.compile(r" (?:install|add|i|get)\b")  # done once, it stays done
# What a step does, and the error that shows that the step was lacking.
_SETUPS = (
    (r" (?:build|compile|generate|codegen|gen)\b", rf"{_MISSING.pattern}|undefined|generate|out of date"),
    (r"\bmigrate\b", r"no such (?:table|column)|does not exist|migration"),
    (r"compose (?:.* )?up\b", r"refused|not connect"),
    (r"\b(?:format|fmt)\b", r"format"),
    (r"^(?:source|\.) \S*(?:activate|env\S*)$|^nvm use", rf"{_MISSING.pattern}|not set|version"),
)
_OF_THE_MOMENT = re.compile(r"""[$"'…]|REDACTED|(?:^|[ =])[/~]""")  # or of that machine
_PLAIN_WORD = re.compile(r"[A-Za-z][\w:-]*")
_MAX_QUOTE_CHARS = 400


def fix_lesson(turn_text: str) -> tuple[str, str] | None:
    """A lesson and its quote, if nothing made the command work but changing it or one step before it."""
    fix = _FIX.fullmatch(turn_text)
    if not fix or fix["failed"].startswith("mcp__"):
        return None
    failed, worked, error = _steps(fix["failed"]), _steps(fix["worked"]), fix["error"].lower()
    if not failed or not worked:
        return None
    if fix["ran"]:
        lesson = step_before(_steps(fix["ran"]), failed[-1], error) if failed == worked else None
    elif worked[1:] == failed:
        lesson = _folder(worked[0], failed, error) or step_before(worked[:1], failed[-1], error)
    else:
        lesson = _changed_command(failed, worked, error)
    if not lesson or not all(map(is_lasting, lesson.split("`")[1::2])):
        return None
    return lesson, turn_text if len(turn_text) <= _MAX_QUOTE_CHARS else f"Worked: {fix['worked']}"


def is_lasting(code: str) -> bool:
    """Whether a command would serve another day, and on another machine."""
    return not _OF_THE_MOMENT.search(code)


def is_remedy(words: list[str]) -> bool:
    return not any(map(_NOT_A_REMEDY.fullmatch, words))


def _steps(command: str) -> list[list[str]]:
    """The steps that do something. Of a command that was cut short, only a commit can be told."""
    if re.match(r"(?:git add [^&;]+&& )?git commit ", command):
        return [["git", "commit"]] if not re.search(r"--no-verify| -n\b", command) else []
    found = [] if command.endswith("…") or "`" in command else steps(command)
    return [words for words in found if words[0] != "echo"]


def short_name(words: list[str]) -> str:
    """A command without the files and options of one run."""
    start = list(takewhile(lambda word: program(word) in STARTING_WORDS or word == "-m", words))
    rest = words[len(start) :]
    if rest[:1] in (["--filter"], ["--workspace"], ["-F"]):
        rest = rest[2:]
    named = list(takewhile(_PLAIN_WORD.fullmatch, rest))[: 1 if start else 2]
    return " ".join(start + named) if named else " ".join(words[: len(start) + 1])


def step_before(ran: list[list[str]], command: list[str], error: str) -> str | None:
    """The lesson if the same command worked once something was installed, built, generated or started."""
    ran = [words for words in ran if words[0] != "cd"]
    if len(ran) != 1 or goal(command) in PROBES or goal(ran[0]) == goal(command):
        return None
    step = " ".join(ran[0])
    if _INSTALLS_ALL.fullmatch(step):
        if not _MISSING.search(error) or _is_other_ecosystem(step, " ".join(command), error):
            return None
        # It names no command, so that every session that meets this confirms one memory.
        return f"Run `{step}` when a package or a tool is missing."
    is_asked_for = len(ran[0]) > 1 and step.lower() in error
    if not is_asked_for and not any(
        re.search(does, step) and re.search(lack, error) for does, lack in _SETUPS
    ):
        return None
    if not is_remedy(ran[0]) or _ADDS_PACKAGE.search(step):
        return None
    return f"Run `{step}` before `{short_name(command)}`, which can fail without it."


def _is_other_ecosystem(install: str, command: str, error: str) -> bool:
    """Whether the install belongs to another language than the failure.

    The error counts first, since a script may start a program in another language.
    """
    for text in (error, command):
        if named := [signs for signs in _ECOSYSTEMS if re.search(signs, text)]:
            return not any(re.search(signs, install) for signs in named)
    return False


def _folder(move: list[str], failed: list[list[str]], error: str) -> str | None:
    """The same command worked in a folder below."""
    if move[0] != "cd" or len(move) != 2 or move[1].startswith(("..", "-")) or not _NO_PROJECT.search(error):
        return None
    if not _is_own_work(failed):
        return None
    return f"Run `{short_name(failed[0])}` in `{move[1].removeprefix('./').rstrip('/')}/`, not in the folder above."


def _is_own_work(found: list[list[str]]) -> bool:
    names = [goal(words) for words in found if words[0] != "cd"]
    return len(names) == 1 and names[0] not in PROBES and not names[0].startswith(("git ", "gh "))


def _changed_command(before: list[list[str]], after: list[list[str]], error: str) -> str | None:
    if before[:-1] != after[:-1] or not _is_own_work(before) or _PASSING_TROUBLE.search(error):
        return None
    failed, worked = before[-1], after[-1]
    if _mends_typo(failed, worked):
        return None
    if flag := _refused_flag(failed, worked, error):
        return f"`{short_name(failed)}` does not take `{flag}` in this project."
    pair = (
        _other_start(failed, worked, error)
        or _added_flags(failed, worked, error)
        or _other_command(failed, worked, error)
    )
    if not pair:
        return None
    wrong, right = pair
    if not is_remedy([word for word in right if word not in wrong]):
        return None
    return f"Run `{' '.join(right)}`, not `{' '.join(wrong)}`, which fails in this project."


def _mends_typo(failed: list[str], worked: list[str]) -> bool:
    """Whether a word gave way to nearly the same one. `python3` for `python` is another program, though."""
    old, new = ({word.partition("=")[0].lstrip("-") for word in words} for words in (failed, worked))
    return any(
        close[0] == word[0]
        for word in old - new - STARTING_WORDS
        for close in get_close_matches(word, new - old, cutoff=0.75)
    )


def _refused_flag(failed: list[str], worked: list[str], error: str) -> str | None:
    """An option that the error names as unknown, and that the same program did without."""
    if short_name(failed) != short_name(worked) or not _UNKNOWN_OPTION.search(error):
        return None
    kept = {word.partition("=")[0] for word in worked}
    flags = (word.partition("=")[0] for word in failed if re.match(r"--\w", word))
    return next((flag for flag in flags if flag not in kept and flag.lower() in error), None)


def _other_command(failed: list[str], worked: list[str], error: str) -> tuple[list[str], list[str]] | None:
    """Another script or tool for the same end, after one that does not exist here."""
    wrong, right = short_name(failed).split(), short_name(worked).split()
    is_absent = WRONG_COMMAND.search(error) and not _UNKNOWN_OPTION.search(error)
    if not is_absent or wrong == right or is_assignment(right[0]):
        return None
    if not all(_PLAIN_WORD.fullmatch(word) for word in (wrong[-1], right[-1])):
        return None
    # `test:unit` may be this project's `test`, but it does not do the job of `test:e2e`.
    variant = re.split(r"[:_-]", wrong[-1])[1:]
    return (wrong, right) if set(variant) <= set(re.split(r"[\s:_/.=-]", " ".join(worked))) else None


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
    if not shared or not new or not all(program(word) in STARTING_WORDS or word == "-m" for word in old):
        return None
    if old and "/" in old[0] and "no such file" in error:
        return None  # a wrong path
    wraps = new[-1] == "--" or all(
        program(word) in STARTING_WORDS or is_assignment(word) or word == "-m" for word in new
    )
    if not wraps:
        return None
    # Files and options belong to that one run.
    named = list(takewhile(_PLAIN_WORD.fullmatch, rest))[: 1 if old or rest[0] not in STARTING_WORDS else 3]
    if "install" in named or "add" in named:
        named = list(takewhile(lambda word: word in STARTING_WORDS or word in ("install", "add"), named))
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
