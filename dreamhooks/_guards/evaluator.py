"""Judges a session's steps, for the hooks, `guard test` and the replay alike. Light enough for the hooks.

All that it knows of the past is a trail of marks: one for each pattern that a step matched, and the few below.
"""

from dreamhooks._guards.matching import caught_by, fits_any, holds_text, is_ignored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    from dreamhooks._guards.steps import Step

    Clause = dict[str, Any]  # see clauses.py

TURN, SUBJECT, COMPACTED = "T", "S", "X"  # a prompt; one that is more than a "yes"; a compaction
_FIRED, _ORDERED = "R", "O"  # before a clause's key
_WORDS_OF_A_YES, _BYTES_OF_A_YES = 3, 30  # not every script has spaces
_STRENGTH = ("deny", "ask", "continue", "remind")


class Trail:
    """The marks so far. The saved ones are read only if a guard asks for them."""

    def __init__(self, read: "Callable[[], tuple[str, bool]]" = lambda: ("", True)) -> None:
        self._read = read
        self._saved: tuple[str, bool] | None = None
        self.added = ""

    @property
    def saved(self) -> tuple[str, bool]:
        """The text, and whether nothing of it was lost."""
        self._saved = self._saved or self._read()
        return self._saved

    def add(self, marks: "Iterable[str]") -> None:
        if line := " ".join(marks):
            self.added += f"\n {line} "

    def last(self, *marks: str) -> int:
        """The position of the last step with one of the marks, or -1."""
        for text, start in ((self.added, len(self.saved[0])), (self.saved[0], 0)):
            if (at := max((text.rfind(f" {mark} ") for mark in marks), default=-1)) >= 0:
                return start + text.rfind("\n", 0, at) + 1
        return -1


class Finding:
    """An occasion for a guard: the step that it is about has come."""

    def __init__(self, clause: "Clause", caught: str, state: str) -> None:
        self.clause = clause
        self.caught = caught  # the part of the call that matched
        self.state = state  # kept, broken, or ordered by the user
        self.action = ""  # deny, ask, continue or remind, if the guard fires


def judge(
    clauses: "Sequence[Clause]", trail: Trail, steps: "Sequence[Step]", agent: str = ""
) -> list[Finding]:
    """The occasions among steps that are about to happen. What fires is marked on the trail."""
    before = trail.added
    findings = walk(clauses, trail, steps)
    trail.added = before
    for finding in findings:
        finding.action = _action(finding.clause, trail, agent) if finding.state == "broken" else ""
    is_denied = any(finding.action == "deny" for finding in findings)
    for finding in findings:
        finding.action = "" if is_denied and finding.action != "deny" else finding.action
    trail.add(_fired(each.clause, agent) for each in findings if each.action and each.clause["speaks_once"])
    return findings


def walk(
    clauses: "Sequence[Clause]", trail: Trail, steps: "Sequence[Step]", *, failed: bool = False
) -> list[Finding]:
    """Marks steps as done, in order, and returns each clause's first broken occasion, or else its first."""
    events = {mark: event for clause in clauses for mark, event in clause["events"].items()}
    findings: dict[str, Finding] = {}
    for step in steps:
        if failed and step.is_last:
            continue
        for clause in clauses:
            earlier = findings.get(clause["key"])
            if (not earlier or earlier.state == "kept") and (found := _occasion(clause, trail, step)):
                findings[clause["key"]] = found
        if step.is_inside:
            trail.add(mark for mark, event in events.items() if _is_event(event, step))
    return list(findings.values())


def hear(clauses: "Sequence[Clause]", trail: Trail, prompt: "Step") -> list[Finding]:
    """Marks a user's prompt, with the exceptions that it orders, and returns its occasions."""
    findings = judge(clauses, trail, [prompt])
    if any(_is_event(event, prompt) for clause in clauses for event in clause["events"].values()):
        from dreamhooks._guards.orders import affirmed
        from dreamhooks._guards.steps import Step

        walk(clauses, trail, [Step("prompt", "", affirmed(prompt.text), prompt.checkout)])
    opening = prompt.text[:200].strip().encode("utf-8", "replace")
    is_a_yes = len(opening.split()) <= _WORDS_OF_A_YES and len(opening) <= _BYTES_OF_A_YES
    marks = [TURN] if is_a_yes else [TURN, SUBJECT]
    lowered = prompt.text[:20_000].lower()
    for clause in clauses:
        if any(all(word in lowered for word in words) for words in clause["named_by"]):
            from dreamhooks._guards.orders import is_ordered

            marks += [_ORDERED + clause["key"]] if is_ordered(prompt.text, clause) else []
    trail.add(marks)
    return findings


def is_only_a_question(reply: str) -> bool:
    """Whether the agent just asks. Finished work often ends with an offer, so a last question mark is not enough."""
    reply = reply.strip()
    return reply.endswith(("?", "？")) and not any(stop in reply for stop in (". ", ".\n", "! ", "!\n", "。"))


def verdict(findings: "Sequence[Finding]") -> tuple[str, str]:
    """The strongest action and all that goes with it, or two empty strings."""
    action = min((each.action for each in findings if each.action), key=_STRENGTH.index, default="")
    by_rule: dict[str, list[Clause]] = {}
    for finding in findings:
        if finding.action:
            by_rule.setdefault(finding.clause["rule"], []).append(finding.clause)
    parts = []
    for rule, clauses in by_rule.items():
        parts += [rule, *dict.fromkeys(clause["missing"] for clause in clauses)]
        parts += dict.fromkeys(clause["advice"] for clause in clauses if action != "ask")
    opening = "caught this call." if action in ("deny", "ask") else "reminds you."
    return action, f"A dreamhooks guard {opening} " + "\n".join(filter(None, parts)) if action else ""


def _is_event(event: tuple[str, bool], step: "Step") -> bool:
    pattern, skips_ignored = event
    return bool(caught_by(pattern, step)) and not (skips_ignored and is_ignored(step))


def _occasion(clause: "Clause", trail: Trail, step: "Step") -> Finding | None:
    if step.kind not in clause["kinds"] or (clause["is_local"] and not step.is_inside):
        return None
    caught = next(filter(None, (caught_by(each, step, direct=clause["direct"]) for each in clause["on"])), "")
    if not caught or (clause["branch"] and step.kind == "edit" and is_ignored(step)):
        return None
    marks = clause["marks"]
    if clause["after"]:
        start = trail.last(TURN) if step.kind == "finish" else trail.last(*marks["closes"])
        if trail.last(*marks["after"]) < max(start, 0):
            return None
    if not _is_as_described(clause, step) or _is_satisfied(clause, trail):
        return Finding(clause, caught, "kept")
    is_ordered = clause["named_by"] and trail.last(_ORDERED + clause["key"]) >= max(trail.last(SUBJECT), 0)
    return Finding(clause, caught, "ordered" if is_ordered else "broken")


def _is_as_described(clause: "Clause", step: "Step") -> bool:
    return (
        (not clause["has"] or any(holds_text(step, text) for text in clause["has"]))
        and not any(holds_text(step, text) for text in clause["lacks"])
        and (
            not clause["branch"] or (bool(step.branch) and fits_any("|".join(clause["branch"]), step.branch))
        )
    )


def _is_satisfied(clause: "Clause", trail: Trail) -> bool:
    marks = clause["marks"]
    if not (clause["needs"] or clause["along"]):
        return False
    if not trail.saved[1] and (not clause["after"] or clause["along"] or marks["permits"]):
        return True  # the step may be in the part of the trail that was lost
    since = max(trail.last(*marks["after"]), 0)
    batch = min(since if clause["after"] else float("inf"), max(trail.last(*marks["closes"]), 0))
    return (
        trail.last(*marks["needs"]) >= since
        or trail.last(*marks["permits"]) >= 0
        or trail.last(*marks["along"]) >= batch
    )


def _action(clause: "Clause", trail: Trail, agent: str) -> str:
    """What a broken guard does now. It does not repeat itself about a step that may be out of its sight."""
    mode, marks = str(clause["mode"]), clause["marks"]
    if not clause["speaks_once"]:
        return mode
    if mode == "continue":
        start = trail.last(TURN)
    elif mode == "remind" and not clause["after"]:
        start = trail.last(COMPACTED)
    else:
        start = trail.last(*marks["closes"], *marks["needs"])
    if trail.last(_fired(clause, agent)) <= start:
        return mode
    return "ask" if mode == "deny" and marks["permits"] and not (marks["needs"] or marks["along"]) else ""


def _fired(clause: "Clause", agent: str) -> str:
    is_per_context = clause["mode"] == "remind" and not clause["after"]
    return f"{_FIRED}{clause['key']}{agent.encode('utf-8', 'replace')[-12:].hex() if is_per_context else ''}"
