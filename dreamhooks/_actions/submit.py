"""The one door. Every change to a memory or to a user's file comes through here, or through undo.

It finds twins, redacts, asks the gate, applies or proposes, points out conflicts, and backs the store up.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from dreamhooks._actions.actor import Actor, OnlyTheUser
from dreamhooks._actions.cautions import cautions_about
from dreamhooks._actions.gate import Verdict, decide
from dreamhooks._actions.twins import without_twins
from dreamhooks._core.change import Change, Citation, Edit
from dreamhooks._core.check import GUARD
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import Memory
from dreamhooks._core.project import Project
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.settings import load_settings
from dreamhooks._store.database import Database
from dreamhooks._store.fitting import check_change
from dreamhooks._store.jobs import finish_jobs, save_task_state
from dreamhooks._store.ledger import LedgerEntry, log_change, start_run
from dreamhooks._store.location import flag_guards
from dreamhooks._store.profile import changing_profile_for, is_user_wide
from dreamhooks._store.proposals import add_proposal, waiting_proposal
from dreamhooks._store.schema import changing_store, open_store
from dreamhooks._store.writer import apply_change, writing
from dreamhooks._team.sharing import with_old_copies_withheld
from dreamhooks._text.prompting import shorten

_MAX_REMARK_CHARS = 4_000
_MOST_CAUTIONED = 200  # changes in one call; each costs a search, which a large import cannot afford


class Outcome(NamedTuple):
    # "unchanged" means that the store held it already, and "rejected" that the user has turned it down before.
    action: Literal["applied", "proposed", "rejected", "unchanged", "refuted"]
    change: Change  # as the store's twins left it
    proposal: int = 0

    @property
    def memory(self) -> Memory:
        """The memory that the change is about, as it is or would be afterwards."""
        return self.change.edits[0].memory


@dataclass
class Submitted:
    run: int | None = None  # None if there was nothing to record
    outcomes: list[Outcome] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)  # for whoever asked; a task's are in its report

    def sole_outcome(self) -> Outcome:
        """The outcome of the one change. Raises if the user has turned that change down."""
        (outcome,) = self.outcomes
        if outcome.action == "rejected":
            raise DreamhooksError("The user has turned that down before, so it was not stored.")
        return outcome


class OpenRun(NamedTuple):
    """A dream's run, which holds its own connection and backs up when it ends."""

    db: Database
    run: int
    review_everything: bool = False


def submit(
    project: Project, changes: Iterable[Change], by: Actor, within: OpenRun | None = None
) -> Submitted:
    """Returns the run and each change's outcome.

    A task's change that fails is refuted alone. Anyone else's raises DreamhooksError, and none is applied.
    """
    with open_door(project, by, within) as door:
        for change in changes:
            door.submit(change)
    return door.submitted


@contextmanager
def open_door(project: Project, by: Actor, within: OpenRun | None = None) -> Iterator["Door"]:
    """`submit`, for a caller who reads or notes more in the same transaction."""
    with ExitStack() as stack:
        db = within.db if within else stack.enter_context(changing_store(project, busy=by.role == "agent"))
        stack.enter_context(writing(db))
        review = within.review_everything if within else _is_reviewed(project, by)
        yield Door(project, by, db, stack, Submitted(within.run if within else None), review)


def foresee(project: Project, change: Change, by: Actor) -> tuple[Verdict, list[str]]:
    """The verdict and the cautions that `submit` would give, for what is written outside the store."""
    with open_store(project) as db:
        known = without_twins(db, change, by)
        verdict = decide(change, by, review_everything=_is_reviewed(project, by))
        return verdict, list(cautions_about(db, project, known, by))


@dataclass
class Door:
    project: Project
    by: Actor
    db: Database
    _stack: ExitStack
    submitted: Submitted
    _review_everything: bool
    _user_wide: Database | None = None

    def run(self) -> int:
        """The number of the run, which starts when it is first needed."""
        self.submitted.run = self.submitted.run or start_run(self.db, self.by.name, "done")
        return self.submitted.run

    def submit(self, change: Change, *, proposed_by: str = "") -> Outcome:
        """`proposed_by` is the task that the ledger credits with a change that the user accepts."""
        if self.by.role == "task":
            outcome = self._from_task(change)
        else:
            self._decide(change)  # as asked, so that an agent is refused even where nothing would change
            change = without_twins(self._store_for(change), _without_secrets(change), self.by)
            if self.by.speaks_for_user:  # nobody else may change what the user has shared
                change = with_old_copies_withheld(self.db, change)
            outcome = self._settle(change, proposed_by or self.by.name)
        self.submitted.outcomes.append(outcome)
        return outcome

    def _store_for(self, change: Change) -> Database:
        """The store of the change's memories. The user-wide one joins the transaction when it is first needed."""
        if not any(is_user_wide(edit.memory) for edit in change.edits):
            return self.db
        self._user_wide = self._user_wide or self._stack.enter_context(changing_profile_for(self.db))
        return self._user_wide or self.db

    def _from_task(self, change: Change) -> Outcome:
        """Its jobs are finished in the same transaction, unless it is refuted."""
        task = self.by.name
        try:
            self._decide(change)  # before its twins, so that a false quote confirms nothing
            outcome = self._settle(without_twins(self.db, change, self.by), task)
        except DreamhooksError as error:
            remnant = Change(change.verb, reason=_remark(change.reason), subject=_remark(change.summary))
            log_change(self.db, LedgerEntry(self.run(), task, "refuted", redact(error.problem), remnant))
            return Outcome("refuted", change)
        save_task_state(self.db, task, change.state)
        finish_jobs(self.db, task, change.jobs)
        return outcome

    def _decide(self, change: Change) -> Verdict:
        verdict = decide(change, self.by, review_everything=self._review_everything)
        if verdict.action == "refute":
            raise DreamhooksError(verdict.why)
        if verdict.action == "refuse":
            raise OnlyTheUser
        return verdict

    def _settle(self, change: Change, task: str) -> Outcome:
        alters = bool(change.files) or any(edit.before != edit.after for edit in change.edits)
        verdict = self._decide(change) if alters or self.by.role == "task" else Verdict("apply")
        change = _with_clean_remarks(self._with_cautions(change))
        if verdict.action == "propose":
            return self._propose(change, task)
        if alters:
            self._store_for(change)
            if any(edit.memory.may_guard and edit.memory.checks_at(GUARD) for edit in change.edits):
                flag_guards(self.project, has_any=True)
            return Outcome("applied", apply_change(self.db, self.run(), task, change, self._user_wide))
        if change.reason and self.by.role == "task":
            log_change(self.db, LedgerEntry(self.run(), task, "noted", "", replace(change, edits=())))
        return Outcome("unchanged", change)

    def _propose(self, change: Change, task: str) -> Outcome:
        check_change(self.db, change, self._user_wide)
        if number := add_proposal(self.db, self.run(), task, change):
            log_change(self.db, LedgerEntry(self.run(), task, "proposed", str(number), change))
            return Outcome("proposed", change, number)
        if self.by.role != "task":
            remark = replace(change, edits=(), subject=change.summary)
            log_change(self.db, LedgerEntry(self.run(), task, "noted", "", remark))
        number = waiting_proposal(self.db, change.key)
        return Outcome("proposed" if number else "rejected", change, number)

    def _with_cautions(self, change: Change) -> Change:
        if len(self.submitted.outcomes) >= _MOST_CAUTIONED:
            return change
        cautions = list(cautions_about(self.db, self.project, change, self.by))
        if self.by.role == "task" and cautions:
            opening = [f"{change.reason.rstrip('.')}."] if change.reason else []
            return replace(change, reason=" ".join(opening + cautions))
        self.submitted.cautions += cautions
        return change


def _is_reviewed(project: Project, by: Actor) -> bool:
    return not by.speaks_for_user and bool(load_settings(project)["review_everything"])


def _without_secrets(change: Change) -> Change:
    """A task's change that holds one is refuted instead, since its quotes and files would no longer fit."""

    def clean(edit: Edit) -> Edit:
        if not edit.after or (edit.before and edit.before.text == edit.after.text):
            return edit
        text = redact(edit.after.text)
        return edit if text == edit.after.text else Edit(edit.before, edit.after.with_same_meaning(text))

    return replace(change, edits=tuple(map(clean, change.edits)))


def _with_clean_remarks(change: Change) -> Change:
    """Remarks go into the ledger and the report."""
    citations = tuple(Citation(_remark(item.source), _remark(item.quote)) for item in change.citations)
    return replace(
        change, reason=_remark(change.reason), subject=_remark(change.subject), citations=citations
    )


def _remark(text: str) -> str:
    return shorten(redact(text), _MAX_REMARK_CHARS) if text else ""
