"""Makes a session private: nothing more is read from it or its forks, and what was read is erased."""

import os

from dreamhooks._core.errors import UsageError
from dreamhooks._core.project import Project
from dreamhooks._erasure.forgetting import Erased, forget_session
from dreamhooks._erasure.targets import find_target
from dreamhooks._sources.transcripts.lines import session_of
from dreamhooks._sources.transcripts.sweep import client_transcripts
from dreamhooks._sources.transcripts.transcript import read_transcript
from dreamhooks._store.conversations import list_sessions
from dreamhooks._store.kept_out import keep_out
from dreamhooks._store.schema import open_store


def find_session(project: Project, typed: str) -> str:
    with open_store(project) as db:
        target = find_target(db, project, typed)
    if not target or target.kind != "session":
        raise UsageError(f"There is no session {typed[:80]!r}.", "`dreamhooks transcripts` lists them.")
    return target.source


def make_private(project: Project, session: str, transcript: str = "") -> list[Erased]:
    """Keeps a session out for good, and returns its erasures.

    One erasure for the session, then one for each fork that was read. The marks come first, and hold alone.
    """
    keep_out(session)
    with open_store(project) as db:
        forks = [each.id for each in list_sessions(db) if each.lineage == session != each.id]
    family = [session, *forks]
    for each in forks:
        keep_out(each)
    paths = {path: session_of(path) for path in client_transcripts()} | {transcript: session}
    for path, owner in paths.items():
        if owner in family and os.path.isfile(path):
            keep_out(owner, [turn.key for turn in read_transcript(path).turns])
    erasures = [forget_session(project, each) for each in family]
    for erased in erasures:
        erased.relatives = [each for each in erased.relatives if each not in family]
    return erasures
