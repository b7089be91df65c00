"""Turns topics that recur in the episode log into blocks of LESSONS.md, with no model."""

import json
from collections.abc import Iterator
from itertools import filterfalse

from dreamhooks.core._change import Change
from dreamhooks.core._file_edit import FileEdit
from dreamhooks.core._files import signature
from dreamhooks.core._git import head_of
from dreamhooks.core._memory import digest, text_key
from dreamhooks.core._text import decode, read_bytes
from dreamhooks.core.secrets._redact import redact
from dreamhooks.recall.freshness._freshness import Freshness
from dreamhooks.store._agent_anchors import anchors_by_key
from dreamhooks.store._agent_dir import overruled_keys
from dreamhooks.store._agent_lessons import Lesson, lesson_body, new_lesson, split_lessons
from dreamhooks.store._agent_log import Event, read_lines, read_log
from dreamhooks.store._agent_paths import ANCHORS, LESSONS, LOG, agent_path, has_agent_dir
from dreamhooks.store._progress import task_state
from dreamhooks.tasks._task import Job, Task, View
from dreamhooks.tasks.episodes._clusters import recurring_clusters
from dreamhooks.tasks.episodes._lessons_file import Update, updated, without_conflict

_MOST_LESSONS = 200
_MOST_PROBLEMS = 20


def plan(view: View) -> Iterator[Job]:
    if not has_agent_dir(view.project):
        return
    log_path = agent_path(view.project, LOG)
    events, problems = read_log(log_path)
    if problems:
        yield Job.decided(digest("problems", problems), _skipped_lines(problems))
    path = agent_path(view.project, LESSONS)
    if change := _promotion(view, path, events):
        # The same edit is due again after a branch switch, so the files' times are part of the key.
        key = digest(change.key, change.reason, signature(path), signature(log_path))
        yield Job.decided(key, change)


def _skipped_lines(problems: dict[int, str]) -> Change:
    listed = [f"line {line}: {why}" for line, why in list(problems.items())[:_MOST_PROBLEMS]]
    more = [f"{len(problems) - len(listed):,} more"] if len(problems) > len(listed) else []
    return Change("skipped", reason="; ".join(listed + more), subject=f"Lines of {LOG}")


def _promotion(view: View, path: str, events: list[Event]) -> Change | None:
    before = read_bytes(path)
    saved = decode(before or b"", path)
    place = _place(view)
    written: dict[str, str] = json.loads(task_state(view.db, TASK.name).get(place, "{}"))
    contents = {event.id: event.content for event in events}

    def is_generated(lesson: Lesson) -> bool:
        is_copy = lesson.event in contents and lesson.body == lesson_body(contents[lesson.event])
        return is_copy or written.get(lesson.event) == digest(lesson.body)

    text = without_conflict(saved.text, is_generated)
    present = {piece.cluster: piece.event for piece in split_lessons(text)[1] if isinstance(piece, Lesson)}
    due = _due_lessons(view, events, present)
    shows_deletions = before is not None and text == saved.text
    deleted = {x.event for x in due if shows_deletions and x.event in written and x.cluster not in present}
    update = updated(text, [x for x in due if x.event not in deleted], is_generated, view.now)
    if update.text == saved.text:
        return None
    raw = update.text.replace("\n", saved.newline)
    after = raw.encode() if saved.encoding == "cp1252" else saved.encode(raw)
    # A proposal that is still waiting must not look like a block that someone deleted.
    notes = {place: json.dumps({lesson.event: digest(lesson.body) for lesson in due})}
    return Change(
        "promoted" if update.promoted else "retired" if update.retired else "repaired",
        reason=_reason(update, was_conflicted=text != saved.text),
        files=(FileEdit.between(path, before, after if raw else None, ours=True),),
        subject=LESSONS,
        state={} if view.settings["review_everything"] else notes,
    )


def _due_lessons(view: View, events: list[Event], present: dict[str, str]) -> list[Lesson]:
    """What this user forgot is not promoted. Nor is it taken out, or two clones would undo each other daily."""
    due = _lessons(view, events)
    if not (overruled := overruled_keys(view.db)):
        return due
    trusted = [event for event in events if text_key(redact(event.content)) not in overruled]
    own = {lesson.cluster: lesson for lesson in _lessons(view, trusted)}
    chosen = (each if present.get(each.cluster) == each.event else own.get(each.cluster) for each in due)
    return list(filter(None, chosen))


def _lessons(view: View, events: list[Event]) -> list[Lesson]:
    """An exemplar that the code contradicts gives way to the next."""
    anchors = anchors_by_key(read_lines(agent_path(view.project, ANCHORS)))
    freshness = Freshness(view.project)

    def is_stale(event: Event) -> bool:
        text = redact(event.content)
        return bool(freshness.problem(anchors.get(text_key(text), ()), text))

    clusters = recurring_clusters(events, view.now)[:_MOST_LESSONS]
    if anchors and any(is_stale(cluster.exemplar) for cluster in clusters):
        clusters = recurring_clusters(filterfalse(is_stale, events), view.now)[:_MOST_LESSONS]
    return [new_lesson(cluster.exemplar.id, cluster.key, cluster.exemplar.content) for cluster in clusters]


def _place(view: View) -> str:
    """A block that is missing on another branch was not deleted."""
    project = view.project
    return digest(project.root, head_of(project.root, project.git_dir or project.root))


def _reason(update: Update, *, was_conflicted: bool) -> str:
    parts = [f"{lesson.cluster} recurs" for lesson in update.promoted]
    parts += [f"{lesson.cluster} no longer recurs" for lesson in update.retired]
    return "; ".join(parts + ["its generated lines had a merge conflict"] * was_conflicted)


TASK = Task(
    "promote-lessons",
    "Turns topics that recur in .agent/ into lessons, with no model.",
    order=170,
    schedule="30 3 * * *",
    plan=plan,
    unit="file",
    in_dream=True,
    steps=("propose-sharing",),
)
