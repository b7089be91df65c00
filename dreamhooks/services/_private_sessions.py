"""Makes a session private."""

import os

from dreamhooks.core._project import Project
from dreamhooks.dreamer._keeping_out import session_of
from dreamhooks.sources.transcripts._sweep import client_transcripts
from dreamhooks.sources.transcripts._transcript import read_transcript
from dreamhooks.store._kept_out import keep_out


def find_session(typed: str) -> str:
    return typed


def make_private(project: Project, session: str, transcript: str) -> None:
    keep_out(session)
    for path in {transcript, *(each for each in client_transcripts() if session_of(each) == session)}:
        if os.path.isfile(path):
            keep_out(session, [turn.record for turn in read_transcript(path).turns])
