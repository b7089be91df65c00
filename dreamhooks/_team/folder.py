"""Reads `.agent/` as memories. The files win: nothing of them is copied into the private store."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from dreamhooks._core.check import Check
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import signature
from dreamhooks._core.memory import Anchor, Evidence, Memory, memory_id, text_key
from dreamhooks._core.project import Project
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.text_files import MAX_FILE_BYTES, read_text
from dreamhooks._store.database import Database
from dreamhooks._store.deliverable import DELIVERABLE
from dreamhooks._team.episode_anchors import anchors_by_key
from dreamhooks._team.episode_log import Event, read_lines, read_log
from dreamhooks._team.lessons_format import Lesson, split_lessons
from dreamhooks._team.memory_file import MAX_MEMORY_FILE_BYTES, parse_guard, parse_memory
from dreamhooks._team.paths import ANCHORS, LESSONS, LOG, MEMORIES, agent_path, has_agent_dir, memory_files
from dreamhooks._text.markdown import blocks, front_matter, without_marker
from dreamhooks._text.merge_conflicts import conflict_sides
from dreamhooks._text.quotes import MAX_QUOTE_CHARS
from dreamhooks._text.stated_date import stated_time


@dataclass
class Shared:
    memories: list[Memory] = field(default_factory=list)
    source: dict[str, str] = field(default_factory=dict)  # by id: episodic, semantic or shared
    recurrence: dict[str, int] = field(default_factory=dict)  # by id
    anchors: dict[str, tuple[Anchor, ...]] = field(default_factory=dict)  # by `text_key`
    promoted: dict[str, str] = field(default_factory=dict)  # by the id of an event, that of its lesson
    problems: list[str] = field(default_factory=list)

    def add(self, memory: Memory, source: str, recurrence: int = 1) -> None:
        if memory.id not in self.source:
            self.memories.append(memory)
            self.source[memory.id] = source
            self.recurrence[memory.id] = recurrence

    @property
    def deliverable(self) -> list[Memory]:
        """The memories, without the events that a lesson stands for, perhaps in corrected words."""
        return [memory for memory in self.memories if memory.id not in self.promoted]

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        try:
            yield
        except DreamhooksError as error:
            self.problems.append(str(error))


def shared_memories(project: Project, *, newest: int | None = None) -> Shared:
    """The memories in `.agent/`.

    It never raises: what cannot be read is in `problems`. Pass the memories through `not_overruled`. With
    `newest`, the log counts as if it held only so many lines, which is much faster.
    """
    shared = Shared()
    if not has_agent_dir(project):
        return shared
    events: list[Event] = []
    with shared.noting_problems():
        events, problems = read_log(agent_path(project, LOG), newest)
        shared.problems += [f"{LOG} line {line} is skipped: {why}." for line, why in problems.items()]
    counts = Counter(event.skill_action for event in events)
    for event in events:
        shared.add(episode(event), "episodic", counts[event.skill_action])
    with shared.noting_problems():
        _add_lessons(shared, project, {event.id: event for event in events}, counts)
    with shared.noting_problems():
        if lines := read_lines(agent_path(project, ANCHORS)):
            only = None if newest is None else {text_key(memory.text) for memory in shared.memories}
            shared.anchors = anchors_by_key(lines, only)
            shared.memories = [anchored(m, shared.anchors.get(text_key(m.text), ())) for m in shared.memories]
    with shared.noting_problems():
        for path in memory_files(project):
            with shared.noting_problems():
                read_memory_file(shared, project, path)
    return shared


def read_memory_file(shared: Shared, project: Project, path: str) -> None:
    if found := _read(project, path, MAX_MEMORY_FILE_BYTES):
        shared.add(parse_memory(path, *found, shared.problems), "shared")


def shared_guards(project: Project) -> list[tuple[Memory, list[Check]]]:
    """The shared memories that come with a guard, each with its checks."""
    guarded, shared = [], Shared()
    with shared.noting_problems():
        for path in memory_files(project) if has_agent_dir(project) else ():
            with shared.noting_problems():
                if (found := _read(project, path, MAX_MEMORY_FILE_BYTES)) and (
                    checks := parse_guard(found[0])
                ):
                    guarded.append((parse_memory(path, *found, shared.problems), checks))
    return guarded


def read_lessons(shared: Shared, project: Project) -> None:
    """Adds the lessons without what the log says of them."""
    _add_lessons(shared, project, {}, Counter())


def as_in_file(memory: Memory) -> Memory:
    """A memory of the mirror without the status that only the mirror gives it."""
    return memory if memory.status == "active" else replace(memory, status="active")


def overruled_keys(db: Database) -> set[str]:
    """The `text_key` of whatever was forgotten here, and of shared memories that were reported as wrong."""
    rows = db.execute(
        """SELECT text_key FROM memories
           WHERE status = 'forgotten' OR (status = 'archived' AND author = 'repository')"""
    )
    return {key for (key,) in rows}


def not_overruled(db: Database, memories: list[Memory]) -> list[Memory]:
    """Those that the user has not withheld, and without the files whose words are the user's own memory."""
    files = {text_key(memory.text) for memory in memories if memory.home.startswith(MEMORIES)}
    query = (
        f"SELECT text_key FROM memories WHERE text_key IN (SELECT value FROM json_each(?)) AND +{DELIVERABLE}"
    )
    own = {key for (key,) in db.execute(query, (json.dumps(list(files)),))} if files else set()
    if not (keys := overruled_keys(db) | own):
        return memories
    # Forgotten by the id that it had before `share`, which may have reworded its paths.
    ids = {name for (name,) in db.execute("SELECT replaced_by FROM memories WHERE status = 'forgotten'")}
    return [memory for memory in memories if memory.id not in ids and text_key(memory.text) not in keys]


def episode(event: Event) -> Memory:
    text = redact(event.content)
    said = Evidence(redact(event.source_harness), event.line, text[:MAX_QUOTE_CHARS], event.at, "agent")
    return Memory(
        event.id,
        text,
        "fact",
        "repository",
        event.at,
        topic=redact(event.skill_action),
        pain=event.pain,
        importance=event.importance,
        home=LOG,
        evidence=(said,),
    )


def anchored(memory: Memory, anchors: tuple[Anchor, ...]) -> Memory:
    return replace(memory, anchors=anchors, mapped=True) if anchors else memory


def _read(project: Project, path: str, limit: int) -> tuple[str, float] | None:
    """A file's text, and when it was saved."""
    full = agent_path(project, path)
    saved, seen = read_text(full, limit), signature(full)
    return (saved.text, seen[1] / 1e9) if saved and seen else None


def _add_lessons(shared: Shared, project: Project, events: dict[str, Event], counts: Counter[str]) -> None:
    text, modified_at = _read(project, LESSONS, MAX_FILE_BYTES) or ("", 0.0)
    sides = conflict_sides(text)
    if sides:
        shared.problems.append(
            f"{LESSONS} holds a merge conflict. `dreamhooks run promote-lessons` repairs generated lines."
        )
    for side in sides or (text,):
        head, pieces = split_lessons(side)
        at = stated_time(front_matter(head)[0].get("last_updated", "")) or modified_at
        for piece in pieces:
            if isinstance(piece, str):
                for block in blocks(piece):
                    if block.form in ("item", "paragraph"):
                        shared.add(_lesson(without_marker(block.text), at), "semantic")
            elif piece.body:
                under = (n for key, n in counts.items() if f"{key}::".startswith(f"{piece.cluster}::"))
                lesson = _promoted(piece, events.get(piece.event), at)
                shared.promoted[piece.event] = lesson.id
                shared.add(lesson, "semantic", max(sum(under), 1))


def _lesson(text: str, at: float) -> Memory:
    text = redact(text)
    said = Evidence("dreamd", 0, text[:MAX_QUOTE_CHARS], at, "agent")
    lesson_id = f"lsn_{memory_id(text_key(text))}"
    return Memory(
        lesson_id, text, "pattern", "repository", at, trust="confirmed", home=LESSONS, evidence=(said,)
    )


def _promoted(lesson: Lesson, exemplar: Event | None, at: float) -> Memory:
    memory = replace(_lesson(lesson.body, at), topic=redact(lesson.cluster[:256]))
    return replace(memory, pain=exemplar.pain, importance=exemplar.importance) if exemplar else memory
