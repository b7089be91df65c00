"""What happens to a memory when a later record reverses it."""

from dreamhooks._core.change import Change, Citation, Edit, revise
from dreamhooks._core.memory import Evidence, Memory, text_key
from dreamhooks._tasks.sessions.candidates import draft
from dreamhooks._tasks.task import View


def overturn(memory: Memory, text: str, evidence: Evidence, citation: Citation, view: View) -> Change:
    """The change that replaces the memory with `text`, or retires it if there is none.

    The new wording is a candidate, so that `reconcile` holds it against its quote and its neighbours.
    """
    is_rule = memory.kind in ("rule", "preference")
    objection = ""
    if evidence.at <= memory.confirmed_at:
        objection = f"{citation.source} is older than the memory"
    elif is_rule and evidence.voice == "agent":
        objection = "the agent's words do not overturn a rule"
    elif text_key(text) == text_key(memory.text):
        objection = "the new wording is the old one"
    edits: tuple[Edit, ...] = (revise(memory, status="archived"),)
    if text.strip():
        successor = draft(text, memory.kind, [evidence], view, topic=memory.topic).confined_to(memory.paths)
        edits = (revise(memory, status="replaced", replaced_by=successor.id), Edit(None, successor))
    return Change(
        "replaced" if text.strip() else "archived",
        reason=f"{citation.source} says: {text.strip() or citation.quote}",
        edits=edits,
        citations=(citation,),
        objection=objection,
        needs_approval=is_rule and evidence.voice != "user",
    )
