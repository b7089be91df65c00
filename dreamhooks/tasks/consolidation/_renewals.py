"""Makes a retired proposal again from its findings, for the notes as they are now. No model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from dreamhooks.core._change import Change
from dreamhooks.core._terms import split_terms
from dreamhooks.store._progress import finished_keys, task_state
from dreamhooks.store._proposals import list_proposals
from dreamhooks.tasks._task import Job, View
from dreamhooks.tasks.consolidation._findings import Finding, entry_key, saved_findings
from dreamhooks.tasks.consolidation._proposer import Proposer


class Renewal(NamedTuple):
    number: int
    findings: list[Finding]

    def change(self, proposer: Proposer) -> Change | None:
        first = self.findings[0]
        change = proposer.addition(self.findings) if first.verb == "added" else proposer.revision(first, 1)
        return change and replace(change, reason=f"{change.reason} It replaces proposal {self.number}.")


def origin(change: Change, findings: list[Finding]) -> dict[str, str]:
    """The state that leads from a proposal back to its findings."""
    return {f"origin:{change.key}": " ".join(finding.id for finding in findings)} if change.files else {}


def renewals(view: View, task: str) -> Iterator[Job]:
    """One whose entry is gone is not finished: on another branch the entry may still stand."""
    state, finished = task_state(view.db, task), finished_keys(view.db, task)
    # Those that an undo retired have a run that decided them, and stay retired.
    retired = "SELECT number FROM proposals WHERE task = ? AND state = 'outdated' AND decided_in IS NULL"
    numbers = {number for (number,) in view.db.execute(retired, (task,)) if _key(number) not in finished}
    if not numbers:
        return
    findings = {finding.id: finding for finding in saved_findings(task_state(view.db, "consolidate"))}
    entries = view.checkout.written().entries
    standing, written = set(map(entry_key, entries)), [_words(entry.text) for entry in entries]
    for proposal in list_proposals(view.db, "outdated"):
        names = state.get(f"origin:{proposal.change.key}", "").split() if proposal.number in numbers else []
        group = [findings[name] for name in names if name in findings]
        if not group or not standing.issuperset(edit.entry for edit in group[0].entries):
            continue
        lesson = _words(group[0].text)
        if group[0].verb != "added" or not any(lesson in text for text in written):
            yield Job(_key(proposal.number), Renewal(proposal.number, group), needs_model=False)


def _words(text: str) -> str:
    return f" {' '.join(split_terms(text))} "


def _key(number: int) -> str:
    return f"renewed:{number}"
