"""`transcripts`."""

import os
from dataclasses import replace
from typing import Annotated, Any

import typer

from dreamhooks._cli.invocation import current_project
from dreamhooks._cli.output import AsJson, progress_bar, say, show, show_json, show_rows
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.paths import is_within
from dreamhooks._core.plurals import counted
from dreamhooks._core.setting_check import require_readable_settings
from dreamhooks._core.settings import load_settings
from dreamhooks._core.switch import require_on
from dreamhooks._dreamer.transcript_owner import survey
from dreamhooks._sources.transcripts.sweep import Places, transcripts_at
from dreamhooks._store.database import transaction
from dreamhooks._store.schema import changing_store
from dreamhooks._store.transcripts import put_transcript

commands = typer.Typer()


@commands.command()
def transcripts(
    path: Annotated[str | None, typer.Argument(help="A file or folder. By default, this project's.")] = None,
    material: Annotated[
        bool, typer.Option("--show", help="Print exactly what a model would be sent.")
    ] = False,
    adopt: Annotated[
        bool,
        typer.Option("--adopt", help="Take the sessions of the deleted folder PATH, or all likely ones."),
    ] = False,
    include_headless: Annotated[
        bool, typer.Option("--include-headless", help="Count `claude -p` and Python SDK sessions.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List transcripts, with what is kept of each."""
    if adopt:
        _adopt(path, as_json)
        return
    windows = _materials(None if path is None else transcripts_at(path), include_headless)
    if material and not as_json:
        for text in (text for texts in windows.values() for text in texts):
            show(text)
        return
    files = [
        _describe(name, texts) | ({"windows": texts} if material else {}) for name, texts in windows.items()
    ]
    if as_json:
        show_json({"files": files})
    elif not files:
        say("This project has no transcripts yet. `dreamhooks transcripts PATH` looks elsewhere.")
    else:
        show_rows([("bytes", "to a model", "typed", "friction", "file"), *map(_row, files)])


def _materials(paths: list[str] | None, include_headless: bool) -> dict[str, list[str]]:
    """Each file's windows, from a dream's own intake run on a copy of the store."""
    from dreamhooks._dreamer.context import RunRequest, open_run
    from dreamhooks._dreamer.intake import Intake
    from dreamhooks._store.conversations import list_windows
    from dreamhooks._store.inbox import Inbox
    from dreamhooks._store.transcripts import known_transcripts
    from dreamhooks._tasks.extract import material

    project = current_project()
    require_on(project)
    require_readable_settings(load_settings(project))
    request = RunRequest("transcripts", include_headless=include_headless, dry_run=True)
    with open_run(project, load_settings(project), request) as context, progress_bar() as context.progress:
        intake = Intake(context)
        if paths is None:
            intake.sweep(Inbox(project))
        else:
            intake.take(paths)
        known = known_transcripts(context.db)
        paths = paths or sorted(path for path, file in known.items() if file.state in ("ours", "headless"))
        sessions = {known[path].session for path in paths if path in known}
        by_session: dict[str, list[str]] = {}
        for window in list_windows(context.db):
            if window.session.id in sessions:
                by_session.setdefault(window.session.id, []).append(material(context.db, window))
    return {path: by_session.pop(known[path].session, []) if path in known else [] for path in paths}


def _describe(path: str, windows: list[str]) -> dict[str, Any]:
    from dreamhooks._sources.transcripts.transcript import read_transcript

    reading = read_transcript(path)
    return {
        "path": path,
        "bytes": reading.end,
        "model_bytes": sum(len(text.encode("utf-8", "replace")) for text in windows),
        "typed_lines": reading.typed_lines,
        "friction_lines": reading.friction_lines,
        "session": reading.session,
        "headless": reading.headless,
        "records": reading.objects,
        "unknown_records": reading.unknown_objects,
        "malformed_lines": reading.malformed_lines,
    }


def _row(file: dict[str, Any]) -> tuple[object, ...]:
    skipped = len(file["malformed_lines"]) + file["unknown_records"]
    remark = " (headless)" * file["headless"] + f" ({counted(skipped, 'record')} skipped)" * bool(skipped)
    sizes = (f"{file['bytes']:,}", f"{file['model_bytes']:,}")
    return (
        *sizes,
        len(file["typed_lines"]),
        len(file["friction_lines"]),
        os.path.basename(file["path"]) + remark,
    )


def _adopt(folder: str | None, as_json: bool) -> None:
    project = current_project()
    is_likely = Places(project, []).resembles
    with changing_store(current_project()) as db:
        orphans = [file for file in survey(db, project, load_settings(project)) if file.state == "orphan"]
        wanted = folder and os.path.expanduser(folder).rstrip("/\\")
        adopted = [
            file for file in orphans if (is_within(file.cwd, wanted) if wanted else is_likely(file.cwd))
        ]
        if not adopted:
            raise DreamhooksError(
                "No session from a deleted folder matches.", "`dreamhooks status --json` lists those folders."
            )
        with transaction(db):
            for file in adopted:
                put_transcript(db, replace(file, state="new", claim="hook"))
    if as_json:
        show_json({"adopted": [file.path for file in adopted]})
    else:
        say(f"Adopted {counted(len(adopted), 'session')}. `dreamhooks dream` mines them.")
