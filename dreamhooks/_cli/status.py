"""`status`."""

import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import typer

from dreamhooks._cli.invocation import current_project
from dreamhooks._cli.json_objects import run_json
from dreamhooks._cli.output import AsJson, show_json, show_rows, warn
from dreamhooks._core.errors import spell
from dreamhooks._core.plurals import counted
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings, load_settings
from dreamhooks._core.switch import why_off
from dreamhooks._dreamer.destination import find_destination
from dreamhooks._dreamer.transcript_owner import survey
from dreamhooks._dreamer.waiting import Waiting
from dreamhooks._models.prices import who_pays
from dreamhooks._sources.transcripts.sweep import Places
from dreamhooks._store.batches import batched_requests
from dreamhooks._store.conversations import list_windows
from dreamhooks._store.database import Database
from dreamhooks._store.ledger import get_run, latest_task_runs, refutations_by_week
from dreamhooks._store.location import store_path
from dreamhooks._store.memories import count_by_status
from dreamhooks._store.next_run import has_consent
from dreamhooks._store.origin import word_of_move
from dreamhooks._store.proposals import count_open_proposals
from dreamhooks._store.schema import open_store
from dreamhooks._store.user import open_user_store, spent_in_project, spent_today
from dreamhooks._team.folder import shared_memories

commands = typer.Typer()
_MOST_FOLDERS = 5
_STATES = dict.fromkeys(("partial", "skipped"), "with work left for later")


@commands.command()
def status(as_json: AsJson = False) -> None:
    """Show what has been mined, what is waiting, who pays and what was spent."""
    project = current_project()
    settings = load_settings(project)
    with open_store(project) as db:
        facts = _facts(db, project, settings)
    if as_json:
        show_json(facts)
    else:
        rows = (*_work_rows(facts), *_cost_rows(facts, settings))
        show_rows((label, spell(text)) for label, text in rows)
    move = "" if facts["memories"]["active"] else word_of_move(project)
    for problem in filter(None, [move, *settings.problems.values()]):
        warn(problem)


def _facts(db: Database, project: Project, settings: Settings) -> dict[str, Any]:
    files = survey(db, project, settings)
    states = Counter(file.state for file in files)
    places = Places(project, [])
    orphans = Counter(file.cwd for file in files if file.state == "orphan")
    waiting = list_windows(db, waiting_only=True)
    tasks = latest_task_runs(db)
    last_run = get_run(db, max((task.run for task in tasks.values()), default=0))
    if last_run and last_run.state == "running":
        from dreamhooks._dreamer.lease import is_any_held

        last_run = last_run if is_any_held(project) else replace(last_run, state="interrupted")
    found, off = find_destination(project, settings, db=db), why_off(project)
    with open_user_store() as user:
        spending = {"today": asdict(spent_today(user)), "project": asdict(spent_in_project(user, project))}
    return {
        "project": project.main_root,
        "store": store_path(project),
        "transcripts": {"read": states["ours"], "unread": states["new"], "headless": states["headless"]},
        "vanished_folders": [
            {"folder": folder, "sessions": count, "likely": places.resembles(folder)}
            for folder, count in orphans.most_common()
        ],
        "windows": {"total": len(list_windows(db)), "waiting": len(waiting)},
        "waiting": asdict(Waiting.of([window for window in waiting if not window.session.backlog])),
        "backlog": asdict(Waiting.of([window for window in waiting if window.session.backlog])),
        "batched_requests": sum(request.answer is None for request in batched_requests(db)),
        "memories": {"active": 0} | count_by_status(db),
        "vectors": _vectors(project, settings),
        "shared_problems": shared_memories(project).problems,
        "proposals": count_open_proposals(db),
        "tasks": {name: {"state": task.state, "waiting": task.waiting} for name, task in tasks.items()},
        "last_run": last_run and run_json(last_run),
        "refuted_by_week": [
            {"week": w, "checked": n, "refuted": bad} for w, n, bad in refutations_by_week(db)
        ],
        "backend": found.backend,
        "payer": found.payer,
        "host": found.host,
        "route": found.route,
        "model": found.model,
        "route_problem": found.objection,
        "consent": has_consent(settings),
        "off": bool(off),
        "off_reason": off,
        "spending": spending,
        "budget": {
            "daily_tokens": settings["budget.daily_tokens"],
            "daily_dollars": settings["budget.daily_dollars"],
        },
    }


def _vectors(project: Project, settings: Settings) -> dict[str, int] | None:
    if not settings["search.semantic"]:
        return None
    from dreamhooks._search.semantic.vectors import vector_coverage

    return dict(zip(("have", "of"), vector_coverage(project), strict=True))


def _work_rows(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    transcripts, has_model = facts["transcripts"], facts["backend"] != "none"
    yield "Project", facts["project"]
    if facts["off"]:
        yield "Off", facts["off_reason"]
    yield "Memories", ", ".join(f"{count:,} {status}" for status, count in facts["memories"].items())
    if problems := facts["shared_problems"]:
        yield "Shared", f"{counted(len(problems), 'problem')} in .agent/: `dreamhooks doctor`"
    if vectors := facts["vectors"]:
        yield "By meaning", f"{vectors['have']:,} of {vectors['of']:,} memories can be searched by meaning"
    if facts["proposals"]:
        yield "Proposals", f"{facts['proposals']:,} open: `dreamhooks review`"
    headless = f", {transcripts['headless']:,} headless and skipped" if transcripts["headless"] else ""
    remedy = ": `dreamhooks dream`" if transcripts["unread"] and not facts["off"] else ""
    yield (
        "Transcripts",
        f"{transcripts['read']:,} read{headless}, {transcripts['unread']:,} new or grown{remedy}",
    )
    yield from _vanished_rows(facts["vanished_folders"])
    for label, command in (("Waiting", "dream"), ("Backlog", "dream --backlog")):
        if (work := facts[label.lower()])["sessions"]:
            size = f"{counted(work['sessions'], 'session')}, about {work['estimated_tokens']:,} tokens"
            remedy = f": `dreamhooks {command}`" if has_model else ", for a dream with a model"
            yield label, size + remedy * (not facts["off"])
    if batched := facts["batched_requests"]:
        yield (
            "Batch",
            f"{counted(batched, 'request')} for that work went out; a later run collects the answers",
        )
    if has_model and (left := sum(bool(task["waiting"]) for task in facts["tasks"].values())):
        yield "Unfinished", f"a later run goes on with {counted(left, 'task')}; `dreamhooks log RUN` says why"
    if run := facts["last_run"]:
        state = _STATES.get(run["state"], run["state"])
        yield (
            "Last run",
            f"{run['run']} ({run['trigger']}), {run['started_at']}, {state}. {run['problem'] or ''}",
        )
    for number, week in enumerate([each for each in facts["refuted_by_week"][-4:] if each["refuted"]]):
        share = f"{week['refuted']:,} of {counted(week['checked'], 'find')}"
        yield "" if number else "Unproved", f"{share} dropped for lack of proof in the week of {week['week']}"


def _vanished_rows(folders: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    likely = [each for each in folders if each["likely"]]
    if likely:
        sessions = counted(sum(each["sessions"] for each in likely), "session")
        yield "Vanished", f"{sessions} from deleted folders may belong here: `dreamhooks transcripts --adopt`"
    for each in likely[:_MOST_FOLDERS]:
        yield "", f"{each['folder']} ({each['sessions']})"
    if others := [each for each in folders if not each["likely"]]:
        example = f"`dreamhooks transcripts --adopt {shlex.quote(others[0]['folder'])}`"
        yield (
            "" if likely else "Vanished",
            f"{counted(len(others), 'deleted folder')} with no known project; to take one: {example}",
        )


def _cost_rows(facts: dict[str, Any], settings: Settings) -> Iterator[tuple[str, str]]:
    today, project, budget = facts["spending"]["today"], facts["spending"]["project"], facts["budget"]
    if settings["backend"] == "none":
        yield "Model", "none, as you chose"
    elif facts["backend"] == "none":
        yield "Model", "none; `dreamhooks doctor` says how to get one"
    else:
        yield "Model", f"{facts['backend']}, {who_pays(facts['payer']) if facts['model'] else 'not usable'}"
    if facts["host"]:
        route = f", by the route {facts['route']}" if facts["route"] else ""
        yield "Sent to", f"{facts['model']} at {facts['host']}{route}"
    if facts["route_problem"]:
        yield "Held back", facts["route_problem"]
    tokens = f"{today['tokens']:,} of {budget['daily_tokens']:,} tokens"
    dollars = f"${today['dollars']:.4f} of ${budget['daily_dollars']:.2f}"
    yield "Today", f"{counted(today['calls'], 'call')}, {tokens}, {dollars} (all projects)"
    yield (
        "In all",
        f"{counted(project['calls'], 'call')}, {project['tokens']:,} tokens, ${project['dollars']:.4f} (this project)",
    )
