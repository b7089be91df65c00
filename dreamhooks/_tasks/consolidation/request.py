"""One request of a consolidation: what it shows, and which of the answer's claims survive our checks."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dreamhooks._core.change import Change, Citation
from dreamhooks._core.clock import utc_date
from dreamhooks._core.memory import digest
from dreamhooks._core.paths import is_within, relative_path
from dreamhooks._core.secrets.redact import redact
from dreamhooks._sources.code.commits import Writeup
from dreamhooks._sources.code.dates import line_dates
from dreamhooks._sources.written.written import Written, WrittenEntry
from dreamhooks._tasks.consolidation.findings import Finding, Rewording, Sighting, Verb, entry_key
from dreamhooks._tasks.consolidation.minimum_evidence import backing_decisions, why_entry_stands
from dreamhooks._tasks.consolidation.prompt import Consolidation, Correction, Merge, NewLesson, Quote
from dreamhooks._tasks.consolidation.sources import Logbook, PastWork
from dreamhooks._tasks.labels import (
    read_label,
    with_labels,
)
from dreamhooks._tasks.relevant import all_or_most_relevant, most_relevant
from dreamhooks._tasks.task import View
from dreamhooks._text.prompting import fence, one_line, shorten
from dreamhooks._text.terms import key_terms

NOTE_CHARS, FIXED_CHARS, DECISION_CHARS, LATER_CHARS = 14_000, 3_500, 8_000, 3_000
COMMIT_CHARS = 300


class Part:
    def __init__(self, works: Sequence[PastWork], logbook: Logbook, view: View) -> None:
        self._view, self._logbook = view, logbook
        self._own = {past.writeup.key for past in works}
        self._id = digest(sorted(self._own))
        self._edited: dict[str, dict[int, float]] = {}
        written = view.checkout.written()
        self.telling = [past for past in works if past.writeup.text]
        if not (view.options.force or any(entry.is_lesson for entry in written.entries)):
            self.telling = _without_chores(self.telling, written)
        texts = [past.writeup.text for past in self.telling]
        notes = _written_to_show(written, texts)
        fixed = all_or_most_relevant(
            [e for e in written.loaded if not e.is_lesson], _entry_text, texts, FIXED_CHARS
        )
        self.entries = with_labels(notes, "N") | with_labels(fixed, "F")
        context = self._context(self.telling, notes) if self.telling else []
        shown = sorted([*self.telling, *context], key=lambda each: each.writeup.at)
        self._records = with_labels(shown, "R")

    def material(self) -> str:
        pieces = []
        for label, entry in self.entries.items():
            tag = "note" if entry.is_lesson else "fixed"
            pieces.append(fence(tag, _inert(entry.text), id=label, file=entry.name, under=entry.heading))
        for label, past in self._records.items():
            record = past.writeup
            about = {"kind": record.kind, "date": utc_date(record.at), "file": record.path}
            context = "" if record.key in self._own else "yes"
            pieces.append(fence("record", _inert(_as_shown(record)), id=label, **about, context=context))
        return "\n".join(pieces)

    def changes(self, answer: Consolidation) -> Iterator[Change]:
        for correction in answer.corrections:
            yield self._correction(correction)
        for lesson in answer.lessons:
            yield from self._lesson(lesson)
        for merge in answer.merges:
            yield self._merge(merge)

    def _context(self, works: Sequence[PastWork], notes: list[WrittenEntry]) -> list[PastWork]:
        """The decisions and later records on the same subjects, which an old record must not overrule."""
        texts = [past.writeup.text for past in works]
        oldest = min(past.writeup.at for past in works)
        others = [record for record in self._logbook.writeups if record.key not in self._own]
        decisions = [record for record in others if record.kind == "decision"]
        later = [record for record in others if record.kind != "decision" and record.at > oldest]
        found = most_relevant(
            decisions, lambda r: r.text, texts + [note.text for note in notes], DECISION_CHARS, 2
        )
        return list(map(PastWork, found + most_relevant(later, lambda r: r.text, texts, LATER_CHARS, 1)))

    def _correction(self, correction: Correction) -> Change:
        why = _plain(correction.why)
        verb: Verb = "corrected" if correction.edits[0].old.strip() else "dropped"
        entries = [self._entry(edit.entry) for edit in correction.edits]
        if not all(entries):
            return Change(verb, subject=why, objection="it names an entry that was not shown")
        sighting = self._sighting(correction)
        if sighting is None:
            return self._unfounded(verb, why, correction)
        named = [self._past_work(label) for label in correction.backed_by]
        edits = []
        for entry, edit in zip(filter(None, entries), correction.edits, strict=True):
            rewording = Rewording(entry_key(entry), edit.old.strip(), _plain(edit.new))
            backers = [past.writeup for past in named if past]
            backers += backing_decisions(entry, rewording, self._logbook.writeups)
            objection = why_entry_stands(entry, rewording, sighting, backers) or self._predates(
                sighting, entry
            )
            if rewording.new and not rewording.old:
                objection = "it does not say which words to replace"
            if objection:
                return Change(verb, subject=f"{entry.place}: {why}", objection=objection)
            edits.append(rewording)
        finding = Finding(verb, why, (sighting,), tuple(edits), part=self._id)
        return _held(replace(finding, verb="flagged") if correction.live else finding)

    def _predates(self, sighting: Sighting, entry: WrittenEntry) -> str:
        """An objection if the entry is newer than the commit that is cited against it.

        Git dates both a commit and a committed note, so it can tell which came last.
        """
        root = self._view.project.root
        if sighting.kind != "commit" or not is_within(entry.path, root):
            return ""
        if entry.path not in self._edited:
            self._edited[entry.path] = line_dates(root, entry.path)
        edited = min(self._edited[entry.path].get(n, 0) for n in range(entry.line, entry.last_line + 1))
        return f"the entry was written after {sighting.source}" if edited > sighting.at else ""

    def _lesson(self, lesson: NewLesson) -> Iterator[Change]:
        text, sightings = _plain(lesson.text), []
        for quote in lesson.quotes[:8]:
            if sighting := self._sighting(quote):
                sightings.append(sighting)
            else:
                yield self._unfounded("added", text, quote)
        if sightings:
            after = self._entry(lesson.after)
            yield _held(
                Finding(
                    "flagged" if lesson.live else "added",
                    text,
                    tuple(sightings),
                    pattern=lesson.pattern,
                    title=_plain(lesson.title),
                    home=self._home(lesson.home.strip("` ")),
                    after=entry_key(after) if after else "",
                    part=self._id,
                )
            )

    def _home(self, name: str) -> str:
        root = self._view.project.root
        path = os.path.realpath(os.path.join(root, name.replace("\0", "")))
        is_there = path != root and is_within(path, root) and os.path.exists(path)
        return relative_path(path, root) if is_there else ""

    def _merge(self, merge: Merge) -> Change:
        keep, drop = self._entry(merge.keep), self._entry(merge.drop)
        if keep is None or drop is None or keep is drop:
            return Change("merged", subject="two entries", objection="it does not name two that were shown")
        addition = _plain(merge.addition)
        if objection := self._against_merging(keep, drop, addition):
            return Change("merged", subject=f"{drop.place} into {keep.place}", objection=objection)
        entries = (Rewording(entry_key(drop)), Rewording(entry_key(keep), new=addition))
        return _held(Finding("merged", "", entries=entries, part=self._id))

    def _against_merging(self, keep: WrittenEntry, drop: WrittenEntry, addition: str) -> str:
        if not drop.is_lesson or (addition and not keep.is_lesson) or "index" in (keep.form, drop.form):
            return "it would change something that is not a note"
        root = self._view.project.root
        is_private = not is_within(keep.path, root) or keep.name.startswith(("auto memory", "CLAUDE.local"))
        if is_private and keep.path != drop.path and not drop.name.startswith("auto memory"):
            return f"others read {drop.name}, but not {keep.name}"
        if keep.path != drop.path and drop.loading == "start" != keep.loading:
            return f"every session loads {drop.name}, but not {keep.name}"
        lost = set(key_terms(drop.text))
        kept = lost & set(key_terms(f"{keep.text} {addition}"))
        return "most of what the dropped entry says would be lost" if 3 * len(kept) < len(lost) else ""

    def _entry(self, label: str) -> WrittenEntry | None:
        return self.entries.get(read_label(label, ""))

    def _past_work(self, label: str) -> PastWork | None:
        return self._records.get(read_label(label, "R"))

    def _sighting(self, quote: Quote) -> Sighting | None:
        past = self._past_work(quote.record)
        return past.sighting(quote.quote) if past else None

    def _unfounded(self, verb: Verb, subject: str, quote: Quote) -> Change:
        past = self._past_work(quote.record)
        source = past.writeup.source if past else f"any record named {shorten(quote.record, 20)}"
        return Change(verb, subject=subject, citations=(Citation(source, quote.quote),))


def _without_chores(works: list[PastWork], written: Written) -> list[PastWork]:
    """With no note to correct, a commit matters only if it is on the subject of a written instruction."""
    commits = [past for past in works if past.writeup.kind == "commit"]
    instructions = [entry.text for entry in written.loaded]
    bearing = most_relevant(commits, lambda past: _as_shown(past.writeup), instructions, LATER_CHARS, 1)
    return [past for past in works if past.writeup.kind != "commit" or past in bearing]


def _as_shown(record: Writeup) -> str:
    """A commit's opening says what changed. The rest is how, and most of the cost."""
    return shorten(record.text, COMMIT_CHARS) if record.kind == "commit" else record.text


def _held(finding: Finding) -> Change:
    return Change("sighted", state=finding.as_state())


def _plain(text: str) -> str:
    return redact(one_line(text))


def _inert(text: str) -> str:
    """The text with our tags disarmed.

    `fence` keeps a text from closing its tag; this keeps it from opening a record of its own.
    """
    return text.replace("<record ", "‹record ").replace("<note ", "‹note ").replace("<fixed ", "‹fixed ")


def _written_to_show(written: Written, texts: list[str]) -> list[WrittenEntry]:
    """The written entries that the request shows.

    Every session loads CLAUDE.md whole, so a large auto memory must not crowd out its notes.
    """
    notes = [entry for entry in written.entries if entry.is_lesson]
    loaded = [note for note in notes if written.files[note.path].role == "instructions"]
    first = all_or_most_relevant(loaded, _entry_text, texts, NOTE_CHARS // 3)
    room = NOTE_CHARS - sum(len(_entry_text(note)) for note in first)
    shown = {
        *first,
        *all_or_most_relevant([note for note in notes if note not in first], _entry_text, texts, room),
    }
    return [note for note in notes if note in shown]


def _entry_text(entry: WrittenEntry) -> str:
    return f"{entry.heading} {entry.text}"
