"""Passes a batch's changes through the gate, and commits them with their job keys in one transaction."""

from dataclasses import replace

from dreamhooks._core.change import Change, Citation, Edit
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import Memory
from dreamhooks._core.secrets.redact import redact
from dreamhooks._dreamer.gate import decide
from dreamhooks._store.database import Database
from dreamhooks._store.jobs import finish_jobs, save_task_state
from dreamhooks._store.ledger import Entry, record_change
from dreamhooks._store.memories import get_memory, memories_from, same_text
from dreamhooks._store.proposals import add_proposal
from dreamhooks._store.writer import apply_change, check_change, writing
from dreamhooks._text.prompting import shorten
from dreamhooks._text.quotes import quotes_overlap

_MAX_REMARK_CHARS = 4_000


def commit_changes(db: Database, run: int, task: str, changes: list[Change], *, review: bool) -> set[str]:
    """Returns the keys of the jobs that are finished now."""
    finished: set[str] = set()
    with writing(db):
        for change in changes:
            if _settle(db, run, task, change, review):
                finished.update(change.jobs)
                save_task_state(db, task, change.state)
        finish_jobs(db, task, finished)
    return finished


def _settle(db: Database, run: int, task: str, change: Change, review: bool) -> bool:
    action, why = decide(change, review_everything=review)
    if action != "refute" and (known := _as_known(db, change)):
        change = known
        action, why = decide(change, review_everything=review)
    change = _redacted(change)
    try:
        if action == "propose":
            check_change(db, change)
            if number := add_proposal(db, run, task, change):
                record_change(db, Entry(run, task, "proposed", str(number), change))
        elif action == "apply" and (change.files or any(edit.before != edit.after for edit in change.edits)):
            apply_change(db, run, task, change)
        elif action == "apply" and change.reason:
            record_change(db, Entry(run, task, "noted", "", replace(change, edits=())))
    except DreamhooksError as error:
        action, why = "refute", error.problem
    if action == "refute":
        remnant = Change(change.verb, reason=change.reason, subject=_remark(change.summary))
        record_change(db, Entry(run, task, "refuted", redact(why), remnant))
    return action != "refute"


def _as_known(db: Database, change: Change) -> Change | None:
    """What a new memory amounts to if the store has met it before. Only identical text merges unasked."""
    if len(change.edits) != 1 or change.edits[0].before is not None:
        return None
    new = change.edits[0].memory
    twins = same_text(db, new.text)
    if any(memory.status == "forgotten" for memory in twins) or _was_forgotten(db, new):
        return Change(
            "skipped",
            change.jobs,
            "A lesson that you had forgotten was not learned again.",
            state=change.state,
        )
    for twin in twins:
        if twin.status in ("active", "candidate"):
            kept = twin.confirmed_by(new.evidence)
            verb = "confirmed" if kept.witnesses > twin.witnesses else "quoted"
            edits = (Edit(twin, kept),) if kept != twin else ()
            return replace(change, verb=verb, reason="", edits=edits, needs_approval=False)
    return replace(change, reason="", edits=(), needs_approval=False) if get_memory(db, new.id) else None


def _was_forgotten(db: Database, new: Memory) -> bool:
    """Another wording, drawn from the same words as a forgotten memory."""
    return any(
        (old.source, old.position) == (item.source, item.position) and quotes_overlap(old.quote, item.quote)
        for item in new.evidence
        if item.position
        for memory in memories_from(db, item.source)
        if memory.status == "forgotten"
        for old in memory.evidence
    )


def _redacted(change: Change) -> Change:
    """A model's remarks go into the ledger and the report."""
    citations = tuple(Citation(_remark(item.source), _remark(item.quote)) for item in change.citations)
    return replace(
        change, reason=_remark(change.reason), subject=_remark(change.subject), citations=citations
    )


def _remark(text: str) -> str:
    return shorten(redact(text), _MAX_REMARK_CHARS)
