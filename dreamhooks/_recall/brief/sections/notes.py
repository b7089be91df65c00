"""Ready notes, then open items. Dates and paths are checked here, without waiting for a dream."""

import os
from collections.abc import Iterator

from dreamhooks._notes.clauses import PATH_KINDS, Clause
from dreamhooks._notes.notes import Note, list_notes, shown_because
from dreamhooks._recall.brief.section import BriefEntry, Drafting, Section
from dreamhooks._text.prompting import one_line, shorten

_MOST_OPEN_ITEMS = 10
_NOTE_CHARS, _SHORT_CHARS = 500, 120


def _entries(drafting: Drafting) -> Iterator[BriefEntry]:
    open_items = []
    for note in list_notes(drafting.db):
        for clause in note.trigger.clauses if note.trigger else ():
            _watch(drafting, clause)
        if why := shown_because(drafting.project, note, drafting.now):
            yield _entry(note, f"ready: {shorten(why, 200)}")
        elif not note.memory.condition:
            open_items.append(note)
    yield from (_entry(note, "open") for note in open_items[:_MOST_OPEN_ITEMS])
    if rest := open_items[_MOST_OPEN_ITEMS:]:
        yield BriefEntry(f"- and {len(rest):,} older open items, which `/dream note` lists")


def _watch(drafting: Drafting, clause: Clause) -> None:
    if clause.kind == "date":
        drafting.expire(float(clause.target))
    elif clause.kind in PATH_KINDS:
        path = clause.target
        drafting.watch(path)
        # An empty file looks like a missing one, so only its folder tells when it comes or goes.
        while path and not drafting.watched[path]:
            path = os.path.dirname(path)
            drafting.watch(path)


def _entry(note: Note, state: str) -> BriefEntry:
    memory = note.memory
    remark = state if memory.trust == "approved" else f"{state}; not written by the user"
    line, shorter = (
        one_line(f"- [{memory.id}] {shorten(memory.text, limit)} ({remark})")
        for limit in (_NOTE_CHARS, _SHORT_CHARS)
    )
    return BriefEntry(line, memory.id, shorter=shorter)


SECTION = Section(
    "notes", 20, "Notes to bring up when they fit (the user ends one with `/dream forget ID`)", _entries
)
