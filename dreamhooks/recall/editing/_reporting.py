"""An agent says that a memory is wrong. What happens depends on whose memory it is."""

from typing import Literal

from dreamhooks.core._change import Change, revise
from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._memory import Memory
from dreamhooks.core._project import Project
from dreamhooks.core._settings import load_settings
from dreamhooks.recall.editing._sharing import marker_of, overruling
from dreamhooks.store._database import Database
from dreamhooks.store._ledger import Entry, record_change, start_run
from dreamhooks.store._notices import post_notice
from dreamhooks.store._proposals import add_proposal
from dreamhooks.store._writer import apply_change, writing

_TASK = "report_wrong"


def report_wrong(
    db: Database, project: Project, memory: Memory, reason: str
) -> Literal["withheld", "proposed"]:
    """Either way the run's log has the reason, and the next session start tells the user."""
    is_shared = memory.author == "repository"
    current = (marker_of(db, memory) if is_shared else None) or memory
    if current.status != "active":
        successor = f"Its successor is {current.replaced_by}." if current.replaced_by else ""
        raise DreamhooksError(f"Memory {memory.id} is {current.status} already.", successor)
    edit = overruling(db, memory, "archived") if is_shared else revise(memory, status="archived")
    change = Change("withheld", reason=f"an agent reported it as wrong: {reason}", edits=(edit,))
    needs_approval = memory.is_protected or load_settings(project)["review_everything"]
    with writing(db):
        run = start_run(db, _TASK, "done")
        if not needs_approval:
            apply_change(db, run, _TASK, change)
            outlook = f"It is withheld; `dreamhooks undo {run}` brings it back."
        elif number := add_proposal(db, run, _TASK, change):
            record_change(db, Entry(run, _TASK, "proposed", str(number), change))
            outlook = "It stays until you decide: `dreamhooks review`."
        else:
            record_change(db, Entry(run, _TASK, "noted", "", change))
            return "proposed"
    post_notice(project, "reported", f"An agent reported memory {memory.id} as wrong. {outlook}")
    return "proposed" if needs_approval else "withheld"
