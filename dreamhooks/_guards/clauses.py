"""Works a guard out into plain data, so that a hook only has to look things up."""

from typing import Any

from dreamhooks._core.memory import digest
from dreamhooks._guards.guard import CONDITIONS, Guard, in_words
from dreamhooks._guards.steps import SIGNS_OF_EDITS

_COMMIT = "run git commit"


def clauses(guard: Guard, memory: str, rule: str) -> list[dict[str, Any]]:
    """One clause for each part. `rule` is what the agent is told of it."""
    return [_clause(part, memory) | {"id": memory, "rule": rule} for part in guard.parts]


def _clause(part: Guard, memory: str) -> dict[str, Any]:
    is_duty = bool(part.needs or part.along)
    permits = tuple(each for each in part.needs if each.startswith("prompt "))
    # A batch of work ends when the guarded command runs, or else at a commit.
    closes = part.patterns if part.kinds <= {"run", "tool"} else (_COMMIT,)
    roles = {
        "after": part.after,
        "needs": tuple(each for each in part.needs if each not in permits),
        "permits": permits,
        "along": part.along,
        "closes": closes if is_duty or part.after else (),
    }
    # Scratch files are no reason for a duty, unless the pattern names them.
    events = {
        role: [(each, role == "after" and each.startswith("edit *")) for each in patterns]
        for role, patterns in roles.items()
    }
    watched = tuple(each for patterns in roles.values() for each in patterns)
    return {name: getattr(part, name) for name in (*CONDITIONS, "mode", "direct")} | {
        "on": part.patterns,
        "kinds": part.kinds,
        "key": digest(memory, part.patterns, part.conditions)[:8],
        "marks": {role: [digest(*each)[:8] for each in found] for role, found in events.items()},
        "events": {digest(*each)[:8]: each for found in events.values() for each in found},
        "before": _signs(part.patterns),
        "afterwards": _signs(part.patterns + watched),
        "is_local": bool(part.branch or part.after or is_duty),
        "speaks_once": part.mode in ("remind", "continue") or (part.mode == "deny" and is_duty),
        "named_by": [] if is_duty or part.lacks or part.mode == "continue" else _names(part),
        "missing": _missing(part),
        "advice": _advice(part, memory),
    }


def _signs(patterns: tuple[str, ...]) -> tuple[set[str], set[str]]:
    """The tools that can match, in lower case, and strings of which a matching command holds one."""
    tools, strings = set[str](), set[str]()
    for kind, names, *_ in (each.split() for each in patterns if " " in each):
        if kind == "run":
            strings |= {name.partition("*")[0] for name in names.split("|")}
        elif kind == "edit":
            tools, strings = tools | {"edit"}, strings | {*SIGNS_OF_EDITS}
        elif kind == "tool":
            tools |= {"*" if "*" in name else name for name in names.lower().split("|")}
    return tools, strings


def _names(part: Guard) -> list[list[str]]:
    """The sets of words with which a user could order an exception."""
    found = []
    for kind, *words in (pattern.partition(" !")[0].lower().split() for pattern in part.patterns):
        if kind == "edit":
            words = [" ".join(words).strip("*/").rpartition("/")[2]]
        elif words[0] in ("git", "*"):
            words = words[1:]
        for text in part.has or ("",):
            for branch in part.branch or ("",):
                named = [text] if text else [*(word.partition("|")[0] for word in words), branch]
                found.append([bare for word in named if (bare := word.lower().strip("*-/ "))])
    return [] if "prompt" in part.kinds else [words for words in found if words]


def _missing(part: Guard) -> str:
    if not (part.needs or part.along):
        return f"Missing: {' or '.join(f'`{each}`' for each in part.lacks)}." * bool(part.lacks)
    since = f", after {in_words(part.after)}" * bool(part.after and part.needs)
    return f"Missing step: {in_words(part.needs + part.along)}{since}."


def _advice(part: Guard, memory: str) -> str:
    if part.mode == "continue":
        return (
            "See to that before you finish. If it does not apply, or the user said to skip it, just say so."
        )
    if part.mode != "deny":
        return "See to it, unless it does not apply here."
    if part.needs and all(each.startswith("prompt ") for each in part.needs) and not part.along:
        return "Ask the user first."
    if part.needs or part.along:
        return (
            "Do that, then repeat this call. If it is done already, does not apply, or the user said to skip it, "
            "say so and repeat the call, which will pass."
        )
    return (
        "Do it the way the rule says, and do not work around the guard. "
        f"If the user wants an exception, they can order it by name, or type `/dream guard pause {memory}`."
    )
