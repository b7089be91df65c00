"""The one rule for a text that the store has met before. Only identical text counts; a model judges the rest."""

from dataclasses import replace
from typing import NamedTuple

from dreamhooks._actions.actor import Actor
from dreamhooks._core.change import Change, Edit, revise
from dreamhooks._core.check import GUARD, PLACE, in_order
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import Memory, text_key
from dreamhooks._store.database import Database
from dreamhooks._store.memories import follow_merges, get_memory, memories_from, select_memories
from dreamhooks._store.profile import is_global
from dreamhooks._text.quotes import quotes_overlap

_LIVE = ("active", "candidate")
_PRECEDENCE = {"active": 0, "candidate": 1, "forgotten": 2, "merged": 3}
_TYPING_COMMANDS = ("remember", "guard", "note")


class Twin(NamedTuple):
    memory: Memory  # it has the same text
    current: Memory  # itself, or what it was merged into


def find_twin(db: Database, memory: Memory) -> Twin | None:
    """The stored memory with that text: a live one first, then a forgotten one, then any."""
    twins = (Twin(each, follow_merges(db, each)) for each in _same_text(db, memory))
    return min(
        twins, key=lambda t: (_PRECEDENCE.get(t.current.status, 4), t.memory is not t.current), default=None
    )


def without_twins(db: Database, change: Change, by: Actor) -> Change:
    """What the change amounts to in this store, which must never hold one text in two live memories."""
    first = change.edits[0] if len(change.edits) == 1 else None
    if first and first.before is None and first.memory.status in _LIVE and by.role != "import":
        new = first.memory
        twin = find_twin(db, new)
        if by.role == "task":
            return _from_task(db, change, new, twin)
        if by.role == "agent":
            return _from_agent(db, change, new, twin)
        return replace(change, edits=_taken_over(twin.memory, new)) if twin else change
    if by.role == "task" and change.verb == "replaced":
        change = _with_known_successor(db, change)
    edited = {edit.memory.id for edit in change.edits}
    edits = (each for edit in change.edits for each in _with_its_twins(db, edit, by, edited))
    return replace(change, edits=tuple(edits))


def _same_text(db: Database, memory: Memory) -> list[Memory]:
    """Notes and primers are twins only of their own kind, and a note only while it waits for the same."""
    found = select_memories(db, "WHERE text_key = ? ORDER BY number", (text_key(memory.text),))
    if memory.kind == "note":
        return [m for m in found if (m.kind, m.status, m.condition) == ("note", "active", memory.condition)]
    found = [m for m in found if not (is_global(m) or is_global(memory)) or m.home == memory.home]
    return [m for m in found if m.kind != "note" and (m.kind == "primer") == (memory.kind == "primer")]


def _from_task(db: Database, change: Change, new: Memory, twin: Twin | None) -> Change:
    """It confirms a live twin, and never brings back what was forgotten."""
    if (twin and twin.current.status == "forgotten") or _was_forgotten_reworded(db, new):
        reason = "A lesson that you had forgotten was not learned again."
        return Change("skipped", change.jobs, reason, state=change.state)
    if twin and twin.current.status in _LIVE:
        known = twin.current
        kept = known.confirmed_by(new.evidence)
        verb = "confirmed" if kept.witnesses > known.witnesses else "quoted"
        edits = (Edit(known, kept),) if kept != known else ()
        return replace(change, verb=verb, reason="", edits=edits, needs_approval=False)
    return replace(change, reason="", edits=(), needs_approval=False) if get_memory(db, new.id) else change


def _with_known_successor(db: Database, change: Change) -> Change:
    """A replacement by words that the store has already, or that the user had it forget, adds no second memory."""
    if len(change.edits) != 2 or change.edits[1].before or change.edits[1].memory.status != "candidate":
        return change
    old, new = change.edits[0], change.edits[1].memory
    known = twin.current if (twin := find_twin(db, new)) else None
    if known and known.status == "forgotten":
        retired = Edit(old.before, replace(old.memory, status="archived", replaced_by=""))
        return replace(change, verb="archived", reason="a later record reverses it", edits=(retired,))
    if not known or known.status not in _LIVE or known.id == old.memory.id:
        return change
    replaced = Edit(old.before, replace(old.memory, replaced_by=known.id))
    return replace(change, edits=(replaced, Edit(known, known.confirmed_by(new.evidence))))


def _from_agent(db: Database, change: Change, new: Memory, twin: Twin | None) -> Change:
    """It changes nothing of a twin. The same id is a retry, even if the user has reworded the memory since."""
    known = twin.current if twin else (earlier := get_memory(db, new.id)) and follow_merges(db, earlier)
    if not known:
        return change
    if known.status in ("forgotten", "archived", "replaced"):
        raise DreamhooksError(
            f"That is memory {known.id}, which is {known.status}, so it was not stored.",
            f"The user can bring it back with `dreamhooks restore {known.id}`.",
        )
    return replace(change, edits=(Edit(known, known),))


def _taken_over(twin: Memory, new: Memory) -> tuple[Edit, ...]:
    """The user's words revive the twin itself, never what it was merged into. It keeps its pin and its checks."""
    if twin.author == "repository":  # a marker that withheld the team's copy
        return Edit(None, new), Edit(twin, None)
    earlier = (item for item in twin.evidence if item.position or item.source not in _TYPING_COMMANDS)
    moments = set() if twin.kind == "note" else {check.when for check in new.checks}
    if any(item.source == "remember" for item in new.evidence):
        moments.add(PLACE)  # without --path it holds in the whole repository again
    # A guard that was never the user's must not come on with their approval of the words.
    kept = [c for c in twin.checks if c.when not in moments and (c.when != GUARD or twin.may_guard)]
    own = replace(
        new,
        id=twin.id,
        pinned=twin.pinned,
        topic=twin.topic,
        home=twin.home,
        anchors=new.anchors or twin.anchors,
        mapped=new.mapped or twin.mapped,
        evidence=(*earlier, *new.evidence),
        checks=in_order((*kept, *(c for c in new.checks if c.when in moments))),
    )
    return (Edit(twin, own),)


def _with_its_twins(db: Database, edit: Edit, by: Actor, edited: set[str]) -> list[Edit]:
    """A memory that is forgotten takes its twins along, and one that gains a twin takes that in."""
    before, after = edit.before, edit.after
    if after is None or after.status not in ("active", "forgotten"):
        return [edit]
    is_reworded = bool(before and text_key(before.text) != text_key(after.text))
    if not (is_reworded or (by.role != "task" and after.status != (before and before.status))):
        return [edit]
    others = [m for m in _same_text(db, after) if m.id not in edited and m.status in _LIVE]
    if after.status == "active":
        for other in others:
            after = _taking_in(after, other)
        return [Edit(before, after), *(revise(m, status="merged", replaced_by=after.id) for m in others)]
    if by.role == "import":
        return [edit]
    now = get_memory(db, after.id)
    if now and now.status == "forgotten":  # as the twin of one that was named before it
        edit = Edit(now, now)
    return [edit, *(revise(memory, status="forgotten") for memory in others)]


def _taking_in(memory: Memory, twin: Memory) -> Memory:
    for when in {check.when for check in twin.checks}:
        if not memory.checks_at(when) and twin.checks_at(when):
            memory = memory.with_checks(when, twin.checks_at(when))
    memory = memory.confined_to(memory.paths and twin.paths and tuple(sorted({*memory.paths, *twin.paths})))
    trust = "approved" if twin.trust == "approved" else memory.trust
    memory = replace(memory, trust=trust, pinned=memory.pinned or twin.pinned, home=memory.home or twin.home)
    return memory.with_evidence(twin.evidence)


def _was_forgotten_reworded(db: Database, new: Memory) -> bool:
    """Whether it is drawn from the same words as a forgotten memory."""
    return any(
        (old.source, old.position) == (item.source, item.position) and quotes_overlap(old.quote, item.quote)
        for item in new.evidence
        if item.position
        for memory in memories_from(db, item.source)
        if memory.status == "forgotten"
        for old in memory.evidence
    )
