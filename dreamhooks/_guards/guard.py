"""A guard: patterns over what happens in a session, kept as a check of the rule that they enforce.

So a guard is proposed, rejected, undone and forgotten like any other part of a memory.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from typing import Any, Literal, get_args

from dreamhooks._core.check import GUARD, YES, Check
from dreamhooks._core.errors import UsageError
from dreamhooks._core.memory import Memory, text_key
from dreamhooks._core.secrets.redact import redact

Mode = Literal["deny", "ask", "remind", "continue"]

FINISH = "finish"
ANY_EDIT = "edit *"
TEXT_FIELDS, EVENT_FIELDS = ("has", "lacks", "branch"), ("after", "needs", "along")
CONDITIONS = TEXT_FIELDS + EVENT_FIELDS
_KNOWN_NAMES = {"on", "direct", "paused"}
MAX_PATTERNS = 12  # in each field
MAX_PARTS = 6
MAX_PATTERN_CHARS = 200
_MAY_WANT_A_RUNNER = re.compile(
    r"(?i)\b(?:p?npx|bunx|uvx?|poetry|pdm|pipenv|pipx|hatch|bundler?|(?:p?npm|yarn|bun) (?:exec|dlx|x)"
    r"|bare|plain|raw|global(?:ly)?|system|(?:virtual ?|v)env|directly(?! (?:to|on|into)\b))\b"
)
_NOT_IN_COMMAND = re.compile(r"""[;&<>()\[\]{}^$`\\"'?\x00-\x1f]|\.\*.|\|(?:\s|\||$)|(?:^|\s)\|""")
_TOOL = re.compile(r"[\w*|.:-]*\w[\w*|.:-]*(?: .+)?")
_VERBS = {"run": "running", "edit": "editing", "tool": "calling", "prompt": "a prompt with"}
_ACTIONS = {
    "deny": "denies",
    "ask": "asks before",
    "remind": "reminds on",
    "continue": "sends the agent back at",
}
_NOT_IN_GLOB = re.compile(r"[;|^?{}\x00-\x1f]|\$$|\.\+|\)[*+]|(?:^|/)\.\.(?:/|$)")


@dataclass(frozen=True)
class Guard:
    """Each field means any of its values, and all fields must hold. docs/guards.md explains them."""

    patterns: tuple[str, ...]  # the moment; each from `event_pattern`
    mode: Mode = "deny"
    paused: bool = False
    direct: bool = False  # a command behind a runner such as `npx` or `uv run` is let through
    has: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    branch: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    along: tuple[str, ...] = ()
    also: tuple["Guard", ...] = ()  # further parts of the same rule, such as a second required step

    @property
    def parts(self) -> tuple["Guard", ...]:
        return (replace(self, also=()), *self.also)

    @property
    def conditions(self) -> dict[str, tuple[str, ...]]:
        return {name: getattr(self, name) for name in CONDITIONS if getattr(self, name)}

    @property
    def kinds(self) -> set[str]:
        return {pattern.partition(" ")[0] for pattern in self.patterns}

    def as_check(self, rule: str) -> Check:
        direct, paused = (YES if flag else () for flag in (self.direct, self.paused))
        test = {"on": self.patterns, "direct": direct, "paused": paused} | self.conditions
        return Check.of(GUARD, self.mode, text_key(rule), **test)

    def as_checks(self, rule: str) -> list[Check]:
        return [replace(part, paused=self.paused).as_check(rule) for part in self.parts]

    @property
    def subject(self) -> str:
        """What it stops, in words such as "running `npm`"."""
        said = [in_words(self.patterns, " directly" * self.direct)]
        text_forms = ("with {}", "without {}", "on the branch {}")
        for form, values in zip(text_forms, (self.has, self.lacks, self.branch), strict=True):
            said += [form.format(" or ".join(f"`{each}`" for each in values))] if values else []
        event_forms = ("after {}", "without then {}" if self.after else "without first {}", "without also {}")
        for form, events in zip(event_forms, (self.after, self.needs, self.along), strict=True):
            said += [form.format(in_words(events))] if events else []
        return " ".join(said)

    @property
    def meaning(self) -> str:
        return "; ".join(f"{_ACTIONS[part.mode]} {part.subject}" for part in self.parts)

    @property
    def main_words(self) -> list[set[str]]:
        """The main words of each pattern. A guard that requires a step is about that step at that moment."""
        found = []
        for part in self.parts:
            steps = product(part.patterns, part.needs + part.along)
            required = [{f"{on}+{word}" for word in _main_words(step)} for on, step in steps]
            found += required or [
                {*_main_words(each), *part.has[:1], *part.lacks[:1]} for each in part.patterns
            ]
        return found

    def overlaps(self, other: "Guard") -> bool:
        """Whether they are about the same thing, as `npm` and `npm install` are."""
        return any(one <= two or two <= one for one, two in product(self.main_words, other.main_words))


def in_words(events: tuple[str, ...], adverb: str = "") -> str:
    def one(kind: str, _: str, what: str) -> str:
        glob, *excluded = what.split(" !") if kind == "edit" else [what]
        name = "any file" if (kind, glob) == ("edit", "*") else f"`{glob}`"
        return name + f" (except {', '.join(f'`{each}`' for each in excluded)})" * bool(excluded)

    def of_a_kind(kind: str, parts: Iterable[tuple[str, str, str]]) -> str:
        if kind == FINISH:
            return "the end of a turn"
        return f"{_VERBS[kind]} {' or '.join(one(*part) for part in parts)}{adverb * (kind == 'run')}"

    kinds = groupby((event.partition(" ") for event in events), lambda part: part[0])
    return " or ".join(of_a_kind(kind, parts) for kind, parts in kinds)


def make_guard(on: Sequence[str], mode: str = "", **conditions: Sequence[str]) -> Guard:
    """A guard from events as they are typed, with the mode that suits it unless one is given. Raises UsageError."""
    on = _apart(on)
    conditions = {
        name: _apart(values) if name in EVENT_FIELDS else values for name, values in conditions.items()
    }
    if not on or any(len(values) > MAX_PATTERNS for values in (on, *conditions.values())):
        raise UsageError(f"A guard holds {MAX_PATTERNS} patterns in each field.", "Split it into several.")
    fields: dict[str, Any] = {
        name: tuple(event_pattern(each, True) if name in EVENT_FIELDS else _text(each) for each in values)
        for name, values in conditions.items()
    }
    guard = Guard(tuple(event_pattern(each, any(conditions.values())) for each in on), **fields)
    if FINISH in guard.after + guard.needs + guard.along or (FINISH in guard.kinds and guard.patterns[1:]):
        raise UsageError(
            "The finish is a moment of its own.", "Use `--finish` without `--run`, `--edit` or `--tool`."
        )
    if FINISH in guard.kinds:  # a turn that changed nothing only answered
        return replace(guard, mode="continue", after=guard.after or (ANY_EDIT,))
    if "prompt" in guard.kinds:
        return replace(guard, mode="remind")
    # Text cannot see the exceptions that code is full of.
    usual: Mode = "remind" if "edit" in guard.kinds and (guard.has or guard.lacks) else "deny"
    return replace(guard, mode=next((each for each in get_args(Mode)[:3] if each == mode), usual))


def with_mode(guard: Guard, mode: str) -> Guard:
    """The guard with that mode, if one is given, in each part that can have it."""
    parts = (
        replace(part, mode=make_guard(part.patterns, mode or part.mode, **part.conditions).mode)
        for part in guard.parts
    )
    return joined(list(parts))


def joined(parts: Sequence[Guard]) -> Guard:
    return replace(parts[0], also=tuple(parts[1:MAX_PARTS]))


def enforcing(rule: str, patterns: tuple[str, ...], mode: Mode = "deny") -> Guard:
    """A rule such as "`uv run pytest`, not `pytest`" prescribes a runner, so its guard must not look behind one."""
    programs = {pattern.split()[1] for pattern in patterns if pattern.startswith("run ")}
    is_prescribed = not programs.isdisjoint(re.findall(r"\b(?:pnpm|yarn|bun) ([\w-]+)", rule))
    return Guard(patterns, mode, direct=is_prescribed or bool(programs and _MAY_WANT_A_RUNNER.search(rule)))


def with_guard(memory: Memory, guard: Guard | None) -> Memory:
    """The memory with that guard in place of its own, made for its present wording."""
    return memory.with_checks(GUARD, guard.as_checks(memory.text) if guard else [])


def guard_of(memory: Memory | None) -> Guard | None:
    """Its guard, if that is valid: an import may bring anything. A suspended one is paused too."""
    guard = guard_from(memory.checks) if memory and memory.kind != "note" else None
    return replace(guard, paused=True) if memory and guard and is_suspended(memory) else guard


def guard_from(checks: Iterable[Check]) -> Guard | None:
    """The guard that those checks spell, or None if there is none or a part of it is not valid."""
    parts, paused = [], False
    for check in (each for each in checks if each.when == GUARD):
        # A condition that a later version added must not be dropped, or the guard would fire too often.
        if check.then not in get_args(Mode) or not dict(check.test).keys() <= {
            "on",
            "direct",
            "paused",
            *CONDITIONS,
        }:
            return None
        try:
            part = make_guard(check.values("on"), check.then, **{n: check.values(n) for n in CONDITIONS})
        except UsageError:
            return None
        parts.append(replace(part, direct=bool(check.values("direct"))))
        paused |= bool(check.values("paused"))
    return replace(joined(parts), paused=paused) if parts else None


def is_suspended(memory: Memory) -> bool:
    """Whether the rule was reworded after its guard was made."""
    return any(check.when == GUARD for check in memory.suspended_checks)


def approved_guard(memory: Memory | None) -> Guard | None:
    """Its guard, paused or not, while the memory is active and the user's own."""
    return guard_of(memory) if memory and memory.may_guard else None


def event_pattern(typed: str, is_narrowed: bool = False) -> str:
    """An event such as "run make test", in its one spelling. Only a narrowed one may be about every file."""
    kind, _, what = typed.strip().partition(" ")
    if kind == "run":
        return command_pattern(what)
    if kind == "edit":
        glob, *excluded = what.strip().split(" !")
        is_any = (is_narrowed or excluded) and glob in ("*", "**", "**/*")
        return " !".join(
            [ANY_EDIT if is_any else path_pattern(glob), *(path_pattern(g)[5:] for g in excluded)]
        )
    if kind == "tool" and _TOOL.fullmatch(what := what.strip()):
        return f"tool {_text(what)}"
    if kind == "prompt":
        return "prompt " + "|".join(_text(words.strip()) for words in _text(what).split("|"))
    if typed.strip() == FINISH:
        return FINISH
    raise UsageError(
        f"{typed[:60]!r} is not an event.",
        'Write "run make test", "edit src/**", "tool WebFetch" or "prompt release|publish".',
    )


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
    if _NOT_IN_GLOB.search(glob) or glob.startswith(("~", "!")) or not glob.strip("/.*"):
        raise UsageError(
            f"{glob[:60]!r} is not a path pattern.",
            "Name a file or folder in the checkout, such as `generated/` or `*.lock`. `*` is the only wildcard.",
        )
    return f"edit {glob}"


def _apart(events: Sequence[str]) -> list[str]:
    """The events, with "edit *.ts *.tsx" as two. Other words with spaces between them are one path."""
    found = []
    for event in events:
        kind, *words = event.split() or [""]
        globs, excluded = [w for w in words if w[0] != "!"], [w for w in words if w[0] == "!"]
        is_list = kind == "edit" and globs[1:] and all(re.search(r"\*|\.\w|/$", each) for each in globs)
        found += [" ".join([kind, each, *excluded]) for each in globs] if is_list else [event]
    return found


def _main_words(pattern: str) -> set[str]:
    return {word.partition("|")[0].strip("/") for word in pattern.split()} - {"*"}


def _text(typed: str) -> str:
    _check_size(typed if typed.strip() else "")
    if not typed.isprintable():
        raise UsageError("A pattern is one line of plain text.", "Leave out the line breaks and tabs.")
    return typed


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
