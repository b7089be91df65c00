"""The open proposals, as diffs beside their evidence."""

import os
from typing import NamedTuple

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from dreamhooks._actions.reviewing import apply_proposals, reject_proposals
from dreamhooks._core.change import Citation
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.paths import is_within
from dreamhooks._guards.editing import proposed_guard
from dreamhooks._guards.guard import Guard
from dreamhooks._reports.diffs import diff_of
from dreamhooks._store.database import Database
from dreamhooks._store.proposals import Proposal, list_proposals
from dreamhooks._store.schema import open_store
from dreamhooks._ui.page import go_to, paged, project, render, tell, tell_of
from dreamhooks._ui.wording import source

pages = Blueprint("review", __name__)

_PAGE_SIZE = 20
_MOST_QUOTES = 5
_REPLAYED = "would stop, "


class Line(NamedTuple):
    kind: str  # file, gap, added, removed or same
    text: str


class Case(NamedTuple):
    proposal: Proposal
    lines: list[Line]
    outdated: str
    guard: Guard | None
    quotes: list[Citation]
    replay: list[Citation]


@pages.get("/review")
def listing() -> str:
    with open_store(project()) as db:
        page = paged(list_proposals(db), _PAGE_SIZE)
        cases = [_case(db, proposal) for proposal in page.items]
    return render("review.html", page=page, cases=cases)


@pages.post("/review/<int:number>")
def decide(number: int) -> ResponseReturnValue:
    decision = request.form["decision"]
    try:
        if decision == "reject":
            submitted = reject_proposals(project(), [number], by_user=True)
            tell_of(submitted, f"Rejected proposal {number}. It is not made again.")
        elif decision in ("apply", "ask", "deny"):
            _apply(number, decision)
        else:
            abort(400)
    except DreamhooksError as error:
        tell(str(error), is_problem=True)
    return go_to(".listing", page=request.args.get("page", type=int), after=number)


def _apply(number: int, decision: str) -> None:
    mode = "" if decision == "apply" else decision
    submitted, refused = apply_proposals(project(), [number], by_user=True, guard_mode=mode)
    if refused:
        raise DreamhooksError(f"Proposal {number} was not applied. {refused[number]}")
    tell_of(submitted, f"Applied proposal {number}.")


def _case(db: Database, proposal: Proposal) -> Case:
    change, guard = proposal.change, proposed_guard(proposal)
    diff, outdated = diff_of(db, change)
    if guard:
        lines = [Line("same", change.summary), Line("added", f"A guard that {guard.meaning}")]
    else:
        lines = _lines(diff) or [Line("same", change.summary)]
    replay = [
        Citation(each.source.removeprefix(_REPLAYED), each.quote)
        for each in change.citations
        if each.source.startswith(_REPLAYED)
    ]
    quotes = [each for each in change.citations if not each.source.startswith(_REPLAYED)] or [
        Citation(source(item), item.quote)
        for edit in change.edits[:1]
        for item in edit.memory.evidence[-_MOST_QUOTES:]
    ]
    return Case(proposal, lines, outdated, guard, quotes, replay)


def _lines(diff: str) -> list[Line]:
    """The lines of a diff, each with its kind.

    A file's heading is two lines and a hunk; a removed line can start with `--- ` too.
    """
    found: list[Line] = []
    rest = diff.splitlines()[::-1]
    while rest:
        line = rest.pop()
        if (
            line.startswith("--- ")
            and rest[1:]
            and rest[-1].startswith("+++ ")
            and rest[-2].startswith("@@ -")
        ):
            found.append(Line("file", _heading(line[4:], rest.pop()[4:])))
            rest.pop()
        elif line.startswith("@@"):
            found.append(Line("gap", "") if line.startswith("@@ -") else Line("file", line.strip("@ ")))
        else:
            found.append(Line({"+": "added", "-": "removed"}.get(line[:1], "same"), line[1:]))
    return found


def _heading(old: str, new: str) -> str:
    path, fate = (new, " (new)") if old == "/dev/null" else (old, " (deleted)" * (new == "/dev/null"))
    path, home = path.removeprefix(project().root + os.sep), os.path.expanduser("~")
    return (f"~{path.removeprefix(home)}" if is_within(path, home) else path) + fate
