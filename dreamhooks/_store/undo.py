"""Takes a run back. Receipts and finished jobs stay, so nothing is paid for or done again."""

from dataclasses import replace

from dreamhooks._core.change import Change, Edit
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._store.database import Database
from dreamhooks._store.ledger import Run, entries_of, get_run, start_run
from dreamhooks._store.noticeable_changes import news_among
from dreamhooks._store.profile import is_profile
from dreamhooks._store.profile_writer import current_profile_entry
from dreamhooks._store.proposals import decide_proposal, list_proposals, reopen_proposals
from dreamhooks._store.writer import Outdated, apply_change, writing

_UNDO = "undo"


def undo_run(db: Database, number: int | None) -> tuple[Run, list[Change]]:
    """The run, by default the latest that changed something, and its reversals. All of them apply or none."""
    with writing(db):
        run = _latest(db) if number is None else _named(db, number)
        undoing = start_run(db, f"{_UNDO} {run.id}", "done")
        applied = [entry.change for entry in entries_of(db, run.id) if entry.outcome == "applied"]
        reopen_proposals(db, run.id)  # first, so that they follow their files back
        try:
            reversals = [
                apply_change(db, undoing, _UNDO, _reversed(change))
                for change in reversed(applied)
                if not _stays(change)
            ]
        except Outdated as error:
            raise DreamhooksError(
                f"Run {run.id} was not undone. {error.problem}",
                "Undo the later change first; `dreamhooks log` lists the runs.",
            ) from error
        for proposal in list_proposals(db):
            if proposal.run == run.id:
                decide_proposal(db, proposal.number, "outdated", undoing)
        db.execute("UPDATE runs SET undone_by = ? WHERE id = ?", (undoing, run.id))
        db.execute("UPDATE runs SET undone_by = NULL WHERE undone_by = ?", (run.id,))  # undoing an undo
    return replace(run, undone_by=undoing), reversals


def _reversed(change: Change) -> Change:
    edits = tuple(Edit(edit.after, edit.before) for edit in reversed(change.edits))
    return Change(
        "undone", reason=change.verb, edits=edits, files=change.reversals[::-1], subject=change.subject
    )


def _stays(change: Change) -> bool:
    """Every project shares the observations. One that a review has read stays read, like a finished job, and
    one that has since gone into a trait must not hold up the undoing of the dream that made it."""
    return bool(change.edits) and all(
        is_profile(edit.memory)
        and edit.after is not None
        and edit.after.status == "candidate"
        and (
            edit.before.status == "candidate"
            if edit.before
            else Edit(edit.after, None).rebased(current_profile_entry(edit.after.id)) is None
        )
        for edit in change.edits
    )


def _latest(db: Database) -> Run:
    """A scheduled run's bookkeeping is passed over: it follows unseen on the run that the user means."""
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
