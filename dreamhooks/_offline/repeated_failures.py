"""Finds the failures that several sessions met and left the same way, by counting. In doubt it finds none."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dreamhooks._core.turn import Turn
from dreamhooks._offline.fix_lessons import fix_lesson, is_lasting, is_remedy, short_name, step_before
from dreamhooks._sources.transcripts.command_goals import goal, is_assignment, program, steps
from dreamhooks._sources.transcripts.error_lines import MISSING_PROGRAM, REFUSED_OPTION, missing_variables
from dreamhooks._sources.transcripts.failures import BY_HOOK, BY_RULE, NO_FILE
from dreamhooks._sources.transcripts.fixes import is_deed
from dreamhooks._store.conversations import Session
from dreamhooks._text.error_shape import error_shape
from dreamhooks._text.prompting import shorten

_LEAST_SESSIONS = 2
_LEAST_FOR_COMMON_TROUBLE = 3  # two sessions can break one lint rule, or lack one variable, by chance
_LEAST_ERROR_WORDS, _COMPARED_ERROR_WORDS = 4, 8
_RULES_WITH_MESSAGE, _MOST_RULES = 6, 12
_MESSAGE_CHARS, _ERROR_CHARS = 60, 100

_BEFORE_THE_ERROR = re.compile(r"^.{0,80}?(?=\b(?:error|fatal)\b)", re.I)  # a runner's or a logger's prefix
_NO_SUCH_PATH = re.compile(r"no such file|did not match|not found|not exist", re.I)
_ABSOLUTE_PATH = re.compile(r"""(?<![\w.@])['"]?/[^\s:]+""")


@dataclass(frozen=True)
class Failure:
    """A "failure" turn, taken apart."""

    session: Session
    turn: Turn
    failed: str
    folder: str
    error: str
    between: str
    worked: str

    @classmethod
    def of(cls, session: Session, turn: Turn) -> "Failure":
        lines = dict(line.partition(": ")[::2] for line in turn.text.split("\n"))
        names = ("Failed", "Folder", "Error", "Between", "Worked")
        return cls(session, turn, *(lines.get(name, "") for name in names))

    @property
    def bare_error(self) -> str:
        return _ABSOLUTE_PATH.sub("…", _BEFORE_THE_ERROR.sub("", self.error))

    @property
    def signature(self) -> str:
        """A form of the error that is equal for the same error in another file, folder or package of the workspace."""
        return " ".join(error_shape(self.bare_error).split()[:_COMPARED_ERROR_WORDS])


class Repeat(NamedTuple):
    subject: str  # stays the same while the wording and the evidence change
    text: str
    relies_on: str  # the part of the text that the checkout must bear out
    failures: list[Failure]


class _WayOut(NamedTuple):
    """What one failure would teach, if enough sessions agree."""

    subject: str
    text: str
    relies_on: str = ""
    signature: str = ""  # set if only the count links the way out to this error
    least_sessions: int = _LEAST_SESSIONS


def repeated_failures(failures: Sequence[Failure], exists: Callable[[str], bool]) -> list[Repeat]:
    """The lessons, the most often needed first. `exists` says whether the checkout has a path."""
    groups: dict[tuple[str, str], list[tuple[_WayOut, Failure]]] = defaultdict(list)
    got_past: dict[str, list[Failure]] = defaultdict(list)
    for failure in failures:
        got_past[failure.signature] += [failure] if failure.worked else []
        for way in _ways_out(failure, exists):
            groups[way.subject, way.signature].append((way, failure))
    repeats = {repeat.subject: repeat for repeat in _lint_repeats(failures)}
    for (subject, signature), group in groups.items():
        met = [failure for _, failure in group]
        is_usual = not signature or 2 * _sessions(met) > _sessions(got_past[signature])
        if is_usual and _sessions(met) >= group[0][0].least_sessions and not _was_installed(subject, met):
            mended = [pair for pair in group if pair[1].worked] or group
            text = _commonest((way.text, failure) for way, failure in mended)
            relies_on = next(way.relies_on for way, _ in group if way.text == text)
            repeats.setdefault(subject, Repeat(subject, text, relies_on, met))
    return sorted(
        _without_repetition(repeats), key=lambda repeat: (-_sessions(repeat.failures), repeat.subject)
    )


def _without_repetition(repeats: dict[str, Repeat]) -> Iterator[Repeat]:
    """Each lesson, unless earlier ones cover all of its sessions' errors. Those with a way out go first."""
    covered: set[tuple[str, str]] = set()
    for repeat in sorted(repeats.values(), key=lambda repeat: repeat.subject.startswith("lacks ")):
        errors = {(failure.session.lineage, failure.signature) for failure in repeat.failures}
        if not errors <= covered:
            covered |= errors
            yield repeat


def _sessions(failures: Iterable[Failure]) -> int:
    return len({failure.session.lineage for failure in failures})


def _commonest(values: Iterable[tuple[str, Failure]]) -> str:
    """The value that most sessions have, and the shortest of those."""
    counts = Counter(value for value, _ in {(value, failure.session.lineage) for value, failure in values})
    return min(counts, key=lambda value: (-counts[value], len(value), value))


def _deeds(command: str) -> list[list[str]]:
    return [words for words in steps(command) if is_deed(goal(words))]


def _ways_out(failure: Failure, exists: Callable[[str], bool]) -> Iterator[_WayOut]:
    if failure.error.startswith(BY_HOOK):
        reason = failure.error.removeprefix(BY_HOOK)
        call = " ".join(short_name(_deeds(failure.failed)[-1]).split()[:3]) if _deeds(failure.failed) else ""
        refused = f"`{call}`" if call and call[0].islower() and is_lasting(call) else "a call"
        yield _WayOut(
            f"hook {error_shape(reason)[:80]}", f"A hook keeps refusing {refused}. It says: “{reason}”"
        )
    elif failure.error == NO_FILE:
        missing, found = (call.removeprefix("Read ") for call in (failure.failed, failure.worked))
        yield from _other_place(missing, found, exists)
    elif failure.folder and failure.folder in failure.error and _NO_SUCH_PATH.search(failure.error):
        text = (
            "The shell stays in the folder of the last `cd`, and paths from the root then fail. "
            "Run commands from the root without `cd`, or use absolute paths."
        )
        yield _WayOut("forgotten cd", text)
    elif not failure.error.startswith(BY_RULE):
        for way in (*_remedies(failure), *_what_is_lacking(failure)):
            if all(map(is_lasting, way.text.split("`")[1::2])):
                yield way


def _other_place(missing: str, found: str, exists: Callable[[str], bool]) -> Iterator[_WayOut]:
    old, new = os.path.dirname(missing), os.path.dirname(found)
    if old and new and not exists(old):
        yield _WayOut(f"folder {old} {new}", f"There is no folder `{old}/`. Look in `{new}/`.", f"`{new}/`")
    elif not exists(missing):
        yield _WayOut(
            f"file {missing} {found}", f"There is no `{missing}`. The file is `{found}`.", f"`{found}`"
        )


def _what_is_lacking(failure: Failure) -> Iterator[_WayOut]:
    """An option, a program or a variable that the error names. The way out is to do without it, or to set it."""
    typed = steps(failure.failed.replace("|", ";"))
    if refused := REFUSED_OPTION.search(failure.error):
        option = refused[1] if refused[1].startswith("-") else f"-{refused[1]}"
        takers = [words for words in typed if any(_gives(word, option) for word in words[1:])]
        complainer = program(failure.error.partition(": ")[0])  # it may stand behind a wrapper
        if any(complainer in map(program, words) for words in takers) and not is_deed(complainer):
            yield _WayOut(
                f"lacks {complainer} {option}", f"`{complainer}` does not take `{option}` on this machine."
            )
        elif len(takers) == 1 and is_deed(goal(takers[0])):
            name = short_name(takers[0])
            yield _WayOut(f"lacks {name} {option}", f"`{name}` does not take `{option}` in this project.")
    elif missing := MISSING_PROGRAM.search(failure.error):
        name = missing[1] or missing[2]
        for words in (words for words in typed if words[0] == name):
            others = (
                other[0] for other in _deeds(failure.worked) if other[1:2] == words[1:2] and other[0] != name
            )
            advice = f" Use `{other}`." if (other := next(others, "")) else ""
            yield _WayOut(f"lacks program {name}", f"`{name}` is not on the path here.{advice}")
    elif (variables := missing_variables(failure.error)) and (deeds := _deeds(failure.failed)):
        name, listed = short_name(deeds[-1]), ", ".join(f"`{variable}`" for variable in variables)
        text = (
            f"`{name}` fails when its environment is not loaded: it asks for {listed}. "
            "No edit mends that, so find out how the project sets them."
        )
        yield _WayOut(f"lacks {listed}", text, least_sessions=_LEAST_FOR_COMMON_TROUBLE)


def _gives(word: str, option: str) -> bool:
    is_in_cluster = len(option) == 2 and re.fullmatch(r"-\w+", word) and option[1] in word
    return word.partition("=")[0] == option or bool(is_in_cluster)


def _was_installed(subject: str, failures: list[Failure]) -> bool:
    """Whether a program that was missing then ran."""
    name = subject.removeprefix("lacks program ")
    return any(words[0] == name for failure in failures for words in steps(failure.worked.replace("|", ";")))


def _remedies(failure: Failure) -> Iterator[_WayOut]:
    """A step that was run before the command worked, or a change to the command."""
    before, after = _deeds(failure.failed), _deeds(failure.worked)
    retried = [words for words in after if before and goal(words) == goal(before[-1])]
    changes = [change for change in failure.between.split("; ") if change]
    if not changes and (found := fix_lesson(failure.turn.text)):
        yield _WayOut(found[0], found[0], found[0])
        return
    if not retried:
        return
    command, name = before[-1], short_name(before[-1])
    ran = [change.removeprefix("ran ").split() for change in changes if change != "edited"]
    ran += [words for words in after[: after.index(retried[0])] if words not in before]
    is_telling = "edited" not in changes and len(failure.signature.split()) >= _LEAST_ERROR_WORDS
    when = f"When `{name}` fails with “{shorten(failure.bare_error, _ERROR_CHARS).replace('`', '')}”,"
    for step in ran:
        plain = short_name(step)
        whole = step if is_lasting(" ".join(step)) and not any("=" in w for w in step) else plain.split()
        if lesson := step_before([whole], command, failure.error.lower()):
            yield _WayOut(f"step {plain}", lesson, lesson)
        elif is_telling and retried[0] == command and _can_be_a_remedy(step, command):
            text = f"{when} run `{plain}` and try again."
            yield _WayOut(f"step {plain} {goal(command)}", text, f"`{plain}`", failure.signature)
    if is_telling and not ran and (added := _added_words(command, retried[0])):
        text = f"{when} run it with `{added}`."
        yield _WayOut(f"with {added} {goal(command)}", text, f"`{name}`", failure.signature)


def _can_be_a_remedy(step: list[str], command: list[str]) -> bool:
    """Whether a step may be told as a way out.

    git's own hints say how to get past its errors, and a stash only hides one.
    """
    is_git = step[0] in ("git", "gh") and (command[0] == "git" or step[1:2] not in (["add"], ["submodule"]))
    return not is_git and goal(step) != goal(command) and is_remedy(step)


def _added_words(failed: list[str], worked: list[str]) -> str:
    """The options, variables or wrapper that the same command gained. A new operand would make it another run."""
    added = [word for word in worked if word not in failed]
    if not added or [word for word in worked if word in failed] != failed or not is_remedy(added):
        return ""
    is_prefix = worked[: len(added)] == added
    return " ".join(added) if is_prefix or added[0].startswith("-") or is_assignment(added[0]) else ""


def _lint_repeats(failures: Sequence[Failure]) -> Iterator[Repeat]:
    """One lesson for each checker, with the rules that new code kept breaking until it was edited."""
    by_rule: dict[str, list[Failure]] = defaultdict(list)
    for failure in failures:
        if (
            failure.error.startswith(BY_RULE)
            and failure.between.startswith("edited")
            and _deeds(failure.failed)
        ):
            by_rule[failure.error.removeprefix(BY_RULE).partition(": ")[0]].append(failure)
    overall = _step_counts(failure for each in by_rule.values() for failure in each)
    by_checker: dict[str, list[str]] = defaultdict(list)
    for rule in sorted(by_rule, key=lambda rule: (-_sessions(by_rule[rule]), rule)):
        if _sessions(by_rule[rule]) >= _LEAST_FOR_COMMON_TROUBLE:
            # Of `fmt && lint`, the checker is the step that the failures of other rules have too.
            counts = _step_counts(by_rule[rule])
            by_checker[max(counts, key=lambda name: (counts[name], overall[name], name))].append(rule)
    for checker, rules in by_checker.items():
        told = [f"{rule} (“{_message(by_rule[rule])}”)" for rule in rules[:_RULES_WITH_MESSAGE]]
        listed = ", ".join(told + rules[_RULES_WITH_MESSAGE:_MOST_RULES])
        text = f"`{checker}` keeps rejecting new code, so follow these rules as you write it: {listed}."
        yield Repeat(
            f"lint {checker}", text, f"`{checker}`", [f for r in rules[:_MOST_RULES] for f in by_rule[r]]
        )


def _step_counts(failures: Iterable[Failure]) -> Counter[str]:
    return Counter(name for failure in failures for name in set(map(short_name, _deeds(failure.failed))))


def _message(failures: list[Failure]) -> str:
    return _commonest(
        (shorten(failure.error.partition(": ")[2], _MESSAGE_CHARS), failure) for failure in failures
    )
