"""Retires the proposals that can no longer be applied, for a task that makes them again."""

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.dreamer._context import RunContext
from dreamhooks.store._database import transaction
from dreamhooks.store._proposals import decide_proposal, list_proposals
from dreamhooks.store._writer import Outdated, check_change


def retire_outdated_proposals(context: RunContext, task: str) -> None:
    """No run decides them, so no undo reopens them."""
    with transaction(context.db):
        for proposal in list_proposals(context.db):
            if proposal.task != task:
                continue
            try:
                check_change(context.db, proposal.change)
            except Outdated as error:
                decide_proposal(context.db, proposal.number, "outdated", None)
                context.note(task, "retired", f"Proposal {proposal.number} is retired: {error.problem}")
            except DreamhooksError:
                continue  # a file that cannot be read or written today may be as it was
