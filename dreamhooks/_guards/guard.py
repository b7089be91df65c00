"""A guard: patterns over tool calls, kept as a check of the rule that they enforce.

So a guard is proposed, rejected, undone and forgotten like any other part of a memory.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Literal

from dreamhooks._core.check import GUARD, YES, Check
from dreamhooks._core.errors import UsageError
from dreamhooks._core.memory import Memory, text_key
from dreamhooks._core.secrets.redact import redact

Mode = Literal["deny", "ask"]

_KNOWN_NAMES = {"on", "direct", "paused"}
MAX_PATTERNS = 12
MAX_PATTERN_CHARS = 200
_MAY_WANT_A_RUNNER = re.compile(
    r"(?i)\b(?:p?npx|bunx|uvx?|poetry|pdm|pipenv|pipx|hatch|bundler?|(?:p?npm|yarn|bun) (?:exec|dlx|x)"
    r"|bare|plain|raw|global(?:ly)?|system|(?:virtual ?|v)env|directly(?! (?:to|on|into)\b))\b"
)
_NOT_IN_COMMAND = re.compile(r"""[;&<>()\[\]{}^$`\\"'?\x00-\x1f]|\.\*.|\|(?:\s|\||$)|(?:^|\s)\|""")
_NOT_IN_GLOB = re.compile(r"[;|^?{}\x00-\x1f]|\$$|\.\+|\)[*+]|(?:^|/)\.\.(?:/|$)")


@dataclass(frozen=True)
class Guard:
    patterns: tuple[str, ...]  # each from `command_pattern` or `path_pattern`
    mode: Mode = "deny"
    paused: bool = False
    direct: bool = False  # a command behind a runner such as `npx` or `uv run` is let through

    def as_check(self, rule: str) -> Check:
        direct, paused = (YES if flag else () for flag in (self.direct, self.paused))
        return Check.of(GUARD, self.mode, text_key(rule), on=self.patterns, direct=direct, paused=paused)

    @property
    def subject(self) -> str:
        """What it stops, in words such as "running `npm`"."""
        parts = (pattern.partition(" ") for pattern in self.patterns)
        directly = " directly" * self.direct
        return " or ".join(
            f"running `{what}`{directly}" if how == "run" else f"editing `{what}`" for how, _, what in parts
        )

    @property
    def meaning(self) -> str:
        return f"{'denies' if self.mode == 'deny' else 'asks before'} {self.subject}"

    @property
    def main_words(self) -> list[set[str]]:
        """The main words of each pattern."""
        return [_main_words(pattern) for pattern in self.patterns]

    def overlaps(self, other: "Guard") -> bool:
        """Whether they are about the same thing, as `npm` and `npm install` are."""
        return any(one <= two or two <= one for one, two in product(self.main_words, other.main_words))


def enforcing(rule: str, patterns: tuple[str, ...], mode: Mode = "deny") -> Guard:
    """A rule such as "`uv run pytest`, not `pytest`" prescribes a runner, so its guard must not look behind one."""
    programs = {pattern.split()[1] for pattern in patterns if pattern.startswith("run ")}
    is_prescribed = not programs.isdisjoint(re.findall(r"\b(?:pnpm|yarn|bun) ([\w-]+)", rule))
    return Guard(patterns, mode, direct=is_prescribed or bool(programs and _MAY_WANT_A_RUNNER.search(rule)))


def with_guard(memory: Memory, guard: Guard | None) -> Memory:
    """The memory with that guard in place of its own, made for its present wording."""
    return memory.with_checks(GUARD, [guard.as_check(memory.text)] if guard else [])


def guard_of(memory: Memory | None) -> Guard | None:
    """Its guard, if that is valid: an import may bring anything. A suspended one is paused too."""
    check = memory and memory.kind != "note" and next((c for c in memory.checks if c.when == GUARD), None)
    if not (memory and check and check.values("on") and check.then in ("deny", "ask")):
        return None
    if not _KNOWN_NAMES.issuperset(name for name, _ in check.test):
        return None  # from a later version's export; without that part it would catch too much
    try:
        patterns = tuple(map(_checked, check.values("on")[:MAX_PATTERNS]))
    except UsageError:
        return None
    paused = bool(check.values("paused")) or is_suspended(memory)
    return Guard(patterns, "deny" if check.then == "deny" else "ask", paused, bool(check.values("direct")))


def is_suspended(memory: Memory) -> bool:
    """Whether the rule was reworded after its guard was made."""
    return any(check.when == GUARD for check in memory.suspended_checks)


def approved_guard(memory: Memory | None) -> Guard | None:
    """Its guard, paused or not, while the memory is active and the user's own."""
    return guard_of(memory) if memory and memory.may_guard else None


def command_pattern(typed: str) -> str:
    command = " ".join(typed.split())
    program, *rest = command.split() or [""]
    _check_size(command)
    if _NOT_IN_COMMAND.search(command) or "=" in program:
        raise UsageError(
            f"{command[:60]!r} is not a command pattern.",
            "Name one program with its subcommand and flags, such as `git push --force|-f`. "
            "There are no regular expressions, pipes or quotes.",
        )
    if program.startswith("-"):
        program, rest = "*", [program, *rest]
    program = program.rpartition("/")[2]
    is_flag_alone = program == "*" and any(word.startswith("-") and word.strip("-") for word in rest)
    if not is_flag_alone and not all(name.strip("*") for name in program.split("|")):
        raise UsageError("That pattern would stop every command.", "Name a program or a flag.")
    return " ".join(["run", program, *rest])


def path_pattern(typed: str) -> str:
    glob = typed.strip().replace("\\", "/")
    glob = glob[1:] if glob.startswith("./") else glob
    _check_size(glob)
    if _NOT_IN_GLOB.search(glob) or glob.startswith("~") or not glob.strip("/.*"):
        raise UsageError(
            f"{glob[:60]!r} is not a path pattern.",
            "Name a file or folder in the checkout, such as `generated/` or `*.lock`. `*` is the only wildcard.",
        )
    return f"edit {glob}"


def _main_words(pattern: str) -> set[str]:
    return {word.partition("|")[0].strip("/") for word in pattern.split()} - {"*"}


def _checked(pattern: str) -> str:
    action, _, what = pattern.partition(" ")
    return command_pattern(what) if action == "run" else path_pattern(what)


def _check_size(pattern: str) -> None:
    if not 0 < len(pattern) <= MAX_PATTERN_CHARS:
        raise UsageError(f"A pattern has 1 to {MAX_PATTERN_CHARS} characters.", "Try `npm install`.")
    if redact(pattern) != pattern:
        raise UsageError("That pattern holds a secret.", "Leave the secret out.")


class GuardIndex:
    """Guards by their words.

    Of two patterns that overlap, one has all the other's words, so it has that one's rarest too.
    """

    def __init__(self, guards: Iterable[Guard] = ()) -> None:
        self._guards: list[Guard] = []
        self._by_word = defaultdict[str, list[int]](list)
        self._by_rarest = defaultdict[str, list[int]](list)
        for guard in guards:
            self.add(guard)

    def __contains__(self, guard: Guard) -> bool:
        return self.first_overlapping(guard) is not None

    def add(self, guard: Guard) -> None:
        for words in guard.main_words:
            self._by_rarest[self._rarest(words)].append(len(self._guards))
            for word in words:
                self._by_word[word].append(len(self._guards))
        self._guards.append(guard)

    def first_overlapping(self, guard: Guard) -> Guard | None:
        near: set[int] = set()
        for words in guard.main_words:
            near.update(self._by_word[self._rarest(words)], *(self._by_rarest[word] for word in words))
        return next(filter(guard.overlaps, (self._guards[at] for at in sorted(near))), None)

    def _rarest(self, words: set[str]) -> str:
        return min(words, key=lambda word: len(self._by_word[word]))
