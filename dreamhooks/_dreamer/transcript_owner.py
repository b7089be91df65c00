"""Which transcripts are this project's, judged without reading more than their first records."""

import os
from dataclasses import replace

from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings
from dreamhooks._sources.transcripts.lines import session_of
from dreamhooks._sources.transcripts.sweep import Places, client_transcripts, lacks_opt_in
from dreamhooks._store.database import Database
from dreamhooks._store.inbox import Inbox, kept_out_sessions
from dreamhooks._store.transcripts import State, TranscriptFile, known_transcripts


def ownership(places: Places, file: TranscriptFile, settings: Settings) -> State:
    place = places.of(file.cwd)
    if is_excluded(places, file, settings):
        return "excluded"
    if file.claim == "hook" and places.is_other_repository(file.cwd):
        return "foreign"  # it started there, and was only resumed here or followed the agent here
    if file.claim or place in ("ours", "above"):
        return "ours"
    return "orphan" if place == "gone" and file.cwd else "foreign"


def is_excluded(places: Places, file: TranscriptFile, settings: Settings) -> bool:
    return places.of(file.cwd) == "excluded" or (file.claim != "user" and lacks_opt_in(file.path, settings))


def survey(db: Database, project: Project, settings: Settings) -> list[TranscriptFile]:
    """Every file as the next dream will find it; "new" stands for any with something unread. Writes nothing."""
    places = Places(project, settings["transcripts.exclude"])
    known = known_transcripts(db)
    for path in Inbox(project).transcripts():
        file = known.get(path, TranscriptFile(path))
        known[path] = replace(file, claim=file.claim or "hook")
    files, kept_out = [], kept_out_sessions()
    for path in sorted({*known, *client_transcripts(settings)}):
        file = known.get(path) or TranscriptFile(path)
        try:
            found = os.stat(path)
            file = file if file.cwd else replace(file, cwd=_first_cwd(path))
        except (OSError, ValueError):
            continue
        state = ownership(places, file, settings)
        if state == "ours":
            is_unchanged = (file.size, file.modified) == (found.st_size, found.st_mtime_ns)
            state = file.state if is_unchanged and file.state in ("ours", "headless") else "new"
            if file.state == "kept out" or session_of(path) in kept_out:
                state = "kept out"
        files.append(file if file.state == state else replace(file, state=state))
    return files


def _first_cwd(path: str) -> str:
    from dreamhooks._sources.transcripts.transcript import (
        first_cwd,  # slow to import, and rarely needed after a dream
    )

    return first_cwd(path) if os.path.isfile(path) else ""
