"""Decides what an import adds to the store, and adds it as one run."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from dreamhooks._actions.actor import Actor
from dreamhooks._actions.submit import Submitted, open_door
from dreamhooks._actions.twins import find_twin
from dreamhooks._core.change import Change, Edit, revise
from dreamhooks._core.check import GUARD
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import Anchor, Evidence, Memory, text_key
from dreamhooks._core.project import Project
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.settings import load_settings
from dreamhooks._exchange.export_format import (
    Rejection,
    add_rejection,
)
from dreamhooks._exchange.imported_memories import (
    as_memories,
    earlier_quotes,
    imported_id,
    redacted,
    without_approval,
)
from dreamhooks._exchange.importers.importer import MAX_ENTRY_CHARS, ImportedEntry
from dreamhooks._exchange.importers.opening import open_source
from dreamhooks._freshness.anchors.finder import AnchorFinder
from dreamhooks._guards.guard import guard_of
from dreamhooks._guards.replay import replay_guards
from dreamhooks._store.database import Database
from dreamhooks._store.fitting import Outdated
from dreamhooks._store.memories import follow_merges, select_memories
from dreamhooks._store.proposals import is_open_or_rejected
from dreamhooks._team.folder import shared_memories
from dreamhooks._team.paths import MEMORIES
from dreamhooks._text.quotes import quotes_overlap

MAX_NEW_MEMORIES = 20_000
MAX_ENTRIES = 200_000  # that are held in memory, to choose the newest from
_VERBS = {"forgotten": "forgot", "replaced": "replaced"}


@dataclass(frozen=True)
class Request:
    path: str
    by_user: bool
    unassigned: bool = False  # also take the entries whose project cannot be told
    projects: Sequence[str] = ()  # further names of this project


@dataclass
class Plan:
    source: str = ""  # which kind of store it is
    edits: list[Edit] = field(default_factory=list)
    replaced: list[Edit] = field(
        default_factory=list
    )  # earlier imports of the same words, under other headings
    rejections: list[Rejection] = field(default_factory=list)
    proposals: list[Change] = field(default_factory=list)  # guards, which even the user sees first
    left: Counter[str] = field(default_factory=Counter)  # by reason
    other_projects: Counter[str] = field(default_factory=Counter)
    unapproved: int = 0  # what only the user could have restored in full
    problems: list[str] = field(default_factory=list)


def plan_import(db: Database, project: Project, request: Request) -> Plan:
    """What importing that source would do. Nothing is written."""
    planner = _Planner(db, project, request)
    plan = planner.plan
    with open_source(request.path, project) as (importer, source):
        plan.source, plan.problems = importer.name, source.problems
        wanted = (
            item
            for item in importer.read(source)
            if not isinstance(item, ImportedEntry) or planner.wants(item)
        )
        found = list(islice(wanted, MAX_ENTRIES + 1))
    if len(found) > MAX_ENTRIES:
        raise DreamhooksError(
            f"{request.path} holds more than the limit of {MAX_ENTRIES:,} entries for this project.",
            "Import it in parts.",
        )
    planner.restore_all(found)
    planner.propose([item for item in found if isinstance(item, Change)])
    planner.add([item for item in found if isinstance(item, ImportedEntry)])
    return plan


def plan_restoring(db: Database, project: Project, exported: Sequence[Memory | Rejection]) -> Plan:
    """What the user's import of those records would do."""
    planner = _Planner(db, project, Request("", by_user=True))
    planner.restore_all(exported)
    return planner.plan


def apply_import(project: Project, plan: Plan, *, by_user: bool) -> Submitted:
    """All of it is applied, or nothing."""
    with open_door(project, Actor("import", "import", run_by_user=by_user and not plan.proposals)) as door:
        for change in plan.proposals:
            door.submit(change)
        for edit in (*plan.edits, *plan.replaced):
            verb = _VERBS.get(edit.memory.status, "imported") if edit.before else "imported"
            try:
                door.submit(Change(verb, reason=f"from {plan.source}", edits=(edit,)))
            except Outdated as error:
                raise Outdated(error.problem, "Nothing was imported. Try again.") from error
        for rejection in plan.rejections:
            add_rejection(door.db, door.run(), rejection)
    return door.submitted


class _Planner:
    def __init__(self, db: Database, project: Project, request: Request) -> None:
        self.plan = Plan()
        self._db, self._project, self._request = db, project, request
        stored = select_memories(db, "ORDER BY number")
        self._by_id = {memory.id: memory for memory in stored}
        self._forgotten_quotes = {
            (item.source, item.position): item.quote
            for memory in stored
            if memory.status == "forgotten"
            for item in memory.evidence
        }
        self._seen: set[str] = set()
        self._by_quote: dict[tuple[str, str], list[Memory]] = {}
        for memory in stored:
            for item in memory.evidence if memory.author == "import" else ():
                self._by_quote.setdefault((_file_of(item), text_key(item.quote)), []).append(memory)
        self._superseded: dict[str, list[Memory]] = {}  # by the id of the new memory

    def wants(self, entry: ImportedEntry) -> bool:
        is_named = entry.project in self._request.projects
        if entry.owner == "other" and not is_named:
            self.plan.other_projects[entry.project] += 1
            self.plan.left["other_projects"] += 1
        elif entry.is_retired:
            self.plan.left["retired"] += 1
        elif entry.owner == "unknown" and not (is_named or self._request.unassigned):
            self.plan.left["unassigned"] += 1
        elif len(entry.text) > MAX_ENTRY_CHARS or not re.search(r"\w", entry.text):
            self.plan.problems.append(
                f"{entry.origin} entry {entry.position} is skipped: "
                f"it is empty or over {MAX_ENTRY_CHARS:,} characters."
            )
        else:
            return True
        return False

    def add(self, entries: list[ImportedEntry]) -> None:
        new = sorted(self._new(entries), key=lambda pair: pair[0].created_at)
        self.plan.left["over_limit"] += len(new[:-MAX_NEW_MEMORIES])
        finder = AnchorFinder(self._project)
        for memory, entry in new[-MAX_NEW_MEMORIES:]:
            if memory.kind != "note":
                anchors = finder.find(memory.text, [Anchor(path) for path in entry.files if path])
                memory = replace(memory, anchors=anchors, mapped=bool(anchors))
            self.plan.edits.append(Edit(None, memory))
        added = (memory.id for memory, _ in new[-MAX_NEW_MEMORIES:])
        successors = {old: id_ for id_ in added for old in self._superseded.get(id_, ())}
        self.plan.replaced = [
            revise(old, status="replaced", replaced_by=id_) for old, id_ in successors.items()
        ]

    def restore_all(self, items: Sequence[object]) -> None:
        for item in items:
            if isinstance(item, Memory):
                self.restore(item)
            elif isinstance(item, Rejection):
                self.reject(item)

    def restore(self, exported: Memory) -> None:
        """Restores one exported memory.

        What this store already holds wins, except that the user's decisions carry over.
        """
        memory = redacted(exported if self._request.by_user else without_approval(exported))
        same_id, same_text = self._by_id.get(memory.id), self._twin(memory)
        if same_text and _is_about_shared(same_text, memory):
            same_text = None
        # A retired memory is history, and belongs beside a live one with its text.
        twin = same_id or (same_text if memory.status in ("active", "candidate", "forgotten") else None)
        if memory.id in self._seen or (twin and twin.id in self._seen):
            self.plan.left["known"] += 1
            return
        self._seen.add(memory.id)
        if twin is None:
            self.plan.edits.append(Edit(None, memory))
        elif edit := _decision(twin, memory):
            self._seen.add(twin.id)
            self.plan.edits.append(edit)
        else:
            self.plan.left["forgotten" if twin.status == "forgotten" != memory.status else "known"] += 1
        if not self._request.by_user and exported.is_protected and not (twin and twin.is_protected):
            self.plan.unapproved += 1

    def propose(self, changes: list[Change]) -> None:
        """Keeps the new guards, each with its replay."""
        new = {
            memory.id: (change, guard)
            for change in changes
            if (guard := guard_of(memory := change.edits[0].memory))
            and not (self._twin(memory) or is_open_or_rejected(self._db, change.key))
        }
        self.plan.left["known"] += len(changes) - len(new)
        if new:
            guards = [guard for _, guard in new.values()]
            replays = replay_guards(self._db, self._project, load_settings(self._project), guards)
            for (change, _), replay in zip(new.values(), replays, strict=True):
                self.plan.proposals.append(replace(change, reason=f"{change.reason} {replay.summary}"))

    def reject(self, rejection: Rejection) -> None:
        if is_open_or_rejected(self._db, rejection.key) or rejection.key in self._seen:
            return
        self._seen.add(rejection.key)
        if self._request.by_user:
            self.plan.rejections.append(replace(rejection, subject=redact(rejection.subject)))
        else:
            self.plan.unapproved += 1

    def _twin(self, memory: Memory) -> Memory | None:
        twin = find_twin(self._db, memory) if self._by_id else None
        return twin.current if twin else None

    def _new(self, entries: list[ImportedEntry]) -> Iterator[tuple[Memory, ImportedEntry]]:
        # `.agent/` is read where it is, so a copy would be delivered twice.
        shared = {text_key(each.text) for each in shared_memories(self._project).memories} if entries else ()
        read = [(entry, list(as_memories(entry))) for entry in entries]
        current = {memory.id for _, memories in read for memory in memories}
        for entry, memories in read:
            whole = text_key(redact(entry.text))
            earlier = [old for old in self._earlier(entry, memories) if old.id not in current]
            # Without its headings an entry may say the opposite, so those words alone are no twin of it.
            bare = self._twin(replace(memories[0], text=redact(entry.text))) if memories else None
            if bare and (entry.headings or entry.header) and bare.status != "forgotten":
                bare = None
            decided = next((follow_merges(self._db, old) for old in earlier if _is_decided(old)), None)
            for memory in memories:
                key = text_key(memory.text)
                twin = bare or self._twin(memory) or self._by_id.get(memory.id) or decided
                if twin.status == "forgotten" if twin else self._was_forgotten_reworded(memory):
                    self.plan.left["forgotten"] += 1
                elif twin or key in self._seen or whole in shared:
                    self.plan.left["known"] += 1
                else:
                    self._seen.add(key)
                    self._superseded[memory.id] = [old for old in earlier if _rests_on_imports(old)]
                    yield memory, entry

    def _earlier(self, entry: ImportedEntry, memories: list[Memory]) -> list[Memory]:
        """What imports of this file made of the same words."""
        if not (self._by_quote and memories and (entry.headings or entry.header)):
            return []
        file = _file_of(memories[0].evidence[0])
        return [old for key in sorted(earlier_quotes(entry)) for old in self._by_quote.get((file, key), ())]

    def _was_forgotten_reworded(self, memory: Memory) -> bool:
        (item,) = memory.evidence
        earlier = self._forgotten_quotes.get((item.source, item.position))
        return bool(earlier and quotes_overlap(earlier, item.quote))


def _file_of(item: Evidence) -> str:
    """The name of the file that the evidence came from, without its folder, since a checkout or a file may have
    moved.
    """
    return os.path.basename(item.source.removeprefix("import: "))


def _is_decided(imported: Memory) -> bool:
    """Whether the user has edited, approved or forgotten it, or a check has retired it."""
    is_edited = imported.id != imported_id(imported.text)
    return imported.status in ("forgotten", "archived") or imported.is_protected or is_edited


def _rests_on_imports(memory: Memory) -> bool:
    return memory.status == "active" and memory.trust == "observed"


def _is_about_shared(here: Memory, exported: Memory) -> bool:
    """Whether the match concerns a shared memory.

    A marker that hides a shared memory is no twin of a private one, but what was forgotten here stays so.
    """
    return exported.author == "repository" or (here.author == "repository" and here.status != "forgotten")


def _decision(here: Memory, exported: Memory) -> Edit | None:
    # In format 1, sharing left a pointer to the file in place of the memory.
    is_pointer = here.status == "merged" and here.home.startswith(MEMORIES) and exported.status == "forgotten"
    if here.is_protected or not (is_pointer or here.status in ("active", "candidate")):
        return None
    if text_key(here.text) != text_key(exported.text):
        return None
    if exported.status == "forgotten":
        return revise(here, status="forgotten")
    if exported.status == "active" and exported.is_protected:
        trust = "approved" if exported.trust == "approved" else here.trust
        checks = here.with_checks(GUARD, exported.checks_at(GUARD) or here.checks_at(GUARD)).checks
        checks = replace(here, checks=checks).confined_to(exported.paths).checks
        return revise(here, status="active", trust=trust, pinned=exported.pinned, checks=checks)
    return None
