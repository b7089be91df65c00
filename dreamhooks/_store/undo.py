"""Takes a run back. Receipts and finished jobs stay, so nothing is paid for or done again."""

import json
from contextlib import ExitStack
from dataclasses import replace

from dreamhooks._core.change import Change, Edit
from dreamhooks._core.check import READY
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._store.database import Database
from dreamhooks._store.fitting import Outdated, as_stored
from dreamhooks._store.ledger import Run, entries_of, get_run, start_run
from dreamhooks._store.noticeable_changes import news_among
from dreamhooks._store.profile import changing_profile_for, is_profile, is_user_wide
from dreamhooks._store.proposals import decide_proposal, list_proposals, reopen_proposals
from dreamhooks._store.writer import apply_change, writing

_UNDO = "undo"


def undo_run(db: Database, number: int | None) -> tuple[Run, list[Change]]:
    """The run, by default the latest that changed something, and its reversals. All of them apply or none."""
    with writing(db), ExitStack() as stack:
        run = _latest(db) if number is None else _named(db, number)
        undoing = start_run(db, f"{_UNDO} {run.id}", "done")
        applied = [entry.change for entry in entries_of(db, run.id) if entry.outcome == "applied"]
        reaches_all = any(is_user_wide(edit.memory) for change in applied for edit in change.edits)
        user_wide = stack.enter_context(changing_profile_for(db)) if reaches_all else None
        reopen_proposals(db, run.id)  # first, so that they follow their files back
        try:
            reversals = [
                apply_change(db, undoing, _UNDO, _reversed(db, change), user_wide)
                for change in reversed(applied)
                if not (_stays(db, change, user_wide) or _only_reads_a_note(change))
            ]
        except Outdated as error:
            remedy = _later_run(db, error.subject, run.id, undoing)
            raise DreamhooksError(f"Run {run.id} was not undone. {error.problem}", remedy) from error
        for proposal in list_proposals(db):
            if proposal.run == run.id:
                decide_proposal(db, proposal.number, "outdated", undoing)
        db.execute("UPDATE runs SET undone_by = ? WHERE id = ?", (undoing, run.id))
        db.execute("UPDATE runs SET undone_by = NULL WHERE undone_by = ?", (run.id,))  # undoing an undo
    return replace(run, undone_by=undoing), reversals


def _reversed(db: Database, change: Change) -> Change:
    edits = tuple(_reversal(db, edit) for edit in reversed(change.edits))
    return Change(
        "undone", reason=change.verb, edits=edits, files=change.reversals[::-1], subject=change.subject
    )


def _reversal(db: Database, edit: Edit) -> Edit:
    """A new memory goes with the quotes that it has gained since. The ledger keeps them for a redo."""
    if (
        edit.before is None
        and edit.after
        and not is_profile(edit.after)
        and (now := as_stored(db, edit.after))
    ):
        return Edit(replace(edit.after, evidence=now.evidence), None)
    return Edit(edit.after, edit.before)


def _later_run(db: Database, subject: str, after: int, before: int) -> str:
    """The remedy, which names the last run that changed that memory or file, if one did."""
    row = db.execute(
        """SELECT runs.id, trigger FROM changes JOIN runs ON runs.id = run
           WHERE outcome = 'applied' AND run > ? AND run < ? AND undone_by IS NULL
           AND (changes.id IN (SELECT change FROM revisions WHERE memory = ?) OR instr(body, ?))
           AND runs.id NOT IN (SELECT undone_by FROM runs WHERE id > ?1 AND undone_by IS NOT NULL)
           ORDER BY run DESC""",
        (after, before, subject, f'"path": {json.dumps(subject)}'),
    ).fetchone()
    if row is None:
        return "No later run here did that, so take the change back by hand first."
    return f"Undo the later change first: `dreamhooks undo {row[0]}` ({row[1]})."


def _only_reads_a_note(change: Change) -> bool:
    """How a condition was understood is paid for once, and the note could not surface without it."""
    return bool(change.edits) and all(
        before and after and before != after and before.with_checks(READY, after.checks_at(READY)) == after
        for before, after in ((edit.before, edit.after) for edit in change.edits)
    )


def _stays(db: Database, change: Change, user_wide: Database | None) -> bool:
    """Whether the change survives an undo.

    Every project shares the observations. One that a review has read stays read, like a finished job, and one
    that has since gone into a trait must not hold up the undoing of the dream that made it.
    """
    return bool(change.edits) and all(
        is_profile(edit.memory)
        and edit.after is not None
        and edit.after.status == "candidate"
        and (
            edit.before.status == "candidate"
            if edit.before
            else Edit(edit.after, None).rebased(as_stored(db, edit.after, user_wide)) is None
        )
        for edit in change.edits
    )


def _latest(db: Database) -> Run:
    """The latest run that can be undone.

    A scheduled run's bookkeeping is passed over: it follows unseen on the run that the user means.
    """
    runs = db.execute(
        """SELECT id, trigger, id IN (SELECT run FROM proposals WHERE state = 'open') AS proposes FROM runs
           WHERE undone_by IS NULL AND trigger NOT LIKE ? AND (
               proposes OR EXISTS (SELECT 1 FROM changes WHERE run = runs.id AND outcome = 'applied')
               OR id IN (SELECT decided_in FROM proposals))
           ORDER BY id DESC""",
        (f"{_UNDO} %",),
    ).fetchall()
    for number, trigger, proposes in runs:
        if trigger != "schedule" or proposes or news_among(entries_of(db, number)):
            return _named(db, number)
    raise DreamhooksError("There is nothing to undo.", "`dreamhooks log` lists the runs.")


def _named(db: Database, number: int) -> Run:
    run = get_run(db, number)
    if run is None:
        raise DreamhooksError(f"There is no run {number}.", "`dreamhooks log` lists the runs.")
    if run.undone_by:
        raise DreamhooksError(
            f"Run {number} is undone already.", f"`dreamhooks undo {run.undone_by}` redoes it."
        )
    return run
