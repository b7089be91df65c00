"""Tries a guard on made-up events before it is trusted."""

import os
from collections.abc import Sequence
from typing import Any

from dreamhooks._core.errors import UsageError
from dreamhooks._guards.clauses import clauses
from dreamhooks._guards.evaluator import Finding, Trail, hear, judge, walk
from dreamhooks._guards.guard import Guard
from dreamhooks._guards.steps import Checkout, Step, steps_of, switches_to
from dreamhooks._shell.programs import takes_values

_NOWHERE = os.path.abspath("/nowhere/project")


def rehearse(checked: Sequence[dict[str, Any]], events: Sequence[str], checkout: Checkout) -> list[Finding]:
    """What the guards find in the last of those events, once the others have happened.

    An event is "run COMMAND", "edit PATH", "edit PATH: TEXT", "tool NAME TEXT", "prompt TEXT", "finish" or
    "branch NAME".
    """
    trail, findings = Trail(), []
    for number, event in enumerate(events, 1):
        kind, _, what = event.strip().partition(" ")
        if kind == "branch":
            checkout.branch = what
        elif kind == "prompt":
            findings = hear(checked, trail, Step(kind, "", what, checkout))
        else:
            follow = judge if number == len(events) else walk
            findings = follow(checked, trail, steps := _steps(kind, what, checkout))
            for step in steps:  # nothing is run, so the disk will not show a new branch
                if step.command and step.is_inside and (branch := switches_to(step)) is not None:
                    checkout.branch = branch
    return findings


def fires_on(part: Guard, events: Sequence[str]) -> bool:
    findings = rehearse(clauses(part, "", ""), events, Checkout(_NOWHERE, "topic"))
    return any(finding.action for finding in findings)


def can_fire(guard: Guard) -> bool:
    try:
        require_that_it_can_fire(guard)
    except UsageError:
        return False
    return True


def require_that_it_can_fire(guard: Guard) -> None:
    """Raises UsageError unless each pattern fires on an example that is made from the guard itself."""
    for part in guard.parts:
        branch = [f"branch {_filled(name)}" for name in part.branch[:1]]
        for pattern in part.patterns:
            _refuse_misplaced_words(pattern)
            stories = (
                [*branch, *before, _example(pattern, text)]
                for before in [[_example(each)] for each in part.after] or [[]]
                for text in part.has or [""]
            )
            if not any(fires_on(part, story) for story in stories):
                raise UsageError(
                    f"That guard could never fire: it {part.meaning}.",
                    "Look for a condition that cancels another, or an exclusion that leaves no file.",
                )


def _refuse_misplaced_words(pattern: str) -> None:
    """A branch or a part of a message is no operand, though a pattern for one would parse."""
    kind, *words = (word for word in pattern.split() if not word.startswith("-"))
    if kind != "run" or len(words) < 3 or not takes_values(*words[:2]):
        return
    command, last = " ".join(words[:-1]), words[-1]
    if last.startswith("*") and last.endswith("*"):
        remedy = f'For text in the command, use `--run "{command}" --has {last.strip("*")}`.'
    elif words[:2] == ["git", "commit"] and "." not in last and not last.endswith("/"):
        remedy = (
            f'For a branch, use `--run "{command}" --branch {last}`, and for text in the message, `--has`.'
        )
    else:
        return
    raise UsageError(f"That guard could never fire: `{last}` is no operand of `{command}`.", remedy)


def _example(pattern: str, text: str = "") -> str:
    kind, _, what = pattern.partition(" ")
    if kind == "edit":
        glob = what.partition(" !")[0]
        return (
            f"edit {glob.replace('**', '*').replace('*', 'x').lstrip('/')}{'x' * glob.endswith('/')}: {text}"
        )
    if kind == "run":
        quoted = text.replace("'", "'\\''")
        return f"run {' '.join(map(_filled, what.split()))}" + f" -- '{quoted}'" * bool(text)
    name, _, rest = what.partition(" ") if kind == "tool" else (what, "", "")
    return f"{kind} {_filled(name)} {rest} {text}"


def _filled(word: str) -> str:
    return word.partition("|")[0].replace("*", "x")


def _steps(kind: str, what: str, checkout: Checkout) -> list[Step]:
    if kind == "run":
        return steps_of("Bash", {"command": what}, "", checkout)
    if kind == "edit":
        path, _, text = what.partition(": ")
        return steps_of("Edit", {"file_path": path.removesuffix(":"), "new_string": text}, "", checkout)
    if kind == "tool":
        name, _, text = what.partition(" ")
        return [Step(kind, name, text, checkout)]
    if kind == "finish":
        return [Step(kind, "", what, checkout)]
    raise UsageError(f"{kind[:20]!r} starts no event.", 'Write "run make test" or "edit src/cart.py".')
