"""What a run leaves behind: its report, the lines for the next session start, and when to look again."""

import math
import os
from contextlib import suppress

from dreamhooks._core.clock import now
from dreamhooks._core.files import read_small
from dreamhooks._core.memory import digest
from dreamhooks._core.project import Project
from dreamhooks._dreamer.context import RunContext
from dreamhooks._dreamer.payer import save_backend
from dreamhooks._dreamer.report import Report
from dreamhooks._dreamer.report_markdown import save_report
from dreamhooks._dreamer.schedule import next_look, schedule_problems, timings
from dreamhooks._store.backups import back_up
from dreamhooks._store.batches import prune_batched
from dreamhooks._store.database import transaction
from dreamhooks._store.jobs import save_task_state
from dreamhooks._store.ledger import prune_idle_runs
from dreamhooks._store.location import user_store_path
from dreamhooks._store.next_run import has_consent, write_stamp
from dreamhooks._store.notices import DIGEST, mark_said, post_notice, was_said, withdraw_notice
from dreamhooks._store.origin import save_origin
from dreamhooks._store.record import compact_indexes
from dreamhooks._store.user import open_user_store, register_project
from dreamhooks._text.prompting import quoted

# What `Project.checkout_cache` is asked for. A worktree's name follows, then SQLite's ending, if any.
CHECKOUT_CACHES = ("freshness", "mirror", "key-of-mirror", "lock-of-mirror")
_ENDINGS = ("", "-journal", "-wal", "-shm")


def plan_next_run(context: RunContext) -> None:
    moment, settings = now(), context.settings
    found = timings(context.db, settings, moment)
    # Without consent nothing is owed, so the brief must not call anything overdue.
    owed = {
        t.task.name: repr(t.due_at) if has_consent(settings) and t.due_at < math.inf else "" for t in found
    }
    with transaction(context.db):
        save_task_state(context.db, "schedule", owed)
    if context.request.scheduled:
        write_stamp(context.project, settings, next_look(found, moment))


def tidy_store(context: RunContext) -> None:
    with transaction(context.db):
        prune_idle_runs(context.db, context.run)
        prune_batched(context.db)
        compact_indexes(context.db)


def publish(context: RunContext, report: Report) -> None:
    project, request, number = context.project, context.request, report.run.id
    with open_user_store(write=True) as db:
        register_project(db, project)
        if report.spent.calls:
            back_up(db, user_store_path())
    save_origin(project)
    prune_checkout_caches(project)
    save_backend(context)
    if not (request.scheduled and report.is_idle):
        back_up(context.db, context.path, has_changed=not report.is_idle)
        save_report(project, report, durable=False)
    if report.run.problem:
        announce_failure(project, report.run.problem, again=not request.scheduled)
    elif report.spent.calls:
        withdraw_notice(project, "failure")
        mark_said(project, "failure", "")
    if request.scheduled:
        _once(project, "settings", next(iter(schedule_problems(context.settings).values()), ""))
    if request.detached and report.digest():
        post_notice(project, f"{DIGEST}{number:09}", _digest_line(report))


def _digest_line(report: Report) -> str:
    """What the run changed, with its best lesson in that lesson's own words, and the way to take it back."""
    number, news = report.run.id, report.news()
    edits = (edit for entry in news for edit in entry.change.edits if edit.is_visible)
    lessons = [edit.memory for edit in edits if edit.after and edit.after.status == "active"]
    best = max(lessons, key=lambda memory: memory.quality, default=None)
    example = f"{':' if len(news) == 1 else ', among them'} {quoted(best.text)}" if best else ""
    remedy = f"`dreamhooks undo {number}` takes that back" if news else "`dreamhooks review` shows what waits"
    return f"A dream {report.digest()}{example}. {remedy}."


def announce_failure(project: Project, problem: str, *, again: bool = False) -> None:
    if again:
        mark_said(project, "failure", "")
    _once(project, "failure", f"The last dream stopped. {problem}")


def _once(project: Project, topic: str, line: str) -> None:
    """Posts a notice unless it was posted before.

    Scheduled runs meet the same trouble over and over. Times and counts in it may differ.
    """
    occasion = digest("".join(character for character in line if not character.isdigit()))
    if line and not was_said(project, topic, occasion):
        post_notice(project, topic, line)
        mark_said(project, topic, occasion)


def prune_checkout_caches(project: Project) -> None:
    """Removes the caches of worktrees that are gone.

    A cache is rebuilt when it is missed, so nothing here is worth an error.
    """
    folder, owners = project.state_path("cache"), ["", *(f"-{name}" for name in _worktrees(project))]
    kept = {f"{cache}{owner}{end}" for cache in CHECKOUT_CACHES for owner in owners for end in _ENDINGS}
    with suppress(OSError):
        for name in set(os.listdir(folder)) - kept:
            if name.startswith(tuple(f"{cache}-" for cache in CHECKOUT_CACHES)):
                os.unlink(os.path.join(folder, name))


def _worktrees(project: Project) -> list[str]:
    """The names of the worktrees that still exist. git keeps listing one that was simply deleted."""
    listed, names = os.path.join(project.common_dir, "worktrees"), [os.path.basename(project.git_dir)]
    with suppress(OSError):
        for name in os.listdir(listed):
            marker = read_small(os.path.join(listed, name, "gitdir")).strip()
            if marker and os.path.exists(os.path.join(listed, name, marker)):
                names.append(name)
    return names
