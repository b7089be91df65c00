"""An agent says that a memory is wrong. What happens depends on whose memory it is."""

from typing import Literal

from dreamhooks._core.change import Change, revise
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import Memory
from dreamhooks._core.project import Project
from dreamhooks._core.settings import load_settings
from dreamhooks._store.database import Database
from dreamhooks._store.ledger import Entry, record_change, start_run
from dreamhooks._store.notices import post_notice
from dreamhooks._store.proposals import add_proposal
from dreamhooks._store.writer import apply_change, writing
from dreamhooks._team.sharing import marker_of, overruling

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
