"""An agent says that a memory is wrong. What happens depends on whose memory it is."""

from dreamhooks._actions.actor import Actor, OnlyTheUser
from dreamhooks._actions.submit import Outcome, submit
from dreamhooks._core.change import Change, revise
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import Memory
from dreamhooks._core.project import Project
from dreamhooks._store.memories import get_memory
from dreamhooks._store.notices import post_notice
from dreamhooks._store.schema import open_store
from dreamhooks._team.sharing import marker_of, overruling, own_copy


def report_wrong(project: Project, memory: Memory, reason: str) -> Outcome:
    """Withholds the memory or proposes that, and returns which.

    Either way the run's log has the reason, and the next session start tells the user.
    """
    with open_store(project) as db:
        memory = own_copy(db, memory)
        is_shared = memory.author == "repository"
        if not (is_shared or get_memory(db, memory.id)):
            raise OnlyTheUser(f"Memory {memory.id} is theirs for every project, so tell them what is wrong.")
        current = (marker_of(db, memory) if is_shared else None) or memory
        edit = overruling(db, memory, "archived") if is_shared else revise(memory, status="archived")
    if current.status != "active":
        successor = f"Its successor is {current.replaced_by}." if current.replaced_by else ""
        raise DreamhooksError(f"Memory {memory.id} is {current.status} already.", successor)
    reason = f"an agent reported it as wrong: {reason}"
    change = Change("withheld", reason=reason, edits=(edit,), needs_approval=memory.is_protected)
    submitted = submit(project, [change], Actor("agent", "report_wrong"))
    (outcome,) = submitted.outcomes
    outlooks = {
        "applied": f"It is withheld; `dreamhooks undo {submitted.run}` brings it back.",
        "proposed": "It stays until you decide: `dreamhooks review`.",
    }
    if outlook := outlooks.get(outcome.action):
        post_notice(project, "reported", f"An agent reported memory {memory.id} as wrong. {outlook}")
    return outcome
