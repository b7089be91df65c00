"""Turns findings into proposals, against the notes and the sources as they are now."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dreamhooks._core.change import Change, Citation, Edit
from dreamhooks._core.clock import utc_date
from dreamhooks._core.memory import Evidence, Memory
from dreamhooks._core.paths import is_within
from dreamhooks._freshness.anchors.absent import absent_anchors
from dreamhooks._sources.written.auto_memory import INDEX
from dreamhooks._sources.written.edits import NeedsAPerson, NoSuchWords, WrittenDraft
from dreamhooks._sources.written.written import WrittenEntry, written_entries
from dreamhooks._store.conversations import session_turns
from dreamhooks._store.memories import follow_merges, memories_from, same_text
from dreamhooks._store.proposals import list_proposals
from dreamhooks._tasks.consolidation.findings import Finding, Sighting, entry_key
from dreamhooks._tasks.consolidation.minimum_evidence import independent, is_live_state
from dreamhooks._tasks.consolidation.sources import Logbook
from dreamhooks._tasks.sessions.quoting import locate_quote
from dreamhooks._tasks.task import View
from dreamhooks._text.prompting import one_line, shorten
from dreamhooks._text.quotes import quotes_overlap
from dreamhooks._text.terms import key_terms

_ONE_FACT_CHARS = 400
_POINTER_CHARS = 240
_LOADED_LINES, _LOADED_BYTES = 200, 25_000  # of MEMORY.md, by the client
_LIVE = "Check it live: a record cannot show how this stands today."
_SEEN = {"mistake": "A mistake corrected", "preference": "A preference stated", "workflow": "A workflow seen"}


class Proposer:
    def __init__(self, view: View, logbook: Logbook) -> None:
        self._view, self._logbook = view, logbook
        self.written = written_entries(view.project, view.settings)
        self._entries = {entry_key(entry): entry for entry in self.written.entries}
        proposals = list_proposals(view.db, None)
        self.earlier = [each.change for each in proposals if each.state in ("open", "rejected")]

    def revision(self, finding: Finding, parts: int) -> Change | None:
        """A correction, drop, merge or flag. None if its entries have changed, or the user has seen it."""
        if not all(edit.entry in self._entries for edit in finding.entries):
            return None
        entries = [self._entries[edit.entry] for edit in finding.entries]
        if finding.verb == "merged" and entries[0] is entries[1]:  # two copies of one line
            entries[1] = next(e for e in self.written.entries if entry_key(e) == finding.entries[1].entry)
            if entries[0] is entries[1]:
                return None
        subject = _subject(entries[0]) if entries else finding.text
        citations = tuple(map(self._citation, finding.sightings))
        change = Change(finding.verb, subject=subject, citations=citations)
        if caution := self._caution(finding, entries):
            return replace(
                change, verb="flagged", reason=f"{finding.text if entries else ''} {caution}".strip()
            )
        draft = WrittenDraft(self.written)
        try:
            account = _draft_revision(draft, finding, entries)
            change = replace(change, files=draft.finish())
        except NoSuchWords as error:
            return replace(change, objection=error.problem)
        except NeedsAPerson as error:
            return replace(change, verb="flagged", reason=f"{finding.text} {error}".strip())
        if any(_is_repeat(change, entries, earlier) for earlier in self.earlier):
            return None
        references = f"References: {'; '.join(draft.references)}." if draft.references else ""
        change = replace(change, reason=one_line(f"{finding.text} {account} {references} {_found_by(parts)}"))
        if all(citation.text for citation in citations):
            self.earlier.append(change)
        return change

    def addition(self, findings: Sequence[Finding]) -> Change | None:
        """The new entry that these sightings of one lesson earn. None while they are below the floor."""
        first = findings[0]
        sightings = [sighting for finding in findings for sighting in finding.sightings]
        claimed = independent(sightings, first.pattern)
        if len(claimed) < 2:
            return None
        witnesses = independent((s for s in sightings if self._citation(s).text), first.pattern)
        witnesses = witnesses if len(witnesses) > 1 else claimed  # the gate says which quote is gone
        decided = [witness.path for witness in witnesses if witness.kind == "decision"]
        home = next(filter(None, (*decided, *(finding.home for finding in findings))), "")
        text = f"{first.text} See `{home}`." if home and home not in first.text else first.text
        change = Change("added", subject=text, citations=tuple(map(self._citation, witnesses[:5])))
        known = memories_of(self._view, first.text, sightings)
        if any(memory.status == "forgotten" for memory in known):
            return Change("skipped", reason="A lesson that you had forgotten was left out.")
        if gone := what_is_gone(self._view, text):
            return replace(change, objection=f"it names {gone}, which is gone")
        if is_live_state(text):
            return replace(change, verb="flagged", reason=_LIVE)
        if home and len(first.text) > _POINTER_CHARS:
            text = f"{first.title or shorten(first.text, 120)}: see `{home}`."
        draft = WrittenDraft(self.written)
        try:
            place = self._place(draft, first, text)
            files = draft.finish()
        except NeedsAPerson as error:
            return replace(change, verb="flagged", reason=f"It could not be added. {error}")
        delivered = next((m for m in known if m.status == "active" and m.trust != "observed"), None)
        if delivered and all(is_within(file.path, self.written.memory_dir) for file in files):
            # The agent would be told twice, and nothing checks the copy against the code.
            reason = f"It is memory {delivered.id} already, so it is not copied into auto memory."
            return replace(change, verb="skipped", reason=reason)
        found_by = _found_by(len({finding.part for finding in findings}))
        reason = f"{_SEEN[first.pattern]} in {len(witnesses)} independent records. {found_by} {place}"
        return replace(change, subject=text, reason=one_line(reason), files=files)

    def confirmations(self, findings: Sequence[Finding]) -> Iterator[Change]:
        """Adds the sessions in which the user said a lesson to the evidence of the memory that holds it."""
        sightings = [s for finding in findings for s in finding.sightings if s.speaker == "user"]
        active = (m for m in memories_of(self._view, findings[0].text, sightings) if m.status == "active")
        if memory := next(active, None):
            evidence = (
                Evidence(s.record, located[0].line, s.quote, s.at, "user", s.lineage)
                for s in sightings
                if (located := locate_quote(session_turns(self._view.db, s.record), s.quote))
            )
            if (kept := memory.with_evidence(evidence)).witnesses > memory.witnesses:
                yield Change("confirmed", edits=(Edit(memory, kept),))

    def _caution(self, finding: Finding, entries: list[WrittenEntry]) -> str:
        """Why it is only pointed out."""
        if finding.verb == "merged":
            return ""
        if finding.verb == "flagged" or any(is_live_state(edit.new) for edit in finding.entries):
            return _LIVE
        if fixed := [entry.place for entry in entries if not entry.is_lesson]:
            return f"{fixed[0]} is not in a section of notes, so it is yours to edit."
        is_hearsay = finding.sightings[0].speaker == "agent"
        return "Only the agent said so. Check it before you change the entry." if is_hearsay else ""

    def _place(self, draft: WrittenDraft, finding: Finding, text: str) -> str:
        files = self.written.files
        after = self._entries.get(finding.after)
        is_unread = after and after.loading == "never" and files[after.path].role == "instructions"
        if is_unread or not (after and after.is_lesson and after.form == "item"):
            listed = [e for e in self.written.entries if files[e.path].role == "notes" and e.form != "row"]
            has_memory = any(file.role == "memory" for file in files.values())
            after = listed[-1] if listed and not has_memory else None
        if after:
            draft.add_after(after, text)
            return f"It goes below {after.place}."
        kind = "project" if finding.pattern == "workflow" else "feedback"
        name = draft.add_topic(finding.title or shorten(text, 40), text, kind)
        index = files.get(os.path.join(self.written.memory_dir, INDEX))
        listing = index.saved.text if index else ""
        is_full = listing.count("\n") >= _LOADED_LINES or len(listing.encode()) >= _LOADED_BYTES
        warning = f" {INDEX} is already longer than Claude Code loads, so shorten it." if is_full else ""
        return f"It goes into auto memory as {name}, with a line in {INDEX}.{warning}"

    def _citation(self, sighting: Sighting) -> Citation:
        source = f"{sighting.source}, {utc_date(sighting.at)}"
        return Citation(source, sighting.quote, self._logbook.reopen(self._view, sighting))


def _draft_revision(draft: WrittenDraft, finding: Finding, entries: list[WrittenEntry]) -> str:
    if finding.verb == "merged":
        drop, keep = entries
        draft.remove(drop, keep)
        addition = finding.entries[1].new
        if addition:
            draft.extend(keep, addition)
        gain = f", which gains “{addition}”" if addition else ""
        return f"{drop.place} goes into {keep.place}, “{shorten(one_line(keep.text), 200)}”{gain}."
    accounts = []
    for entry, edit in zip(entries, finding.entries, strict=True):
        if edit.old:
            draft.replace(entry, edit.old, edit.new)
            accounts.append(f"{entry.place}, old: “{edit.old}”, new: “{edit.new}”.")
        else:
            draft.remove(entry)
            accounts.append(f"{entry.place} is dropped.")
    return " ".join(accounts)


def _is_repeat(change: Change, entries: list[WrittenEntry], earlier: Change) -> bool:
    """Whether the change was proposed before, in whatever words.

    Only a long entry can have a second, unrelated correction.
    """
    about = next((entry for entry in entries if _subject(entry) == earlier.subject), None)
    if about is None or (change.verb == "merged" and about is entries[1] and earlier.verb == "corrected"):
        return False
    if len(about.text) <= _ONE_FACT_CHARS or not change.verb == earlier.verb == "corrected":
        return True
    if {citation.quote for citation in change.citations} & {citation.quote for citation in earlier.citations}:
        return True
    return any(quotes_overlap(one, other) for one in _replaced(change) for other in _replaced(earlier))


def _replaced(change: Change) -> list[str]:
    olds = (splice.old for file in change.files for splice in file.splices if splice.old)
    return [old.replace(b"\0", b"").decode("utf-8", "replace") for old in olds]


def _subject(entry: WrittenEntry) -> str:
    """A name for the entry without its line, so that it holds for as long as the words stay."""
    return f"{entry.name}: “{shorten(one_line(entry.text), 300)}”"


def _found_by(parts: int) -> str:
    return f"{parts} separate model calls found it." if parts > 1 else ""


def memories_of(view: View, text: str, sightings: Sequence[Sighting]) -> list[Memory]:
    """The memories of any status with this text, and those that draw much the same from the same words."""
    quoting = [
        memory
        for sighting in sightings
        if sighting.kind == "session"
        for memory in memories_from(view.db, sighting.record)
        if any(
            e.source == sighting.record and quotes_overlap(e.quote, sighting.quote) for e in memory.evidence
        )
    ]
    alike = [
        follow_merges(view.db, m) for m in quoting if m.status == "forgotten" or _are_alike(m.text, text)
    ]
    return same_text(view.db, text) + alike


def what_is_gone(view: View, text: str) -> str:
    """A file or script that the lesson relies on and that only git still knows."""
    gone = next(absent_anchors(view.project, text), None)
    return "" if gone is None else f"{gone.symbol} in {gone.path}".removeprefix(" in ")


def _are_alike(one: str, other: str) -> bool:
    first, second = set(key_terms(one)), set(key_terms(other))
    return 3 * len(first & second) >= min(len(first), len(second))
