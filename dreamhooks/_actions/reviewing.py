"""The user's decision on proposals. Each is a run that can be undone."""

from collections.abc import Sequence
from dataclasses import replace

from dreamhooks._core.change import Change, Edit
from dreamhooks._core.check import GUARD
from dreamhooks._store.database import Database
from dreamhooks._store.ledger import start_run
from dreamhooks._store.proposals import decide_proposal, open_proposal, revise_proposal
from dreamhooks._store.writer import Outdated, apply_change, check_change, writing
from dreamhooks._team.paths import leads_elsewhere


def apply_proposals(db: Database, proposals: Sequence[int]) -> dict[int, str]:
    """Applies each that still fits, and returns why the others were refused."""
    refused = {}
    with writing(db):
        for number in proposals:
            open_proposal(db, number)
        run = start_run(db, f"apply {' '.join(map(str, proposals))}", "done")
        for number in proposals:
            proposal = open_proposal(db, number)  # again: applying one moves the others in its file
            try:
                if any(leads_elsewhere(file.path) for file in proposal.change.files):
                    raise Outdated("Its file in .agent/ is behind a symbolic link now.")
                fitted, _ = check_change(db, proposal.change)
                apply_change(db, run, proposal.task, _accepted(fitted))
                decide_proposal(db, number, "applied", run)
            except Outdated as error:
                refused[number] = error.problem
    return refused


def reject_proposals(db: Database, proposals: Sequence[int]) -> None:
    with writing(db):
        run = start_run(db, f"reject {' '.join(map(str, proposals))}", "done")
        for number in proposals:
            decide_proposal(db, open_proposal(db, number).number, "rejected", run)


def choose_guard_mode(db: Database, proposals: Sequence[int], mode: str) -> None:
    """For proposed guards, before they are applied in the same transaction."""
    for number in proposals:
        change = open_proposal(db, number).change
        edits = tuple(
            Edit(edit.before, edit.after.with_checks(GUARD, [c._replace(then=mode) for c in guards]))
            if edit.after and (guards := edit.after.checks_at(GUARD))
            else edit
            for edit in change.edits
        )
        revise_proposal(db, number, replace(change, edits=edits))


def _accepted(change: Change) -> Change:
    """Wording that the user accepts is theirs from then on."""
    edits = tuple(
        Edit(edit.before, replace(edit.after, trust="approved"))
        if edit.after and edit.after.status == "active" and edit.is_visible
        else edit
        for edit in change.edits
    )
    return replace(change, edits=edits)
