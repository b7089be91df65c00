"""The user's decisions on proposals and on runs. Each is a run that can be undone."""

from collections.abc import Sequence
from dataclasses import replace

from dreamhooks._actions.actor import Actor, OnlyTheUser
from dreamhooks._actions.submit import Submitted, open_door
from dreamhooks._core.change import Change, Edit
from dreamhooks._core.check import GUARD
from dreamhooks._core.file_edit import FileEdit
from dreamhooks._core.memory import text_key
from dreamhooks._core.project import Project
from dreamhooks._store.database import Database
from dreamhooks._store.fitting import Outdated, check_change
from dreamhooks._store.ledger import Run
from dreamhooks._store.proposals import decide_proposal, open_proposal
from dreamhooks._store.schema import changing_store
from dreamhooks._store.undo import undo_run
from dreamhooks._team.paths import leads_elsewhere
from dreamhooks._team.sharing import guard_in_file, renewed_sharing


def apply_proposals(
    project: Project, numbers: Sequence[int], *, by_user: bool, guard_mode: str = ""
) -> tuple[Submitted, dict[int, str]]:
    """Applies each that still fits, and also returns why the others were refused."""
    refused = {}
    with open_door(project, _user("apply", numbers, by_user)) as door:
        for number in numbers:
            open_proposal(door.db, number)
        for number in numbers:
            proposal = open_proposal(door.db, number)  # again: applying one moves the others in its file
            try:
                change, _ = fit_proposal(door.db, proposal.change)
            except Outdated as error:
                refused[number] = error.problem
                continue
            decide_proposal(door.db, number, "applied", door.run())  # first, or it would follow its own edit
            edits = tuple(_accepted(edit, guard_mode) for edit in change.edits)
            files = change.files or _guard_files(project, edits)
            door.submit(replace(change, edits=edits, files=files), proposed_by=proposal.task)
    return door.submitted, refused


def reject_proposals(project: Project, numbers: Sequence[int], *, by_user: bool) -> Submitted:
    with open_door(project, _user("reject", numbers, by_user)) as door:
        for number in numbers:
            decide_proposal(door.db, open_proposal(door.db, number).number, "rejected", door.run())
    return door.submitted


def undo(project: Project, number: int | None, *, by_user: bool) -> tuple[Run, list[Change]]:
    """The run, by default the latest that changed something, and its reversals."""
    if not by_user:
        raise OnlyTheUser
    with changing_store(project) as db:
        return undo_run(db, number)


def fit_proposal(db: Database, change: Change) -> tuple[Change, list[bytes | None]]:
    """The change as approving it now would apply it, and its files' contents. Raises Outdated."""
    if any(leads_elsewhere(file.path) for file in change.files):
        raise Outdated("Its file in .agent/ is behind a symbolic link now.")
    edits = tuple(map(_with_old_stamp, change.edits))
    return check_change(db, renewed_sharing(db, replace(change, edits=edits)))


def _guard_files(project: Project, edits: Sequence[Edit]) -> tuple[FileEdit, ...]:
    """What carries a changed guard to the file of a rule that the user shared, unless it came from that file."""
    return tuple(
        file
        for before, after in ((edit.before, edit.after) for edit in edits)
        if before and after and before.checks_at(GUARD) != after.checks_at(GUARD)
        if not any(item.source == after.home for item in after.evidence if item not in before.evidence)
        for file in guard_in_file(project, after)
    )


def _user(command: str, numbers: Sequence[int], by_user: bool) -> Actor:
    if not by_user:
        raise OnlyTheUser
    return Actor("user", f"{command} {' '.join(map(str, numbers))}")


def _with_old_stamp(edit: Edit) -> Edit:
    """A rewording that format 1 proposed must suspend the guard too, though it is read with a fresh stamp."""
    before, after = edit.before, edit.after
    if not (before and after) or text_key(before.text) == text_key(after.text):
        return edit
    old = before.checks_at(GUARD)
    is_carried = old and before.with_same_meaning(after.text).checks_at(GUARD) == after.checks_at(GUARD)
    return Edit(before, after.with_checks(GUARD, old)) if is_carried else edit


def _accepted(edit: Edit, guard_mode: str) -> Edit:
    """The change with its memories approved: wording that the user accepts is theirs from then on."""
    if edit.after and edit.after.status == "candidate" and not edit.before:  # no model need judge it now
        edit = Edit(None, replace(edit.after, status="active"))
    after = edit.after
    if not (after and after.status == "active" and edit.is_visible):
        return edit
    if guard_mode and (guards := after.checks_at(GUARD)):
        after = after.with_checks(GUARD, (check._replace(then=guard_mode) for check in guards))
    return Edit(edit.before, replace(after, trust="approved"))
