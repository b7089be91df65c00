"""The gate: a pure function from a change, its evidence and who asks for it, to apply, propose, refute or refuse."""

from typing import Literal, NamedTuple

from dreamhooks._actions.actor import Actor
from dreamhooks._core.change import Change, Edit
from dreamhooks._core.check import GUARD
from dreamhooks._core.memory import MAX_TEXT_CHARS, Memory
from dreamhooks._core.secrets.redact import redact
from dreamhooks._store.profile import is_global
from dreamhooks._text.prompting import shorten
from dreamhooks._text.quotes import find_quote


class Verdict(NamedTuple):
    action: Literal["apply", "propose", "refute", "refuse"]  # only the user may do what is refused
    why: str = ""


def decide(change: Change, by: Actor, *, review_everything: bool = False) -> Verdict:
    if by.speaks_for_user:
        return Verdict("apply")
    if by.role == "task":
        return _on_a_tasks(change, review_everything)
    if change.needs_approval:
        return Verdict("propose")
    if change.files or any(map(_is_for_the_user, change.edits)):
        return Verdict("refuse")
    return Verdict("propose" if review_everything else "apply")


def _is_for_the_user(edit: Edit) -> bool:
    """An agent adds what is unapproved and retires what is not the user's, and no more."""
    before, after = edit.before, edit.after
    if (
        after is None
        or after.is_protected
        or is_global(after)
        or (after.status == "active" and _touches_a_guard(edit))
    ):
        return True
    return before is not None and (before.is_protected or after.status == "active")


def _on_a_tasks(change: Change, review_everything: bool) -> Verdict:
    if flaw := _flaw(change):
        return Verdict("refute", flaw)
    is_visible = bool(change.files) or any(edit.is_visible for edit in change.edits)
    needs_approval = (
        change.needs_approval
        or (review_everything and is_visible)
        or any(not file.ours for file in change.files)
        or any(map(_touches_the_users, change.edits))
        or any(map(_touches_a_guard, change.edits))
    )
    return Verdict("propose" if needs_approval else "apply")


def _flaw(change: Change) -> str:
    for citation in change.citations:
        if not find_quote(citation.text, citation.quote):
            return f"its quote is not in {citation.source}: “{shorten(citation.quote, 160)}”"
    for edit in change.edits:
        if edit.after and (flaw := _flaw_in_memory(edit.before, edit.after)):
            return flaw
    spliced = (part for file in change.files for splice in file.splices for part in splice[1:])
    if any(_holds_secret(part.replace(b"\0", b"").decode("utf-8", "replace")) for part in spliced):
        return "the lines that it changes hold a secret"
    return change.objection


def _flaw_in_memory(before: Memory | None, after: Memory) -> str:
    if before and before.text == after.text:
        return ""
    if not 0 < len(after.text.strip()) <= MAX_TEXT_CHARS:
        return f"its text is empty or longer than {MAX_TEXT_CHARS:,} characters"
    if _holds_secret(after.text):
        return "its text holds a secret"
    if before is None and after.author in ("model", "rules"):
        if not after.evidence:
            return "it has no quote"
        if after.kind in ("rule", "preference") and all(e.voice in ("tool", "paste") for e in after.evidence):
            return "a rule needs the user's own words, and this was only seen in a tool result or a paste"
    return ""


def _touches_the_users(edit: Edit) -> bool:
    before, after = edit.before, edit.after
    if before is None or not before.is_protected:
        return after is not None and after.is_protected
    return after is None or any(
        getattr(before, name) != getattr(after, name) for name in ("text", "status", "trust", "pinned")
    )


def _touches_a_guard(edit: Edit) -> bool:
    before, after = (
        [(check, memory.kind == "note", memory.may_guard) for check in memory.checks if check.when == GUARD]
        if memory
        else []
        for memory in (edit.before, edit.after)
    )
    return before != after


def _holds_secret(text: str) -> bool:
    return redact(text) != text
