"""Turns topics that recur in the episode log into blocks of LESSONS.md, with no model."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import NamedTuple

from dreamhooks._core.change import Change
from dreamhooks._core.clock import DAY
from dreamhooks._core.file_edit import FileEdit
from dreamhooks._core.files import signature
from dreamhooks._core.git import head_of
from dreamhooks._core.memory import digest, text_key
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.text_files import decode, read_bytes
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._store.jobs import task_state
from dreamhooks._tasks.task import Job, Task, View
from dreamhooks._team.episode_anchors import anchors_by_key
from dreamhooks._team.episode_log import Event, read_lines, read_log
from dreamhooks._team.folder import overruled_keys
from dreamhooks._team.lessons_format import Lesson, lesson_body, new_lesson, split_lessons
from dreamhooks._team.lessons_update import Update, updated, without_conflict
from dreamhooks._team.paths import ANCHORS, LESSONS, LOG, agent_path, has_agent_dir

_MOST_LESSONS = 200
_MOST_PROBLEMS = 20

_WINDOW = 30 * DAY  # three events in 7 days are three in 30
_ENOUGH = 3
_DECAY = 14 * DAY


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
    """The lessons that the file should hold.

    What this user forgot is not promoted. Nor is it taken out, or two clones would undo each other daily.
    """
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


class Cluster(NamedTuple):
    key: str
    size: int
    strength: float
    exemplar: Event


def recurring_clusters(events: Iterable[Event], now: float) -> list[Cluster]:
    """The strongest first. An event counts for every prefix of its topic, and goes to the deepest that recurs."""
    by_prefix: defaultdict[str, list[Event]] = defaultdict(list)
    for event in events:
        segments = event.skill_action.split("::")
        for depth in range(1, len(segments) + 1):
            by_prefix["::".join(segments[:depth])].append(event)
    clusters = []
    claimed: set[str] = set()
    for key in sorted(by_prefix, key=lambda key: (-key.count("::"), key)):
        if sum(event.at >= now - _WINDOW for event in by_prefix[key]) >= _ENOUGH and _fits_a_tag(key):
            members = [event for event in by_prefix[key] if event.id not in claimed]
            claimed.update(event.id for event in members)
            clusters += [_cluster(key, members, now)] if members else []
    clusters.sort(key=lambda cluster: (-cluster.strength, cluster.key))
    # A parent left with one or two events is no recurrence, unless dreamd would make it its one lesson.
    return clusters[:1] + [cluster for cluster in clusters[1:] if cluster.size >= _ENOUGH]


def _fits_a_tag(key: str) -> bool:
    return re.fullmatch(r"[\w.:/-]+", key) is not None and redact(key) == key


def _cluster(key: str, members: list[Event], now: float) -> Cluster:
    def salience(event: Event) -> float:
        recency = math.exp(-max(now - event.at, 0) / _DECAY)
        return recency * (event.pain / 10) * (event.importance / 10) * (1 + math.log(1 + len(members)))

    exemplar = min(members, key=lambda event: (-salience(event), -event.pain, -event.importance, event.id))
    return Cluster(key, len(members), sum(map(salience, members)), exemplar)
