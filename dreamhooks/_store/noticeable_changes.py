"""Which of a run's changes a person would notice."""

from dreamhooks._core.change import Change, Edit
from dreamhooks._store.ledger import LedgerEntry


def news_among(entries: list[LedgerEntry]) -> list[LedgerEntry]:
    """What was applied, without the bookkeeping and without memories that came and went within the run."""
    applied = [entry for entry in entries if entry.outcome == "applied"]
    edits = [edit for entry in applied for edit in entry.change.edits]
    first = {edit.memory.id: edit.before for edit in reversed(edits)}
    last = {edit.memory.id: edit.after for edit in edits}
    were_active, are_active = (
        {memory for memory, state in states.items() if state and state.status == "active"}
        for states in (first, last)
    )

    def is_news(change: Change) -> bool:
        if change.verb == "confirmed":  # of a memory that is new in this run, "learned" says enough
            return change.edits[0].memory.id in were_active
        visible = {edit.memory.id for edit in change.edits if edit.is_visible or _pins(edit)}
        return bool(change.files or visible & (were_active | are_active))

    return [entry for entry in applied if is_news(entry.change)]


def _pins(edit: Edit) -> bool:
    return bool(edit.before and edit.after and edit.before.pinned != edit.after.pinned)
