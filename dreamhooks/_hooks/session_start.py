"""SessionStart: the brief for the agent, and at most a few lines for the user."""

import os

from dreamhooks._core.clock import local_date, now
from dreamhooks._core.errors import DreamhooksError, StoreBusy
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings, load_settings
from dreamhooks._core.stable_launcher import follow_launcher
from dreamhooks._hooks.background import is_mining, start_if_due
from dreamhooks._hooks.event import Event, added_context
from dreamhooks._hooks.shown import with_lines
from dreamhooks._recall.brief.brief import Brief, capped
from dreamhooks._recall.brief.draft import load_draft
from dreamhooks._recall.session.news import note_start, recall_news
from dreamhooks._store.deliveries import log_deliveries
from dreamhooks._store.inbox import Inbox, kept_out_sessions
from dreamhooks._store.location import store_signature, user_store_path
from dreamhooks._store.next_run import has_consent
from dreamhooks._store.notices import mark_said, post_notice, take_digest, take_notices, was_said
from dreamhooks._store.routes import save_route

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_UNFINISHED = "<dreamhooks-recall>\n{} Take it up only if the user asks.\n</dreamhooks-recall>"


def handle(event: Event) -> dict[str, object]:
    follow_launcher()
    project = event.project()
    if event.is_claude:
        save_route(project, event.text("session_id"), event.launch_folder)
    settings = load_settings(project)
    problems = list(settings.problems.values())
    output: dict[str, object] = {}
    waiting, unfinished = (0, 0), ""
    is_compacted = event.text("source") == "compact"
    _log_brief(project, event, None)
    if is_compacted:
        _note_compaction(project, event)
    try:
        draft = load_draft(project, settings, patience=0.02)
        waiting = draft["waiting_sessions"], draft["backlog_sessions"]
        brief = Brief(project, settings["brief.max_bytes"], event.launch_folder).fill(
            draft, compacted=is_compacted
        )
        if not (draft.get("has_memories") or event.is_headless):
            problems += _move(project)
            if project.is_off:  # as it was before its move
                return {}
        if brief.text:
            _log_brief(project, event, brief)
        unfinished = _unfinished(event, settings, draft)
        more = (
            _news(event, settings, brief)
            if is_compacted
            else _UNFINISHED.format(unfinished) * bool(unfinished)
        )
        output = added_context(
            "SessionStart", f"{brief.text}\n{more * (_room_after(brief.text + more) >= 0)}".strip()
        )
    except StoreBusy:
        pass
    except DreamhooksError as error:
        problems.insert(0, f"No brief: {error}")
    is_dreaming = _start_due_work(project, settings, problems) and has_consent(settings)
    if event.is_headless:
        return output
    reminder = None if is_dreaming or settings["quiet"] else waiting
    left = [f"{unfinished} `dreamhooks recent` says more."] if unfinished and not settings["quiet"] else []
    return with_lines(output, left + _lines_for_user(event, settings, problems, reminder))


def _unfinished(event: Event, settings: Settings, draft: "dict[str, Any]") -> str:
    is_new = event.text("source") in ("", "startup", "clear") and not event.is_headless
    if not (is_new and draft.get("unfinished") and settings["recall.unfinished"]):
        return ""
    from dreamhooks._recall.session.unfinished import unfinished_line

    try:
        return unfinished_line(event.project(), draft["unfinished"], event.text("session_id"))
    except OSError:
        return ""  # the brief matters more


def _room_after(text: str) -> int:
    return capped(0) - len(text.encode("utf-16", "replace")) // 2 + 1  # less its mark; "-le" is an import


def _news(event: Event, settings: Settings, brief: Brief) -> str:
    """What the brief had no room for. After compaction the agent may go on with no prompt."""
    try:
        return recall_news(event.project(), settings, event.text("session_id"), _room_after(brief.text))
    except OSError:
        return ""  # the brief matters more


def _note_compaction(project: Project, event: Event) -> None:
    from dreamhooks._guards.checking import Watch

    Watch(project, event.text("session_id")).at_compaction()


def _log_brief(project: Project, event: Event, brief: Brief | None) -> None:
    """Notes a brief's memories or, without one, the start or compaction. The item "" is the rest of the brief."""
    session, why = event.text("session_id"), event.text("source") or "startup"
    try:
        if brief is None:
            note_start(project, session, why)
            return
        lines = {line[3:].partition("]")[0]: len(line) + 1 for line in brief.text.split("\n")}
        items = [(memory, lines.get(memory, 0), why) for memory in brief.shown]
        items.append(("", len(brief.text) - sum(size for _, size, _ in items), why))
        log_deliveries(project, session, "brief", items)
    except OSError:
        pass  # the brief matters more


def _move(project: Project) -> list[str]:
    """The notice that the project has moved, if it has.

    It is looked for once a day, since that takes slow imports and may take git.
    """
    today = local_date(now())
    try:
        if was_said(project, "move", today):
            return []
        mark_said(project, "move", today)
    except OSError:
        return []
    from dreamhooks._core.switch import follow_move
    from dreamhooks._store.origin import word_of_move

    follow_move(project)
    if project.is_off:
        return []
    return [line] if (line := word_of_move(project)) else []


def _start_due_work(project: Project, settings: Settings, problems: list[str]) -> bool:
    try:
        is_first = not os.path.exists(user_store_path())
        has_started = start_if_due(project, settings)
        if has_started and is_first:
            post_notice(
                project, "download", "Its first background run downloads the Python packages it lacks."
            )
        return has_started
    except DreamhooksError as error:
        problems.append(str(error))
    except OSError:
        pass  # the brief matters more
    return False


def _lines_for_user(
    event: Event, settings: Settings, problems: list[str], waiting: tuple[int, int] | None
) -> list[str]:
    lines: list[str] = []
    project = event.project()
    try:
        lines += [*take_digest(project, quiet=settings["quiet"]), *take_notices(project)]
        today = local_date(now())
        if problems and not was_said(project, "problem", today):
            lines.append(problems[0])
            mark_said(project, "problem", today)
        if lines or waiting is None or was_said(project, "waiting", today):
            return lines
        if (line := _waiting(event, project, *waiting)) and not is_mining(project):
            mark_said(project, "waiting", today)
            lines.append(line)
    except OSError:
        pass  # a reminder that cannot be marked as said would come at every start
    return lines


def _waiting(event: Event, project: Project, read_but_not_mined: int, backlog: int) -> str:
    sessions = Inbox(project).sessions()
    is_new = not store_signature(project)
    folder = os.path.dirname(event.text("transcript_path"))
    if is_new and os.path.isdir(folder):
        sessions |= {name.removesuffix(".jsonl") for name in os.listdir(folder) if name.endswith(".jsonl")}
    if sessions := sessions - {event.text("session_id")}:
        sessions -= kept_out_sessions()
    count = len(sessions) + read_but_not_mined
    count, command = (count, "dream") if count else (backlog, "dream --backlog")
    if not count:
        return ""
    line = f"{count} {'session is' if count == 1 else 'sessions are'} waiting to be mined: type `dreamhooks {command}`."
    return f"{line} Its first use downloads some Python packages." if is_new else line
